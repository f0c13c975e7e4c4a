import { deleteMark, type Column } from '../../../core/column.ts';
import { LugeError } from '../../../core/errors.ts';
import { formatCount } from '../../../core/quantities.ts';
import type { RangePart } from '../../ranges.ts';
import type { HashesPart, Part, ReadPlan } from '../../source.ts';
import type { Row } from '../session.ts';
import { transitHome } from '../transit-folders.ts';

export type UnloadedFile = {
  /** Without its folder. */
  readonly name: string;
  readonly bytes: number;
  /** Unknown for a file that was only listed. */
  readonly rows?: number;
};

/** A finished unload. */
export interface Unload {
  readonly queryId: string;
  readonly folder: string;
  readonly files: number;
}

/** The parts that hold the rows of this many files. */
export interface PartGroup {
  readonly parts: readonly (Part | HashesPart | RangePart)[];
  readonly files: number;
}

/** A way from an unload to parts. */
export interface Route {
  /** Unloads a query to a folder that no unload has used. */
  statement(folder: string, query: string): string;
  /** The files that a folder holds. */
  list(folder: string): Promise<UnloadedFile[]>;
  /** The files of an earlier attempt's unload, by name, if they are all still there. */
  recall(unload: Unload): Promise<UnloadedFile[] | undefined>;
  deliver(folder: string, files: readonly UnloadedFile[]): AsyncIterable<PartGroup>;
  /** The folder's files are no longer needed. */
  release(folder: string): Promise<void>;
}

export function partColumns({ table }: ReadPlan, markDeletes: boolean): Column[] {
  return [...table.columns, ...(markDeletes ? [{ ...deleteMark, sourceType: 'BOOLEAN' }] : [])];
}

export function homeOf({ settings }: ReadPlan): string {
  return transitHome(settings.share, settings.name);
}

/** Snowflake's own limit on MAX_FILE_SIZE. */
const largestFile = 5_368_709_120;

/** Without HEADER the columns lose their names. With the query's id in each name, an internal retry cleans up. */
export function unloadStatement(location: string, query: string, fileBytes: number, access = ''): string {
  return `COPY INTO ${location} FROM (${query}) ${access}
    FILE_FORMAT = (TYPE = PARQUET COMPRESSION = SNAPPY) MAX_FILE_SIZE = ${Math.ceil(Math.min(fileBytes, largestFile))}
    INCLUDE_QUERY_ID = TRUE DETAILED_OUTPUT = TRUE HEADER = TRUE`;
}

/**
 * The files that an unload reports, by name. Only the order of its columns is documented, and for no rows
 * it may give no file or a line of zeros.
 */
export function unloadedFiles(result: readonly Row[]): UnloadedFile[] {
  const files = result
    .map((row) => Object.values(row))
    .map(([path = '', bytes, rows]) => ({ name: baseName(path), bytes: Number(bytes), rows: Number(rows) }))
    .filter((file) => file.rows !== 0);
  if (files.every(({ name, bytes, rows }) => name.endsWith('.parquet') && bytes > 0 && rows > 0))
    return byName(files);
  throw new LugeError(
    'unsupported',
    `Snowflake described an unload in a form that Luge does not know: ${Object.keys(result[0]!).join(', ')}.`,
    'Report it with this message.',
  );
}

/** The rows of a file that an unload does not report would be taken for deleted. */
export function miscount(result: readonly Row[], listed: readonly UnloadedFile[]): LugeError | undefined {
  const reported = new Set(result.map((row) => baseName(Object.values(row)[0] ?? '')));
  const unreported = listed.filter(({ name }) => !reported.has(name)).length;
  if (unreported === 0) return undefined;
  return new LugeError(
    'unsupported',
    `An unload wrote ${formatCount(listed.length, 'file')}, but reported ${listed.length - unreported} of them.`,
    'Sync again. If it keeps happening, report it with this message.',
  );
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

export function byName(files: readonly UnloadedFile[]): UnloadedFile[] {
  return files.toSorted((a, b) => (a.name < b.name ? -1 : 1));
}
