import { describe, expect, test } from '@jest/globals';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { workingFiles } from '../../../src/log/manifest.ts';
import { watchReads } from '../sources/metered-scenarios.ts';
import { deploy, scans, sharedTable, unloads, useSnowflake } from './account.ts';

const snowflake = useSnowflake();
const diff = { method: 'diff', key: 'id' };
const threeRows = (name = 't', more = '') => [
  `CREATE TABLE ${name} (id INT, v TEXT${more})`,
  `INSERT INTO ${name} (id, v) VALUES (1, 'a'), (2, 'b'), (3, 'c')`,
];
const view = [...threeRows('base'), 'CREATE VIEW t AS SELECT id, v FROM base'];
const byHash = /^COPY INTO .* IN \(/s;

/** After its first sync. `reads` has the kind of each later read. */
async function synced(statements, settings = {}) {
  const t = await sharedTable(snowflake, statements, { ...diff, ...settings });
  await t.sync();
  return Object.assign(t, { reads: await watchReads(t), rows: async () => (await t.read()).join(' ') });
}

describe('where Snowflake hashes the rows', () => {
  test('an increment unloads keys and hashes, and then only the rows that changed', async () => {
    const t = await synced(threeRows());
    await t.query(`UPDATE t SET v = 'B' WHERE id = 2`);
    const queries = await snowflake.during(() => t.sync());
    const [hashes, rows] = unloads(queries).map(({ sql }) => sql);
    expect([t.reads, await t.rows()]).toEqual([['hashes', 'by-hash'], '1,a 2,B 3,c']);
    expect(hashes.match(/ AS "\w+"/g)).toEqual([' AS "ID"', ' AS "_luge_hash"']);
    expect(rows).toMatch(/ IN \(-?\d+\)/);
    expect(queries.filter(({ sql }) => sql.includes('GROUP BY'))).toEqual([]);
    expect(snowflake.stagedFiles()).toEqual([]);
  });

  test('deletes and rewrites need no rows, and an unchanged view no warehouse', async () => {
    const t = await synced(view);
    await t.query('DELETE FROM base WHERE id = 1');
    await t.query('UPDATE base SET v = v');
    expect([(await t.sync()).delivered.rows, t.reads]).toEqual([1, ['hashes']]);
    expect(scans(await snowflake.during(() => t.sync()))).toEqual([]);
  });

  test("a table's rows are those of the instant of its hashes, whatever is written in between", async () => {
    const t = await synced(threeRows());
    await t.query(`UPDATE t SET v = 'B' WHERE id = 2`);
    snowflake.before(byHash, () => t.query(`UPDATE t SET v = 'later'`));
    await t.sync();
    expect([t.reads, await t.rows()]).toEqual([['hashes', 'by-hash'], '1,a 2,B 3,c']);
    await t.sync();
    expect(await t.rows()).toBe('1,later 2,later 3,later');
  });

  test.each([
    ['another row changes', `UPDATE base SET v = 'C' WHERE id = 3`, [], '1,A 2,B 3,c'],
    ['a wanted row changes', `UPDATE base SET v = 'later' WHERE id > 1`, ['all'], '1,A 2,later 3,later'],
    ['a wanted row is deleted', 'DELETE FROM base WHERE id = 2', ['all'], '1,A 3,c'],
  ])('a view is delivered in one state when %s in between', async (_, write, more, rows) => {
    const t = await synced(view);
    await t.query('UPDATE base SET v = UPPER(v) WHERE id < 3');
    snowflake.before(byHash, () => t.query(write));
    await t.sync();
    expect([t.reads, await t.rows()]).toEqual([['hashes', 'by-hash', ...more], rows]);
  });

  test('a wanted row that comes twice does not pass for one that is missing', async () => {
    const t = await synced(view);
    await t.query('UPDATE base SET v = UPPER(v) WHERE id < 3');
    snowflake.before(byHash, () => t.query(`UPDATE base SET id = 1, v = 'A' WHERE id = 2`));
    await expect(t.sync()).rejects.toMatchObject({ code: 'key-not-unique' });
  });

  test.each([
    [16_384, 'by-hash'],
    [16_385, 'all'],
  ])('%i new rows are read as %s', async (count, kind) => {
    const t = await synced(threeRows('t', ', n INT'));
    const digits = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].map((digit) => `(${digit})`);
    await t.query('CREATE TABLE digits (n INT)');
    await t.query(`INSERT INTO digits VALUES ${digits.join(', ')}`);
    const places = ['a', 'b', 'c', 'd', 'e'];
    const number = places.map((name, index) => `${name}.n * ${10 ** index}`).join(' + ');
    const from = places.map((name) => `digits AS ${name}`).join(' CROSS JOIN ');
    await t.query(`INSERT INTO t (id) SELECT 4 + ${number} FROM ${from} WHERE ${number} < ${count}`);
    expect([(await t.sync()).delivered.rows, t.reads]).toEqual([count, ['hashes', kind]]);
  });

  test('a lost index costs one whole read, which delivers only what changed', async () => {
    const t = await synced(threeRows());
    for (const path of workingFiles((await t.last()).position)) rmSync(join(t.root, '_luge/t', path));
    for (const id of [1, 2]) {
      await t.query(`UPDATE t SET v = 'new' WHERE id = ${id}`);
      expect((await t.sync()).delivered.rows).toBe(1);
    }
    expect(t.reads).toEqual(['all', 'hashes', 'by-hash']);
  });
});

test.each([
  ['Snowflake', ''],
  ['the worker', ', f FLOAT'],
])('a first sync that is cut off goes on to a whole index, where %s hashes', async (_, more) => {
  const t = await sharedTable(snowflake, threeRows('t', more), diff, {
    share: { format: { targetFileSize: 1 } },
  });
  const job = new AbortController();
  // By then the last checkpoint is saved.
  snowflake.before(/^REMOVE /, () => job.abort(deploy));
  const queries = await snowflake.during(async () => {
    await expect(t.attempt('t', undefined, { signal: job.signal })).rejects.toBe(deploy);
    expect((await t.attempt()).delivered.rows).toBe(3);
  });
  expect(unloads(queries)).toHaveLength(1);
  await t.query('DELETE FROM t WHERE id = 3');
  expect((await t.sync()).delivered.rows).toBe(1);
});

test('a FLOAT leaves the hashing to the worker until it is cast, and check says which way a table goes', async () => {
  const t = await synced(threeRows('t', ', f FLOAT'));
  const said = async () => (await t.check()).map(({ level, message }) => `${level}: ${message}`);
  await t.query('UPDATE t SET f = 0.5 WHERE id = 1');
  expect([(await t.sync()).delivered.rows, t.reads]).toEqual([1, ['all']]);
  expect(await said()).toEqual([
    'ok: Rows pass through the worker: method diff keeps a hash of each row.',
    expect.stringMatching(/^ok: The worker hashes the rows.* column "F", a FLOAT/),
  ]);
  t.configure({ tables: { t: { ...diff, cast: { f: 'VARCHAR' } } } });
  expect((await said())[1]).toMatch(/^ok: Snowflake hashes the rows/);
});
