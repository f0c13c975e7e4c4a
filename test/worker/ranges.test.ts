import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { duckdbFile } from '../support/duckdb.ts';
import { startPostgres } from '../support/postgres.ts';
import { project } from '../support/project.ts';
import { startSlowLink } from '../support/slow-link.ts';

const totals = 'count(*)::text AS rows, count(DISTINCT id)::text AS ids, sum(id * length(note))::text AS sum';
const links = [];
let postgres, shop;

beforeAll(async () => {
  postgres = await startPostgres();
  shop = await postgres.createDatabase();
  // Its pages are mostly empty, so that it is large at little cost.
  await shop.query(`CREATE UNLOGGED TABLE t WITH (fillfactor = 10) AS
    SELECT id, repeat('x', 500 + id % 100) AS note FROM generate_series(1, 36000) AS id; ANALYZE t`);
});
afterAll(() => (links.forEach((link) => link.stop()), postgres.stop()));

/** Syncs on three workers. `victim` is asked at each COPY of one that has joined the snapshot, and may name one to kill. */
async function syncOnThree(victim) {
  const env = { SHOP: shop.url };
  const luge = project(
    {
      connections: {
        shop: { type: 'postgres', url: '${SHOP}', readers: 1 },
        out: { type: 'local', path: 'out' },
      },
      shares: { acme: { source: 'shop', store: 'out', schedule: 'manual', tables: { t: {} } } },
    },
    env,
  );
  const workers = [];
  const seen = { snapshots: 0, holder: undefined, killed: undefined };
  for (let index = 0; index < 3; index++) {
    const link = await startSlowLink(shop.url, 3e6, (text) => {
      const worker = workers[index];
      if (text.includes('pg_export_snapshot'))
        Object.assign(seen, { snapshots: seen.snapshots + 1, holder: worker });
      if (!text.includes('TO STDOUT')) return;
      worker.copies++;
      if (seen.killed || worker === seen.holder) return;
      seen.killed = victim(worker, seen.holder);
      seen.killed?.child.kill('SIGKILL');
    });
    links.push(link);
    env.SHOP = link.url;
    workers.push({ ...(await luge.worker()), copies: 0 });
  }
  const { shares } = await luge.json('sync');
  expect(shares[0].tables).toMatchObject([{ version: 1, delivered: { kind: 'snapshot', rows: 36000 } }]);
  expect(
    await duckdbFile().query(`SELECT ${totals} FROM '${luge.directory}/out/acme/t/**/*.parquet'`),
  ).toEqual(await shop.query(`SELECT ${totals} FROM t`));
  return { ...seen, copies: workers.map(({ copies }) => copies) };
}

test('three workers read one snapshot, and one that is killed costs only the ranges that it was reading', async () => {
  const { snapshots, killed, copies } = await syncOnThree((worker) =>
    worker.copies === 2 ? worker : undefined,
  );
  expect([snapshots, killed.copies]).toEqual([1, 2]);
  expect(Math.min(...copies)).toBeGreaterThan(0);
  const [{ ranges }] = await shop.query(`SELECT (pg_table_size('t') / 8388608)::int AS ranges`);
  expect(copies.reduce((sum, each) => sum + each)).toBe(ranges + 2);
});

test('the other two start over in a new snapshot when the worker that held it is killed', async () => {
  const { snapshots, killed, holder } = await syncOnThree((_, holder) => holder);
  expect(snapshots).toBe(2);
  expect(holder).not.toBe(killed);
});
