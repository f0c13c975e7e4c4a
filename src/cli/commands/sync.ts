import { hasPassed } from '../../core/verification.ts';
import { print, printJson } from '../output.ts';
import { reportLines } from '../report-lines.ts';
import { requestOfShares, showFailures, type RequestOptions, type Result } from '../request-shares.ts';

const command =
  (action: 'sync' | 'backfill' | 'compact') =>
  (target: string | undefined, options: RequestOptions): Promise<void> =>
    requestOfShares({ action }, target, options, (results) => showResults(results, options));

export const sync = command('sync');
export const backfill = command('backfill');
export const compact = command('compact');

/** Prints the results and sets the exit code. `more` is added to the JSON. */
export function showResults(results: readonly Result[], { json }: RequestOptions, more: object = {}): void {
  if (json) printJson({ ...more, shares: results });
  else print(...results.flatMap((result) => reportLines(result.name, result)));
  const verifications = results.flatMap(({ tables }) => tables.flatMap((table) => table.verification ?? []));
  process.exitCode = showFailures(results) || (verifications.every(hasPassed) ? 0 : 1);
}
