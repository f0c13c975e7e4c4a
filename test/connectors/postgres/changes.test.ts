import { describe, expect, test } from '@jest/globals';
import { eventually } from '../../support/eventually.ts';
import { testJob } from '../../support/temporary-folder.ts';
import { testShare } from '../../support/test-share.ts';
import { postgresShops, sourceAt } from './shop.ts';

const shop = postgresShops({ max_prepared_transactions: '2', TimeZone: 'America/New_York' });

const at = (time) => `'2024-03-01 ${time}Z'`;

/** An append share with a first, early row delivered. */
async function appending(url, query, cursor) {
  const lookback = cursor === 'at' ? '0s' : 0;
  const share = testShare(
    { source: { type: 'postgres', url } },
    { tables: { t: { method: 'append', cursor, lookback } } },
  );
  await query(`INSERT INTO t (at) VALUES (${at('09:00')})`);
  await share.sync();
  return { share, ids: async () => (await share.read()).map(([id]) => Number(id)) };
}
const events = 'CREATE TABLE t (id serial, at timestamptz)';

describe('a transaction that commits late', () => {
  test.each(['at', 'id'])('arrives once, however long it was open, by the cursor %s', async (cursor) => {
    const { query, connect, asUser } = await shop(events);
    const { url } = await asUser('GRANT SELECT ON t TO reader');
    const { share, ids } = await appending(url, query, cursor);
    const slow = await connect();
    await slow.query(`BEGIN; INSERT INTO t (at) VALUES (${at('10:00')})`);
    for (const time of ['11:00', '12:00']) {
      await query(`INSERT INTO t (at) VALUES (${at(time)})`);
      await share.sync();
    }
    expect(await ids()).toEqual([1, 3, 4]);

    await slow.query('COMMIT');
    await share.sync();

    expect(await ids()).toEqual([1, 2, 3, 4]);
    expect((await share.last()).position.window.low).toBe(cursor === 'at' ? '2024-03-01 12:00:00+00' : '4');
  });

  test('is waited for before it has written anything, and still once it is prepared', async () => {
    const { query, connect, highMark } = await shop(`${events}; INSERT INTO t DEFAULT VALUES`);
    const slow = await connect();
    await slow.query('BEGIN');
    const { open } = await highMark('id', { low: '0' });
    expect(open).toHaveLength(1);

    await slow.query(`INSERT INTO t DEFAULT VALUES; PREPARE TRANSACTION 'late'`);
    expect(await highMark('id', { low: '0', waitingFor: open })).toMatchObject({ open, stillOpen: open });

    await query(`COMMIT PREPARED 'late'`);
    expect(await highMark('id', { waitingFor: open })).toEqual({ value: '2', open: [], stillOpen: [] });
  });

  test("is not looked for in other databases, or among Luge's own reads", async () => {
    const { extract, highMark } = await shop(`CREATE TABLE t AS SELECT generate_series(1, 1000) AS id`);
    const elsewhere = await shop('BEGIN; CREATE TABLE t ()');
    const reading = await extract({}, { partBytes: 1 });
    expect(await highMark('id')).toEqual({ value: '1000', open: [], stillOpen: [] });
    await Promise.all([reading.close(), elsewhere.query('ROLLBACK')]);
  });

  test('is found by its id where the lists of sessions are closed to the user, and check warns', async () => {
    const { query, connect, asUser } = await shop(`${events}; REVOKE SELECT ON pg_locks FROM PUBLIC`);
    const { highMark, check } = await asUser('GRANT SELECT ON t TO reader');
    const slow = await connect();
    await slow.query('BEGIN; INSERT INTO t DEFAULT VALUES');
    await query('INSERT INTO t DEFAULT VALUES');

    const { open } = await highMark('id', { low: '0' });

    expect((await highMark('id', { low: '0', waitingFor: open })).stillOpen).toEqual(open);
    expect((await check({ method: 'append', cursor: 'id' }))[1].message).toContain('pg_locks');
    await slow.query('COMMIT');
  });
});

describe('the high mark', () => {
  test.each([
    ['timestamptz', `'2024-03-01 10:00:00.5+02', 'infinity', now() + '1 minute'`, '2024-03-01 08:00:00.5+00'],
    ['timestamptz', `'0044-03-15 10:00Z BC', '-infinity'`, '0044-03-15 (BC) 10:00:00+00'],
    ['timestamp', `'2024-03-01 10:00', now() AT TIME ZONE 'UTC' - interval '1 hour'`, '2024-03-01 10:00:00'],
    ['date', `'2024-03-01', current_date + 2, NULL`, '2024-03-01'],
    ['date', `'-infinity', NULL`, undefined],
    ['float8', `0.30000000000000004, 'NaN', 'Infinity'`, '0.30000000000000004'],
    ['numeric', `9, 10.50, 'NaN'`, '10.50'],
    ['numeric(4,1)', `9, 'NaN'`, '9.0'],
    ['bigint', `9007199254740993, 1`, '9007199254740993'],
    ['money', `'1000.25', '999'`, '1000.25'],
    ['text COLLATE "und-x-icu"', `'a BC', 'B'`, 'a BC'],
    [
      'uuid',
      `'ffffffff-0000-4000-8000-000000000001', '0fffffff-0000-4000-8000-000000000001'`,
      'ffffffff-0000-4000-8000-000000000001',
    ],
  ])('of %s among %s is %s', async (type, values, highest) => {
    const rows = values.split(/, (?=\S)/).map((value) => `INSERT INTO t VALUES (${value})`);
    const { highMark } = await shop(`CREATE TABLE t (c ${type}); ${rows.join('; ')}`);
    expect((await highMark('c')).value).toBe(highest);
    expect((await highMark('c', { low: highest })).value).toBe(highest);
  });
});

