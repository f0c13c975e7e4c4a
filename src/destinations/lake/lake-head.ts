import { both } from '../../core/concurrency.ts';
import { damageFrom, unlessDamaged } from '../../log/damage.ts';
import { deltaLogFolder } from '../../log/layout.ts';
import type { StorePath } from '../../log/store-path.ts';
import { lastCheckpoint } from './delta/checkpoints.ts';
import { findCommit, logFile, versionOfLogFile } from './delta/commits.ts';
import { readHint } from './iceberg/metadata.ts';
import { addedFolder, dataFolder, type LakeCommit } from './lake-version.ts';
import { notALakeTable } from './refusals.ts';

export interface LakeHead {
  /** The last commit that can be read. Absent where there is no table yet. */
  readonly last?: LakeCommit;
  /** The version of the next commit. */
  readonly next: number;
  /** False where a crash may have left Iceberg behind Delta. */
  readonly isPublished: boolean;
  /** Set where the log has lost its end. */
  readonly fault?: string;
}

/** Finds a table's last commit, at a cost that does not grow with its log. Throws `not-ours` if that is not Luge's. */
export async function readLakeHead(root: StorePath): Promise<LakeHead> {
  const [hinted, checkpoint] = await both(readHint(root), lastCheckpoint(root));
  const known = Math.max(hinted ?? 0, checkpoint);
  const last = await lastFrom(root, known).catch(unlessDamaged);
  if (last) return { last, next: last.version + 1, isPublished: hinted === last.version };

  const names = (await root.at(deltaLogFolder).list()).map(({ path }) => path);
  const versions = names
    .filter((name) => name.endsWith('.json'))
    .map(versionOfLogFile)
    .filter(Number.isInteger);
  const highest = Math.max(known, versions.at(-1) ?? 0);
  for (const version of versions.toReversed()) {
    const commit = await findCommit(root, version).catch(unlessDamaged);
    if (!commit) continue;
    const fault =
      version === highest
        ? undefined
        : ((await damageFrom(findCommit(root, highest)))?.message ??
          `${logFile(root, highest, 'json').url} is missing.`);
    return { last: commit, next: highest + 1, isPublished: hinted === highest, fault };
  }
  // The first commit may have been made since the listing.
  if (await isEmpty(root)) return { next: 0, isPublished: true };
  if (versions.length === 0 && (await findCommit(root, 0))) return readLakeHead(root);
  throw notALakeTable(root);
}

async function lastFrom(root: StorePath, version: number): Promise<LakeCommit | undefined> {
  let [last, next] = await both(findCommit(root, version), findCommit(root, version + 1));
  while (next) [last, next] = [next, await findCommit(root, next.version + 1)];
  return last;
}

/** But for what an attempt at the first commit has left. Someone else's folder may be too large to list whole. */
async function isEmpty(root: StorePath): Promise<boolean> {
  for (const name of await root.store.folders(root.path))
    if (name !== dataFolder && (await root.at(name).list()).length > 0) return false;
  return (await root.list()).every(({ path }) => path.startsWith(`${addedFolder(0)}/`));
}
