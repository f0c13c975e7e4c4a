import { mapConcurrently } from '../../core/concurrency.ts';
import type { Arrival, DestinationDriver } from '../destination-driver.ts';
import { findCommit } from './delta/commits.ts';
import { readLakeHead } from './lake-head.ts';
import { lakeRoot } from './lake-table.ts';
import type { LakeCommit } from './lake-version.ts';

export const arrivals: DestinationDriver['arrivals'] = async ({ connections, destination }, tables, most) => {
  const found = await mapConcurrently(tables, 8, async (table) => {
    const root = await lakeRoot(connections, table, destination);
    const { next } = await readLakeHead(root);
    // Versions that bring no rows lie between the others.
    const versions = Array.from({ length: Math.min(next, 3 * most) }, (_, index) => next - 1 - index);
    const commits = await mapConcurrently(versions, 8, (version) => findCommit(root, version));
    return commits.flatMap((commit) => (commit ? arrivalIn(commit, table.name) : [])).slice(0, most);
  });
  return found.flat();
};

function arrivalIn({ version, position: { at, operation }, added }: LakeCommit, table: string): Arrival[] {
  if (operation === 'join' || operation === 'note') return [];
  const kind = operation === 'replace' ? 'snapshot' : 'increment';
  // A merge rewrites whole files, so their rows are not those that changed.
  const rows = operation === 'merge' ? undefined : added.reduce((sum, file) => sum + file.rows, 0);
  return [{ table, at: new Date(at).toISOString(), kind, version, rows }];
}
