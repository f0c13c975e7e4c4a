import { describe, expect, test } from '@jest/globals';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { duckdbFile } from '../../support/duckdb.ts';
import { filesUnder } from '../../support/test-share.ts';
import { selectList } from './changing-table.ts';
import { inLake, kinds, valueOf } from './column-kinds.ts';
import { readerNames } from './lake-readers.ts';

const appended = { method: 'append', cursor: 'n' };

export function boundScenarios(readers, lakeOf) {
  /** A lake in a folder, whose table begins as the rows of this query. */
  async function lakeWith(rows, share?) {
    const lake = await lakeOf('a folder', duckdbFile(), appended, share);
    await lake.deliver(`CREATE TABLE t AS ${rows}`);
    return lake;
  }

  describe('filters', () => {
    test.each([
      [['boolean', 'blob', 'tinyint', 'int', 'bigint', 'ubigint']],
      [['cents', 'price', 'whole', 'fine']],
      [['date', 'timestamp', 'instant', 'seconds']],
      [['float']],
      [['double']],
      [['text']],
    ])('find each value of %j in a file of its own and among others, and skip files', async (names) => {
      const each = (value) => selectList(Object.fromEntries(names.map((kind) => [kind, value(kind)])));
      const rows = (from, to) =>
        `SELECT n, ${each((kind) => valueOf(kind, 'n'))} FROM range(${from}, ${to}) AS _(n)`;
      const count = Math.max(...names.map((kind) => kinds[kind].values.length)) + 1;
      const lake = await lakeWith(rows(0, 1));
      for (let n = 1; n < count; n++) await lake.deliver(`INSERT INTO t ${rows(n, n + 1)}`);
      await lake.deliver(`INSERT INTO t ${rows(count, 2 * count)}`);

      const file = await lake.copyOf(`SELECT n, ${each((kind) => inLake(`"${kind}"`, kind))} FROM t`);
      const { faults, skipping } = await readers.compare(lake.table, file);
      expect(faults).toEqual([]);
      const allBut = (...others) => ['n', ...names].filter((name) => !others.includes(name)).sort();
      expect(skipping).toEqual({
        deltalake: allBut('blob', 'boolean'),
        deltalake_sql: allBut('blob', 'boolean'),
        pyiceberg: allBut('blob'),
      });
    });

    test('skip a file that has an infinity, the last moment of 9999 and long text outside ASCII', async () => {
      const row = (n) =>
        `SELECT ${n} AS n, '-inf'::DOUBLE AS f, TIMESTAMP '9999-12-31 23:59:59.999999' AS until, repeat('😀', 99) AS v`;
      const lake = await lakeWith(row(1));
      await lake.deliver(`INSERT INTO t ${row(2)}`);
      expect(await readers.compare(lake.table, await lake.copyOf('FROM t'))).toEqual({
        faults: [],
        skipping: Object.fromEntries(readerNames.map((name) => [name, ['n']])),
      });
    });

    test('lose rows in every reader once a bound is made wrong', async () => {
      const lake = await lakeWith(`SELECT * FROM (VALUES (1, 'least'), (2, 'topmost')) AS _(n, v)`);
      expect(await lake.faults()).toEqual([]);
      const { location } = lake.table;
      for (const path of filesUnder(location).filter((name) => /^_delta_log|manifest-/.test(name))) {
        const file = join(location, path);
        writeFileSync(file, readFileSync(file, 'latin1').replaceAll('topmost', 'nearest'), 'latin1');
      }
      expect(await lake.faults()).toEqual(
        expect.arrayContaining(readerNames.map((name) => `${name}, v = 'topmost': lacks 1, such as [2]`)),
      );
    });

    test('find rows in each row group of a file, and skip it, though a whole group is NULL', async () => {
      const late = (value) => `if(n < 125000, NULL, ${value})`;
      const lake = await lakeWith(
        `SELECT n, ${selectList({
          number: late('n % 2 - 5'),
          words: late(`repeat('é', 200) || n % 2`),
          days: late(`{a: MAP {1: DATE 'infinity'}}`),
          day: late(`DATE '-infinity'`),
        })} FROM range(126000) AS _(n)`,
      );
      await lake.deliver(`INSERT INTO t (n, number, words) VALUES (126000, 7, 'a')`);

      const file = await lake.copyOf(
        'SELECT * REPLACE (day::TEXT AS day, days::STRUCT(a MAP(INT, TEXT)) AS days) FROM t',
      );
      const columns = ['number', 'words'];
      expect(await readers.compare(lake.table, file, { columns })).toEqual({
        faults: [],
        skipping: Object.fromEntries(readerNames.map((name) => [name, columns])),
      });
    });

    test('find NULL where older files lack a column, which are not written again', async () => {
      const lake = await lakeWith('SELECT 1 AS n', { onSchemaChange: 'continue' });
      const dataFiles = () => filesUnder(join(lake.table.location, 'data'));
      const [first] = dataFiles();
      await lake.deliver(
        'ALTER TABLE t ADD v INT; ALTER TABLE t ADD s STRUCT(a INT); ALTER TABLE t ADD b BOOLEAN; INSERT INTO t VALUES (2, 5, {a: 1}, true)',
      );
      expect(await lake.faults()).toEqual([]);
      expect(dataFiles()).toEqual([first, expect.any(String)]);
      expect(await lake.acme.verifyIn('globex')).toMatchObject({ verdict: { kind: 'same' } });
    });
  });
}
