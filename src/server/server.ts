import { fastify, type FastifyInstance, type onRequestHookHandler } from 'fastify';
import { LugeClient } from '../client/luge-client.ts';
import type { Session } from '../client/session.ts';
import type { Connections } from '../connectors/connections.ts';
import { limits } from '../core/limits.ts';
import {
  refuseApiCall,
  refuseStrangers,
  requireSafeAccess,
  roleOf,
  type Access,
  type Refusal,
  type Request,
} from './access.ts';
import { ActionLog } from './action-log.ts';
import { addApi, routes } from './api.ts';
import { Catalogs } from './catalogs.ts';
import { listen, type RunningServer } from './listen.ts';
import { openApi } from './openapi.ts';
import { addPages } from './pages.ts';

export interface ConsoleOptions extends Partial<Access> {
  /** Without one it takes the usual port, or any if that is taken. */
  readonly port?: number;
  readonly sharingUrl?: string;
}

const usualPort = 5843;

/** How long a page waits for a worker's answer, in milliseconds. */
const answerTimeoutMs = 20_000;

const safetyHeaders = {
  'content-security-policy':
    "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

/** Serves the console's pages, and under /api its API. */
export async function startConsole(session: Session, options: ConsoleOptions): Promise<RunningServer> {
  const { host = '127.0.0.1', port, token, readToken, publicUrl } = options;
  const access = { host, token, readToken, publicUrl };
  requireSafeAccess(access);
  const server = await createServer(session, access, options.sharingUrl);
  const ports = port === undefined ? [usualPort, 0] : [port];
  const url = await listen(server, host, ports, 'The console', 'Give another --port or --host.');
  return { url: publicUrl ?? url, close: () => server.close() };
}

async function createServer(
  { temporal, live }: Session,
  access: Access,
  sharingUrl?: string,
): Promise<FastifyInstance> {
  const server = fastify({
    bodyLimit: limits.configBytes,
    forceCloseConnections: true,
    routerOptions: { maxParamLength: limits.nameLength * '%00%00%00'.length },
  });
  const guard =
    (refuse: (access: Access, request: Request) => Refusal | undefined): onRequestHookHandler =>
    (request, reply, proceed) => {
      const refusal = refuse(access, request);
      reply.headers(safetyHeaders);
      if (refusal) reply.code(refusal.status).send({ error: refusal.error });
      else proceed();
    };
  server.addHook('onRequest', guard(refuseStrangers));
  server.setNotFoundHandler((_, reply) =>
    reply.code(404).send({
      error: { code: 'not-found', message: 'There is no such path.', hint: 'See /api/openapi.json.' },
    }),
  );

  // These need no token: they hold no data, and it is the pages that ask for it.
  server.get('/api/openapi.json', () => openApi(routes));
  await addPages(server);
  await server.register(
    (api, _, done) => {
      const catalogs = new WeakMap<Connections, Catalogs>();
      const actions = new ActionLog();
      api.addHook('onRequest', guard(refuseApiCall));
      addApi(api, live, ({ config, connections }, { headers }) => {
        if (!catalogs.has(connections)) catalogs.set(connections, new Catalogs(connections));
        return {
          client: new LugeClient(temporal, connections, answerTimeoutMs),
          connections,
          catalogs: catalogs.get(connections)!,
          actions,
          sharingUrl,
          role: roleOf(access, headers) ?? 'watcher',
          expected: config.shares.map(({ name }) => name),
        };
      });
      done();
    },
    { prefix: '/api' },
  );
  return server;
}
