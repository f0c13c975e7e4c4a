import type { Job } from '../../core/job.ts';
import { damageFrom } from '../../log/damage.ts';
import { isSpotCheckDue } from '../../log/spot-check.ts';
import type { StorePath } from '../../log/store-path.ts';
import { readVersion } from './delta/versions.ts';
import { icebergFault, versionOfMetadata } from './iceberg/metadata.ts';
import { metadataFolder } from './iceberg/table-metadata.ts';
import type { LakeHead } from './lake-head.ts';
import { dataFolder, type LakeCommit, type LakeVersion } from './lake-version.ts';
import { otherWriter } from './refusals.ts';

const fewVersions = 50;

/** A table's latest version, or why its log does not give that. Both are absent where there is no table. */
export async function latestVersion(
  root: StorePath,
  { last, fault }: LakeHead,
  job: Job,
): Promise<{ version?: LakeVersion; fault?: string }> {
  if (!last || fault !== undefined) return { fault };
  const reading = readVersion(root, last, job);
  const damage = await damageFrom(reading);
  return damage ? { fault: damage.message } : { version: await reading };
}

/** Whether to look for `faultsIn` a table now. That lists the files of all versions that are kept. */
export function isCheckDue(root: StorePath, { version, position }: LakeCommit, among: number): boolean {
  return isSpotCheckDue({ files: root }, among, version - position.keptFrom > fewVersions);
}

/** What is wrong with a published version, by its metadata and the names and sizes of its files. */
export async function faultsIn(root: StorePath, version: LakeVersion): Promise<string[]> {
  const [iceberg, data, metadata] = await Promise.all([
    icebergFault(root, version),
    root.at(dataFolder).list(),
    root.at(metadataFolder).list(),
  ]);
  // A writer that has the table in a catalog names its files in another way.
  const foreign = metadata.find(
    ({ path }) => path.endsWith('.metadata.json') && Number.isNaN(versionOfMetadata(path)),
  );
  if (foreign) throw otherWriter(root, root.at(metadataFolder, foreign.path).url);
  const sizes = new Map(data.map(({ path, bytes }) => [`${dataFolder}/${path}`, bytes]));
  const lost = version.files.filter(({ path, bytes }) => sizes.get(path) !== bytes);
  return [
    ...lost.map(({ path }) => `${root.at(path).url} is missing or has been altered.`),
    ...(iceberg ? [iceberg] : []),
  ];
}
