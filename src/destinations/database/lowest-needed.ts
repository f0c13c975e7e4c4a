import type { Job } from '../../core/job.ts';
import type { Manifest } from '../../log/manifest.ts';
import { readEntry } from '../../log/read-log.ts';
import { followedFolder } from '../followed-folder.ts';
import { withLoadedTable, type TableInTarget } from './loaded-table.ts';
import { isStillInLog, needsLatestOnly } from './next-batch.ts';

/** The version that a table was last loaded from. One that is yet to be loaded may need them all, for its history. */
export async function lowestNeeded(request: TableInTarget, head: Manifest, job: Job): Promise<number> {
  const { connections, table } = request;
  const folder = await followedFolder(connections, table, request.destination);
  const { reached } = await withLoadedTable(request, 'read', job, ({ position }) =>
    Promise.resolve(position.state),
  );
  if (reached?.log !== head.log) return needsLatestOnly(table) ? Infinity : 0;
  if (!(await isStillInLog(folder, head, reached))) return Infinity;
  return (await readEntry(folder, reached.entry)).version?.number ?? 0;
}
