import { z } from 'zod';
import type { ActionSubject } from '../../client/action-record.ts';
import type { Scope } from '../../scheduler/scope.ts';
import { route, runningShare } from '../route.ts';
import { actionList } from '../schemas/actions.ts';

export const actionRoutes = [
  route({
    id: 'listActions',
    method: 'GET',
    path: '/shares/:share/actions',
    summary: 'What was done to the share through the console and this API, and when',
    input: z.strictObject({
      table: z.string().optional().describe('Only those about this table, or the whole share'),
      destination: z.string().optional().describe('The same for a destination'),
      limit: z.coerce.number().int().min(1).default(50),
    }),
    answer: actionList,
    async handle(backend, { share }, { limit, ...scope }) {
      await runningShare(backend, share);
      const { actions, failure } = await backend.actions.list(backend, share);
      const matching = actions.filter(({ subject = {} }) => concerns(subject, scope));
      return { actions: matching.slice(0, limit), total: matching.length, failure };
    },
  }),
];

/** What was done to a whole destination is not listed for each table, as a share may have thousands. */
function concerns({ tables, destinations }: ActionSubject, { table, destination }: Scope): boolean {
  if ((tables ?? destinations) === undefined || (table ?? destination) === undefined) return true;
  const named = [
    table === undefined ? undefined : tables?.includes(table),
    destination === undefined ? undefined : destinations?.includes(destination),
  ];
  return named.includes(true) && !named.includes(false);
}
