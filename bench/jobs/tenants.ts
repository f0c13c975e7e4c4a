import assert from 'node:assert/strict';
import { join } from 'node:path';
import { literal } from '../../src/engine/sql.ts';
import type { Bench } from '../bench.ts';
import type { Job } from '../job.ts';
import { seconds } from '../measure.ts';
import { byUpdates } from '../orders-share.ts';
import { duckdb, type Table } from '../table.ts';
import { shareOf, startWorker, type Worker } from '../worker.ts';

/** The orders, each tenant's lying all over the table. */
async function tenantOrders(bench: Bench, tenants: number): Promise<Table> {
  const table = await bench.newTable('orders');
  await table.change(`ALTER TABLE orders ALTER customer_id TYPE int USING customer_id % ${tenants};
    CREATE INDEX ON orders (updated_at); ANALYZE orders`);
  return table;
}

/** Shares by name, each with a folder for every tenant below a number. */
function startShares(bench: Bench, table: Table, shares: Record<string, number>): Promise<Worker> {
  const shareFor = (name: string, count: number): object => ({
    source: 'source',
    store: 'out',
    schedule: 'manual',
    tenantColumn: 'customer_id',
    tables: { orders: byUpdates },
    destinations: Object.fromEntries(
      Array.from({ length: count }, (_, tenant) => [
        `t${tenant}`,
        { connection: 'inbox', prefix: `${name}/${tenant}`, tenant },
      ]),
    ),
  });
  return startWorker(bench, {
    connections: {
      source: table.connection,
      out: { type: 'local', path: 'out' },
      inbox: { type: 'local', path: 'inbox' },
    },
    shares: Object.fromEntries(Object.entries(shares).map(([name, count]) => [name, shareFor(name, count)])),
  });
}

async function sync(worker: Worker, share: string): Promise<void> {
  assert.deepEqual((await worker.sync(share)).recipients?.health.reasons, []);
}

/** Together the folders must hold the table, and each only its own tenant's rows. */
async function expectSplit(worker: Worker, table: Table, share: string): Promise<void> {
  const pattern = literal(join(worker.directory, 'inbox', share, '*', 'orders', '**', '*.parquet'));
  const rows = `read_parquet(${pattern}, hive_partitioning = false, filename = true)`;
  assert.deepEqual(
    await duckdb(`FROM ${rows} WHERE NOT contains(filename, '/${share}/' || customer_id || '/') LIMIT 1`),
    [],
  );
  await table.expectRowsIn(`(FROM ${rows} QUALIFY filename = max(filename) OVER (PARTITION BY id))`);
}

export const firstToTenants: Job = {
  title: "A first sync to 1,000 tenants' folders",
  baseline: 'the same to one',
  target: 12,
  async prepare(bench) {
    const table = await tenantOrders(bench, 1000);
    const runs = Array.from({ length: bench.runs }, (_, run) => shareOf(run));
    const worker = await startShares(
      bench,
      table,
      Object.fromEntries(
        runs.flatMap((name) => [
          [name, 1000],
          [`${name}-one`, 1],
        ]),
      ),
    );
    return {
      worker,
      baseline: (run) => sync(worker, `${shareOf(run)}-one`),
      luge: (run) => sync(worker, shareOf(run)),
      check: (run) => expectSplit(worker, table, shareOf(run)),
    };
  },
};

export const fewOfTenants: Job = {
  title: 'An increment of 1,000 rows that touches 10 of 1,000 tenants',
  baseline: 'the same with only those 10',
  target: 2,
  repeats: 3,
  async prepare(bench) {
    const table = await tenantOrders(bench, 1000);
    const worker = await startShares(bench, table, { few: 10, all: 1000 });
    for (const share of ['few', 'all']) await sync(worker, share);
    return {
      worker,
      before: (run) =>
        table.change(`UPDATE orders SET quantity = quantity + 1, updated_at = (SELECT max(updated_at) FROM orders) + interval '1 hour'
          WHERE id IN (SELECT id FROM orders WHERE customer_id < 10 ORDER BY md5(id || '/${run}') LIMIT 1000)`),
      baseline: () => sync(worker, 'few'),
      luge: () => sync(worker, 'all'),
      check: () => Promise.resolve(),
      notes: () => expectSplit(worker, table, 'all').then(() => []),
    };
  },
};

export const idleTenants: Job = {
  title: 'A tick with nothing new, for 5,000 tenants',
  baseline: 'the same for 10',
  target: 3,
  repeats: 5,
  async prepare(bench) {
    const table = await tenantOrders(bench, 5000);
    const worker = await startShares(bench, table, { few: 10, all: 5000 });
    await sync(worker, 'few');
    const first = await seconds(() => sync(worker, 'all'));
    return {
      worker,
      baseline: () => sync(worker, 'few'),
      luge: () => sync(worker, 'all'),
      check: () => Promise.resolve(),
      notes: () =>
        expectSplit(worker, table, 'all').then(() => [`their first sync took ${first.toFixed(1)} s`]),
    };
  },
};
