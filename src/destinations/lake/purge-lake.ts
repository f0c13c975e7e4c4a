import { mapConcurrently } from '../../core/concurrency.ts';
import { isLugeError } from '../../core/errors.ts';
import type { Job } from '../../core/job.ts';
import type { Purged } from '../../core/outcomes.ts';
import { Engine } from '../../engine/engine.ts';
import { unlessDamaged } from '../../log/damage.ts';
import { deltaLogFolder } from '../../log/layout.ts';
import { isLakeTable, maxConflicts, tooManyConflicts } from '../../log/ownership.ts';
import { StorePath } from '../../log/store-path.ts';
import type { Share } from '../../settings/share.ts';
import { deliveredNames, destinationRoot } from '../../settings/shared-table.ts';
import { someoneElses, type DestinationTask } from '../destination-driver.ts';
import { isRecipientOf } from '../followed-folder.ts';
import { commitVersion } from './commit.ts';
import { checkpointPointer } from './delta/checkpoints.ts';
import { findCommit, logFile, versionOfLogFile } from './delta/commits.ts';
import { openLake } from './follow-lake.ts';
import { hintFile, readHint, requireNoOtherWriter, versionOfMetadata } from './iceberg/metadata.ts';
import { metadataFolder } from './iceberg/table-metadata.ts';
import { readLakeHead, type LakeHead } from './lake-head.ts';
import type { LakeTable } from './lake-table.ts';
import { contentOf, dataFolder, versionThatAdded, type LakePosition } from './lake-version.ts';
import { lakeDamage } from './refusals.ts';
import { restate } from './write-version.ts';

/** Expires every version that has other files than the latest, and deletes those files. */
export async function expirePast(lake: LakeTable, job: Job): Promise<Purged> {
  const expired = (version: number): Purged => ({
    place: lake.root.url,
    removed: { version },
    unreached: [],
  });
  for (let conflicts = 0; conflicts < maxConflicts; conflicts++) {
    // This also finishes an expiry that was cut off.
    const { after, followed, fault } = await openLake(lake, job, false);
    if (fault !== undefined) throw lakeDamage(fault);
    if (!after || after.position.keptFrom >= after.position.changedIn) return expired(0);
    const content = { ...contentOf(after.position), followed: followed ?? after.position.followed };
    const draft = await Engine.use(job, (engine) => restate(engine, lake, after, content));
    if (await commitVersion(lake, { ...draft, expiresPast: true }, job))
      return expired(after.version - after.position.keptFrom);
  }
  throw tooManyConflicts({ files: lake.root });
}

/** The lake driver's `purge`. */
export async function purgeLake(
  { connections, destination, job }: DestinationTask,
  share: Share,
  spared: readonly string[],
): Promise<Purged[]> {
  const store = await connections.open('store', destination.connection);
  const lake = new StorePath(store, destinationRoot(destination, share.name));
  const present = deliveredNames(share, destination);
  const names = [...new Set([...present, ...(await store.folders(lake.path))])];
  const purged = await mapConcurrently(
    names.filter((name) => !spared.includes(name)),
    4,
    async (name) => {
      job.signal.throwIfAborted();
      const [root, isPresent] = [lake.at(name), present.includes(name)];
      if (!isPresent && !(await isLakeTable(root))) return [];
      const head = await headUnlessForeign(root);
      const position = head?.last?.position;
      const isOurs = (written?: LakePosition): boolean =>
        written?.share === share.name && isRecipientOf(share, destination.name, name, written.recipient);
      if (head && (isOurs(position) || (!position && isPresent))) return deleteTable(root, head);
      if (!head && isOurs(await lastOwnPosition(root))) return changedByAnother(root);
      return isPresent ? someoneElses(root.url) : [];
    },
  );
  return purged.flat();
}

/** Undefined where another writer has made or changed the table. */
async function headUnlessForeign(root: StorePath): Promise<LakeHead | undefined> {
  try {
    const head = await readLakeHead(root);
    await requireNoOtherWriter(root, head.next);
    return head;
  } catch (error) {
    if (isLugeError(error, 'not-ours')) return undefined;
    throw error;
  }
}

/** Another writer of Iceberg leaves the Delta log as Luge wrote it, and one of Delta leaves Iceberg's hint. */
async function lastOwnPosition(root: StorePath): Promise<LakePosition | undefined> {
  const unlessForeign = (error: unknown): undefined =>
    isLugeError(error, 'not-ours') ? undefined : unlessDamaged(error);
  const commit =
    (await readLakeHead(root).catch(unlessForeign))?.last ??
    (await findCommit(root, (await readHint(root)) ?? 0).catch(unlessForeign));
  return commit?.position;
}

function changedByAnother({ url }: StorePath): Purged {
  return { place: url, removed: {}, unreached: [`${url} has been changed by another writer, so it stays.`] };
}

/** The last commit tells whose the table is, so it goes last. */
async function deleteTable(root: StorePath, { last }: LakeHead): Promise<Purged> {
  const lastName = root.at(deltaLogFolder).relative(logFile(root, last?.version ?? 0, 'json').path);
  const sweep = async (folder: string, isOwn: (name: string) => boolean): Promise<void> => {
    const place = root.at(folder);
    await place.delete((await place.list()).map(({ path }) => path).filter(isOwn));
  };
  await root.store.delete([hintFile(root).path, checkpointPointer(root).path]);
  await sweep(metadataFolder, (name) => versionOfMetadata(name) >= 0);
  await sweep(
    dataFolder,
    (name) => versionThatAdded(`${dataFolder}/${name}`) >= 0 && name.endsWith('.parquet'),
  );
  await sweep(deltaLogFolder, (name) => versionOfLogFile(name) >= 0 && name !== lastName);
  await sweep(deltaLogFolder, (name) => name === lastName);
  const version = last ? last.version - last.position.keptFrom + 1 : 0;
  return { place: root.url, removed: { version }, unreached: [] };
}
