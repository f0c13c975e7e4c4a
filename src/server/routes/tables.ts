import { z } from 'zod';
import { listing } from '../../client/listing.ts';
import type { ShareClient } from '../../client/share-client.ts';
import { LugeError } from '../../core/errors.ts';
import { openTableFolder } from '../../log/table-folder.ts';
import type { DestinationStatus } from '../../scheduler/status.ts';
import type { Share } from '../../settings/share.ts';
import { sharedTable } from '../../settings/shared-table.ts';
import { route, runningShare } from '../route.ts';
import { history } from '../schemas/history.ts';
import { tableView, type TableView } from '../schemas/status.ts';
import { shownTo } from '../shown-status.ts';
import { troublesOf } from '../summary.ts';
import { tableHistory } from '../table-history.ts';

export const tableRoutes = [
  route({
    id: 'getTable',
    method: 'GET',
    path: '/shares/:share/tables/:table',
    summary: "A table's settings and state, and how each of its destinations stands",
    input: listing,
    answer: tableView,
    async handle(backend, { share: name, table }, wanted) {
      const client = await runningShare(backend, name);
      const [share, narrowed] = await Promise.all([
        settingsWith(client, table),
        client.status({ table }, wanted),
      ]);
      const [status] = shownTo(backend.role, narrowed).tables;
      if (!status) throw notShared(name, table);
      const lanes = status.state === 'running' ? await client.progress({ table }, narrowed) : [];
      return {
        settings: share.tables[table]!,
        status,
        progress: lanes.find((lane) => lane.destination === undefined),
        destinations: narrowed.destinations.flatMap(tableInDestination),
        recipients: narrowed.recipients,
        page: narrowed.page,
        troubles: troublesOf({ ...narrowed, refusal: undefined }),
      };
    },
  }),
  route({
    id: 'getHistory',
    method: 'GET',
    path: '/shares/:share/tables/:table/history',
    summary: "A table's latest versions, deliveries and schema changes, from its log",
    input: z.strictObject({
      until: z.coerce.number().int().min(1).optional().describe('The last entry of the log to look at'),
    }),
    answer: history,
    async handle(backend, { share: name, table }, { until }) {
      const share = await settingsWith(await runningShare(backend, name), table);
      return tableHistory(await openTableFolder(backend.connections, sharedTable(share, table)), until);
    },
  }),
];

async function settingsWith(client: ShareClient, table: string): Promise<Share> {
  const { share } = await client.heldSettings();
  if (Object.hasOwn(share.tables, table)) return share;
  throw notShared(share.name, table);
}

function notShared(share: string, table: string): LugeError {
  return new LugeError(
    'not-found',
    `Share "${share}" has no table "${table}".`,
    'Look for it in the catalog.',
  );
}

/** The one table that was asked about, under its destination's name. */
function tableInDestination({
  name,
  failure,
  checkedAt,
  tables,
}: DestinationStatus): TableView['destinations'] {
  return tables.map((own) => ({
    ...own,
    name,
    state: own.state === 'idle' && failure ? 'failed' : own.state,
    failure: own.failure ?? failure,
    checkedAt,
  }));
}
