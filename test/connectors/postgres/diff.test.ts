import { describe, expect, jest, test } from '@jest/globals';
import { rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { workingFiles } from '../../../src/log/manifest.ts';
import { eventually } from '../../support/eventually.ts';
import { keyedScenarios } from './keyed-scenarios.ts';
import { hundredRows, keyedShops } from './keyed-shop.ts';

const shop = keyedShops('diff', { wal_level: 'replica' });

/** Records what each read of the source asks for, and how many rows it gets. */
async function watchReads(share) {
  const source = await share.connections.open('source', 'source');
  const reads = [];
  const watched = (reader) => {
    const extract = reader.extract.bind(reader);
    jest.spyOn(reader, 'extract').mockImplementation(async (request: any, job) => {
      const extraction = await extract(request, job);
      const read = [request.rows.kind, 0];
      reads.push(read);
      const parts = extraction.parts.map(
        (part) => ((read[1] += part.kind === 'local' ? part.rows : 0), part),
      );
      return { ...extraction, parts };
    });
    return reader;
  };
  const open = watched(source).openSnapshot.bind(source);
  jest.spyOn(source, 'openSnapshot').mockImplementation(async (...input) => watched(await open(...input)));
  return () => reads.splice(0);
}

describe('diff on Postgres', () => {
  keyedScenarios(shop);

  test('reads only the rows that were written, and keys only when some have gone', async () => {
    const { share, change } = await shop(hundredRows);
    const reads = await watchReads(share);
    await change('SELECT');
    expect(reads()).toEqual([['all', 100]]);
    await change('SELECT');
    expect(reads()).toEqual([]);
    await change(`UPDATE t SET v = 'a' WHERE id < 3; INSERT INTO t VALUES (101, 'b')`);
    expect(reads()).toEqual([['written', 3]]);
    await change(`DELETE FROM t WHERE id = 9; INSERT INTO t VALUES (102, 'c')`);
    expect(reads()).toEqual([
      ['written', 1],
      ['keys', 101],
    ]);
  });

  test('a row that is written with the values that it had is not delivered', async () => {
    const { share, change } = await shop(hundredRows);
    await change('SELECT');
    expect(
      await change(`UPDATE t SET v = v; DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (1, 'row 1')`),
    ).toMatchObject({ rows: 0 });
    expect((await share.probe()).changed).toBe(false);
  });

  test('values that Postgres holds equal, and NULL and empty text, are changes', async () => {
    const { share, query } =
      await shop(`CREATE TABLE t (id int PRIMARY KEY, n numeric, f float8, a text, b text);
      INSERT INTO t SELECT i, 1.0, 0, 'x', '' FROM generate_series(1, 4) i`);
    await share.sync();
    await query(`UPDATE t SET n = 1.00 WHERE id = 1; UPDATE t SET f = '-0' WHERE id = 2;
      UPDATE t SET b = NULL WHERE id = 3; UPDATE t SET a = '', b = 'x' WHERE id = 4`);
    expect((await share.sync()).delivered.rows).toBe(4);
  });

  test('a repeated key fails the table, also where a delete keeps the count as it was', async () => {
    const { share, query, change } = await shop(
      `${hundredRows}; ALTER TABLE t DROP CONSTRAINT t_pkey, ALTER id DROP NOT NULL`,
    );
    await change(`INSERT INTO t VALUES (NULL, 'a key like any other')`);
    await query(`DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (2, 'row 2')`);
    await expect(share.sync()).rejects.toMatchObject({
      code: 'key-not-unique',
      message: expect.stringContaining('the key (id)'),
    });
    expect(await change(`DELETE FROM t WHERE id = 2 OR id IS NULL`)).toMatchObject({ rows: 3 });
  });

  test('a view, a materialized view, and a table under grants by column or a policy are compared whole', async () => {
    const { url, shareAt, query } = await shop(
      `${hundredRows}; CREATE VIEW v AS TABLE t; CREATE MATERIALIZED VIEW m AS TABLE t;
       CREATE TABLE p AS TABLE t; ALTER TABLE p ENABLE ROW LEVEL SECURITY; CREATE POLICY shown ON p USING (id IN (SELECT id FROM t));
       CREATE USER columns PASSWORD 'pw'; GRANT SELECT (id, v) ON t TO columns; GRANT SELECT ON v, m, p TO columns`,
      { t: {}, v: {}, m: {}, p: { rowSecurity: true } },
    );
    const share = shareAt(url.replace(/\/\/[^@]*@/, '//columns:pw@'));
    for (const [statement, rows] of [
      ['SELECT', 100],
      ['DELETE FROM t WHERE id < 3', 2],
      [`INSERT INTO t VALUES (1, 'row 1')`, 1],
    ]) {
      await query(`${statement}; REFRESH MATERIALIZED VIEW m`);
      for (const table of 'tvmp')
        expect([table, (await share.sync(table)).delivered?.rows]).toEqual([table, rows]);
    }
  });

  test('an increment rewrites a small part of the index, which stays in a few files', async () => {
    const { share, query, expectEqual } = await shop(hundredRows.replace('100', '20000'));
    const index = async () => workingFiles((await share.last()).position);
    const size = (path) => statSync(join(share.root, '_luge/t', path)).size;
    await share.sync();
    const [base] = await index();
    for (let round = 1; round <= 20; round++) {
      await query(
        `UPDATE t SET v = '${round}' WHERE id % 2000 = ${round % 7}; DELETE FROM t WHERE id = ${round * 50}`,
      );
      await share.sync();
      const [first, ...rest] = await index();
      expect(first).toBe(base);
      expect(rest.length).toBeLessThan(6);
      expect(Math.max(...rest.map(size))).toBeLessThan(size(base) / 20);
    }
    await expectEqual();
    expect(share.files('_luge/t/windows')).toHaveLength((await index()).length);
  });

  test.each([
    ['gone', (file) => rmSync(file)],
    ['altered', (file) => (rmSync(file), writeFileSync(file, 'PAR1'))],
  ])('with an index that is %s, the table is compared with its copy', async (_, harm) => {
    const { share, change } = await shop(hundredRows);
    await change('SELECT');
    harm(join(share.root, '_luge/t', workingFiles((await share.last()).position)[0]));
    expect(await change(`DELETE FROM t WHERE id = 1; UPDATE t SET v = 'a' WHERE id = 2`)).toMatchObject({
      rows: 2,
      kind: 'increment',
    });
    expect(await change('DELETE FROM t WHERE id = 3')).toMatchObject({ rows: 1 });
  });

  test('a large table, read by several connections, is found unchanged once it is', async () => {
    const { share, query } = await shop(hundredRows.replace('100', '600000'));
    await share.sync();
    await query(`UPDATE t SET v = 'a' WHERE id % 1000 = 0; DELETE FROM t WHERE id % 1000 = 1`);
    expect((await share.sync()).delivered.rows).toBe(1200);
    // The statistics may lag behind the read, and then call for one more.
    expect((await share.sync()).delivered).toBeUndefined();
    expect((await share.probe()).changed).toBe(false);
    await query('SET track_counts = off; DELETE FROM t WHERE id = 2');
    expect((await share.sync()).delivered.rows).toBe(1);
  });

  test('a replica can be the source', async () => {
    const { server, url, shareAt, query } = await shop(hundredRows);
    const replica = await server.startReplica();
    try {
      const share = shareAt(url.replace(`:${server.port}/`, `:${replica.port}/`));
      await share.sync();
      await query(`UPDATE t SET v = 'a' WHERE id = 1; DELETE FROM t WHERE id = 2`);
      await eventually(async () => expect((await share.sync()).delivered?.rows).toBe(2));
    } finally {
      await replica.stop();
    }
  });
});
