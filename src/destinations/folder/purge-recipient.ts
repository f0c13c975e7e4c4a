import { mapConcurrently } from '../../core/concurrency.ts';
import type { Job } from '../../core/job.ts';
import { firstNames } from '../../core/names.ts';
import type { Purged } from '../../core/outcomes.ts';
import { checkLog } from '../../log/check/check-log.ts';
import { logFolder, versionFolder } from '../../log/layout.ts';
import type { Manifest } from '../../log/manifest.ts';
import { entryPlace, readHead } from '../../log/read-log.ts';
import {
  deleteVersions,
  firstOwnVersion,
  removeVersions,
  versionsWithRows,
} from '../../log/remove-versions.ts';
import { StorePath } from '../../log/store-path.ts';
import { tableFolder, type TableFolder } from '../../log/table-folder.ts';
import { deliveredName } from '../../settings/destination.ts';
import type { Share } from '../../settings/share.ts';
import { deliveredNames, destinationRoot, sharedTables } from '../../settings/shared-table.ts';
import { lastComplete } from '../../log/read/last-complete.ts';
import { someoneElses, type DestinationTask } from '../destination-driver.ts';
import { isRecipientOf } from '../followed-folder.ts';
import { compactRecipient } from './compact-recipient.ts';
import { openRecipientFolder, type Recipient } from './recipient.ts';

/** Leaves a recipient's folder with one snapshot of what they have. */
export async function dropOlderVersions(recipient: Recipient, job: Job): Promise<Purged> {
  const { folder } = recipient;
  await compactRecipient(recipient, job);
  const last = folder.writeOnly ? (await readHead(folder)).last : await lastComplete(folder);
  const latest = last?.version?.number ?? Infinity;
  if (folder.writeOnly)
    return inWriteOnly(folder, last?.version ? await firstOwnVersion(folder, last) : latest, latest);
  return deleting(folder, latest, async () => {
    if (last) await removeVersions(folder, last, latest, job);
  });
}

/** The folder driver's `purge`. */
export async function purgeFolders(
  task: DestinationTask,
  share: Share,
  spared: readonly string[],
): Promise<Purged[]> {
  const present = deliveredNames(share, task.destination);
  const folders = [...(await foldersOf(task, share))].filter(([name]) => !spared.includes(name));
  const purged = await mapConcurrently(folders, 4, async ([name, folder]) => {
    const { entries } = await checkLog(folder);
    const last = entries.at(-1);
    const isOurs =
      last?.share === share.name &&
      isRecipientOf(share, task.destination.name, name, last.position.recipient);
    if (isOurs || (!last && present.includes(name))) return purgeFolder(folder, entries, task.job);
    return present.includes(name) ? someoneElses(folder.files.url) : [];
  });
  return purged.flat();
}

/** By name: the folders that may hold a table of the share's. */
async function foldersOf(
  { connections, destination }: DestinationTask,
  share: Share,
): Promise<Map<string, TableFolder>> {
  if (destination.writeOnly) {
    const known = await mapConcurrently(sharedTables(share), 8, async (table) => {
      const folder = await openRecipientFolder(connections, table, destination);
      return [deliveredName(destination, table.name), folder] as const;
    });
    return new Map(known);
  }
  const store = await connections.open('store', destination.connection);
  const root = new StorePath(store, destinationRoot(destination, share.name));
  const logs = (await store.folders(root.at(logFolder).path)).filter((name) => !name.startsWith('.'));
  return new Map(
    [...deliveredNames(share, destination), ...logs].map((name) => [name, tableFolder(root, name)]),
  );
}

async function purgeFolder(folder: TableFolder, entries: readonly Manifest[], job: Job): Promise<Purged> {
  const versions = entries.flatMap(({ version }) => version?.number ?? []);
  const [first = 0, below] = [versions[0], (versions.at(-1) ?? -1) + 1];
  if (folder.writeOnly) return inWriteOnly(folder, first, below);
  const purged = await deleting(folder, Infinity, () => deleteVersions(folder, first, below, job));
  // The last entry tells whose the folder is, so it goes last.
  const last = folder.log.relative(entryPlace(folder, entries.at(-1)?.entry ?? 0).path);
  const paths = (await folder.log.list()).map(({ path }) => path);
  await folder.log.delete(
    paths.filter((path) => path !== last && (entries.length > 0 || path.startsWith('staging/'))),
  );
  if (paths.includes(last)) await folder.log.delete([last]);
  return purged;
}

/** Tells by listing what `work` deleted, and what it left of the versions under `below`. */
async function deleting(folder: TableFolder, below: number, work: () => Promise<void>): Promise<Purged> {
  const older = async (): Promise<number[]> =>
    (await versionsWithRows(folder)).filter((version) => version < below);
  const before = await older();
  await work();
  const left = await older();
  return {
    place: folder.files.url,
    removed: { version: before.filter((version) => !left.includes(version)).length },
    unreached:
      left.length > 0
        ? [
            `${folder.files.url} still has ${firstNames(left.map(versionFolder))}, which its log does not show to be Luge's.`,
          ]
        : [],
  };
}

function inWriteOnly({ files }: TableFolder, first: number, below: number): Purged {
  const versions = below - first > 1 ? `versions ${first} to ${below - 1}` : `version ${first}`;
  const unreached = first < below ? [`${files.url} is write-only: ask its owner to delete ${versions}.`] : [];
  return { place: files.url, removed: {}, unreached };
}
