import type { Connections } from '../connectors/connections.ts';
import type { Job } from '../core/job.ts';
import type { Synced } from '../core/outcomes.ts';
import { Engine } from '../engine/engine.ts';
import { compactFrom, hasIncrements } from '../log/compaction.ts';
import { tableState } from '../log/next-manifest.ts';
import { requireOwner } from '../log/ownership.ts';
import { stateAt } from '../log/read/delivered-rows.ts';
import { startingEntry } from '../log/starting-entry.ts';
import { openTableFolder } from '../log/table-folder.ts';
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
  if (!last || !hasIncrements(last)) return { kind: 'synced', state: tableState(last), notices: [] };
  return Engine.use(job, async (engine) =>
    syncedBy(await compactFrom(engine, folder, last, table.format, await stateAt(engine, folder, last))),
  );
}
