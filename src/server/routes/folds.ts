import type { z } from 'zod';
import { LugeError } from '../../core/errors.ts';
import type { Job } from '../../core/job.ts';
import type { TableInTarget } from '../../destinations/database/loaded-table.ts';
import { foldDetails, foldSummary } from '../../destinations/database/recovery/describe-fold.ts';
import { foldRecoveries } from '../../destinations/database/recovery/fold.ts';
import { misfitColumns } from '../../destinations/database/recovery/misfit-columns.ts';
import { tableDestinations } from '../../destinations/database/table-destinations.ts';
import { withJob } from '../../engine/scratch.ts';
import { Roster } from '../../recipients/roster.ts';
import { route, runningShare, type Backend, type PathParams } from '../route.ts';
import { fold, foldRequest, inDestination, misfits, type Fold } from '../schemas/remedies.ts';
import { syncAfter } from '../sync-after.ts';

/** They take no cast in SQL, as the console's token is no licence to run SQL in a target. */
export const foldRoutes = [
  route({
    id: 'listMisfits',
    method: 'POST',
    path: '/shares/:share/tables/:table/fold/misfits',
    summary: 'The columns that a fold must be told to cast or to retype. Nothing is changed',
    input: inDestination,
    answer: misfits,
    handle: async (backend, names, { destination }) => ({
      misfits: await inTarget(backend, { ...names, destination }, misfitColumns),
    }),
  }),
  route({
    id: 'previewFold',
    method: 'POST',
    path: '/shares/:share/tables/:table/fold/preview',
    summary: 'Check a fold, and say what it would do. Nothing is changed',
    input: foldRequest,
    answer: fold,
    handle: (backend, names, input) => foldIn(backend, names, input, true),
  }),
  route({
    id: 'fold',
    method: 'POST',
    path: '/shares/:share/tables/:table/fold',
    summary:
      "Bring a table's recovery tables back into it, drop those that are then empty, and ask for a sync",
    input: foldRequest,
    answer: fold,
    recordAs: ({ table }, { destination, cast, retype }) => ({
      title: 'Fold recovery tables',
      tables: table,
      destinations: destination,
      detail: [...cast.map((name) => `cast ${name}`), ...retype.map((name) => `retype ${name}`)].join(', '),
    }),
    async handle(backend, names, input) {
      const folded = await foldIn(backend, names, input, false);
      const scope = { table: names.table, destination: input.destination };
      return { ...folded, ...(await syncAfter(backend.client.share(names.share), scope)) };
    },
  }),
];

async function foldIn(
  backend: Backend,
  names: PathParams,
  { destination, cast, retype, expected }: z.output<typeof foldRequest>,
  dryRun: boolean,
): Promise<Fold> {
  const casts = cast.map((column) => ({ column }));
  const result = await inTarget(backend, { ...names, destination }, (request, job) =>
    foldRecoveries({ ...request, casts, retype, dryRun, expected }, job),
  );
  const { recoveries, rows } = result;
  return { recoveries, rows, summary: foldSummary(result, dryRun), details: foldDetails(result) };
}

async function inTarget<T>(
  backend: Backend,
  names: PathParams,
  work: (request: TableInTarget, job: Job) => Promise<T>,
): Promise<T> {
  const { share } = await (await runningShare(backend, names.share)).heldSettings();
  const roster = await Roster.read(backend.connections, share);
  return roster.use(async (connections) => {
    const { destination, tables } =
      tableDestinations(connections, roster.share).find(
        (each) => each.destination.name === names.destination,
      ) ?? {};
    const table = tables?.find(({ name }) => name === names.table);
    if (destination && table) return withJob({}, (job) => work({ connections, destination, table }, job));
    throw new LugeError(
      'not-found',
      `Share "${share.name}" loads no table "${names.table}" into a database called "${names.destination}".`,
      '"luge recovery list" shows where there are recovery tables.',
    );
  });
}
