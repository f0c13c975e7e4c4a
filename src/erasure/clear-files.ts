import { driverFor } from '../destinations/drivers.ts';
import { openRecipientFolder } from '../destinations/folder/recipient.ts';
import { lakeRoot } from '../destinations/lake/lake-table.ts';
import { readHead } from '../log/read-log.ts';
import { lastComplete } from '../log/read/last-complete.ts';
import { openTableFolder } from '../log/table-folder.ts';
import { lakeFormatOf, receives } from '../settings/destination.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import { clearStaging } from './clear-store.ts';
import { beyondReach, catchUp, requireUnpaused, setsFor, type ClearTask } from './destination-task.ts';
import { countInFolder, countInLake, type RowCount } from './search-files.ts';

/** A folder or a lake follows the share to a state without the rows, and then loses its past, but only if that has any. */
export async function clearFiles(task: ClearTask, table: SharedTable): Promise<void> {
  const { erasure, destination } = task;
  const isSent = receives(destination, table.name, task.roster.share);
  if (isSent) {
    requireUnpaused(task, table);
    await catchUp(task, table);
  }
  const { place, count } = await filesOf(task, table);
  const rows = await count();
  if (rows === 0) return;
  if (!isSent) throw beyondReach(`${place} is from when it got this table, and may have the rows.`);

  if (!destination.writeOnly)
    await erasure.noteFound({ table: table.name, destination: destination.name, place, rows });
  const { unreached } = await driverFor(task).dropPast(task, table);
  if (unreached.length > 0) throw beyondReach(unreached.join(' '));
  if (await count())
    throw beyondReach(
      `${place} still has such rows. The source may have had them again since they were erased.`,
    );
}

async function filesOf(
  task: ClearTask,
  table: SharedTable,
): Promise<{ place: string; count: () => Promise<RowCount> }> {
  const { connections, destination, job } = task;
  const sets = setsFor(task, table);
  if (lakeFormatOf(destination)) {
    const root = await lakeRoot(connections, table, destination);
    const shared = (await lastComplete(await openTableFolder(connections, table)))?.shape.columns ?? [];
    return { place: root.url, count: () => countInLake(root, shared, sets, job) };
  }
  const folder = await openRecipientFolder(connections, table, destination);
  if (receives(destination, table.name, task.roster.share)) await clearStaging(folder, job);
  const count = async (): Promise<RowCount> => {
    const { last } = await readHead(folder);
    if (!receives(destination, table.name, task.roster.share) && last?.share !== table.share) return 0;
    return folder.writeOnly ? undefined : countInFolder(folder, last, sets, job);
  };
  return { place: folder.files.url, count };
}
