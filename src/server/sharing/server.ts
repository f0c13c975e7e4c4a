// Speaks the Delta Sharing protocol: https://github.com/delta-io/delta-sharing/blob/main/PROTOCOL.md
import rateLimit from '@fastify/rate-limit';
import { fastify, type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify';
import { randomUUID } from 'node:crypto';
import type { Logger } from 'pino';
import { LiveConfig } from '../../config/live-config.ts';
import { loadConfig } from '../../config/load-config.ts';
import { LugeError, toFailure } from '../../core/errors.ts';
import { isLoopback } from '../access.ts';
import { listen, type RunningServer } from '../listen.ts';
import { plainTextWarning, publicUrlOf, usualAddress } from './address.ts';
import { addFileRoute } from './file-urls.ts';
import { Gate } from './gate.ts';
import { sharingLimits } from './limits.ts';
import { addListRoutes } from './list-routes.ts';
import { requireOwnPath } from './names.ts';
import { notFound, refusalOf } from './refusal.ts';
import { addToLog, logWhenEnded } from './request-log.ts';
import { addTableRoutes } from './table-routes.ts';
import { jsonLine } from './wire.ts';

export interface SharingOptions {
  readonly host?: string;
  readonly port?: number;
  readonly publicUrl?: string;
}

export async function startSharing(
  configFile: string,
  options: SharingOptions,
  logger: Logger,
): Promise<RunningServer> {
  const { host = usualAddress.host, port = usualAddress.port } = options;
  const publicUrl = publicUrlOf(options.publicUrl);
  if (publicUrl === undefined && !isLoopback(host))
    throw new LugeError(
      'usage',
      `On ${host} others can reach the sharing server, so it must know the URL that they use.`,
      'Put a proxy with TLS before it, and set LUGE_SHARING_URL to the https URL.',
    );
  const settings = new LiveConfig(await loadConfig(configFile));
  const server = await createServer(settings, logger, () => publicUrl ?? url);
  // Profiles name the port, so no other will do.
  const url: string = await listen(
    server,
    host,
    [port],
    'The sharing server',
    'Give it another port or host.',
  );
  const warning = plainTextWarning(publicUrl ?? url);
  if (warning) logger.warn(warning);
  logger.info({ listening: url, publicUrl }, 'Sharing server started');
  return { url: publicUrl ?? url, close: () => server.close().finally(() => settings.close()) };
}

async function createServer(
  settings: LiveConfig,
  logger: Logger,
  endpoint: () => string,
): Promise<FastifyInstance> {
  function refuse(error: unknown, request: FastifyRequest, reply: FastifyReply): void {
    const { status, errorCode, message } = refusalOf(error, request.id);
    const failure = toFailure(error);
    addToLog(request, {
      cause: status === 500 ? gate.redact(request, `${failure.message} ${failure.hint}`) : errorCode,
    });
    reply.code(status).type('application/json; charset=utf-8').send(jsonLine({ errorCode, message }));
  }

  const server = fastify({
    bodyLimit: sharingLimits.bodyBytes,
    requestTimeout: sharingLimits.requestMs,
    connectionTimeout: sharingLimits.idleMs,
    forceCloseConnections: true,
    genReqId: () => randomUUID(),
    routerOptions: { maxParamLength: 2000, ignoreDuplicateSlashes: true },
    frameworkErrors: refuse,
  });
  await server.register(rateLimit, { global: false });
  server.setErrorHandler(refuse);
  server.setNotFoundHandler((request, reply) => refuse(notFound(), request, reply));
  server.setReplySerializer(jsonLine);
  // A client need not say that its body is JSON.
  server.removeAllContentTypeParsers();
  server.addContentTypeParser('*', { parseAs: 'string' }, server.getDefaultJsonParser('error', 'error'));
  server.addHook('onRequest', (request, reply, proceed) => {
    logWhenEnded(logger, request, reply);
    reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
    proceed();
  });

  const gate = new Gate(server, settings);
  addFileRoute(server, gate);
  await server.register((api, _, done) => {
    api.addHook('onRequest', async (request, reply) => {
      await gate.admitCall(request, reply);
      requireOwnPath(request, gate.recipientOf(request));
    });
    addListRoutes(api, gate);
    addTableRoutes(api, gate, endpoint);
    done();
  });
  return server;
}
