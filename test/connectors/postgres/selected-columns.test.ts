import { expect, test } from '@jest/globals';
import { testShare } from '../../support/test-share.ts';
import { same, withUpkeep } from '../../verify/upkeep.ts';
import { filesWith, methodSettings, problemsOf } from '../sources/selection-scenarios.ts';
import { postgresShops } from './shop.ts';

const shop = postgresShops({ wal_level: 'logical' });

const users = `CREATE TABLE t (id int PRIMARY KEY, pass text, v text, seq int);
  INSERT INTO t VALUES (1, 'hunter1', 'a', 1), (2, 'hunter2', 'b', 2)`;
const shareOf = ({ url }, t) =>
  withUpkeep(testShare({ source: { type: 'postgres', url } }, { tables: { t } }));

test.each(Object.keys(methodSettings))(
  '%s needs grants on only the columns that are read',
  async (method) => {
    const { asUser, query } = await shop(`${users}; ALTER TABLE t REPLICA IDENTITY FULL;
    CREATE PUBLICATION luge_acme FOR TABLE t WITH (publish = 'insert, update, delete')`);
    const reader = await asUser('GRANT SELECT (id, v, seq) ON t TO reader; ALTER ROLE reader REPLICATION');
    const table = { method, ...methodSettings[method], exclude: 'pass' };
    const t = shareOf(reader, table);
    expect(JSON.stringify(await reader.check(table))).not.toContain('pass');
    expect(await problemsOf(t)).toEqual([]);
    await t.sync();

    await query(`UPDATE t SET pass = 'hunter3'`);
    expect((await t.sync()).delivered).toBeUndefined();
    await query(`UPDATE t SET pass = 'hunter4'; INSERT INTO t VALUES (3, 'hunter5', 'c', 3)`);
    expect((await t.sync()).delivered.rows).toBe(method === 'full' ? 3 : 1);
    expect(await t.verify()).toMatchObject({ verdict: same });
    expect((await t.read()).join(' ')).toBe('1,a,1 2,b,2 3,c,3');
    expect(filesWith(t, /hunter|\bpass\b/)).toEqual([]);
  },
);

test('change tracking still delivers updates, deletes and flagged rows', async () => {
  const database = await shop(
    `${users}; ALTER TABLE t ADD gone boolean; INSERT INTO t VALUES (3, 'hunter3', 'c', 3)`,
  );
  const t = shareOf(database, { method: 'change-tracking', key: 'id', deleteFlag: 'gone', exclude: 'pass' });
  await t.sync();
  await database.query(
    `UPDATE t SET v = 'A' WHERE id = 1; DELETE FROM t WHERE id = 2; UPDATE t SET gone = true WHERE id = 3`,
  );
  expect(await t.sync()).toMatchObject({ delivered: { rows: 3 }, notices: [] });
  expect(await t.read()).toEqual([['1', 'A', '1', null]]);
});

test("a view's excluded column is never worked out, not even for a change token", async () => {
  const database = await shop(`CREATE TABLE base AS SELECT 1 AS id, 1 AS seq;
    CREATE VIEW t AS SELECT id, seq, 1 / (id - 1) AS pass FROM base`);
  const t = shareOf(database, { method: 'append', cursor: 'seq', exclude: 'pass' });
  await t.sync();
  expect(await database.token({ method: 'append', cursor: 'seq', exclude: 'pass' }, '0')).toBeDefined();
  expect(await t.read()).toEqual([['1', '1']]);
});

test('a column that "columns" lists must be granted', async () => {
  const reader = await (await shop(users)).asUser('GRANT SELECT (id) ON t TO reader');
  await expect(reader.plan({ columns: ['id', 'v'] })).rejects.toMatchObject({ code: 'access-denied' });
});

test('a clashing or reserved name can be excluded, and the key cannot under another spelling', async () => {
  const database = await shop(`CREATE TABLE t AS SELECT 1 AS id, 2 AS "ID", 3 AS _luge_x, 4 AS v`);
  const t = shareOf(database, { method: 'diff', key: 'id', exclude: ['ID', '_luge_x'] });
  await t.sync();
  expect(await t.read()).toEqual([['1', '4']]);
  await expect(database.plan({ key: 'v', exclude: ['ID', '_luge_x', 'V'] })).rejects.toThrow(
    'which is the key',
  );
});

test('a column that is renamed into "columns" stops the table', async () => {
  const database = await shop(users);
  const t = shareOf(database, { columns: ['id', 'v'] });
  await t.sync();
  await database.query('ALTER TABLE t RENAME v TO w; ALTER TABLE t RENAME pass TO v');
  await expect(t.sync()).rejects.toMatchObject({ code: 'schema-changed' });

  t.configure({ tables: { t: { exclude: ['v', 'seq'] } } });
  await t.sync();
  expect((await t.read()).join(' ')).toBe('1,a 2,b');
});

test('an excluded column may be dropped and added again, or be let through', async () => {
  const database = await shop(users);
  const t = shareOf(database, { exclude: 'pass' });
  await t.sync();
  await database.query(`ALTER TABLE t DROP pass; ALTER TABLE t ADD pass text DEFAULT 'new'`);
  expect((await t.sync()).delivered).toBeUndefined();
  t.configure({ tables: { t: {} } });
  await t.sync();
  expect((await t.read()).join(' ')).toBe('1,a,1,new 2,b,2,new');
});
