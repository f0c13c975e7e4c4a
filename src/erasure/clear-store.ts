// Takes an erasure's rows out of the share's own store, once each table has a version without them.
import type { Connections } from '../connectors/connections.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { LugeError } from '../core/errors.ts';
import type { Job } from '../core/job.ts';
import { fence } from '../log/fence.ts';
import { finishPublishing } from '../log/publish.ts';
import { removeVersions } from '../log/remove-versions.ts';
import { openTableFolder, type TableFolder } from '../log/table-folder.ts';
import { tenantFolder, tenantFolderId, tenantsRoot } from '../log/tenant-folder.ts';
import { progressOf } from '../recipients/progress.ts';
import type { Roster } from '../recipients/roster.ts';
import { tenantRecipients } from '../recipients/tenant-recipients.ts';
import { compactFolder } from '../retention/compact.ts';
import { sharedTable, type SharedTable } from '../settings/shared-table.ts';
import { splitTables } from '../settings/tenancy.ts';
import { indexPlace } from '../tenants/tenant-index.ts';
import type { Erasure } from './erasure.ts';
import { countInFolder } from './search-files.ts';
import { everyRow, type ValueSet } from './value-set.ts';

export interface ErasureTask {
  readonly connections: Connections;
  readonly roster: Roster;
  readonly erasure: Erasure;
  readonly job: Job;
}

/** A destination that is behind does not keep the older versions: it goes on from the first that is left. */
export async function clearStore(task: ErasureTask): Promise<void> {
  const { connections, roster, erasure, job } = task;
  for (const [name, sets] of await erasure.plan(job)) {
    const table = sharedTable(roster.share, name);
    const cleanFrom = await erasure.cleanFrom(name);
    if (cleanFrom === undefined) throw notYet(`"${name}" has yet to get a version without the rows.`);
    const whole = await openTableFolder(connections, table);
    const isSplit = splitTables(roster.share).includes(name) && tenantRecipients(roster).length > 0;
    if (isSplit) await requireSplit(task, name, cleanFrom);
    else await indexPlace(whole).empty();
    const head = await finishPublishing(whole, job);
    if (head) await removeVersions(whole, head, cleanFrom, job);
    await clearTenantFolders(task, table, whole, sets);
  }
  await erasure.noteCleared();
}

/** Deletes the files of an attempt that never committed. */
export async function clearStaging(folder: TableFolder, job: Job): Promise<void> {
  const last = await finishPublishing(folder, job);
  const staging = folder.log.at('staging');
  if (last && (await staging.list()).length > 0) await fence(folder, last, job);
}

async function requireSplit(
  { connections, roster }: ErasureTask,
  table: string,
  version: number,
): Promise<void> {
  const { split } = (await (await progressOf(connections, roster.share)).read()).tables[table] ?? {};
  if (version > 0 && ((split?.version ?? 0) < version || split?.pending))
    throw notYet(`The version of "${table}" that lacks the rows has yet to be split among tenants.`);
}

async function clearTenantFolders(
  { erasure, job }: ErasureTask,
  table: SharedTable,
  whole: TableFolder,
  sets: readonly ValueSet[],
): Promise<void> {
  const { selection } = await erasure.request();
  const theirOwn = 'tenant' in selection ? tenantFolderId(selection.tenant) : undefined;
  const root = tenantsRoot(whole.files.store, table);
  await mapConcurrently(await root.store.folders(root.path), 4, async (id) => {
    const folder = tenantFolder(whole, table, id);
    await clearStaging(folder, job);
    const last = await finishPublishing(folder, job);
    const rows = await countInFolder(folder, last, id === theirOwn ? [everyRow] : sets, job);
    if (!last || rows === 0) return;
    await erasure.noteFound({ table: table.name, place: folder.files.url, rows });
    const head = (await compactFolder(folder, last, table.format, job)) ?? last;
    await removeVersions(folder, head, Infinity, job);
  });
}

function notYet(message: string): LugeError {
  return new LugeError('unavailable', message, '"luge status" shows what holds the table up.');
}
