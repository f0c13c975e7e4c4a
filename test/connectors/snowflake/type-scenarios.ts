import { describe, expect, test } from '@jest/globals';
import { expectEachColumnToCount, expectEachPairToDiffer } from '../sources/diff-scenarios.ts';
import { everySnowflakeType } from '../sources/every-type/snowflake.ts';
import { watchReads } from '../sources/metered-scenarios.ts';
import { sharedTable, sourceDialect } from './account.ts';

/** Snowflake's own types, on any account. `create` gives an empty schema. */
export function typeScenarios(create) {
  test('every Snowflake type arrives exactly, in every format, whatever the time zone of the account', async () => {
    const { t, rows } = await everySnowflakeType(create);
    await t.sync();
    await t.expectFiles(rows);
    expect((await t.shares[0].last()).shape.columns).toEqual(
      expect.arrayContaining([
        { name: 'C16', type: { kind: 'text' }, sourceType: 'TIMESTAMP_TZ(9)' },
        { name: 'C21', type: { kind: 'integer', bits: 64 }, sourceType: 'NUMBER(38,0) AS BIGINT' },
      ]),
    );
  });

  describe('diff', () => {
    test.each([
      ['the worker', undefined],
      ['Snowflake', { c3: 'varchar' }],
    ])('sees a change in a column of any Snowflake type, where %s hashes', async (who, cast) => {
      const typed = await everySnowflakeType(create);
      const reads = await watchReads(typed.t.shares[0]);
      await expectEachColumnToCount(typed, 'INT', cast);
      expect(reads.includes('by-hash')).toBe(who === 'Snowflake');
    });

    test('sees the least change to a value, and one between values that Snowflake holds equal', () => {
      const casts = [
        [`TEXT COLLATE 'en-ci'`, 'a', 'A'],
        ['BOOLEAN', 'true', 'false'],
        ['TIME', '10:00:00.000000001', '10:00:00.000000002'],
        ['TIMESTAMP_NTZ(3)', '1969-12-31 23:59:59.998', '1969-12-31 23:59:59.999'],
        ['TIMESTAMP_NTZ', '2024-03-01 10:00:00.000000001', '2024-03-01 10:00:00.000000002'],
        ['TIMESTAMP_LTZ', '2024-11-03 01:30:00 -07:00', '2024-11-03 01:30:00 -08:00'],
        ['TIMESTAMP_TZ', '2024-03-01 10:00:00 +00:00', '2024-03-01 11:00:00 +01:00'],
      ].map(([type, ...values]) => [
        [type],
        ...values.map((value) => `CAST('${value}' AS ${type.split(' ')[0]})`),
      ]);
      return expectEachPairToDiffer({ ...sourceDialect, create }, [
        ...casts,
        [['BINARY'], `TO_BINARY('00', 'HEX')`, `TO_BINARY('0000', 'HEX')`],
        [['VARIANT'], `PARSE_JSON('null')`, 'NULL'],
        [['VARIANT'], `PARSE_JSON('1')`, `PARSE_JSON('"1"')`],
      ]);
    });
  });

  describe('cursors', () => {
    test.each([
      [
        'TIMESTAMP_NTZ',
        '2024-03-01 10:00:00.000000001',
        '2024-03-01 10:00:00.000000002',
        '2024-03-01 09:59:00',
      ],
      ['TIMESTAMP_NTZ(3)', '2024-03-01 10:00:00.001', '2024-03-01 10:00:00.002', '2024-03-01 10:00:00'],
      [
        'TIMESTAMP_LTZ(6)',
        '2024-03-01 10:00:00 +02:00',
        '2024-03-01 08:00:01 +00:00',
        '2024-03-01 10:00:00 +03:00',
      ],
      [
        'TIMESTAMP_LTZ',
        '2024-03-01 10:00:00 +02:00',
        '2024-03-01 08:00:01 +00:00',
        '2024-03-01 10:00:00 +03:00',
      ],
      ['NUMBER(38,0)', '9007199254740993', '9007199254740994', '9007199254740992'],
      ['FLOAT', '0.5', 'NaN', '0.25'],
      ['FLOAT', '1709287200.999998', '1709287200.999999', '1709287200.999997'],
      [`TEXT COLLATE 'en-ci'`, 'Z', 'a', 'Y'],
    ])('a %s cursor at %s has a tie and %s in its window, and not %s', async (type, mark, above, below) => {
      const insert = (id, value) => `INSERT INTO t SELECT ${id}, CAST('${value}' AS ${type.split(' ')[0]})`;
      const lookback = type.startsWith('TIME') ? '0s' : undefined;
      const t = await sharedTable(
        { createDatabase: create },
        [`CREATE TABLE t (id INT, c ${type})`, insert(1, mark)],
        {
          method: 'append',
          cursor: 'c',
          lookback,
        },
      );
      await t.sync();
      for (const statement of [insert(2, mark), insert(3, above)]) await t.query(statement);
      // Had the window missed one, the count would have called for a second read.
      const reads = await watchReads(t);
      expect([(await t.sync()).delivered.rows, reads]).toEqual([2, ['window']]);
      await t.query(insert(4, below));
      const { notices } = await t.sync();
      expect(notices).toEqual(['An audit delivered 1 row from below the window.']);
      expect((await t.read()).map(([id]) => id)).toEqual(['1', '2', '3', '4']);
    });
  });
}