describe('change tokens', () => {
  const moods = `CREATE TYPE mood AS ENUM ('sad'); CREATE TYPE feeling AS (moods mood[]);
    CREATE TABLE t (id int, v text, f feeling); INSERT INTO t VALUES (1, 'a', ROW('{sad}')), (2, 'b', NULL), (NULL, 'c', NULL)`;

  test.each([
    `UPDATE t SET v = 'z' WHERE id = 2`,
    `DELETE FROM t WHERE id = 2`,
    `BEGIN; TRUNCATE t; INSERT INTO t (id) VALUES (1), (2), (3); COMMIT`,
    `ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'`,
    `ALTER TYPE feeling ADD ATTRIBUTE depth int`,
    `ALTER TABLE t DROP f, ADD f feeling`,
  ])('%s is a change, at once', async (change) => {
    const { read, isUnchanged, query } = await shop(moods);
    const before = (await read()).token;
    await query('VACUUM (FREEZE, ANALYZE) t');
    await query('CREATE TABLE other AS SELECT 1');
    expect(await isUnchanged(before)).toBe(true);
    await query(change);
    expect(await isUnchanged(before)).toBe(false);
  });

  test.each(['t', 'v'])(
    'the window of %s changes with its ties and NULLs, and not with the rows below',
    async (from) => {
      const { plan, read, token, query } = await shop(`${moods}; CREATE VIEW v AS SELECT *, 1 AS t FROM t`);
      const table = { from, method: 'append', cursor: 'id' };
      const seen = [
        (await read(table, { nextWindow: { column: (await plan(table)).cursor[0], low: '2' } })).token,
      ];
      await query(`UPDATE t SET v = 'z' WHERE id = 1`);
      expect(await token(table, '2')).toEqual(expect.stringMatching(seen[0]));

      for (const change of [`INSERT INTO t VALUES (2, 'b')`, `UPDATE t SET v = 'z' WHERE id IS NULL`]) {
        await query(change);
        seen.push(await token(table, '2'));
      }
      expect(new Set(seen).size).toBe(3);
    },
  );

  test('a locked or dropped table costs the others of a large batch nothing', async () => {
    const names = Array.from({ length: 120 }, (_, index) => `t${index}`);
    const { source, read, query, connect } = await shop(
      names.map((name) => `CREATE TABLE ${name} (id int)`).join(';'),
    );
    const tables = await source.catalog(names);
    const before = [];
    for (const from of names) before.push((await read({ from })).token);
    const probes = names.map((name, index) => ({
      previous: before[index],
      plan: { settings: { method: 'full' }, table: tables.find(({ names }) => names[0] === name) },
    }));
    await query('DROP TABLE t3; INSERT INTO t110 VALUES (1)');
    const migration = await connect();
    await migration.query('BEGIN; LOCK t7');

    const after = await source.changeTokens(probes, testJob());

    expect(new Set(before).size).toBe(120);
    expect(names.filter((_, index) => after[index] !== before[index])).toEqual(['t3', 't7', 't110']);
    await migration.query('ROLLBACK');
  });
});

test("a replica is read, waits for the primary's writers, and check warns of what it cannot see", async () => {
  const { server, url, query, connect } = await shop(events);
  const replica = await server.startReplica();
  try {
    const { highMark, check, read, isUnchanged } = sourceAt(
      url.replace(`:${server.port}/`, `:${replica.port}/`),
    );
    const slow = await connect();
    await slow.query('BEGIN; INSERT INTO t DEFAULT VALUES');
    await query('INSERT INTO t DEFAULT VALUES');
    await eventually(async () => expect((await read()).rows).toBe(1));
    expect(await isUnchanged((await read()).token)).toBe(true);

    const { value, open } = await highMark('id', { low: '0' });

    expect([value, open.length]).toEqual(['2', 1]);
    expect((await highMark('id', { low: '0', waitingFor: open })).stillOpen).toEqual(open);
    expect((await check({ method: 'append', cursor: 'id' }))[1].message).toContain('replica');
    await slow.query('COMMIT');
    await eventually(async () =>
      expect((await highMark('id', { low: '0', waitingFor: open })).stillOpen).toEqual([]),
    );
  } finally {
    await replica.stop();
  }
});
