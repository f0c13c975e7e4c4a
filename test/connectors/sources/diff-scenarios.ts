import { describe, expect, test } from '@jest/globals';
import { eventually } from '../../support/eventually.ts';
import { testShare } from '../../support/test-share.ts';
import { same, withUpkeep } from '../../verify/upkeep.ts';
import { sharedInEveryFormat } from './cursor-scenarios.ts';
import { watchReads } from './metered-scenarios.ts';

const diff = { method: 'diff', key: 'id' };

export function diffScenarios(source) {
  const { integer, text, boolean, float, date, timestamp, decimal } = source.types;

  /** Shares t (id, v): a table, or a view of one. `change` runs statements on that table and gives the rows delivered. */
  async function shared(kind, rows) {
    const { connection, query } = await source.create();
    const table = kind === 'view' ? 'base' : 't';
    const run = (sql) => query(sql.replace('$t', table));
    await run(`CREATE TABLE $t (id ${integer}, v ${text})`);
    if (kind === 'view') await query('CREATE VIEW t AS SELECT id, v FROM base');
    await run(`INSERT INTO $t VALUES ${rows}`);
    const share = withUpkeep(testShare({ source: connection }, { tables: { t: diff } }));
    return Object.assign(share, {
      run,
      async change(...statements) {
        for (const statement of statements) await run(statement);
        return (await share.sync()).delivered?.rows ?? 0;
      },
    });
  }

  describe.each(['table', 'view'])('diff of a %s', (kind) => {
    test('delivers inserts, updates, hard deletes and changed keys, and no row that is as it was', async () => {
      const t = await shared(kind, `(1, 'a'), (2, 'b'), (3, 'c'), (4, 'd')`);
      expect(await t.change()).toBe(4);
      expect(await t.change(`INSERT INTO $t VALUES (5, 'e')`, `UPDATE $t SET v = 'A' WHERE id = 1`)).toBe(2);
      expect(await t.change('DELETE FROM $t WHERE id = 2')).toBe(1);
      expect(await t.change('UPDATE $t SET id = 30 WHERE id = 3')).toBe(2);
      expect(
        await t.change(
          'UPDATE $t SET v = v WHERE true',
          'DELETE FROM $t WHERE id = 4',
          `INSERT INTO $t VALUES (4, 'd')`,
        ),
      ).toBe(0);
      expect((await t.read()).join(' ')).toBe('1,A 4,d 5,e 30,c');
      expect(await t.change('DELETE FROM $t WHERE true')).toBe(4);
      expect(await t.change(`INSERT INTO $t VALUES (2, 'b')`)).toBe(1);
      expect([await t.read(), (await t.last()).version.number]).toEqual([[['2', 'b']], 1]);
    });

    test('fails on a repeated key and names its columns, at the first sync and later', async () => {
      const t = await shared(kind, `(1, 'a'), (1, 'b'), (2, 'c')`);
      const repeated = { code: 'key-not-unique', message: expect.stringMatching(/the key \(id\)/i) };
      await expect(t.change()).rejects.toMatchObject(repeated);
      expect(t.files('t')).toEqual([]);
      expect(await t.change(`DELETE FROM $t WHERE v = 'b'`)).toBe(2);
      // The rows are equal, and the count stays as it was.
      await expect(
        t.change('DELETE FROM $t WHERE id = 2', `INSERT INTO $t VALUES (1, 'a')`),
      ).rejects.toMatchObject(repeated);
      expect((await t.read()).join(' ')).toBe('1,a 2,c');
    });

    test('is verified, and goes on from the sync that verifying made', async () => {
      const t = await shared(kind, `(1, 'a'), (2, 'b'), (3, 'c')`);
      expect(await t.verify()).toMatchObject({ verdict: same, delivered: { rows: 3 } });
      expect(await t.change(`UPDATE $t SET v = 'A' WHERE id = 1`)).toBe(1);
      await t.run(`UPDATE $t SET id = 20 WHERE id = 2`);
      expect(await t.verify()).toMatchObject({ verdict: same, delivered: { rows: 2 } });
      expect(await t.change(`UPDATE $t SET v = 'C' WHERE id = 3`)).toBe(1);
      expect((await t.read()).join(' ')).toBe('1,A 3,C 20,b');
    });
  });

  describe('diff', () => {
    test('does not read a table that has not changed', async () => {
      const t = await shared('table', `(1, 'a')`);
      await t.change();
      expect(await t.change(`INSERT INTO t VALUES (2, 'b')`)).toBe(1);
      // A file that was written a moment ago cannot yet be told from one that is written again.
      await eventually(async () => expect((await t.sync(), await t.probe()).changed).toBe(false), 10_000);
      const reads = await watchReads(t);
      expect([await t.change(), reads]).toEqual([0, []]);
    });

    test('takes NULL in a key for a value like any other, in every format', async () => {
      const t = await sharedInEveryFormat(source, `id ${integer}, shop ${text}, v ${text}`, {
        method: 'diff',
        key: ['shop', 'id'],
      });
      await t.query(`INSERT INTO t VALUES (1, NULL, 'a'), (1, '', 'b'), (NULL, NULL, 'c'), (NULL, 'n', 'd')`);
      await t.sync();
      await t.query(`UPDATE t SET v = 'C' WHERE v = 'c'`);
      await t.query(`DELETE FROM t WHERE v = 'a'`);
      expect(await t.sync()).toMatchObject({ version: 1, rows: 2 });
      await t.expectRead([
        ['1', '', 'b'],
        [null, 'n', 'd'],
        [null, null, 'C'],
      ]);
      await t.query(`INSERT INTO t VALUES (NULL, 'n', 'again')`);
      await expect(t.shares[0].sync()).rejects.toMatchObject({
        code: 'key-not-unique',
        message: expect.stringMatching(/the key \(shop, id\)/i),
      });
    });

    test('delivers a row that gains the delete flag as a delete, and one that loses it anew', async () => {
      const { connection, query } = await source.create();
      await query(`CREATE TABLE t (id ${integer}, gone ${boolean})`);
      await query('INSERT INTO t VALUES (1, false), (2, true)');
      const t = testShare({ source: connection }, { tables: { t: { ...diff, deleteFlag: 'gone' } } });
      expect((await t.sync()).delivered.rows).toBe(1);
      await query('UPDATE t SET gone = NOT gone WHERE true');
      expect((await t.sync()).delivered.rows).toBe(2);
      expect(await t.read()).toEqual([['2', 'false']]);
    });

    test('tells NULL from empty text, and sees text move from one column to the next', () =>
      expectEachPairToDiffer(source, [
        [[text, text], `'', NULL`, `NULL, ''`],
        [[text, text], `'a,', 'b'`, `'a', ',b'`],
        [[integer, integer], '1, 23', '12, 3'],
      ]));

    test('sees the least change to a value', () =>
      expectEachPairToDiffer(source, [
        [[integer], '9007199254740992', '9007199254740993'],
        ...[
          [text, 'a', 'a '],
          [decimal(38, 20), '1.00000000000000000001', '1.00000000000000000002'],
          [date, '1969-12-30', '1969-12-31'],
          [timestamp, '2024-03-01 10:00:00.000001', '2024-03-01 10:00:00.000002'],
        ].map(([type, ...values]) => [[type], ...values.map((value) => `CAST('${value}' AS ${type})`)]),
      ]));

    test('sees the least change to a float', () =>
      expectEachPairToDiffer(
        source,
        [
          ['0.3', '0.30000000000000004'],
          ['0.0', '-0.0'],
          ['NaN', 'Infinity'],
        ].map((values) => [[float], ...values.map((value) => `CAST('${value}' AS ${float})`)]),
      ));
  });
}

