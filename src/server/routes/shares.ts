import { z } from 'zod';
import { listShares } from '../../client/list-shares.ts';
import { listing } from '../../client/listing.ts';
import { LugeError, toFailure } from '../../core/errors.ts';
import { describeScope, type Scope } from '../../scheduler/scope.ts';
import type { ShareStatus } from '../../scheduler/status.ts';
import type { Action } from '../../workflows/messages.ts';
import { route, runningShare } from '../route.ts';
import { shareList, shareView, system, type ShareList } from '../schemas/status.ts';
import { shownTo } from '../shown-status.ts';
import { summarize } from '../summary.ts';

const actions: Readonly<Record<Action, string>> = {
  sync: 'Sync now, through to the destinations',
  backfill: 'Deliver afresh as a new version, or rebuild one destination from the files',
  verify: 'Sync, and compare every copy with the source',
  compact: 'Write the latest state as a new version, from the files',
  pause: 'Stop work',
  resume: 'Go on after a pause',
};

export const shareRoutes = [
  route({
    id: 'getSystem',
    method: 'GET',
    path: '/system',
    summary: "Whether a worker is running, and where Temporal's UI is",
    answer: system,
    handle: async ({ client: { temporal }, role }) => ({
      isReadOnly: role === 'watcher',
      hasWorker: await temporal.hasWorker(),
      workflowsUrl:
        temporal.uiUrl &&
        `${temporal.uiUrl.replace(/\/$/, '')}/namespaces/${encodeURIComponent(temporal.namespace)}/workflows`,
    }),
  }),
  route({
    id: 'listShares',
    method: 'GET',
    path: '/shares',
    summary: 'Each running share, with its health, freshness and next run',
    input: listing,
    answer: shareList,
    handle: async ({ client, expected }, _, wanted) =>
      listShares<ShareList['shares'][number]>(
        await client.running(expected),
        wanted,
        (name) =>
          client
            .share(name)
            .status()
            .then(
              (status) => ({ name, summary: summarize(status) }),
              (error: unknown) => ({ name, failure: toFailure(error) }),
            ),
        ({ summary }) => summary?.copies,
      ),
  }),
  route({
    id: 'getShare',
    method: 'GET',
    path: '/shares/:share',
    summary: 'The state of every table of a share, and of a page of its destinations',
    input: listing,
    answer: shareView,
    async handle(backend, { share }, wanted) {
      const status = await (await runningShare(backend, share)).status({}, wanted);
      return { summary: summarize(status), status: shownTo(backend.role, status) };
    },
  }),
  ...(Object.keys(actions) as Action[]).map((action) =>
    route({
      id: action,
      method: 'POST',
      path: `/shares/:share/${action}`,
      summary: `${actions[action]}. It answers once the share has accepted`,
      input: z.strictObject({ table: z.string().optional(), destination: z.string().optional() }),
      answer: z.object({}),
      async handle(backend, { share }, scope) {
        const client = await runningShare(backend, share);
        await client.request(action, scope, { wait: false });
        if (action === 'resume') requireResumed(await client.status(scope), scope);
        return {};
      },
    }),
  ),
];

/** A resume lifts only the pause of exactly its scope. */
function requireResumed(status: ShareStatus, scope: Scope): void {
  const { name, paused, tables, destinations } = status;
  const named = [...(scope.table ? tables : []), ...(scope.destination ? destinations : [])];
  if (!paused && named.every(({ state }) => state !== 'paused')) return;
  throw new LugeError(
    'paused',
    `Another pause still holds ${describeScope(name, scope)}.`,
    'Resume what it is a part of, or take "paused: true" out of the file.',
  );
}
