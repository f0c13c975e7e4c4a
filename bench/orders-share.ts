import assert from 'node:assert/strict';
import { join } from 'node:path';
import { literal } from '../src/engine/sql.ts';
import type { Bench } from './bench.ts';
import type { Table } from './table.ts';
import { startWorker, type Worker } from './worker.ts';

export const byUpdates = { method: 'update-append', key: 'id', cursor: 'updated_at' };

/** The share "shop", which delivers a table of orders of its own by update-append, with an indexed cursor. */
export async function ordersConfig(bench: Bench, rows = bench.rows) {
  const table = await bench.newTable('orders', rows);
  await table.change('CREATE INDEX ON orders (updated_at)');
  const config = {
    connections: { source: table.connection, out: { type: 'local', path: 'out' } },
    shares: { shop: { source: 'source', store: 'out', schedule: 'manual', tables: { orders: byUpdates } } },
  };
  return { table, config };
}

/** That share on a running worker, after its first sync. */
export async function ordersShare(bench: Bench, rows = bench.rows) {
  const { table, config } = await ordersConfig(bench, rows);
  const worker = await startWorker(bench, config);
  await worker.sync('shop');
  let delivered: number | undefined;
  return {
    table,
    worker,
    sync: async () => (delivered = (await worker.sync('shop')).tables[0]!.delivered?.rows),
    expectDelivered: (count?: number) => Promise.resolve(assert.equal(delivered, count)),
    expectEqual: () => expectEqual(worker, table, 'shop'),
  };
}

/** Throws unless `luge read` gives the table's rows. */
export async function expectEqual(worker: Worker, table: Table, share: string): Promise<void> {
  const file = join(worker.directory, 'read.parquet');
  await worker.luge('read', `out/${share}`, 'orders', '--output', file);
  await table.expectRowsIn(`read_parquet(${literal(file)})`);
}

/** Updates rows all over the table, and stamps them an hour after the newest. */
export function updateOrders(table: Table, count: number, round: number): Promise<unknown> {
  return table.change(`UPDATE orders
    SET quantity = quantity + 1, updated_at = (SELECT max(updated_at) FROM orders) + interval '1 hour'
    WHERE id = ANY (ARRAY(
      SELECT 1 + (n * (top / ${count}) + ${round}) % top
      FROM generate_series(0, ${count - 1}) n, (SELECT max(id) AS top FROM orders) ids))`);
}
