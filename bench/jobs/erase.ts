import type { Job } from '../job.ts';
import { expectEqual, ordersConfig } from '../orders-share.ts';
import { startWorker } from '../worker.ts';

export const erase: Job = {
  title: 'luge erase of one key, from the share, a folder and a table with history',
  baseline: 'luge backfill of the same',
  async prepare(bench) {
    const { table, config } = await ordersConfig(bench);
    const destinations = { files: { connection: 'out', prefix: 'files' }, mart: { connection: 'mart' } };
    const worker = await startWorker(bench, {
      connections: { ...config.connections, mart: { type: 'duckdb', path: 'mart.duckdb' } },
      shares: { shop: { ...config.shares.shop, destinations } },
    });
    await worker.sync('shop');
    return {
      worker,
      baseline: () => worker.luge('backfill', 'shop'),
      async luge(run) {
        await table.change(`DELETE FROM orders WHERE id = ${run + 1}`);
        await worker.luge('erase', 'shop/orders', '--key', `id=${run + 1}`, '--yes');
      },
      check: () => expectEqual(worker, table, 'files'),
    };
  },
};
