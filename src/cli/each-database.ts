import { toFailure, type Failure } from '../core/errors.ts';
import { interruption } from './interruption.ts';
import { groupFailures, printFailure } from './output.ts';
import { exitCodeOf } from './report-lines.ts';

export interface DatabaseFailure {
  readonly subject: string;
  readonly failure: Failure;
}

/**
 * Does the work in each database, so that a customer's that is down keeps no other from its turn. It prints the failures
 * and sets the exit code. Where there is only one database, its failure is the command's, and is thrown.
 */
export async function inEachDatabase<Database, Result>(
  databases: readonly Database[],
  subjectOf: (database: Database) => string,
  work: (database: Database) => Promise<Result>,
): Promise<{ results: Result[]; failures?: DatabaseFailure[] }> {
  const [results, failures]: [Result[], DatabaseFailure[]] = [[], []];
  for (const database of databases) {
    try {
      results.push(await work(database));
    } catch (error) {
      if (databases.length === 1 || interruption.aborted) throw error;
      failures.push({ subject: subjectOf(database), failure: toFailure(error) });
    }
  }
  if (failures.length === 0) return { results };
  for (const { subject, failure } of groupFailures(failures)) printFailure(failure, subject);
  process.exitCode = exitCodeOf(failures);
  return { results, failures };
}
