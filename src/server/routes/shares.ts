import { listShares } from '../../client/list-shares.ts';
import { listing } from '../../client/listing.ts';
import { toFailure } from '../../core/errors.ts';
import { route, runningShare } from '../route.ts';
import { shareList, shareView, system, type ShareList } from '../schemas/status.ts';
import { shownTo } from '../shown-status.ts';
import { summarize } from '../summary.ts';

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
    async handle({ client, expected }, _, wanted) {
      const options = { hasWorker: await client.temporal.hasWorker(), mostTroubles: 20 };
      return listShares<ShareList['shares'][number]>(
        await client.running(expected),
        wanted,
        (name) =>
          client
            .share(name)
            .status()
            .then(
              (status) => ({ name, summary: summarize(status, options) }),
              (error: unknown) => ({ name, failure: toFailure(error) }),
            ),
        ({ summary }) => summary?.copies,
      );
    },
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
      const hasWorker = await backend.client.temporal.hasWorker();
      return { summary: summarize(status, { hasWorker }), status: shownTo(backend.role, status) };
    },
  }),
];
