import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Session } from '../../client/session.ts';
import { errorCodes, LugeError, messageOf, toFailure } from '../../core/errors.ts';
import { contentType } from './metrics.ts';
import { Scrapes, timeoutMs } from './scrapes.ts';

type Reply = readonly [status: number, type: string, body: string];

const usual = { host: '127.0.0.1', port: 9464 };

/**
 * Serves a worker's `/metrics` and `/health` until the process ends, and gives the URL. Without an address it takes
 * the usual port on loopback, or any other if a second worker has that.
 */
export async function startMonitor(
  session: Session,
  isStuck: () => boolean,
  address?: string,
): Promise<string | undefined> {
  if (address === 'off') return undefined;
  const scrapes = new Scrapes(session);
  const pages = new Map<string, (query: URLSearchParams) => Promise<Reply>>([
    ['/metrics', (query) => metrics(scrapes, query)],
    ['/health', () => health(session, isStuck())],
  ]);
  const server = createServer((request, response) => {
    const [path = '', ...query] = (request.url ?? '').split('?');
    const page = pages.get(path) ?? notFound;
    void page(new URLSearchParams(query.join('?'))).then(([status, type, body]) =>
      response.writeHead(status, { 'content-type': type }).end(body),
    );
  });
  await (address
    ? listen(server, parseAddress(address))
    : listen(server, usual).catch(() => listen(server, { ...usual, port: 0 })));
  const { address: host, family, port } = server.unref().address() as AddressInfo;
  return `http://${family === 'IPv6' ? `[${host}]` : host}:${port}`;
}

async function metrics(scrapes: Scrapes, query: URLSearchParams): Promise<Reply> {
  try {
    return [200, contentType, await scrapes.answer(query)];
  } catch (error) {
    const { code, message, hint } = toFailure(error);
    return [
      errorCodes[code].exitCode === 2 ? 400 : 503,
      'text/plain',
      `${message} ${hint}
`,
    ];
  }
}

/** A failing share is no reason to restart a worker, so only what keeps the worker itself from working counts. */
async function health({ temporal: { client, namespace } }: Session, isStuck: boolean): Promise<Reply> {
  const reason = isStuck
    ? 'Workflow tasks are stuck. Restart the worker.'
    : await client
        .withDeadline(Date.now() + timeoutMs, () => client.workflowService.describeNamespace({ namespace }))
        .then(
          () => undefined,
          () => 'Temporal does not answer.',
        );
  return [reason ? 503 : 200, 'application/json', JSON.stringify({ healthy: !reason, reason })];
}

function notFound(): Promise<Reply> {
  return Promise.resolve([404, 'text/plain', 'Luge serves /metrics and /health here.\n']);
}

function parseAddress(address: string): typeof usual {
  const [, host = usual.host, port] = /^(?:\[?(.+?)]?:)?(\d{1,5})$/.exec(address) ?? [];
  if (Number(port) < 2 ** 16) return { host, port: Number(port) };
  throw new LugeError(
    'usage',
    `LUGE_METRICS_ADDRESS is "${address}".`,
    'Write it as 9464, as 0.0.0.0:9464, or as off.',
  );
}

async function listen(server: Server, { host, port }: typeof usual): Promise<void> {
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    const message = `Metrics cannot be served at ${host}:${port}: ${messageOf(error)}.`;
    throw new LugeError('usage', message, 'Set LUGE_METRICS_ADDRESS to another address, or to off.');
  });
}
