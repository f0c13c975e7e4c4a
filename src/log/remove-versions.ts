import type { Job } from '../core/job.ts';
import { unlessDamaged } from './damage.ts';
import { logStart } from './entry-problem.ts';
import { declareKept, lowestKept } from './kept-versions.ts';
import { deliveryTime, isOwnPartName, successFile, versionFolder, versionOf } from './layout.ts';
import type { Manifest } from './manifest.ts';
import { firstEntry } from './read-log.ts';
import type { TableFolder } from './table-folder.ts';

/**
 * Removes the files of the versions below `keepFrom`, and gives the lowest version that is left. It never touches
 * the version of `head`, the log, or what another tool delivered. It can be cut off and run again.
 */
export async function removeVersions(
  folder: TableFolder,
  head: Manifest,
  keepFrom: number,
  job: Job,
): Promise<number> {
  const own = await firstOwnVersion(folder, head);
  const declared = await lowestKept(folder);
  // `declared` is not what to remove up to: a log that was restored from an older copy may end below it.
  const lowest = Math.min(keepFrom, head.version?.number ?? 0);
  if (lowest <= own) return lowest;
  if (lowest > declared) await declareKept(folder, lowest);

  await deleteVersions(folder, own, lowest, job);
  return lowest;
}

/** Where the start of the log is lost, older versions cannot be told from another tool's, and stay. */
export async function firstOwnVersion(folder: TableFolder, head: Manifest): Promise<number> {
  const hasVersion = ({ version }: Manifest): boolean => version !== undefined;
  const first =
    (await firstEntry(folder, 1, head, hasVersion).catch(unlessDamaged)) ??
    (await firstEntry(folder, logStart(head), head, hasVersion));
  return first.version?.number ?? 0;
}

/** Deletes Luge's files in the versions from `from` up to, but without, `below`. Anyone else's files there stay. */
export async function deleteVersions(
  folder: TableFolder,
  from: number,
  below: number,
  job: Job,
): Promise<void> {
  for (const version of (await versionsIn(folder)).filter((number) => number >= from && number < below)) {
    job.signal.throwIfAborted();
    job.report({ step: `removing version ${version}` });
    const place = folder.files.at(versionFolder(version));
    const delivered = await deliveredIn(folder, version);
    // Success files go first, so that no reader takes what is left of a delivery for all of it.
    await place.delete(delivered.filter(isSuccessFile));
    await place.delete(delivered.filter(isOwnPartName));
  }
}

/** Whether `removeVersions` would find a file to delete. It goes by the files, so a removal that failed stays due. */
export async function hasVersionsBelow(
  folder: TableFolder,
  head: Manifest,
  keepFrom: number,
): Promise<boolean> {
  const older = (await versionsIn(folder)).filter((version) => version < keepFrom);
  const own = older.length > 0 ? await firstOwnVersion(folder, head) : 0;
  for (const version of older.filter((number) => number >= own))
    if ((await deliveredIn(folder, version)).length > 0) return true;
  return false;
}

async function versionsIn({ files }: TableFolder): Promise<number[]> {
  return (await files.store.folders(files.path)).flatMap((name) => versionOf(name) ?? []);
}

/** From the version's folder. */
async function deliveredIn({ files }: TableFolder, version: number): Promise<string[]> {
  const name = versionFolder(version);
  return (await files.at(name).list())
    .map(({ path }) => path)
    .filter((path) => deliveryTime(`${name}/${path}`) && (isSuccessFile(path) || isOwnPartName(path)));
}

function isSuccessFile(path: string): boolean {
  return path.endsWith(`/${successFile}`);
}

/** The versions that hold a file which is named as Luge names its own, lowest first. It lists the whole folder. */
export async function versionsWithRows({ files }: TableFolder): Promise<number[]> {
  const paths = (await files.list()).map(({ path }) => path);
  const versions = paths.filter(isOwnPartName).flatMap((path) => versionOf(path) ?? []);
  return [...new Set(versions)].sort((a, b) => a - b);
}