/** Each pair is some columns' types, and SQL for their values before and after. Each changes in a row of its own. */
export async function expectEachPairToDiffer(source, pairs) {
  const { connection, query } = await source.create();
  const columns = pairs.flatMap(([types]) => types).map((type, index) => `c${index} ${type}`);
  await query(`CREATE TABLE t (id ${source.types.integer}, ${columns.join(', ')})`);
  const fill = (changes) => {
    const row = (id) => pairs.map(([, before, after], index) => (changes && index === id ? after : before));
    const rows = [-1, ...pairs.keys()].map((id) => `SELECT ${id}, ${row(id).join(', ')}`);
    return query(`INSERT INTO t ${rows.join(' UNION ALL ')}`);
  };
  const share = testShare({ source: connection }, { tables: { t: diff } });
  await fill(false);
  await share.sync();
  await query('DELETE FROM t WHERE true');
  await fill(true);
  expect((await share.sync()).delivered).toMatchObject({ kind: 'increment', rows: pairs.length });
}

/** For a table from `every-type/`. Each column becomes NULL in a row of its own, and then has its value again. */
export async function expectEachColumnToCount({ t, rows: [values] }, integer, cast?) {
  const columns = values.map((_, index) => `c${index}`);
  const fill = async (copies) => {
    await t.query('DELETE FROM t WHERE id >= 0');
    const rows = copies.map((copy, id) => `SELECT ${copy.join(', ')}, ${id} FROM t WHERE id = -1`);
    await t.query(`INSERT INTO t ${rows.join(' UNION ALL ')}`);
  };
  await t.query('DELETE FROM t WHERE c0 IS NULL');
  await t.query(`ALTER TABLE t ADD COLUMN id ${integer}`);
  await t.query('UPDATE t SET id = -1 WHERE true');
  const whole = columns.map(() => columns);
  await fill(whole);
  const [share] = t.shares;
  const settings = share.share.tables.t;
  share.configure({
    tables: { t: { ...settings, ...diff, ...(cast && { cast: { ...settings.cast, ...cast } }) } },
  });
  await share.sync();
  const before = await share.read();

  const oneRowEach = { kind: 'increment', rows: columns.length };
  await fill(columns.map((nulled) => columns.map((name) => (name === nulled ? 'NULL' : name))));
  expect((await share.sync()).delivered).toMatchObject(oneRowEach);
  await fill(whole);
  expect((await share.sync()).delivered).toMatchObject(oneRowEach);
  expect(await share.read()).toEqual(before);
}
