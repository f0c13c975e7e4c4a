import type { Connections } from '../connectors/connections.ts';
import type { Job } from '../core/job.ts';
import type { Synced } from '../core/outcomes.ts';
import { columnsNamed } from '../destinations/database/schema/main-table.ts';
import { Engine } from '../engine/engine.ts';
import { amend } from '../log/amend.ts';
import { fence } from '../log/fence.ts';
import type { Manifest } from '../log/manifest.ts';
import { tableState } from '../log/next-manifest.ts';
import { requireOwner } from '../log/ownership.ts';
import { stateAt } from '../log/read/delivered-rows.ts';
import { startingEntry } from '../log/starting-entry.ts';
import { openTableFolder, type TableFolder } from '../log/table-folder.ts';
import { compactFolder } from '../retention/compact.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import { syncedBy } from '../sync/sync-table.ts';
import { Erasure } from './erasure.ts';
import { countIn, searchVersions, sumOf } from './search-files.ts';
import { requireGone, SourceRows } from './source-rows.ts';
import { isAmong, type ValueSet } from './value-set.ts';

interface TableToClean {
  readonly connections: Connections;
  readonly table: SharedTable;
  readonly folder: TableFolder;
  readonly sets: readonly ValueSet[];
  readonly job: Job;
}

/**
 * Leaves an erasure's rows to a table's older versions, for destinations to follow. It must run in the table's lane, so
 * that no sync delivers one of them anew while it is taken out.
 */
export async function cleanVersion(
  connections: Connections,
  table: SharedTable,
  id: string,
  job: Job,
): Promise<Synced> {
  const folder = await openTableFolder(connections, table);
  const last = await startingEntry(
    folder,
    { requireOurs: (entry) => requireOwner(folder, entry, table.share) },
    job,
  );
  const erasure = await Erasure.open(
    connections,
    { name: table.share, store: table.store, prefix: table.root },
    id,
  );
  const sets = (await erasure.plan(job, table.name)).get(table.name);
  const unchanged: Synced = { kind: 'synced', state: tableState(last), notices: [] };
  if (!sets || (await erasure.cleanFrom(table.name)) !== undefined) return unchanged;

  const counts = await searchVersions(folder, last, job, (files) => countIn(files, sets));
  const rows = sumOf([...counts.values()]);
  if (rows !== 0) await erasure.noteFound({ table: table.name, place: folder.files.url, rows });
  // The index has the keys of deleted rows too.
  const start = last && { ...last, position: { ...last.position, index: undefined } };
  const isInLatest = start?.version && counts.get(start.version.number) !== 0;
  const begun = isInLatest ? await withoutRows({ connections, table, folder, sets, job }, start) : undefined;
  const manifest = begun ?? (start && (await fence(folder, start, job)));
  await erasure.noteClean(table.name, rows === 0 ? 0 : (manifest?.version?.number ?? 0));
  return manifest ? syncedBy(manifest) : unchanged;
}

function withoutRows(task: TableToClean, last: Manifest): Promise<Manifest | undefined> {
  const { connections, table, folder, sets, job } = task;
  const { columns } = last.shape;
  return Engine.use(job, async (engine) => {
    const rows = await stateAt(engine, folder, last);
    const kept = await countIn({ engine, rows, columns }, sets);
    if (kept === 0) return compactFolder(folder, last, table.format, job);

    // The table's method has not noticed the delete. Or the row is back, and would be lost.
    const source = await SourceRows.open(connections, table, engine);
    const telling = columnsNamed(
      source.plan.table.columns,
      sets.flatMap((set) => set.columns),
    );
    await requireGone(table, await source.read(telling), sets);
    const { audit } = last.position;
    const position = {
      ...last.position,
      audit: audit && { ...audit, gone: Math.max(0, audit.gone - kept!), isOwed: true },
      content: undefined,
    };
    return amend(engine, folder, { ...last, position }, table.format, {
      snapshot: `SELECT * FROM (${rows}) WHERE NOT ${isAmong(sets, columns)}`,
      reason: { kind: 'erased', message: 'Rows were erased.' },
    });
  });
}
