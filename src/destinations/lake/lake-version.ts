// What one version of a lake table is. All of it is stored in the table's Delta log, which is the truth: the Iceberg
// metadata is made from it.
import type { Column } from '../../core/column.ts';
import { entryName } from '../../log/layout.ts';
import type { LakeSchema } from './schema.ts';

/** Luge's part of a commit. Each has the whole of it, so the last is enough to go on from. */
export interface LakePosition extends LakeContent, KeptHistory {
  /** The table's id in both formats. */
  readonly table: string;
  /** The id of the attempt that committed it, by which a writer knows its own commit. */
  readonly attempt: string;
  /** Epoch milliseconds. It rises strictly. */
  readonly at: number;
  readonly operation: Operation;
  /** Delta's protocol must never be lowered. */
  readonly hasHadLocalTimes?: true;
  /** A digest of the version's files, by which damage to the log or a checkpoint shows. */
  readonly files: string;
}

/**
 * `replace` writes the whole table, `merge` rewrites the files with a changed row, and `append` only adds. The other two
 * change no row: `join` joins small files, and `note` records something.
 */
export type Operation = 'replace' | 'merge' | 'append' | 'join' | 'note';

/** Whose rows the table has, and in what form. */
export interface LakeContent {
  readonly share: string;
  readonly recipient: string;
  /** The fingerprint of the source, and that of another which a person has said to go on from. */
  readonly source: string;
  readonly accepted?: string;
  /** A digest that names the share's delivery which it has reached. */
  readonly followed: string;
  /** A digest of the settings that decide its rows and values. */
  readonly settings: string;
  readonly maskedWith?: string;
  /** The id of the last backfill. */
  readonly backfill?: string;
  readonly key: readonly string[];
  /** As the destination gets them. */
  readonly columns: readonly Column[];
  readonly schema: LakeSchema;
}

export interface KeptHistory {
  /** The oldest version that can be read. */
  readonly keptFrom: number;
  /** When that stopped being the latest. */
  readonly supersededAt?: number;
  /** Set on the commit that raised `keptFrom`, whose publishing deletes what has expired. */
  readonly expires?: true;
  /** The last version that added or removed a file. */
  readonly changedIn: number;
}

/** A column's least and greatest value as DuckDB's text, where they are known, and how many NULLs and NaNs it has. */
export interface ColumnBounds {
  readonly min?: string;
  readonly max?: string;
  readonly nulls: number;
  readonly nans?: number;
}

export interface LakeFile {
  /** From the table's folder. */
  readonly path: string;
  readonly bytes: number;
  readonly rows: number;
  readonly checksum: string;
  /** By field id, for the columns that are not nested. */
  readonly bounds: Readonly<Partial<Record<number, ColumnBounds>>>;
  /** The same, as Delta's readers take them. */
  readonly stats: string;
}

export type RemovedFile = Pick<LakeFile, 'path' | 'bytes' | 'rows'>;

export interface LakeCommit {
  /** Delta's, from 0. */
  readonly version: number;
  readonly position: LakePosition;
  readonly added: readonly LakeFile[];
  readonly removed: readonly RemovedFile[];
  /** Files that stay, with statistics for the columns that this version adds. */
  readonly recounted: readonly LakeFile[];
}

export interface LakeVersion extends LakeCommit {
  readonly files: readonly LakeFile[];
}

export function contentOf(position: LakePosition): LakeContent {
  const {
    share,
    recipient,
    source,
    accepted,
    followed,
    settings,
    maskedWith,
    backfill,
    key,
    columns,
    schema,
  } = position;
  return {
    share,
    recipient,
    source,
    accepted,
    followed,
    settings,
    maskedWith,
    backfill,
    key,
    columns,
    schema,
  };
}

export const dataFolder = 'data';

/** Each version's new files have a folder of their own, so that what a lost attempt left is found by a short listing. */
export function addedFolder(version: number): string {
  return `${dataFolder}/${entryName(version)}`;
}

export function versionThatAdded(path: string): number {
  return Number(/^data\/(\d{12})\//.exec(path)?.[1]);
}
