import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { LugeClient } from '../../client/luge-client.ts';
import type { Session } from '../../client/session.ts';
import { mapConcurrently } from '../../core/concurrency.ts';
import { LugeError, messageOf } from '../../core/errors.ts';
import { contentType, metricsText } from './metrics.ts';

type Reply = readonly [status: number, type: string, body: string];

const usual = { host: '127.0.0.1', port: 9464 };

/** Within Prometheus's own ten seconds. */
const timeoutMs = 4000;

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
  const pages = new Map<string, (session: Session) => Promise<Reply>>([
    ['/metrics', metrics],
    ['/health', () => health(session, isStuck())],
  ]);
  const server = createServer((request, response) => {
    const page = pages.get(request.url?.split('?')[0] ?? '') ?? notFound;
    void page(session).then(([status, type, body]) =>
      response.writeHead(status, { 'content-type': type }).end(body),
    );
  });
  await (address
    ? listen(server, parseAddress(address))
    : listen(server, usual).catch(() => listen(server, { ...usual, port: 0 })));
  const { address: host, family, port } = server.unref().address() as AddressInfo;
  return `http://${family === 'IPv6' ? `[${host}]` : host}:${port}`;
}

/** The worker's own counters are given even while Temporal is away. */
async function metrics({ temporal, config, connections }: Session): Promise<Reply> {
  const client = new LugeClient(temporal, connections, timeoutMs);
  const expected = config.shares.map(({ name }) => name);
  const names = await temporal.client
    .withDeadline(Date.now() + timeoutMs, () => client.running(expected))
    .catch(() => expected);
  const shares = await mapConcurrently(names, 32, async (name) => ({
    name,
    status: await client
      .share(name)
      .status()
      .catch(() => undefined),
  }));
  return [200, contentType, metricsText(shares, Date.now())];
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
