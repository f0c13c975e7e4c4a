import type { DestinationDriver } from '../destination-driver.ts';
import { arrivals } from './arrivals.ts';
import { checkTarget } from './check-target.ts';
import { dropPast } from './drop-past.ts';
import { loadTable } from './load-table.ts';
import { lowestNeeded } from './lowest-needed.ts';
import { acceptOrigins } from './origin.ts';
import { purgeTables } from './purge-tables.ts';
import { tablesBehind } from './tables-behind.ts';
import { verifyLoaded } from './verify-loaded.ts';

/** Destinations that are databases. */
export const databaseDriver: DestinationDriver = {
  async probe({ job, ...request }, tables) {
    const statuses = await tablesBehind({ ...request, tables }, job);
    return statuses.map(({ behind, ...rest }) => ({ changed: behind, ...rest }));
  },
  follow: ({ job, ...request }, table, options) => loadTable({ ...request, table, options }, job),
  verify: ({ job, ...request }, table) => verifyLoaded({ ...request, table }, job),
  lowestNeeded: ({ job, ...request }, table, head) => lowestNeeded({ ...request, table }, head, job),
  compact: () => Promise.resolve(false),
  dropPast: ({ job, ...request }, table) => dropPast({ ...request, table }, job),
  purge: purgeTables,
  arrivals,
  acceptSource: ({ job, ...request }, tables, dryRun) => acceptOrigins({ ...request, tables }, job, dryRun),
  check: ({ job, ...request }, tables) => checkTarget({ ...request, tables }, job),
};
