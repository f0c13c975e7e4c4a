import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { literal } from '../../src/engine/sql.ts';
import type { Bench } from '../bench.ts';
import type { Job } from '../job.ts';
import { duckdb, type Table } from '../table.ts';
import { startWorker } from '../worker.ts';

type History = 'type1' | 'type2';

/** A database that gets the same changes twice: from Luge in `orders`, and from bare SQL in `bare`. */
interface Mart {
  readonly connection: object;
  run(sql: string): Promise<unknown>;
  /** Puts rows in the file that the bare SQL reads. */
  save(rows: string): Promise<unknown>;
  /** Reads that file into `changes`, with a hash of each row. */
  readonly stage: string;
  readonly overwrite: string;
  readonly index: (where: string) => string;
  /** A query's rows, as something for DuckDB to select from. */
  export(query: string, types: string): Promise<string>;
}

const columns =
  'id, customer_id, status, amount, quantity, discount, is_gift, ship_date, created_at, updated_at, note, country';

const keepHistory = `
  UPDATE bare SET _valid_to = now(), _is_current = false FROM changes
  WHERE bare.id = changes.id AND _is_current AND bare._row_hash <> changes._row_hash;
  INSERT INTO bare SELECT *, now(), NULL, true FROM changes
  WHERE NOT EXISTS (SELECT 1 FROM bare WHERE bare.id = changes.id AND _is_current)`;

function duckdbMart(folder: string): Mart {
  const path = join(folder, 'mart.duckdb');
  const file = literal(join(folder, 'changes.parquet'));
  return {
    connection: { type: 'duckdb', path },
    run: (sql) => duckdb(sql, path),
    save: (rows) => duckdb(`COPY (${rows}) TO ${file}`),
    stage: `CREATE TEMP TABLE changes AS SELECT *, md5(row(${columns})::VARCHAR)::UUID AS _row_hash FROM ${file}`,
    overwrite: `
      DELETE FROM bare USING changes WHERE bare.id = changes.id AND bare._row_hash <> changes._row_hash;
      INSERT INTO bare SELECT * FROM changes ANTI JOIN bare USING (id)`,
    index: () => 'CHECKPOINT',
    async export(query) {
      const exported = literal(join(folder, 'exported.parquet'));
      await duckdb(`COPY (${query}) TO ${exported}`, path);
      return exported;
    },
  };
}

async function postgresMart(folder: string, bench: Bench, history: History): Promise<Mart> {
  const server = await bench.postgres();
  const { url } = await server.createDatabase();
  const file = literal(join(folder, 'changes.csv'));
  // psql takes its own commands only as arguments of their own.
  const run = (sql: string) =>
    promisify(execFile)(join(server.bin, 'psql'), [
      url,
      '-qX',
      ...['-v', 'ON_ERROR_STOP=1', '-c', `SET work_mem = '64MB'`],
      ...sql.split(';').flatMap((statement) => ['-c', statement.trim()]),
    ]);
  // One statement reads the rows under type1, so their hashes need not be kept.
  const hashed = 'SELECT *, md5(staged::text)::uuid AS _row_hash FROM staged';
  const assignments = `${columns}, _row_hash`.replace(/\w+/g, '$& = changes.$&');
  return {
    connection: { type: 'postgres', url },
    run,
    save: (rows) => duckdb(`COPY (${rows}) TO ${file} (HEADER false)`),
    stage: `CREATE TEMP TABLE staged (LIKE orders); ALTER TABLE staged DROP COLUMN IF EXISTS _row_hash;
      \\copy staged FROM ${file} (FORMAT csv);
      ${history === 'type1' ? `CREATE TEMP VIEW changes AS ${hashed} OFFSET 0; ANALYZE staged (id)` : `CREATE TEMP TABLE changes AS ${hashed}; ANALYZE changes (id)`}`,
    overwrite: `MERGE INTO bare USING changes ON bare.id = changes.id
      WHEN MATCHED AND bare._row_hash <> changes._row_hash THEN UPDATE SET ${assignments}
      WHEN NOT MATCHED THEN INSERT VALUES (changes.*)`,
    index: (where) => `CREATE INDEX ON bare (id) ${where}; VACUUM ANALYZE; CHECKPOINT`,
    async export(query, types) {
      const exported = literal(join(folder, 'exported.csv'));
      await run(`\\copy (${query}) TO ${exported} (FORMAT csv)`);
      return `read_csv(${exported}, columns = ${types}, header = false, auto_detect = false)`;
    },
  };
}

