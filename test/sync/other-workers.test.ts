import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { setTimeout as sleep } from 'node:timers/promises';
import { withJob } from '../../src/engine/scratch.ts';
import { stageRange } from '../../src/sync/stage-range.ts';
import { ids, useBigQuery } from '../connectors/bigquery/dataset.ts';
import { useSnowflake } from '../connectors/snowflake/account.ts';
import { inDataset } from '../connectors/sources/bigquery-source.ts';
import { startMinio } from '../support/minio.ts';
import { startPostgres } from '../support/postgres.ts';
import { testShare } from '../support/test-share.ts';

const [bigQuery, snowflake] = [useBigQuery(), useSnowflake()];
let postgres;
beforeAll(async () => (postgres = await startPostgres()));
afterAll(() => postgres.stop());

const count = 3000;

/** Each makes t (id, n), where n is twice the id, large enough to be split. */
const sources = {
  async Postgres() {
    const { url, query } = await postgres.createDatabase();
    await query(`CREATE TABLE t (id int PRIMARY KEY, n bigint, pad char(8000) DEFAULT '');
      ALTER TABLE t ALTER pad SET STORAGE PLAIN;
      INSERT INTO t SELECT id, 2 * id FROM generate_series(1, ${3 * count}) AS id; DELETE FROM t WHERE id % 3 <> 0;
      UPDATE t SET id = -id / 3, n = n / 3; UPDATE t SET id = -id`);
    return { connection: { type: 'postgres', url, readers: 2 }, query, table: { exclude: 'pad' } };
  },
  async BigQuery() {
    // Only a table of several sessions has its key checked in BigQuery.
    const connection = { ...bigQuery.createDataset(), sessionSize: 30_000 };
    const query = (sql) => bigQuery.sql(inDataset(connection.dataset, sql));
    await query(`CREATE TABLE t AS SELECT id, 2 * id AS n FROM ${ids(count)}`);
    return { connection, query };
  },
  async Snowflake() {
    const { connection, query } = await snowflake.createDatabase();
    await query('CREATE TABLE t (id NUMBER(9,0), n NUMBER(9,0))');
    await query(
      `INSERT INTO t VALUES ${Array.from({ length: count }, (_, id) => `(${id + 1}, ${2 * id + 2})`)}`,
    );
    return { connection, query, share: { format: { targetFileSize: 4000 } } };
  },
};

/** A share with two other workers. `outcome` stands between a worker and the sync, and may lose what it staged. */
async function shared(create, settings, outcome = (stage, _worker) => stage()) {
  const { connection, query, table, share, stores } = await create();
  const t = testShare(
    { source: connection, ...stores },
    { tables: { t: { ...table, ...settings } }, ...share },
  );
  const rowsBy = [0, 0];
  const asPayload = (value) => JSON.parse(JSON.stringify(value));
  t.findWorkers = async () =>
    rowsBy.map((_, worker) => async (task, signal) => {
      const stage = () => withJob({ signal }, (job) => stageRange(t.connections, asPayload(task), job));
      const staged = await outcome(stage, worker);
      for (const { rows } of staged?.files ?? []) rowsBy[worker] += rows;
      return staged && asPayload(staged);
    });
  return Object.assign(t, { query, rowsBy });
}

const expected = Array.from({ length: count }, (_, id) => [`${id + 1}`, `${2 * id + 2}`]);

