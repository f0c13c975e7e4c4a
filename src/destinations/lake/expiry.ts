// Old versions expire once they have not been the latest for `keepHistory`. A commit says so, and their files then go.
import type { Job } from '../../core/job.ts';
import { unlessDamaged } from '../../log/damage.ts';
import { deltaLogFolder } from '../../log/layout.ts';
import type { StorePath } from '../../log/store-path.ts';
import { writeCheckpoint } from './delta/checkpoints.ts';
import { findCommit, logFile, versionOfLogFile } from './delta/commits.ts';
import { readVersion, versionAt } from './delta/versions.ts';
import { versionOfMetadata } from './iceberg/metadata.ts';
import { metadataFolder } from './iceberg/table-metadata.ts';
import { dataFolder, versionThatAdded, type KeptHistory, type LakeVersion } from './lake-version.ts';

/** Each expiry lists the table's folder, so it waits for more versions to be due: this much longer, or an hour at most. */
const slack = { share: 0.1, mostMs: 3_600_000 };

export function isExpiryDue(
  { keptFrom, changedIn, supersededAt = Infinity }: KeptHistory,
  keepMs: number,
  now: number,
): boolean {
  return keptFrom < changedIn && now > supersededAt + keepMs + Math.min(keepMs * slack.share, slack.mostMs);
}

/** Which versions are kept once another follows `last`. */
export async function keptAfter(
  root: StorePath,
  last: LakeVersion,
  keepMs: number,
  now: number,
  job: Job,
): Promise<Omit<KeptHistory, 'changedIn'>> {
  const { keptFrom, supersededAt = now } = last.position;
  if (!isExpiryDue(last.position, keepMs, now)) return { keptFrom, supersededAt };
  const oldest =
    (await readKept(root, (await versionAt(root, now - keepMs, keptFrom, last.version)) ?? keptFrom, job)) ??
    last;
  return keptFromOldest(root, oldest, now, job);
}

/** Lets the versions before `oldest` expire. It gets a checkpoint, as the log before it will go. */
export async function keptFromOldest(
  root: StorePath,
  oldest: LakeVersion,
  now: number,
  job: Job,
): Promise<Omit<KeptHistory, 'changedIn'>> {
  await writeCheckpoint(root, oldest, job);
  const next = await findCommit(root, oldest.version + 1).catch(unlessDamaged);
  return { keptFrom: oldest.version, supersededAt: next?.position.at ?? now, expires: true };
}

/** Deletes the files that only versions before `keptFrom` have. It can be cut off and run again. */
export async function deleteExpired(root: StorePath, keptFrom: number, job: Job): Promise<void> {
  const oldest = await readKept(root, keptFrom, job);
  // A later expiry has come first.
  if (!oldest) return;
  const live = new Set(oldest.files.map(({ path }) => path));
  const sweep = async (folder: string, isExpired: (name: string) => boolean): Promise<void> => {
    const place = root.at(folder);
    await place.delete((await place.list()).map(({ path }) => path).filter(isExpired));
  };
  // This one goes first, so that what is left of the log always begins with a checkpoint.
  if (keptFrom > 0) await root.store.delete([logFile(root, keptFrom - 1, 'json').path]);
  await sweep(deltaLogFolder, (name) => versionOfLogFile(name) < keptFrom);
  await sweep(metadataFolder, (name) => versionOfMetadata(name) < keptFrom);
  await sweep(
    dataFolder,
    (name) => versionThatAdded(`${dataFolder}/${name}`) <= keptFrom && !live.has(`${dataFolder}/${name}`),
  );
}

async function readKept(root: StorePath, version: number, job: Job): Promise<LakeVersion | undefined> {
  const commit = await findCommit(root, version).catch(unlessDamaged);
  return commit && readVersion(root, commit, job).catch(unlessDamaged);
}
