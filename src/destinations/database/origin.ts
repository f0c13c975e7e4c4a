import type { Connections } from '../../connectors/connections.ts';
import { mapConcurrently } from '../../core/concurrency.ts';
import type { Job } from '../../core/job.ts';
import type { Manifest } from '../../log/manifest.ts';
import { lastComplete } from '../../log/read/last-complete.ts';
import type { TableFolder } from '../../log/table-folder.ts';
import { followedFolder } from '../followed-folder.ts';
import { originOf, otherOrigin } from '../origin.ts';
import { withLoadedTable, withLoadedTables, type LoadedTable, type TablesInTarget } from './loaded-table.ts';
import { isStillInLog } from './next-batch.ts';
import { requireOurs } from './ownership.ts';

/**
 * Whether the table was loaded from another source. A new address alone does not count while the share's log still
 * holds the entry that was loaded: the share has then accepted that its source moved.
 */
async function isFromElsewhere(
  { position }: LoadedTable,
  origin: string,
  folder: TableFolder,
  head: Manifest | undefined,
): Promise<boolean> {
  const { source = origin, reached, sourceAccepted } = position.state;
  if (source === origin || !reached) return false;
  return sourceAccepted === true || reached.log !== head?.log || !(await isStillInLog(folder, head, reached));
}

/** Refuses a table that was loaded from another source, through another folder. */
export async function requireSameOrigin(
  connections: Connections,
  loaded: LoadedTable,
  folder: TableFolder,
  head: Manifest | undefined,
): Promise<void> {
  const { settings, destination, name, session } = loaded;
  if (await isFromElsewhere(loaded, originOf(connections, settings, head), folder, head))
    throw otherOrigin(settings, destination, `"${name}" in ${session.schema}`, 'schema');
}

/** Whether the present source is the one on record. A table that has had no delivery needs none. */
export function hasOrigin(
  connections: Connections,
  { settings, position }: LoadedTable,
  head: Manifest,
): boolean {
  const { reached, source, sourceAccepted } = position.state;
  return !reached || (source === originOf(connections, settings, head) && !sourceAccepted);
}

/** Records the present source for a table that has nothing to load. Otherwise the load does, with its rows. */
export async function recordOrigin(
  connections: Connections,
  loaded: LoadedTable,
  head: Manifest,
): Promise<void> {
  if (hasOrigin(connections, loaded, head)) return;
  await loaded.position.commit({
    source: originOf(connections, loaded.settings, head),
    sourceAccepted: undefined,
  });
}

/** Lets this share load the tables that were loaded from elsewhere, and gives their names. */
export async function acceptOrigins(request: TablesInTarget, job: Job, dryRun: boolean): Promise<string[]> {
  const { connections, destination } = request;
  const tables = await withLoadedTables(request, 'read', job, (all) =>
    all.filter(({ position }) => position.state.source !== undefined),
  );
  const accepted = await mapConcurrently(tables, 4, async (loaded) => {
    const table = loaded.settings;
    const folder = await followedFolder(connections, table, destination);
    const head = await lastComplete(folder);
    const source = originOf(connections, table, head);
    if (!(await isFromElsewhere(loaded, source, folder, head))) return [];
    requireOurs(loaded);
    if (!dryRun)
      await withLoadedTable({ connections, destination, table }, 'write', job, ({ position }) =>
        position.commit({ source, sourceAccepted: true }),
      );
    return [table.name];
  });
  return accepted.flat();
}
