// Reads a table's versions from its Delta log.
import { mapConcurrently } from '../../../core/concurrency.ts';
import type { Job } from '../../../core/job.ts';
import { unlessDamaged } from '../../../log/damage.ts';
import type { StorePath } from '../../../log/store-path.ts';
import type { LakeCommit, LakeFile, LakeVersion } from '../lake-version.ts';
import { lakeDamage } from '../refusals.ts';
import { checkpointEvery, readCheckpoint } from './checkpoints.ts';
import { filesDigest, findCommit, logFile } from './commits.ts';

export function filesAfter(
  before: readonly LakeFile[],
  commits: readonly Pick<LakeCommit, 'added' | 'removed' | 'recounted'>[],
): LakeFile[] {
  const removed = new Set(commits.flatMap((commit) => commit.removed.map(({ path }) => path)));
  const files = [...before, ...commits.flatMap(({ added, recounted }) => [...added, ...recounted])];
  return [...new Map(files.map((file) => [file.path, file])).values()].filter(
    ({ path }) => !removed.has(path),
  );
}

/**
 * The files that a commit leaves, found as any reader finds them: from the nearest checkpoint before it. Throws
 * `delivery-damaged` where a reader would fail or get others.
 */
export async function readVersion(root: StorePath, commit: LakeCommit, job: Job): Promise<LakeVersion> {
  const later = [commit];
  for (;;) {
    const { version } = later[0]!;
    const earlier = await commitsBefore(root, version, commit.position.keptFrom);
    if (earlier.length === 0) {
      const start = version === 0 ? later[0]!.added : await readCheckpoint(root, version, job);
      if (start) return checked(root, { ...commit, files: filesAfter(start, later.slice(1)) });
      const previous = await findCommit(root, version - 1);
      if (!previous) throw lakeDamage(`${logFile(root, version - 1, 'json').url} is missing.`);
      earlier.push(previous);
    }
    later.unshift(...earlier);
  }
}

/** The last version from `first` to `last` that was committed at or before a time. One that is damaged counts as old. */
export async function versionAt(
  root: StorePath,
  time: number,
  first: number,
  last: number,
): Promise<number | undefined> {
  let found;
  for (let [low, high] = [first, last]; low <= high;) {
    const middle = Math.ceil((low + high) / 2);
    const commit = await findCommit(root, middle).catch(unlessDamaged);
    if ((commit?.position.at ?? 0) <= time) [found, low] = [middle, middle + 1];
    else high = middle - 1;
  }
  return found;
}

/** Those back to the last version that is due a checkpoint, as the oldest kept is, as far as they have no gap. */
async function commitsBefore(root: StorePath, version: number, keptFrom: number): Promise<LakeCommit[]> {
  const count = Math.min(version % checkpointEvery, version >= keptFrom ? version - keptFrom : Infinity);
  const versions = Array.from({ length: count }, (_, index) => version - count + index);
  const commits = await mapConcurrently(versions, checkpointEvery, (each) => findCommit(root, each));
  return commits.slice(commits.lastIndexOf(undefined) + 1) as LakeCommit[];
}

function checked(root: StorePath, version: LakeVersion): LakeVersion {
  if (filesDigest(version.files) === version.position.files) return version;
  throw lakeDamage(
    `The Delta log of ${root.url} does not give the files that version ${version.version} had.`,
  );
}