describe.each(Object.entries(sources))('a snapshot of %s across workers', (_, create) => {
  test.each([
    ['full', {}],
    ['diff', { key: 'id' }],
    ['update-append', { key: 'id', cursor: 'n' }],
  ])(
    'under %s it is one delivery of each row once, and the next sync goes on from it',
    async (method, rest) => {
      const t = await shared(create, { method, ...rest });
      expect((await t.sync()).delivered).toMatchObject({ kind: 'snapshot', rows: count });
      expect(Math.min(...t.rowsBy)).toBeGreaterThan(0);
      expect(await t.read()).toEqual(expected);
      expect((await t.last()).cursor).toEqual('cursor' in rest ? [`${2 * count}`] : undefined);
      expect(t.files('_luge').filter((file) => file.includes('staging'))).toEqual([]);
      expect((await t.attempt()).delivered).toBeUndefined();

      await t.query('UPDATE t SET n = 9999 WHERE id = 7');
      expect((await t.sync()).delivered.rows).toBe(method === 'full' ? count : 1);
      expect(await t.read()).toEqual(expected.with(6, ['7', '9999']));
    },
  );

  test('what a lost worker had staged is read again, and delivered once', async () => {
    let lost = 0;
    const t = await shared(create, {}, async (stage, worker) => {
      const staged = await stage();
      return worker === 0 ? staged : void lost++;
    });
    await t.sync();
    expect(Math.min(lost, t.rowsBy[0])).toBeGreaterThan(0);
    expect(await t.read()).toEqual(expected);
    expect(t.files('_luge').filter((file) => file.includes('staging'))).toEqual([]);
  });

  test('no worker sees a write that came after the snapshot', async () => {
    let writing;
    const t = await shared(create, {}, async (stage) => {
      await (writing ??= t.query('UPDATE t SET n = 0 WHERE true'));
      return stage();
    });
    await t.attempt();
    expect(Math.min(...t.rowsBy)).toBeGreaterThan(0);
    expect(await t.read()).toEqual(expected);
    expect((await t.probe()).changed).toBe(true);
  });

  test('one worker reads it all where rows may share a key', async () => {
    const t = await shared(create, { method: 'update-append', key: 'n', cursor: 'id' });
    await t.query(`UPDATE t SET n = 2 WHERE id = ${count}`);
    await t.sync();
    expect(t.rowsBy).toEqual([0, 0]);
    expect(await t.read()).toEqual([...expected.slice(1, -1), [`${count}`, '2']]);
  });
});

test('a worker that finds another table under the name refuses its pages', async () => {
  const [ours, theirs] = [await sources.Postgres(), await sources.Postgres()];
  const t = testShare({ source: ours.connection }, { tables: { t: ours.table } });
  const other = testShare({ source: theirs.connection }, { tables: { t: theirs.table } });
  const refusals = [];
  t.findWorkers = async () => [
    (task) =>
      withJob({}, (job) => stageRange(other.connections, task, job)).catch(
        (error) => void refusals.push(error.message),
      ),
  ];
  await t.sync();
  expect([...new Set(refusals)]).toEqual([expect.stringContaining('finds another')]);
  expect(await t.read()).toEqual(expected);
});

test("a Postgres table's token counts the other workers' rows too", async () => {
  const t = await shared(sources.Postgres, {});
  await t.sync();
  expect([t.rowsBy[0] > 0, (await t.probe()).changed]).toEqual([true, false]);
  await t.query('DELETE FROM t WHERE id = 1');
  expect((await t.probe()).changed).toBe(true);
});

test("a worker that has no connection free gives its range back, and does not wait for the sync's", async () => {
  const create = async () => {
    const { connection, ...rest } = await sources.Postgres();
    return { connection: { ...connection, maxConnections: 1 }, ...rest };
  };
  const refusals = new Set();
  const t = await shared(create, {}, (stage) => stage().catch(({ message }) => void refusals.add(message)));
  await t.sync();
  expect([...refusals]).toEqual([expect.stringContaining('got no connection')]);
  expect(await t.read()).toEqual(expected);
});

test('files that a worker staged in another store are not taken on trust', async () => {
  const { connection, table } = await sources.Postgres();
  const [t, other] = [0, 1].map(() => testShare({ source: connection }, { tables: { t: table } }));
  t.findWorkers = async () => [(task) => withJob({}, (job) => stageRange(other.connections, task, job))];
  await t.sync();
  expect(other.files()).not.toEqual([]);
  expect(await t.read()).toEqual(expected);
});

test("a read that fails leaves none of the other workers' files behind", async () => {
  const stop = new AbortController();
  const staging = [];
  const t = await shared(sources.Postgres, {}, async (stage) => {
    staging.push(stage());
    await sleep(0);
    await Promise.all(staging);
    stop.abort();
  });
  await expect(t.attempt('t', undefined, { signal: stop.signal })).rejects.toMatchObject({
    name: 'AbortError',
  });
  expect([staging.length, t.files()]).toEqual([2, []]);
});

test('ranges go to a bucket as CSV too', async () => {
  const minio = await startMinio();
  try {
    const stores = { out: await minio.createBucket() };
    const t = await shared(
      async () => ({ ...(await sources.Postgres()), stores, share: { format: { type: 'csv' } } }),
      {},
    );
    await t.sync();
    expect(Math.min(...t.rowsBy)).toBeGreaterThan(0);
    expect(await t.read()).toEqual(expected);
  } finally {
    await minio.stop();
  }
});
