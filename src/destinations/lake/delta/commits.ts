// A commit of a Delta log: one JSON action a line. The first has Luge's position, and a checksum of all of them.
import { LugeError } from '../../../core/errors.ts';
import { deltaLogFolder } from '../../../log/layout.ts';
import type { StorePath } from '../../../log/store-path.ts';
import { byPath } from '../../../stores/safe-path.ts';
import { digest } from '../../../system/digest.ts';
import {
  versionThatAdded,
  type LakeCommit,
  type LakeFile,
  type LakePosition,
  type Operation,
  type RemovedFile,
} from '../lake-version.ts';
import { lakeDamage, otherWriter } from '../refusals.ts';
import { deltaMetadata, deltaProtocol } from './schema.ts';

export interface AddAction {
  readonly path: string;
  readonly size: number;
  readonly stats: string;
  readonly tags: { readonly luge: string };
}

interface Action {
  readonly commitInfo?: {
    readonly luge?: { readonly format: number; readonly position: LakePosition; readonly checksum: string };
  };
  readonly add?: AddAction;
  readonly remove?: Pick<AddAction, 'path' | 'size' | 'stats'>;
}

const lakeFormat = 1;

/** As Delta's own writers name them in a table's history. */
const operations: Record<Operation, object> = {
  replace: { operation: 'WRITE', operationParameters: { mode: 'Overwrite' } },
  append: { operation: 'WRITE', operationParameters: { mode: 'Append' } },
  merge: { operation: 'MERGE', operationParameters: {} },
  join: { operation: 'OPTIMIZE', operationParameters: {} },
  note: { operation: 'SET TBLPROPERTIES', operationParameters: {} },
};

export function logFile(root: StorePath, version: number, ending: 'json' | 'checkpoint.parquet'): StorePath {
  return root.at(deltaLogFolder, `${String(version).padStart(20, '0')}.${ending}`);
}

/** NaN for a file that is of no version. */
export function versionOfLogFile(name: string): number {
  return Number(/^(\d{20})\./.exec(name)?.[1]);
}

/** Writes it if its version is free. `isRedefined` adds the schema, which readers take for a change. */
export async function createCommit(
  root: StorePath,
  commit: LakeCommit,
  isRedefined: boolean,
): Promise<boolean> {
  const { version, position, added, removed, recounted } = commit;
  const { at, operation } = position;
  const dataChange = operation !== 'join';
  const lines = [
    // BigQuery looks for this in the last commit.
    { protocol: deltaProtocol(position) },
    ...(isRedefined ? [{ metaData: deltaMetadata(position) }] : []),
    ...removed.map(({ path, bytes, rows }) => ({
      remove: {
        path,
        deletionTimestamp: at,
        dataChange,
        extendedFileMetadata: true,
        partitionValues: {},
        size: bytes,
        stats: `{"numRecords":${rows}}`,
      },
    })),
    ...recounted.map((file) => ({ add: addAction(file, at, false) })),
    ...added.map((file) => ({ add: addAction(file, at, dataChange) })),
  ].map((action) => JSON.stringify(action));
  const luge = { format: lakeFormat, position, checksum: digest([version, position, lines]) };
  const first = JSON.stringify({
    commitInfo: { timestamp: at, ...operations[operation], engineInfo: 'Luge', luge },
  });
  const { store, path } = logFile(root, version, 'json');
  return store.putIfAbsent(path, Buffer.from([first, ...lines, ''].join('\n')));
}

/** Undefined if there is none. Throws `not-ours` for another writer's, and `delivery-damaged` for one that was altered. */
export async function findCommit(root: StorePath, version: number): Promise<LakeCommit | undefined> {
  const place = logFile(root, version, 'json');
  const bytes = await place.store.get(place.path);
  if (!bytes) return undefined;
  const lines = new TextDecoder().decode(bytes).trimEnd().split('\n');
  const actions = parseActions(lines, place);
  const luge = actions[0]?.commitInfo?.luge;
  if (!luge) throw otherWriter(root, `version ${version} of its Delta log`);
  if (luge.format > lakeFormat)
    throw new LugeError(
      'unsupported',
      `${place.url} is in format ${luge.format}, which this Luge does not know.`,
      'Upgrade Luge.',
    );
  if (luge.checksum !== digest([version, luge.position, lines.slice(1)]))
    throw lakeDamage(`${place.url} has been altered.`);
  const files = actions.flatMap(({ add }) => (add ? fileOf(add) : []));
  return {
    version,
    position: luge.position,
    added: files.filter(({ path }) => versionThatAdded(path) === version),
    recounted: files.filter(({ path }) => versionThatAdded(path) < version),
    removed: actions.flatMap(({ remove }) => (remove ? removedFile(remove) : [])),
  };
}

export function addAction(
  { path, bytes, stats, ...own }: LakeFile,
  modificationTime: number,
  dataChange: boolean,
): object {
  return {
    path,
    partitionValues: {},
    size: bytes,
    modificationTime,
    dataChange,
    stats,
    tags: { luge: JSON.stringify(own) },
  };
}

export function fileOf({ path, size, stats, tags }: AddAction): LakeFile {
  const { rows, checksum, bounds } = JSON.parse(tags.luge) as LakeFile;
  return { path, bytes: size, rows, checksum, bounds, stats };
}

/** For `LakePosition.files`. */
export function filesDigest(files: readonly LakeFile[]): string {
  const sorted = files.toSorted(byPath);
  return digest(
    sorted.map(({ path, bytes, rows, checksum, bounds, stats }) => [
      path,
      bytes,
      rows,
      checksum,
      bounds,
      stats,
    ]),
  );
}

function removedFile({ path, size, stats }: NonNullable<Action['remove']>): RemovedFile {
  return { path, bytes: size, rows: (JSON.parse(stats) as { numRecords: number }).numRecords };
}

function parseActions(lines: readonly string[], place: StorePath): Action[] {
  try {
    return lines.map((line) => JSON.parse(line) as Action);
  } catch {
    throw lakeDamage(`${place.url} is not JSON.`);
  }
}
