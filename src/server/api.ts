import type { FastifyError, FastifyInstance, FastifyReply } from 'fastify';
import type { LiveConfig, Loan } from '../config/live-config.ts';
import { toFailure, type ErrorCode, type Failure } from '../core/errors.ts';
import type { Request } from './access.ts';
import type { Backend, PathParams } from './route.ts';
import { actionRoutes } from './routes/actions.ts';
import { controlRoutes } from './routes/controls.ts';
import { destinationPageRoutes } from './routes/destination-page.ts';
import { destinationTrialRoutes } from './routes/destination-trials.ts';
import { destinationRoutes } from './routes/destinations.ts';
import { foldRoutes } from './routes/folds.ts';
import { holdRoutes } from './routes/holds.ts';
import { settingsRoutes } from './routes/settings.ts';
import { shareRoutes } from './routes/shares.ts';
import { sharingTokenRoutes } from './routes/sharing-tokens.ts';
import { tableRoutes } from './routes/tables.ts';

export const routes = [
  ...shareRoutes,
  ...controlRoutes,
  ...settingsRoutes,
  ...tableRoutes,
  ...foldRoutes,
  ...holdRoutes,
  ...destinationRoutes,
  ...destinationPageRoutes,
  ...destinationTrialRoutes,
  ...sharingTokenRoutes,
  ...actionRoutes,
];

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

export function addApi(
  api: FastifyInstance,
  live: LiveConfig,
  backendFor: (loan: Loan, request: Request) => Backend,
): void {
  for (const route of routes) {
    api.route<{ Params: PathParams }>({
      method: route.method,
      url: route.path,
      handler: ({ method, headers, params, query, body }, reply) =>
        live.use(async (loan) => {
          try {
            return await route.handle(
              backendFor(loan, { method, headers }),
              params,
              route.method === 'GET' ? query : body,
            );
          } catch (error) {
            return refusal(reply, error, loan.connections);
          }
        }),
    });
  }
  api.setErrorHandler((error, _, reply) => refusal(reply, error, live));
}

/** Sets the reply's status, and gives its body. */
function refusal(
  reply: FastifyReply,
  error: unknown,
  secrets: { redact(text: string): string },
): { error: Failure } {
  const isUnreadable = isFastifyError(error);
  const { code, message, hint }: Failure = isUnreadable
    ? { code: 'usage', message: error.message, hint: 'Send JSON, as /api/openapi.json describes.' }
    : toFailure(error);
  reply.code((isUnreadable ? error.statusCode : statuses[code]) ?? 502);
  return { error: { code, message: secrets.redact(message), hint: secrets.redact(hint) } };
}

function isFastifyError(error: unknown): error is FastifyError {
  return error instanceof Error && 'code' in error && String(error.code).startsWith('FST_');
}
