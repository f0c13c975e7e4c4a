import { join } from 'node:path';
import { literal } from '../../src/engine/sql.ts';
import type { Bench } from '../bench.ts';
import type { Job } from '../job.ts';
import { byUpdates } from '../orders-share.ts';
import type { Table } from '../table.ts';
import { shareOf, startWorker, type Worker } from '../worker.ts';

const countries = 'US GB DE FR CA AU JP BR IN NL SE ES IT MX SG CH PL IE NZ KR'.split(' ');

/** Each name is a share with a recipient for each country, whose orders lie all over the table. Its `-alone` has one. */
async function startShares(bench: Bench, names: string[]): Promise<{ table: Table; worker: Worker }> {
  const table = await bench.newTable('orders');
  await table.change('CREATE INDEX ON orders (updated_at)');
  const shareFor = (some: string[]): object => ({
    source: 'source',
    store: 'out',
    schedule: 'manual',
    tables: { orders: byUpdates },
    destinations: Object.fromEntries(
      some.map((name) => [name, { connection: name, where: `country = '${name}'` }]),
    ),
  });
  const worker = await startWorker(bench, {
    connections: {
      source: table.connection,
      out: { type: 'local', path: 'out' },
      ...Object.fromEntries(countries.map((name) => [name, { type: 'local', path: `inbox/${name}` }])),
    },
    shares: Object.fromEntries(
      names.flatMap((name) => [
        [name, shareFor(countries)],
        [`${name}-alone`, shareFor(countries.slice(0, 1))],
      ]),
    ),
  });
  return { table, worker };
}

/** Together they must hold the table, and each only its own part of it. `latest` picks among a key's rows. */
function expectParts(worker: Worker, table: Table, share: string, latest = ''): Promise<void> {
  const files = literal(join(worker.directory, 'inbox', '*', share, 'orders', '**', '*.parquet'));
  return table.expectRowsIn(`(
    FROM (FROM read_parquet(${files}, hive_partitioning = false, filename = true) ${latest})
    WHERE NOT _META_IS_DELETED AND contains(filename, '/inbox/' || country || '/'))`);
}

export const recipients: Job = {
  title: 'Postgres to 20 filtered recipients, by update-append',
  baseline: 'the same to one',
  target: 5,
  async prepare(bench) {
    const shares = Array.from({ length: bench.runs }, (_, run) => shareOf(run));
    const { table, worker } = await startShares(bench, shares);
    return {
      worker,
      baseline: (run) => worker.sync(`${shareOf(run)}-alone`),
      luge: (run) => worker.sync(shareOf(run)),
      check: (run) => expectParts(worker, table, shareOf(run)),
    };
  },
};

export const fewToRecipients: Job = {
  title: 'An increment that moves 1,000 rows among 20 filtered recipients',
  baseline: 'the same to one',
  target: 4,
  repeats: 3,
  async prepare(bench) {
    const { table, worker } = await startShares(bench, ['all']);
    for (const share of ['all-alone', 'all']) await worker.sync(share);
    const latest = `QUALIFY filename = max(filename) OVER (PARTITION BY id, split_part(filename, 'version=', 1))`;
    return {
      worker,
      before: (run) =>
        table.change(`UPDATE orders SET country = (ARRAY['US','GB','DE'])[1 + id % 3], updated_at = now()
          WHERE id % ${Math.ceil(bench.rows / 1000)} = ${run}`),
      baseline: () => worker.sync('all-alone'),
      luge: () => worker.sync('all'),
      check: () => Promise.resolve(),
      notes: () => expectParts(worker, table, 'all', latest).then(() => []),
    };
  },
};
