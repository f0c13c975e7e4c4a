// What a share holds back until a person lets it through: new columns, large removals and new tables.
import { z } from 'zod';
import { acceptRemoval, heldRemoval, requestAfter } from '../../client/accept-removal.ts';
import { planAllowance } from '../../client/allow-columns.ts';
import { newTableNews } from '../../client/new-table-news.ts';
import { LugeError } from '../../core/errors.ts';
import { formatCount } from '../../core/quantities.ts';
import { describeRemoval } from '../../sync/removal-limit.ts';
import { route, runningShare } from '../route.ts';
import { runningTable } from '../running-table.ts';
import { accepted } from '../schemas/controls.ts';
import { allowance, heldColumns, newTables, removal } from '../schemas/remedies.ts';
import { syncAfter } from '../sync-after.ts';

export const holdRoutes = [
  route({
    id: 'previewAllowance',
    method: 'POST',
    path: '/shares/:share/tables/:table/allow/preview',
    summary: 'Say who would get these held columns. Nothing is changed',
    input: heldColumns,
    answer: allowance,
    async handle(backend, names, input) {
      await runningShare(backend, names.share);
      return { everyTenant: (await planAllowance(backend.client, { ...names, ...input })).everyTenant };
    },
  }),
  route({
    id: 'allowColumns',
    method: 'POST',
    path: '/shares/:share/tables/:table/allow',
    summary: 'List held columns under "allow", and ask for a sync',
    input: heldColumns.extend({
      everyTenant: z.boolean().default(false).describe('Must be what the preview says'),
    }),
    answer: accepted,
    recordAs: ({ table }, { destination, columns, everyTenant }) => ({
      title: everyTenant ? 'Allow columns for every tenant' : 'Allow columns',
      tables: table,
      destinations: everyTenant ? undefined : destination,
      detail: columns.join(', '),
    }),
    async handle(backend, { share, table }, { everyTenant, destination, columns }) {
      const plan = await planAllowance(backend.client, { share, table, destination, columns });
      if (plan.everyTenant !== everyTenant) {
        const who = plan.everyTenant ? 'every tenant that follows "tenantDefaults"' : `only "${destination}"`;
        throw new LugeError(
          'conflict',
          `The columns would go to ${who}.`,
          `To allow that, set "everyTenant" to ${plan.everyTenant}.`,
        );
      }
      await plan.save();
      return syncAfter(backend.client.share(share), everyTenant ? { table } : { table, destination });
    },
  }),
  route({
    id: 'previewRemoval',
    method: 'POST',
    path: '/shares/:share/tables/:table/accept/preview',
    summary: 'Count the rows whose removal "maxRemoved" holds. Nothing is changed',
    answer: removal,
    async handle(backend, names) {
      const { removed, rows } = await heldRemoval(backend.connections, await runningTable(backend, names));
      return { removed, rows, summary: describeRemoval({ removed, rows }) };
    },
  }),
  route({
    id: 'acceptRemoval',
    method: 'POST',
    path: '/shares/:share/tables/:table/accept',
    summary: 'Let the held removal through, and ask for the sync or repair that delivers it',
    input: z.strictObject({ removed: z.int().describe('The count that was seen. Any other is refused') }),
    answer: accepted,
    recordAs: ({ table }, { removed }) => ({
      title: 'Accept a removal',
      tables: table,
      detail: formatCount(removed, 'row'),
    }),
    async handle(backend, names, { removed }) {
      const held = await acceptRemoval(backend.connections, await runningTable(backend, names), removed);
      return syncAfter(backend.client.share(names.share), { table: names.table }, requestAfter(held));
    },
  }),
  route({
    id: 'listNewTables',
    method: 'GET',
    path: '/shares/:share/new-tables',
    summary: "The source's tables that have appeared since the share began, and are not shared",
    answer: newTables,
    async handle(backend, { share }) {
      await runningShare(backend, share);
      const [news] = await newTableNews(backend.client, backend.connections, [share]);
      return news ?? { names: [], matching: [] };
    },
  }),
];