/** A tenth of the table: four updates, spread over all of it, for each insert. */
function changeTable(table: Table, rows: number, run: number) {
  const time = `timestamptz '2025-06-01' + interval '${run} days'`;
  const copied = columns.replace('id', `id + ${rows * (run + 1)}`).replace('updated_at', time);
  return table.change(`
    UPDATE orders SET status = 'returned', quantity = quantity + 1, updated_at = ${time} WHERE id <= ${rows} AND (id + ${run}) % 25 IN (0, 12);
    INSERT INTO orders SELECT ${copied} FROM orders WHERE id <= ${rows / 50}`);
}

/** Luge's time is that of a recipient's share, from the request to the commit: the delivery is already there. */
export function merge(database: 'DuckDB' | 'Postgres', history: History): Job {
  return {
    title: `Merge a tenth of the rows into ${database}, ${history}`,
    baseline: 'bare SQL from a file',
    target: 1.3,
    async prepare(bench) {
      const table = await bench.newTable('orders');
      const folder = bench.folder();
      const mart = database === 'DuckDB' ? duckdbMart(folder) : await postgresMart(folder, bench, history);
      const orders = { method: 'update-append', key: 'id', cursor: 'updated_at' };
      const worker = await startWorker(bench, {
        connections: { shop: table.connection, out: { type: 'local', path: folder }, mart: mart.connection },
        shares: {
          sender: { source: 'shop', store: 'out', schedule: 'manual', tables: { orders } },
          recipient: {
            source: 'out',
            prefix: 'sender',
            schedule: 'manual',
            tables: { orders: { history } },
            destinations: { mart: { connection: 'mart' } },
          },
        },
      });
      await worker.sync('sender');
      const start = performance.now();
      await worker.sync('recipient');
      const firstLoad = (performance.now() - start) / 1000;
      const loaded = history === 'type2' ? 'orders_history' : 'orders';
      await mart.run(
        `CREATE TABLE bare AS SELECT * FROM ${loaded}; ${mart.index(history === 'type2' ? 'WHERE _is_current' : '')}`,
      );
      const counted = async (name: string) =>
        duckdb(`FROM ${await mart.export(`SELECT count(*) AS n FROM ${name}`, `{n: 'BIGINT'}`)}`);

      return {
        worker,
        async before(run) {
          await changeTable(table, bench.rows, run);
          const { tables } = await worker.sync('sender');
          assert.equal(tables[0]?.delivered?.rows, bench.rows / 10);
          const files = `read_parquet(${literal(join(folder, 'sender/orders/**/*.parquet'))}, hive_partitioning = false)`;
          await mart.save(
            `SELECT ${columns} FROM ${files} WHERE updated_at = (SELECT max(updated_at) FROM ${files})`,
          );
        },
        baseline: () =>
          mart.run(`${mart.stage}; BEGIN; ${history === 'type2' ? keepHistory : mart.overwrite}; COMMIT`),
        luge: () => worker.sync('recipient'),
        async check() {
          await table.expectRowsIn(await mart.export(`SELECT ${columns} FROM orders`, table.types));
          assert.deepEqual(await counted(loaded), await counted('bare'));
        },
        notes: async () => [`The first load, of the whole table, took ${firstLoad.toFixed(1)} s.`],
      };
    },
  };
}
