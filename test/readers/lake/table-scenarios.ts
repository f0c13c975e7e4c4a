import { describe, expect, test } from '@jest/globals';
import { identifier } from '../../../src/engine/sql.ts';
import { everyDuckdbType } from '../../connectors/sources/every-type/duckdb.ts';
import { everyPostgresType } from '../../connectors/sources/every-type/postgres.ts';
import { duckdbFile } from '../../support/duckdb.ts';
import { filesUnder, sorted } from '../../support/test-share.ts';
import { readerNames } from './lake-readers.ts';
import { stores } from './lakes.ts';

export function tableScenarios(readers, lakeOf, postgres) {
  async function expectRows({ acme, table }, rows) {
    const types = (await acme.last()).shape.columns.map(({ type }) => type);
    const found = await readers.read(table, types);
    for (const name of readerNames) expect({ [name]: sorted(found[name]) }).toEqual({ [name]: sorted(rows) });
  }

  async function postgresSource(sql) {
    const database = await postgres(sql);
    return { ...database, connection: { type: 'postgres', url: database.url } };
  }

  describe.each(stores)('on %s, readers find', (store) => {
    test.each([
      ['DuckDB', async () => duckdbFile(), (source) => everyDuckdbType({ create: () => source })],
      ['Postgres', () => postgresSource(''), everyPostgresType],
    ])('every type of %s exactly', async (_, create, fill) => {
      const source = await create();
      const { rows } = await fill(source);
      const lake = await lakeOf(store, source, {});
      await lake.deliver();
      await expectRows(lake, rows);
    });

    test('a table and columns with odd names', async () => {
      const names = ['a b', 'a.b', 'x,;{}()=', 'é😀', 'a`b', `"'`, 'a\\b', 'filename', '_file', '1'];
      const row = (n) =>
        `SELECT ${n} AS n, ${names.map((name) => `${n} AS ${identifier(name)}`)}, {'x.y': ${n}, 'é "': [${n}]} AS s`;
      const destination = { tables: { t: { as: `Q1 é+a=b&'c' (5%)` } } };
      const lake = await lakeOf(store, duckdbFile(), { method: 'diff', key: 'a.b' }, { destination });
      await lake.deliver(`CREATE TABLE t AS ${row(1)}`);
      await lake.deliver(`INSERT INTO t ${row(2)}`);
      expect(await lake.faults()).toEqual([]);
    });
  });

  test.each(['a#b', 'a?b', 'a%20b'])(
    'a table is not written as %s, where readers would not find it',
    async (as) => {
      const lake = await lakeOf('a folder', duckdbFile(), {}, { destination: { tables: { t: { as } } } });
      await expect(lake.deliver('CREATE TABLE t AS SELECT 1 AS n')).rejects.toMatchObject({
        code: 'config-invalid',
        hint: expect.stringContaining('"as"'),
      });
      expect(filesUnder(lake.table.location)).toEqual([]);
    },
  );

  test('readers follow the changes that Postgres tracks', async () => {
    const source = await postgresSource(`CREATE TABLE t (id TEXT PRIMARY KEY, v NUMERIC(5,2))`);
    const lake = await lakeOf('a folder', source, { method: 'change-tracking', key: 'id' });
    for (const change of [
      `INSERT INTO t VALUES ('a', 1), ('b', -0.5), ('é', NULL)`,
      `UPDATE t SET v = 2 WHERE id = 'é'; INSERT INTO t VALUES ('c', 3)`,
      `UPDATE t SET id = 'z' WHERE id = 'a'; DELETE FROM t WHERE id = 'c'`,
      'TRUNCATE t',
    ]) {
      await lake.deliver(change);
      await expectRows(lake, await source.query({ text: 'TABLE t', rowMode: 'array' }));
    }
  });

  test.each(['INT DEFAULT 5', 'INT[]'])(
    'readers find a column that is dropped, and comes back as %s',
    async (type) => {
      const lake = await lakeOf(
        'a folder',
        duckdbFile(),
        { method: 'diff', key: 'n' },
        { onSchemaChange: 'continue' },
      );
      for (const change of [
        'CREATE TABLE t AS SELECT 1 AS n, 5 AS v',
        'ALTER TABLE t DROP v; INSERT INTO t VALUES (2)',
        `ALTER TABLE t ADD v ${type}`,
      ]) {
        await lake.deliver(change);
        expect(await lake.faults()).toEqual([]);
      }
    },
  );

  test('readers find a table that has never had a row for its recipient', async () => {
    const lake = await lakeOf('a folder', duckdbFile(), {}, { destination: { where: 'n > 1' } });
    await lake.deliver(`CREATE TABLE t AS SELECT 1 AS n, 'a' AS v`);
    expect(await lake.faults('FROM t WHERE false')).toEqual([]);
  });

  test('readers find each version around a join of small files and a checkpoint, and none that has expired', async () => {
    const lake = await lakeOf(
      'MinIO',
      duckdbFile(),
      { method: 'diff', key: 'n' },
      { onSchemaChange: 'continue' },
    );
    const row = (n) =>
      `SELECT ${n} AS n, -${n}.01::DECIMAL(4,2) AS v, TIMESTAMP '1969-12-31 23:59:59.99${n}' AS "at"`;
    await lake.deliver(`CREATE TABLE t AS ${row(0)}`);
    for (let n = 1; n <= 20; n++)
      await lake.deliver(`${n === 19 ? 'ALTER TABLE t ADD late INT;' : ''} INSERT INTO t BY NAME ${row(n)}`);
    const upTo = (last) => Array.from({ length: last + 1 }, (_, version) => version);
    // The join is version 16, and version 20 has a checkpoint.
    expect(await readers.versions(lake.table)).toEqual([upTo(21), upTo(21)]);
    for (const [version, last] of [
      [15, 15],
      [16, 15],
      [19, 18],
    ])
      expect(
        await lake.faults(`SELECT * EXCLUDE (late) FROM t WHERE n <= ${last}`, { version, filters: 4 }),
      ).toEqual([]);
    expect(await lake.faults('FROM t WHERE n < 20', { version: 20, columns: ['late', 'at'] })).toEqual([]);

    await lake.expire();
    expect(await readers.versions(lake.table)).toEqual([
      [21, 22],
      [21, 22],
    ]);
    expect(await lake.faults('FROM t', { version: 21, filters: 8 })).toEqual([]);
    expect(await lake.faults('FROM t', { version: 20 })).toEqual(
      readerNames.map((name) => expect.stringContaining(`${name} cannot open it`)),
    );
  });
}
