// The default method, `full`, through to databases, and verifying it.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { hasPassed } from '../../src/core/verification.ts';
import { literal } from '../../src/engine/sql.ts';
import type { Bench } from '../bench.ts';
import type { Job } from '../job.ts';
import { expectEqual, updateOrders } from '../orders-share.ts';
import { duckdb, type Table } from '../table.ts';
import { shareOf, sharePerRun, startWorker } from '../worker.ts';

const run = promisify(execFile);
const orders = { source: 'source', store: 'out', schedule: 'manual', tables: { orders: { key: 'id' } } };

/** An empty database on the server that has the source. */
async function postgresMart(bench: Bench, table: Table) {
  const { bin, createDatabase } = await bench.postgres();
  const { url } = await createDatabase();
  const file = literal(join(bench.folder(), 'loaded.csv'));
  return {
    bin,
    connection: { type: 'postgres', url },
    async expectLoaded(schema: string) {
      const copy = `\\copy (SELECT ${table.columnList} FROM ${schema}.orders) TO ${file} (FORMAT csv)`;
      await run(join(bin, 'psql'), [url, '-qX', '-c', copy]);
      await table.expectRowsIn(
        `read_csv(${file}, columns = ${table.types}, header = false, auto_detect = false)`,
      );
    },
  };
}

/** The share "shop" after its first sync. Its baseline is a first sync of the same table to Parquet alone. */
async function syncedShare(bench: Bench, isLoaded: boolean) {
  const table = await bench.newTable('orders');
  const mart = await postgresMart(bench, table);
  const worker = await startWorker(bench, {
    connections: { source: table.connection, out: { type: 'local', path: 'out' }, mart: mart.connection },
    shares: {
      ...sharePerRun(bench, orders),
      shop: { ...orders, ...(isLoaded && { destinations: { mart: { connection: 'mart' } } }) },
    },
  });
  await worker.sync('shop');
  return { table, mart, worker, baseline: (round: number) => worker.sync(shareOf(round)) };
}

export function fullAgain(isLoaded: boolean): Job {
  return {
    title: `A table by full, after 1,000 updates${isLoaded ? ', on into Postgres' : ''}`,
    baseline: 'its first sync to Parquet',
    target: isLoaded ? 3 : 1.2,
    async prepare(bench) {
      const { table, mart, worker, baseline } = await syncedShare(bench, isLoaded);
      return {
        worker,
        baseline,
        before: (round) => updateOrders(table, 1000, round),
        luge: () => worker.sync('shop'),
        check: () => (isLoaded ? mart.expectLoaded('public') : expectEqual(worker, table, 'shop')),
      };
    },
  };
}

export function verifying(isLoaded: boolean): Job {
  return {
    title: `Verify a share${isLoaded ? ' with a Postgres destination' : ''}`,
    baseline: 'its first sync to Parquet',
    target: isLoaded ? 5 : 2,
    async prepare(bench) {
      const { worker, baseline } = await syncedShare(bench, isLoaded);
      const share = worker.client.share('shop');
      const found = async () => (await share.status()).tables[0]!.verification!;
      return {
        worker,
        baseline,
        luge: () => share.verify(),
        async check() {
          const verification = await found();
          assert(hasPassed(verification));
          assert.deepEqual(
            [verification.rows, verification.copies],
            [bench.rows, { same: isLoaded ? 2 : 1 }],
          );
        },
      };
    },
  };
}

export const postgresToPostgres: Job = {
  title: 'Postgres to Postgres, the first copy',
  baseline: 'pg_dump | psql',
  target: 1.3,
  async prepare(bench) {
    const table = await bench.table('orders');
    const [mart, bare] = [await postgresMart(bench, table), await postgresMart(bench, table)];
    const shares = Object.entries(sharePerRun(bench, orders)).map(([schema, share]) => [
      schema,
      { ...share, destinations: { mart: { connection: 'mart', schema } } },
    ]);
    const worker = await startWorker(bench, {
      connections: { source: table.connection, out: { type: 'local', path: 'out' }, mart: mart.connection },
      shares: Object.fromEntries(shares),
    });
    const pipe = '"$1/pg_dump" --table orders "$2" | "$1/psql" -qX -v ON_ERROR_STOP=1 "$3"';
    return {
      worker,
      before: () =>
        run(join(bare.bin, 'psql'), [
          bare.connection.url,
          '-qXc',
          'DROP TABLE IF EXISTS orders',
          '-c',
          'CHECKPOINT',
        ]),
      baseline: () => run('sh', ['-c', pipe, 'sh', bare.bin, table.connection.url, bare.connection.url]),
      luge: (round) => worker.sync(shareOf(round)),
      check: (round) => mart.expectLoaded(shareOf(round)).then(() => bare.expectLoaded('public')),
    };
  },
};

/** Luge's time is that of a recipient's share: the files are already there. */
export const firstLoad: Job = {
  title: 'The first load of a delivered table into DuckDB',
  baseline: 'a bare CREATE TABLE AS',
  target: 1.3,
  async prepare(bench) {
    const [table, folder] = [await bench.table('orders'), bench.folder()];
    const names = Object.keys(sharePerRun(bench, {}));
    const fileOf = (name: string): string => join(folder, `${name}.duckdb`);
    const receiving = { source: 'out', prefix: 'sender', schedule: 'manual', tables: { orders: {} } };
    const worker = await startWorker(bench, {
      connections: {
        source: table.connection,
        out: { type: 'local', path: folder },
        ...Object.fromEntries(names.map((name) => [name, { type: 'duckdb', path: fileOf(name) }])),
      },
      shares: {
        sender: orders,
        ...Object.fromEntries(
          names.map((name) => [name, { ...receiving, destinations: { mart: { connection: name } } }]),
        ),
      },
    });
    await worker.sync('sender');
    const files = `read_parquet(${literal(join(folder, 'sender/orders/**/*.parquet'))}, hive_partitioning = false)`;
    const exported = literal(join(folder, 'exported.parquet'));
    return {
      worker,
      baseline: (round) => duckdb(`CREATE TABLE orders AS FROM ${files}`, fileOf(`bare${round}`)),
      luge: (round) => worker.sync(shareOf(round)),
      check: (round) =>
        duckdb(`COPY (FROM orders) TO ${exported}`, fileOf(shareOf(round))).then(() =>
          table.expectRowsIn(exported),
        ),
    };
  },
};
