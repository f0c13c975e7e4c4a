import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import { join } from 'node:path';
import { literal } from '../../src/engine/sql.ts';
import type { Job } from '../job.ts';
import { duckdb } from '../table.ts';
import { shareOf, sharePerRun, startWorker } from '../worker.ts';

const secret = 'a-secret-for-the-benchmark';
const hmac = (key: string | Buffer, text: string): Buffer => createHmac('sha256', key).update(text).digest();

export const masked: Job = {
  title: 'Postgres to a recipient with two masked columns',
  baseline: 'to one with a filter that keeps every row',
  target: 1.4,
  async prepare(bench) {
    const table = await bench.table('orders');
    const sharesWith = (orders: object) =>
      sharePerRun(bench, {
        source: 'source',
        store: 'out',
        tables: { orders: {} },
        destinations: { globex: { connection: 'inbox', tables: { orders } } },
      });
    const filtered = Object.entries(sharesWith({ where: 'quantity > 0' })).map(([name, share]) => [
      `filtered-${name}`,
      share,
    ]);
    const local = (path: string): object => ({ type: 'local', path });
    const worker = await startWorker(
      bench,
      {
        connections: { source: table.connection, out: local('out'), inbox: local('inbox') },
        shares: { ...sharesWith({ mask: ['customer_id', 'note'] }), ...Object.fromEntries(filtered) },
      },
      { LUGE_MASK_SECRET: secret },
    );
    const rowsIn = (store: string, run: number): string =>
      `read_parquet(${literal(join(worker.directory, store, shareOf(run), 'orders/**/*.parquet'))}, hive_partitioning = false)`;
    return {
      worker,
      baseline: (run) => worker.sync(`filtered-${shareOf(run)}`),
      luge: (run) => worker.sync(shareOf(run)),
      /** All other values must be the source's, and a sample of the masked ones Node's own HMAC of them. */
      async check(run) {
        const pairs = `${rowsIn('inbox', run)} AS theirs JOIN ${rowsIn('out', run)} AS plain USING (id)`;
        await table.expectRowsIn(
          `(SELECT theirs.* REPLACE (plain.customer_id AS customer_id, plain.note AS note) FROM ${pairs})`,
        );
        const sample =
          await duckdb(`SELECT [plain.customer_id::TEXT, plain.note] AS plain, [theirs.customer_id, theirs.note] AS masked
          FROM ${pairs} WHERE id % 997 = 0`);
        const key = hmac(secret, `mask/${shareOf(run)}/globex`);
        const hashed = (texts: unknown) =>
          (texts as (string | null)[]).map((text) => text && hmac(key, text).toString('hex'));
        assert.equal(sample.length, Math.floor(bench.rows / 997));
        assert.deepEqual(
          sample.map((row) => row.masked),
          sample.map((row) => hashed(row.plain)),
        );
      },
    };
  },
};
