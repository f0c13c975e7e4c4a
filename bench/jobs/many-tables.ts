import assert from 'node:assert/strict';
import { join } from 'node:path';
import { literal } from '../../src/engine/sql.ts';
import type { Report } from '../../src/scheduler/status.ts';
import type { Bench } from '../bench.ts';
import type { Job } from '../job.ts';
import { seconds } from '../measure.ts';
import { byUpdates } from '../orders-share.ts';
import { duckdb } from '../table.ts';
import { shareOf, sharePerRun, startWorker } from '../worker.ts';

const rowsEach = 1000;

async function smallTables(bench: Bench, count: number) {
  const database = await (await bench.postgres()).createDatabase();
  const names = Array.from({ length: count }, (_, index) => `t${index}`);
  for (const name of names) {
    await database.query(`CREATE TABLE ${name} AS SELECT i AS id, md5(i::text) AS note,
        timestamptz '2024-01-01Z' + i * interval '1 minute' AS updated_at FROM generate_series(1, ${rowsEach}) i;
      ALTER TABLE ${name} ADD PRIMARY KEY (id); CREATE INDEX ON ${name} (updated_at); ANALYZE ${name}`);
  }
  return {
    connections: { source: { type: 'postgres', url: database.url }, out: { type: 'local', path: 'out' } },
    shareOfFirst: (first: number) => ({
      source: 'source',
      store: 'out',
      schedule: 'manual',
      tables: Object.fromEntries(names.slice(0, first).map((name) => [name, byUpdates])),
    }),
  };
}

export const idleTick: Job = {
  title: 'A tick over 1,000 unchanged, indexed, incremental tables',
  baseline: 'the tick over one',
  target: 30,
  repeats: 3,
  async prepare(bench) {
    const { connections, shareOfFirst } = await smallTables(bench, 1000);
    const shares = { one: shareOfFirst(1), all: shareOfFirst(1000) };
    const worker = await startWorker(bench, { connections, shares });
    await worker.sync('one');
    const first = await seconds(() => worker.sync('all'));
    let report: Report;
    return {
      worker,
      baseline: () => worker.sync('one'),
      luge: async () => (report = await worker.sync('all')),
      check() {
        const current = report.tables.filter(({ version, delivered }) => version === 1 && !delivered);
        return Promise.resolve(assert.equal(current.length, 1000));
      },
      notes: () => Promise.resolve([`their first sync took ${first.toFixed(1)} s`]),
    };
  },
};

export const hundredTables: Job = {
  title: `The first sync of 100 tables of ${rowsEach} rows`,
  baseline: 'the first sync of one',
  target: 15,
  async prepare(bench) {
    const { connections, shareOfFirst } = await smallTables(bench, 100);
    const ones = Object.entries(sharePerRun(bench, shareOfFirst(1))).map(([name, share]) => [
      `${name}-one`,
      share,
    ]);
    const shares = { ...sharePerRun(bench, shareOfFirst(100)), ...Object.fromEntries(ones) };
    const worker = await startWorker(bench, { connections, shares });
    return {
      worker,
      baseline: (run) => worker.sync(`${shareOf(run)}-one`),
      luge: (run) => worker.sync(shareOf(run)),
      async check(run) {
        const files = literal(join(worker.directory, 'out', shareOf(run), '**', '*.parquet'));
        const right = await duckdb(`SELECT count(DISTINCT (filename, id))::INT AS ids, count(*)::INT AS rows
          FROM read_parquet(${files}) WHERE note = md5(id::TEXT)`);
        assert.deepEqual(right, [{ ids: 100 * rowsEach, rows: 100 * rowsEach }]);
      },
    };
  },
};
