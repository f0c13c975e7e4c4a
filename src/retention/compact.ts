import type { Connections } from '../connectors/connections.ts';
import type { Job } from '../core/job.ts';
import type { Synced } from '../core/outcomes.ts';
import { Engine } from '../engine/engine.ts';
import { compactFrom, hasIncrements, isCompactionDue } from '../log/compaction.ts';
import type { Manifest } from '../log/manifest.ts';
import { tableState } from '../log/next-manifest.ts';
import { requireOwner } from '../log/ownership.ts';
import { stateAt } from '../log/read/delivered-rows.ts';
import { readHead } from '../log/read-log.ts';
import { startingEntry } from '../log/starting-entry.ts';
import { openTableFolder, type TableFolder } from '../log/table-folder.ts';
import type { FormatSettings } from '../settings/format.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import { syncedBy } from '../sync/sync-table.ts';

/** Writes the latest state as a new version, from the files alone. A version with no increment is left as it is. */
export async function compactTable(connections: Connections, table: SharedTable, job: Job): Promise<Synced> {
  const folder = await openTableFolder(connections, table);
  const last = await startingEntry(
    folder,
    { requireOurs: (entry) => requireOwner(folder, entry, table.share) },
    job,
  );
  const compacted = await compactFolder(folder, last, table.format, job);
  return compacted ? syncedBy(compacted) : { kind: 'synced', state: tableState(last), notices: [] };
}

/** Goes on from the entry `last`, and gives the one that it adds, if any. */
export async function compactFolder(
  folder: TableFolder,
  last: Manifest | undefined,
  format: FormatSettings,
  job: Job,
): Promise<Manifest | undefined> {
  if (!last || !hasIncrements(last)) return undefined;
  return Engine.use(job, async (engine) =>
    compactFrom(engine, folder, last, format, await stateAt(engine, folder, last)),
  );
}

/** Whether the table's `compactAfter` calls for a compaction. */
export async function needsCompaction(connections: Connections, table: SharedTable): Promise<boolean> {
  if (table.compactAfter === undefined || table.received) return false;
  const folder = await openTableFolder(connections, table);
  return isCompactionDue(folder, (await readHead(folder)).last, table.compactAfter);
}
