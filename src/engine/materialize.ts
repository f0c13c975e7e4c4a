import { randomUUID } from 'node:crypto';
import { isNested, type Field } from '../core/column.ts';
import { messageOf } from '../core/errors.ts';
import type { Engine } from './engine.ts';
import { exactColumns, exactRows } from './exact-columns.ts';
import { identifier, literal, readParquet, sqlType } from './sql.ts';

/** Larger rows go to a file: DuckDB reads a table 2,048 rows at a time, and takes a block of memory for each column. */
const mostInTable = { rowBytes: 8000, columns: 200 };

/** The SQL for a table or a file, and how many rows were written to it. */
export interface Materialized {
  readonly sql: string;
  readonly rows: number;
}

/**
 * Runs a query once, and gives another for its rows. They last as long as the engine, on disk if need be.
 * Giving its `columns` spares a statement.
 */
export async function materialize(
  engine: Engine,
  query: string,
  columns?: readonly Field[],
): Promise<string> {
  const table = await materializeInTable(engine, query, columns ?? (await exactColumns(engine, query)));
  return table ? `SELECT * FROM ${table.sql}` : materializeAsTyped(engine, query);
}

/** Puts the rows in a temporary table, unless they are too large for one. */
export async function materializeInTable(
  engine: Engine,
  query: string,
  columns: readonly Field[],
): Promise<Materialized | undefined> {
  if (columns.length > mostInTable.columns) return undefined;
  const table = `temp.main.${identifier(randomUUID())}`;
  const isSmall = `CASE WHEN ${rowBytes(columns)} > ${mostInTable.rowBytes} THEN error('large_row') ELSE true END`;
  try {
    const statement = `CREATE TEMP TABLE ${table} AS SELECT * FROM (${query}) WHERE ${isSmall}`;
    return { sql: table, rows: await rowsWritten(engine, statement) };
  } catch (error) {
    if (!messageOf(error).includes('large_row')) throw error;
    return undefined;
  }
}

/** Puts the rows in a file, which is read a few megabytes at a time. They must be of their `sqlType`. */
export async function materializeInFile(engine: Engine, query: string): Promise<Materialized> {
  const file = engine.scratchPath('kept');
  // The file is read at once and then thrown away, so making it small would only cost time.
  const rows = await rowsWritten(
    engine,
    `COPY (${query}) TO ${literal(file)} (FORMAT parquet, COMPRESSION uncompressed, DICTIONARY_SIZE_LIMIT 0, ROW_GROUP_SIZE_BYTES '16MB')`,
  );
  return { sql: readParquet([file]), rows };
}

async function rowsWritten(engine: Engine, statement: string): Promise<number> {
  return Number((await engine.all<{ Count: string }>(statement))[0]?.Count);
}

/** Parquet would change some of DuckDB's types, such as a sum's HUGEINT. */
async function materializeAsTyped(engine: Engine, query: string): Promise<string> {
  const columns = await exactColumns(engine, query);
  const values = columns.map(
    ({ name, sourceType }) => `${identifier(name)}::${sourceType} AS ${identifier(name)}`,
  );
  const file = await materializeInFile(engine, exactRows(query, columns));
  return `SELECT ${values.join(', ')} FROM ${file.sql}`;
}

/** SQL for about how many bytes a row's values of no fixed size take. */
function rowBytes(columns: readonly Field[]): string {
  const sizes = columns.flatMap(({ name, type }) => {
    const value = identifier(name);
    if (type.kind === 'binary') return `octet_length(${value})`;
    return isNested(type) || sqlType(type) === 'VARCHAR' ? `strlen(${value}::VARCHAR)` : [];
  });
  return ['0', ...sizes.map((size) => `coalesce(${size}, 0)`)].join(' + ');
}
