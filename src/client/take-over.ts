import { mapConcurrently } from '../core/concurrency.ts';
import type { Scope } from '../scheduler/scope.ts';
import type { DestinationReport, Report } from '../scheduler/status.ts';

type Send = (action: 'backfill' | 'sync', scope: Scope) => Promise<Report | undefined>;

/**
 * Carries a backfill of tables on to the destinations that refused them, as they were filled from another source.
 * Where none did, it gives the report itself back.
 */
export async function takeOver(report: Report, { table }: Scope, send: Send): Promise<Report> {
  const backfilled = report.tables
    .filter(({ failure, paused }) => !failure && !paused)
    .map(({ name }) => name);
  const destinations = await mapConcurrently(
    report.destinations,
    2,
    async (before): Promise<DestinationReport> => {
      const destination = before.name;
      const refused = before.failures.flatMap(({ table, failure }) =>
        failure.code === 'other-source' && table !== undefined && backfilled.includes(table) ? table : [],
      );
      if (refused.length === 0) return before;
      const reports = await mapConcurrently(refused, 1, (table) => send('backfill', { table, destination }));
      const last = await send('sync', { table, destination });
      const all = [...reports, last].flatMap((each) => each?.destinations ?? []);
      return { ...before, ...all.at(-1), rows: all.reduce((sum, { rows }) => sum + rows, before.rows) };
    },
  );
  const isSame = destinations.every((each, index) => each === report.destinations[index]);
  return isSame ? report : { ...report, destinations };
}
