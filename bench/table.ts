import { DuckDBInstance } from '@duckdb/node-api';
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { identifier, literal } from '../src/engine/sql.ts';
import type { startPostgres } from '../test/support/postgres.ts';

type Server = Awaited<ReturnType<typeof startPostgres>>;

export type Table = Awaited<ReturnType<typeof createTable>>;

/** Runs SQL in a DuckDB that Luge has not set up. */
export async function duckdb(sql: string, path = ':memory:') {
  const instance = await DuckDBInstance.create(path, { autoinstall_known_extensions: 'false' });
  const connection = await instance.connect();
  try {
    return (await connection.runAndReadAll(sql)).getRowObjectsJson();
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}

export async function createTable(server: Server, name: string, rows: number, folder: string) {
  const database = await server.createDatabase();
  const psql = (...args: string[]) =>
    promisify(execFile)(join(server.bin, 'psql'), [database.url, '-qX', '-v', 'ON_ERROR_STOP=1', ...args]);
  await psql('-v', `rows=${rows}`, '-f', fileURLToPath(new URL(`tables/${name}.sql`, import.meta.url)));

  const [{ half }] = await database.query(`SELECT pg_relation_size('${name}') / 8192 / 2 AS half`);
  // JSON and UUIDs are delivered as text, and must be just the text that Postgres gives.
  const columns: { name: string; type: string }[] = await database.query(
    `SELECT attname AS name, regexp_replace(format_type(atttypid, atttypmod), 'jsonb|uuid', 'text') AS type
     FROM pg_attribute WHERE attrelid = '${name}'::regclass AND attnum > 0 ORDER BY attnum`,
  );
  /** For DuckDB's read_csv and read_json, which know these types by Postgres's names. */
  const types = `{${columns.map((column) => `${literal(column.name)}: ${literal(column.type)}`).join(', ')}}`;
  const columnList = columns.map((column) => identifier(column.name)).join(', ');
  const digest = (from: string) => duckdb(`SELECT count(*), sum(hash(${columnList})) FROM ${from}`);

  /** The rows as Postgres itself writes them, as something for DuckDB to select from. */
  async function dump(): Promise<string> {
    const file = join(folder, 'rows.csv');
    await psql('-o', file, '-c', `COPY (TABLE ${name}) TO STDOUT (FORMAT csv)`);
    return `read_csv(${literal(file)}, columns = ${types}, header = false, auto_detect = false)`;
  }
  // A view has no pages to be divided by.
  const halves = Number(half) > 0 ? ['<', '>='].map((side) => `ctid ${side} '(${half},0)'`) : ['true'];
  let expected: Awaited<ReturnType<typeof digest>> | undefined;

  return {
    name,
    types,
    columnList,
    dump,
    middlePage: String(half),
    connection: { type: 'postgres', url: database.url },

    /** Runs SQL that may change the rows. */
    change(sql: string) {
      expected = undefined;
      return database.query(sql);
    },

    /** The least that a reader could take: two psql processes each copy half the table in binary to nowhere. */
    floor: () =>
      Promise.all(
        halves.map((rows) =>
          psql('-o', devNull, '-c', `COPY (SELECT * FROM ${name} WHERE ${rows}) TO STDOUT (FORMAT binary)`),
        ),
      ),

    /** Throws unless DuckDB finds just the table's rows in `from`. */
    async expectRowsIn(from: string) {
      expected ??= await digest(await dump());
      assert.deepEqual(await digest(from), expected, `The delivered rows of ${name} are not the source's.`);
    },
  };
}
