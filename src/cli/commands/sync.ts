import { hasPassed } from '../../core/verification.ts';
import { print, printJson } from '../output.ts';
import { reportLines } from '../report-lines.ts';
import { requestOfShares, showFailures, type RequestOptions, type Result } from '../request-shares.ts';
import { compactDestination, takeBack, type PurgeOptions } from './destination/upkeep.ts';

const command =
  (action: 'sync' | 'backfill' | 'compact') =>
  (target: string | undefined, options: RequestOptions): Promise<void> =>
    requestOfShares({ action }, target, options, (results) => showResults(results, options));

export const sync = command('sync');

export function backfill(target: string, options: RequestOptions & PurgeOptions): Promise<void> {
  return options.purge ? takeBack(target, options) : command('backfill')(target, options);
}

export function compact(target: string, options: RequestOptions): Promise<void> {
  const { destination } = options;
  return destination === undefined
    ? command('compact')(target, options)
    : compactDestination(target, options);
}

/** Prints the results and sets the exit code. `more` is added to the JSON. */
export function showResults(results: readonly Result[], { json }: RequestOptions, more: object = {}): void {
  if (json) printJson({ ...more, shares: results });
  else print(...results.flatMap((result) => reportLines(result.name, result)));
  const verifications = results.flatMap(({ tables }) => tables.flatMap((table) => table.verification ?? []));
  process.exitCode = showFailures(results) || (verifications.every(hasPassed) ? 0 : 1);
}
