import type { Engine } from './engine.ts';
import { literal } from './sql.ts';

export interface WrittenFile {
  readonly file: string;
  readonly rows: number;
  readonly bytes: number;
  /** As manifests hold it, where the writer has worked it out on the way. */
  readonly checksum?: string;
  readonly longestRow?: number;
}

const rowGroupBytes = 32 * 2 ** 20;

/** What the writer noted of one leaf, as text: `min`, `max`, `null_count`, `nan_count` and others. Any may be absent. */
export type LeafStatistics = Readonly<Partial<Record<string, string>>>;

interface CopiedFile {
  readonly filename: string;
  readonly count: string;
  readonly file_size_bytes: string;
  readonly column_statistics: readonly { key: string; value: readonly { key: string; value: string }[] }[];
}

/** Writes a query's rows to scratch, in files of about `fileBytes` or else in one. There is always a file. */
export async function writeParquet(
  engine: Engine,
  query: string,
  fileBytes?: number,
): Promise<WrittenFile[]> {
  return (await copyToParquet(engine, query, fileBytes, [])).map(describeFile);
}

/** The same with further options of COPY. Statistics are by each leaf's path of quoted names, such as `"tags"."element"`. */
export async function writeParquetWith(
  engine: Engine,
  query: string,
  fileBytes: number,
  options: readonly string[],
): Promise<(WrittenFile & { readonly statistics: ReadonlyMap<string, LeafStatistics> })[]> {
  return (await copyToParquet(engine, query, fileBytes, options)).map((copied) => ({
    ...describeFile(copied),
    statistics: new Map(
      copied.column_statistics.map(({ key, value }) => [
        key,
        Object.fromEntries(value.map((fact) => [fact.key, fact.value])),
      ]),
    ),
  }));
}

function describeFile({ filename, count, file_size_bytes }: CopiedFile): WrittenFile {
  return { file: filename, rows: Number(count), bytes: Number(file_size_bytes) };
}

async function copyToParquet(
  engine: Engine,
  query: string,
  fileBytes: number | undefined,
  further: readonly string[],
): Promise<CopiedFile[]> {
  const options = [
    'FORMAT parquet',
    'COMPRESSION snappy',
    'RETURN_STATS',
    // A file ends only where a row group does.
    `ROW_GROUP_SIZE_BYTES '${Math.ceil(Math.min(rowGroupBytes, (fileBytes ?? Infinity) / 2))}B'`,
    ...(fileBytes === undefined ? [] : [`FILE_SIZE_BYTES ${Math.ceil(fileBytes)}`]),
    ...further,
  ];
  const files = await engine.all<CopiedFile>(
    `COPY (${allNullable(query)}) TO ${literal(engine.scratchPath('parts'))} (${options.join(', ')})`,
  );
  const filled = files.filter(({ count }) => Number(count) > 0);
  return filled.length > 0 ? filled : files.slice(0, 1);
}

export function rowsIn(files: readonly WrittenFile[]): number {
  return files.reduce((total, file) => total + file.rows, 0);
}

/**
 * DuckDB declares a column required where it can tell that these rows have no NULL in it, so a table's files would
 * differ in schema. It cannot tell that the branch added here, which is NULL throughout, has no rows.
 */
export function allNullable(query: string): string {
  return `SELECT * EXCLUDE (_luge_none) FROM (FROM (${query}) UNION ALL BY NAME FROM unnest([]::INT[]) AS none(_luge_none))`;
}
