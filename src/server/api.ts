import type { FastifyInstance } from 'fastify';
import { toFailure, type ErrorCode, type Failure } from '../core/errors.ts';
import type { Backend, PathParams } from './route.ts';
import { destinationRoutes } from './routes/destinations.ts';
import { settingsRoutes } from './routes/settings.ts';
import { shareRoutes } from './routes/shares.ts';
import { tableRoutes } from './routes/tables.ts';

export const routes = [...shareRoutes, ...settingsRoutes, ...tableRoutes, ...destinationRoutes];

/** Any other failure is that of a source or a store: 502. */
const statuses: Partial<Record<ErrorCode, number>> = {
  usage: 400,
  'config-invalid': 400,
  'table-not-found': 400,
  'column-not-found': 400,
  'not-found': 404,
  conflict: 409,
  paused: 409,
  unexpected: 500,
  unavailable: 503,
};

export function addApi(api: FastifyInstance, backend: Backend): void {
  for (const route of routes) {
    api.route<{ Params: PathParams }>({
      method: route.method,
      url: route.path,
      handler: ({ params, query, body }) =>
        route.handle(backend, params, route.method === 'GET' ? query : body),
    });
  }

  api.setErrorHandler((error: Error & { statusCode?: number }, _, reply) => {
    const isUnreadable = 'code' in error && String(error.code).startsWith('FST_');
    const { code, message, hint }: Failure = isUnreadable
      ? { code: 'usage', message: error.message, hint: 'Send JSON, as /api/openapi.json describes.' }
      : toFailure(error);
    const redact = (text: string): string => backend.connections.redact(text);
    return reply
      .code((isUnreadable ? error.statusCode : statuses[code]) ?? 502)
      .send({ error: { code, message: redact(message), hint: redact(hint) } });
  });
}
