// Tenant folders are working files: they keep only what a destination has yet to read.
import type { Connections } from '../connectors/connections.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import type { Job } from '../core/job.ts';
import { driverFor } from '../destinations/drivers.ts';
import { followedFolder } from '../destinations/followed-folder.ts';
import { lowestKept } from '../log/kept-versions.ts';
import { logFolder } from '../log/layout.ts';
import { missingEntry } from '../log/read-log.ts';
import { lastComplete } from '../log/read/last-complete.ts';
import { StorePath } from '../log/store-path.ts';
import { tableFolder } from '../log/table-folder.ts';
import { tenantFolderId, tenantsRoot } from '../log/tenant-folder.ts';
import { removeVersions } from '../log/remove-versions.ts';
import { receives } from '../settings/destination.ts';
import { destinationOf, rootOf, type Destination, type SharedTable } from '../settings/shared-table.ts';
import { deleteFolder } from '../tenants/deal.ts';
import { indexPlace } from '../tenants/tenant-index.ts';
import type { Progress } from './progress.ts';
import type { Roster } from './roster.ts';
import { splitRules } from './split-needs.ts';
import { tenantRecipients } from './tenant-recipients.ts';

/** A destination would take a folder that is lost for a table that has yet to be delivered, and be up to date with it. */
export async function requireTenantFolder(
  connections: Connections,
  table: SharedTable,
  destination: Destination,
): Promise<void> {
  const folder = await followedFolder(connections, table, destination);
  if (folder.whole && !(await lastComplete(folder))) throw missingEntry(folder, 1);
}

/** Removes the versions of a tenant's folder that all its destinations have passed. */
export async function trimTenantFolder(
  connections: Connections,
  roster: Roster,
  table: SharedTable,
  destination: Destination,
  job: Job,
): Promise<void> {
  const folder = await followedFolder(connections, table, destination);
  const head = folder.whole && (await lastComplete(folder));
  const version = head?.version?.number ?? 0;
  if (!head || version <= 1 || version <= (await lowestKept(folder))) return;
  const id = tenantFolderId(destination.tenant!);
  const followers = tenantRecipients(roster)
    .flatMap(({ name, folder }) => (folder === id ? destinationOf(roster.share, name, table.name) : []))
    .filter((follower) => receives(follower, table.name, roster.share));
  const needed = await mapConcurrently(followers, 4, (follower) => {
    const task = { connections, destination: follower, job };
    return driverFor(task).lowestNeeded(task, table, head);
  });
  await removeVersions(folder, head, Math.min(...needed), job);
}

/** Deletes the tenant folders that nobody follows under this roster. `before` is the progress under the last. */
export async function tidyTenantFolders(
  connections: Connections,
  roster: Roster,
  before: Progress,
): Promise<void> {
  const { share } = roster;
  const store = await connections.open('store', share.store!);
  const root = tenantsRoot(store, { root: rootOf(share), share: share.name });
  const split = splitRules(share);
  const dropped = Object.keys(before.tables).filter(
    (table) => before.tables[table]?.split && !split.has(table),
  );
  const followers = new Map<string, string[]>();
  for (const { name, folder } of tenantRecipients(roster))
    if (!followers.get(folder)?.push(name)) followers.set(folder, [name]);
  const isEdited = (name: string): boolean => before.recipients[name]?.stamp !== roster.stampOf(name);

  await mapConcurrently(await store.folders(root.path), 8, async (id) => {
    const names = followers.get(id);
    if (!names) return root.at(id).empty();
    if (dropped.length === 0 && !names.some(isEdited)) return;
    const isFollowed = (table: string): boolean =>
      split.has(table) && names.some((name) => receives(share.destinations[name]!, table, share));
    for (const table of await store.folders(root.at(id, logFolder).path))
      if (!isFollowed(table)) await deleteFolder(tableFolder(root.at(id), table));
  });
  for (const table of dropped)
    await indexPlace(tableFolder(new StorePath(store, rootOf(share)), table)).empty();
}
