// The Iceberg side of a lake table, laid out as a table with no catalog is: metadata/vN.metadata.json, and a hint of N.
import { createHash } from 'node:crypto';
import { both } from '../../../core/concurrency.ts';
import type { StorePath } from '../../../log/store-path.ts';
import { digest } from '../../../system/digest.ts';
import type { LakeCommit, LakeVersion } from '../lake-version.ts';
import { otherWriter } from '../refusals.ts';
import { lakeLocation } from './location.ts';
import { manifestFile, manifestList, snapshotOf } from './manifests.ts';
import { avroNames, metadataFolder, tableMetadata, type TableMetadata } from './table-metadata.ts';

export function metadataFile(root: StorePath, version: number): StorePath {
  return root.at(metadataFolder, `v${snapshotOf(version)}.metadata.json`);
}

/** The version that a file of the metadata folder is of. NaN for any that Luge would not have named so. */
export function versionOfMetadata(name: string): number {
  return (
    Number(
      /^(?:v(?=\d+\.metadata\.json$)|(?:snap|manifest)-(?=\d+-[\da-f-]{36}\.avro$))(\d+)/.exec(name)?.[1],
    ) - snapshotOf(0)
  );
}

/** Writes a version's files, but not the hint. It can be cut off and run again, also by two at once. */
export async function writeIceberg(root: StorePath, version: LakeVersion): Promise<void> {
  const { store } = root;
  const location = lakeLocation(root);
  const names = avroNames(version);
  const manifest = await manifestFile(version, location);
  const list = await manifestList(version, { url: `${location}/${names.manifest}`, bytes: manifest.length });
  const [before] = await both(
    readMetadata(root, version.version - 1),
    both(store.put(root.at(names.manifest).path, manifest), store.put(root.at(names.list).path, list)),
  );
  const metadata = tableMetadata(
    version,
    location,
    typeof before === 'object' ? before : undefined,
    hashOf(manifest, list),
  );
  const bytes = Buffer.from(
    JSON.stringify({
      ...metadata,
      properties: { ...metadata.properties, 'luge.checksum': digest(metadata) },
    }),
  );
  const { path } = metadataFile(root, version.version);
  if (await store.putIfAbsent(path, bytes)) return;
  await requireNoOtherWriter(root, version.version);
  await store.put(path, bytes);
}

/** Another writer's commit takes the name of the next version's file. */
export async function requireNoOtherWriter(root: StorePath, version: number): Promise<void> {
  if ((await readMetadata(root, version)) === 'foreign')
    throw otherWriter(root, metadataFile(root, version).url);
}

/** What is wrong with the files of a version that has been published, if anything is. */
export async function icebergFault(root: StorePath, commit: LakeCommit): Promise<string | undefined> {
  const metadata = await readMetadata(root, commit.version);
  if (typeof metadata !== 'object' || metadata.properties['luge.attempt'] !== commit.position.attempt)
    return `${metadataFile(root, commit.version).url} is missing or has been altered.`;
  const { manifest, list } = avroNames(commit);
  const files = await Promise.all([manifest, list].map((name) => root.store.get(root.at(name).path)));
  return hashOf(...files) === metadata.properties['luge.files']
    ? undefined
    : `${root.at(list).url} or its manifest is missing or has been altered.`;
}

/** The last version that was published, by the hint. Undefined where there is none, or it holds no number. */
export async function readHint(root: StorePath): Promise<number | undefined> {
  const text = new TextDecoder().decode(await root.store.get(hintFile(root).path));
  return /^[1-9]\d*$/.test(text) ? Number(text) - snapshotOf(0) : undefined;
}

export function writeHint(root: StorePath, version: number): Promise<void> {
  return root.store.put(hintFile(root).path, Buffer.from(String(snapshotOf(version))));
}

export function hintFile(root: StorePath): StorePath {
  return root.at(metadataFolder, 'version-hint.text');
}

function hashOf(...files: (Uint8Array | undefined)[]): string {
  return files.reduce((hash, bytes) => hash.update(bytes ?? ''), createHash('sha256')).digest('hex');
}

/** Undefined where it is missing or is no JSON. Another writer keeps Luge's properties, but not their checksum true. */
async function readMetadata(
  root: StorePath,
  version: number,
): Promise<TableMetadata | 'foreign' | undefined> {
  const bytes = await root.store.get(metadataFile(root, version).path);
  try {
    const stored = JSON.parse(new TextDecoder().decode(bytes)) as TableMetadata;
    const { 'luge.checksum': checksum, ...properties } = stored.properties ?? {};
    return checksum === digest({ ...stored, properties }) ? stored : 'foreign';
  } catch {
    return undefined;
  }
}
