// What a person asks before adding a destination. None of it delivers anything, or stores the destination.
import { z } from 'zod';
import { fromFailure } from '../../core/errors.ts';
import { withJob } from '../../engine/scratch.ts';
import { neededGrants } from '../../recipients/added/needed-grants.ts';
import { trialRoster } from '../../recipients/added/trial-roster.ts';
import { previewDestination } from '../../recipients/preview.ts';
import { unknownScope } from '../../scheduler/check-scope.ts';
import { newDestination } from '../../settings/added-destination.ts';
import { receives } from '../../settings/destination.ts';
import { requireSettings } from '../../settings/parse.ts';
import { destinationOf } from '../../settings/shared-table.ts';
import { folderName } from '../../settings/values.ts';
import { homeOf, rosterWith } from '../known-destination.ts';
import { route, runningShare } from '../route.ts';
import { choices, grants, preview } from '../schemas/recipient.ts';
import { listOf } from '../schemas/status.ts';

const previewed = { tables: 10, rows: 5 };

export const destinationTrialRoutes = [
  route({
    id: 'getDestinationChoices',
    method: 'GET',
    path: '/shares/:share/destination-choices',
    summary: "The config file's connections and the share's tables that a new destination can be given",
    answer: choices,
    async handle(backend, names) {
      const { connections, share } = await homeOf(backend, names.share);
      return {
        connections: Object.entries(connections.types())
          .map(([name, { type }]) => ({ name, type, isDatabase: connections.canBe('target', name) }))
          .filter(({ name, isDatabase }) => isDatabase || connections.canBe('store', name)),
        tables: Object.keys(share.tables).filter((name) => !Object.hasOwn(share.included ?? {}, name)),
        hasTenants: share.tenantColumn !== undefined,
      };
    },
  }),
  route({
    id: 'getGrants',
    method: 'POST',
    path: '/shares/:share/destinations/:destination/grants',
    summary: 'What the recipient must grant for these settings, which need no credentials yet',
    input: z.strictObject({
      settings: newDestination,
      isShared: z.boolean().default(false).describe('Whether Delta Sharing will serve it'),
    }),
    answer: grants,
    async handle(backend, { share, destination }, { settings, isShared }) {
      const name = requireSettings(folderName, destination);
      return { grants: await neededGrants(await homeOf(backend, share), name, settings, isShared) };
    },
  }),
  route({
    id: 'testDestination',
    method: 'POST',
    path: '/shares/:share/destinations/:destination/test',
    summary: 'Try all that adding it would, and fail as that would',
    input: z.strictObject({ settings: newDestination }),
    answer: z.object({ warnings: listOf(z.string()) }),
    async handle(backend, { share, destination }, { settings }) {
      const { name } = await runningShare(backend, share);
      return { warnings: await backend.client.destinations(name).test(destination, settings) };
    },
  }),
  route({
    id: 'previewDestination',
    method: 'POST',
    path: '/shares/:share/destinations/:destination/preview',
    summary:
      'Count the rows that it gets, and show a few as it would have them. The read-only token is refused',
    input: z.strictObject({
      settings: newDestination.optional().describe('For one that is yet to be added'),
      table: z.string().optional().describe(`By default, its first ${previewed.tables}`),
    }),
    answer: preview,
    recordAs: ({ destination }, { table }) => ({
      title: 'Preview rows',
      destinations: destination,
      tables: table,
    }),
    async handle(backend, names, { settings, table }) {
      const roster = settings
        ? await trialRoster(
            await homeOf(backend, names.share),
            requireSettings(folderName, names.destination),
            settings,
          )
        : await rosterWith(backend, names);
      const { share } = roster;
      const refusal = roster.refusalOf(names.destination);
      if (refusal) throw fromFailure(refusal);
      const destination = destinationOf(share, names.destination);
      const all = Object.keys(share.tables).filter((name) => receives(destination, name, share));
      if (table !== undefined && !all.includes(table))
        throw unknownScope(share, { table, destination: destination.name });
      const wanted = table === undefined ? all.slice(0, previewed.tables) : [table];
      const tables = await withJob({}, (job) =>
        previewDestination(backend.connections, share, destination, previewed.rows, job, wanted),
      );
      return { tables, others: all.filter((name) => !wanted.includes(name)) };
    },
  }),
];
