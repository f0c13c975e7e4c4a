import { z } from 'zod';
import { listing } from '../../client/listing.ts';
import { openTableFolder } from '../../log/table-folder.ts';
import type { DestinationStatus } from '../../scheduler/status.ts';
import { route, runningShare } from '../route.ts';
import { notShared, runningTable, settingsWith } from '../running-table.ts';
import { history, historyLists } from '../schemas/history.ts';
import { tableView, type TableView } from '../schemas/status.ts';
import { shownTo } from '../shown-status.ts';
import { tableHistory } from '../table-history.ts';
import { troublesOf } from '../troubles.ts';

export const tableRoutes = [
  route({
    id: 'getTable',
    method: 'GET',
    path: '/shares/:share/tables/:table',
    summary: "A table's settings and state, and how each of its destinations stands",
    input: listing,
    answer: tableView,
    async handle(backend, names, wanted) {
      const { table } = names;
      const client = await runningShare(backend, names.share);
      const [share, narrowed] = await Promise.all([
        settingsWith(backend, names),
        client.status({ table }, wanted),
      ]);
      const [status] = shownTo(backend.role, narrowed).tables;
      if (!status) throw notShared(names);
      const lanes = status.state === 'running' ? await client.progress({ table }, narrowed) : [];
      return {
        settings: share.tables[table]!,
        status,
        copies: narrowed.health,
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
      only: z.enum(historyLists).optional().describe('Leaves the other lists empty'),
    }),
    answer: history,
    async handle(backend, names, { until, only }) {
      const folder = await openTableFolder(backend.connections, await runningTable(backend, names));
      return tableHistory(folder, until, only);
    },
  }),
];

/** The one table that was asked about, under its destination's name. */
function tableInDestination({
  name,
  failure,
  retrying,
  checkedAt,
  tables,
}: DestinationStatus): TableView['destinations'] {
  return tables.map((own) => ({
    ...own,
    name,
    state: own.state === 'idle' && failure ? 'failed' : own.state,
    failure: own.failure ?? failure,
    retrying: own.retrying ?? retrying,
    checkedAt,
  }));
}
