// What both `diff` and `change-tracking` must get right on Postgres.
import { expect, test } from '@jest/globals';
import { Engine } from '../../../src/engine/engine.ts';
import { withJob } from '../../../src/engine/scratch.ts';
import { amend } from '../../../src/log/amend.ts';
import { verifyTable } from '../../../src/verify/verify-table.ts';
import { hundredRows, partitioned } from './keyed-shop.ts';

const quietly = (rows) => ({ rows, kind: rows ? 'increment' : undefined, notices: [] });

export function keyedScenarios(shop) {
  test('delivers inserts, updates, hard deletes and changed keys, each once', async () => {
    const { share, change } = await shop(hundredRows);
    expect(await change('SELECT')).toMatchObject({ kind: 'snapshot', rows: 100 });
    expect(await change(`INSERT INTO t VALUES (101, 'new')`)).toEqual(quietly(1));
    expect(await change(`UPDATE t SET v = 'a' WHERE id < 3; UPDATE t SET v = NULL WHERE id = 1`)).toEqual(
      quietly(2),
    );
    expect(await change('DELETE FROM t WHERE id IN (1, 50)')).toEqual(quietly(2));
    expect(await change('UPDATE t SET id = 200 WHERE id = 3')).toEqual(quietly(2));
    expect(await change(`DELETE FROM t WHERE id = 4; INSERT INTO t VALUES (201, 'in its place')`)).toEqual(
      quietly(2),
    );
    expect(await change(`INSERT INTO t VALUES (300, 'brief'); DELETE FROM t WHERE id = 300`)).toEqual(
      quietly(0),
    );
    expect(await change('DELETE FROM t')).toEqual(quietly(99));
    expect(await change(`INSERT INTO t VALUES (1, 'again')`)).toEqual(quietly(1));

    const { entry, version } = await share.last();
    expect(version.number).toBe(1);
    expect((await share.probe()).changed).toBe(false);
    expect((await share.attempt()).state.entry).toBe(entry);
  });

  test('a table that starts empty gets its first rows', async () => {
    const { change } = await shop('CREATE TABLE t (id int PRIMARY KEY, v text)');
    await change('SELECT');
    expect(await change(`INSERT INTO t VALUES (1, 'a')`)).toMatchObject({ rows: 1 });
    expect(await change(`DELETE FROM t`)).toEqual(quietly(1));
  });

  test('large values that an update leaves alone, large keys and generated columns arrive whole', async () => {
    const noise = (count) => `(SELECT string_agg(md5(n::text), '') FROM generate_series(1, ${count}) n)`;
    const { change } = await shop(`
      CREATE TABLE t (id text PRIMARY KEY, large text, n int, twice int GENERATED ALWAYS AS (2 * n) STORED);
      ALTER TABLE t ALTER id SET STORAGE EXTERNAL;
      INSERT INTO t VALUES ('a', ${noise(2000)}, 1), (${noise(70)}, 'a key that is stored apart', 1)`);
    await change('SELECT');
    expect(await change('UPDATE t SET n = 5')).toEqual(quietly(2));
    expect(await change('DELETE FROM t')).toEqual(quietly(2));
  });

  test('keys of several columns and of any text are told apart', async () => {
    const { change } = await shop(
      `CREATE TABLE t (v int, id text, day date, PRIMARY KEY (day, id));
       INSERT INTO t SELECT 1, id, day FROM unnest(ARRAY['', 'NULL', ' a,b', '"', '\\', '{x}', 'é😀', chr(39), U&'\\FEFFa', 'a']) id,
         unnest('{2024-01-01,2024-01-02}'::date[]) day`,
      { t: { key: ['id', 'day'] } },
    );
    await change('SELECT');
    expect(await change(`UPDATE t SET v = 2 WHERE day = '2024-01-01'`)).toEqual(quietly(10));
    expect(await change(`DELETE FROM t WHERE day = '2024-01-02'`)).toEqual(quietly(10));
  });

  test.each([
    ['uuid', `'ffffffff-0000-4000-8000-000000000001'`, `'ffffffff-0000-4000-8000-000000000002'`],
    ['timestamptz', `'2024-03-01 10:00:00.000001+05'`, `'infinity'`],
    ['bytea', `'\\x00ff'`, `''`],
    ['float8', '0.30000000000000004', '0.3'],
    ['float8', `'0'`, `'-0'`],
    ['numeric', '1.0', '1.00'],
    ['numeric(10,2)', '1', '2'],
    ['char(4)', `'a'`, `'b'`],
    ['boolean', 'true', 'false'],
    ['int[]', `'{1,NULL}'`, `'{}'`],
    ['mood', `'sad'`, `'glad'`],
    ['positive', '1', '2'],
    ['interval', `'1 day'`, `'24 hours'`],
  ])('a key of type %s can go from %s to %s, and be deleted', async (type, first, second) => {
    const { share, query } = await shop(
      `CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE DOMAIN positive AS int CHECK (VALUE > 0);
       DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET timezone = %L', current_database(), 'Asia/Tokyo'); END $$;
       CREATE TABLE t (id ${type} PRIMARY KEY, v int); INSERT INTO t VALUES (${first}, 1)`,
      { t: {}, whole: { from: 't', method: 'full' } },
    );
    for (const statement of [
      'SELECT',
      'UPDATE t SET v = 2',
      `UPDATE t SET id = ${second}`,
      'DELETE FROM t',
    ]) {
      await query(statement);
      expect((await share.sync()).notices).toEqual([]);
      await share.sync('whole');
      expect(await share.read()).toEqual(await share.read('whole'));
    }
  });

  test('a transaction that was open during a sync, and its subtransactions, arrive with its commit', async () => {
    const { change, connect } = await shop(hundredRows);
    await change('SELECT');
    const slow = await connect();
    await slow.query(`BEGIN; UPDATE t SET v = 'slow' WHERE id = 1;
      SAVEPOINT a; UPDATE t SET v = 'undone' WHERE id = 2; ROLLBACK TO a;
      DO $$ BEGIN FOR n IN 11..90 LOOP BEGIN UPDATE t SET v = 'nested' WHERE id = n; EXCEPTION WHEN others THEN END; END LOOP; END $$;
      DELETE FROM t WHERE id = 3`);
    expect(await change(`UPDATE t SET v = 'quick' WHERE id = 4`)).toEqual(quietly(1));
    expect(await change(`UPDATE t SET v = 'quick' WHERE id = 5`)).toEqual(quietly(1));
    await slow.query('COMMIT');
    expect(await change('VACUUM FREEZE t')).toEqual(quietly(82));
  });

  test('a commit that is not yet on disk is not passed over', async () => {
    const { change } = await shop(hundredRows);
    await change('SET synchronous_commit = off');
    for (let id = 1; id <= 3; id++)
      expect(await change(`DELETE FROM t WHERE id = ${id}`)).toEqual(quietly(1));
  });

  test('after TRUNCATE, a rewrite or a restart, only what differs is delivered', async () => {
    const { change, server } = await shop(hundredRows);
    await change('SELECT');
    expect(
      await change(`TRUNCATE t; INSERT INTO t SELECT i, 'row ' || i FROM generate_series(11, 101) i`),
    ).toMatchObject({ rows: 11, kind: 'increment' });
    expect(await change('VACUUM FULL t')).toMatchObject({ rows: 0 });
    await server.restart();
    expect(await change('DELETE FROM t WHERE id = 20')).toMatchObject({ rows: 1, kind: 'increment' });
    expect(await change('DELETE FROM t WHERE id = 21')).toEqual(quietly(1));
  });

  test('partitions come and go, and rows move between them', async () => {
    const { change } = await shop(partitioned);
    await change('SELECT');
    expect(
      await change(`UPDATE t SET id = 155 WHERE id = 10; UPDATE high SET v = 'direct' WHERE id = 110`),
    ).toEqual(quietly(3));
    await change(
      `CREATE TABLE top (id int PRIMARY KEY, v text); INSERT INTO top VALUES (250, 'from before')`,
    );
    expect(await change('ALTER TABLE t ATTACH PARTITION top FOR VALUES FROM (200) TO (300)')).toMatchObject({
      rows: 1,
    });
    expect(await change(`UPDATE t SET v = 'after' WHERE id = 250`)).toEqual(quietly(1));
    const away = `ALTER TABLE t DETACH PARTITION top; COMMIT; UPDATE top SET v = 'while away'; COMMIT;
      ALTER TABLE t ATTACH PARTITION top FOR VALUES FROM (200) TO (300)`;
    expect(await change(away)).toMatchObject({ rows: 1 });
    expect(await change('TRUNCATE low')).toMatchObject({ rows: 8 });
    expect(await change('ALTER TABLE t DETACH PARTITION top')).toMatchObject({ rows: 1 });
    expect(await change('DROP TABLE high')).toMatchObject({ rows: 11, kind: 'increment' });
  });

  test('a change of columns starts a version, or with "continue" delivers the rows that it changed', async () => {
    const { change } = await shop(hundredRows, { t: { onSchemaChange: 'continue' } });
    await change('SELECT');
    expect(await change(`ALTER TABLE t ADD empty int; UPDATE t SET empty = 1 WHERE id = 1`)).toMatchObject({
      rows: 1,
      kind: 'increment',
    });
    expect(await change(`ALTER TABLE t ADD filled int DEFAULT 7`)).toMatchObject({
      rows: 100,
      kind: 'increment',
    });
    expect(await change(`ALTER TABLE t DROP empty; DELETE FROM t WHERE id = 2`)).toMatchObject({
      rows: 1,
      kind: 'increment',
    });
    expect(await change(`ALTER TABLE t ALTER id TYPE text`)).toMatchObject({ rows: 99, kind: 'snapshot' });
    expect(await change(`DELETE FROM t WHERE id = '3'`)).toEqual(quietly(1));
  });

  test('a label that is renamed, which writes no row, is delivered', async () => {
    const { change } = await shop(`CREATE TYPE mood AS ENUM ('sad', 'glad');
      CREATE TABLE t (id int PRIMARY KEY, v mood); INSERT INTO t VALUES (1, 'sad'), (2, 'glad')`);
    await change('SELECT');
    expect(await change(`ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'`)).toMatchObject({ rows: 1 });
  });

  test('a value that does not fit its type has its column go as text', async () => {
    const { change } = await shop(
      'CREATE TABLE t (id int PRIMARY KEY, v numeric(5,2)); INSERT INTO t VALUES (1, 1), (2, 2)',
    );
    await change('SELECT');
    await change(`UPDATE t SET v = 'NaN' WHERE id = 1`);
    expect(await change('DELETE FROM t WHERE id = 2')).toEqual(quietly(1));
  });

  test('a flagged row is a delete, and comes back when its flag is cleared', async () => {
    const { share, query, expectEqual } = await shop(
      `${hundredRows}; ALTER TABLE t ADD gone int; UPDATE t SET gone = 1 WHERE id = 1`,
      { t: { deleteFlag: 'gone' } },
    );
    for (const statement of [
      'SELECT',
      'UPDATE t SET gone = 1 WHERE id = 2',
      'UPDATE t SET gone = 0 WHERE id = 1',
      'VACUUM FULL t',
      'DELETE FROM t WHERE id < 4',
    ]) {
      await query(statement);
      await share.sync();
      await expectEqual('t', 'SELECT * FROM t WHERE gone IS DISTINCT FROM 1');
    }
  });

  test('one connection is enough', async () => {
    const { url, shareAt, query } = await shop(hundredRows);
    const share = shareAt(url, { maxConnections: 1 });
    await share.sync();
    await query('DELETE FROM t WHERE id < 3');
    expect((await share.sync()).delivered.rows).toBe(2);
  });

  test('"maxRemoved" holds a mass delete and a TRUNCATE, and loses no change meanwhile', async () => {
    const { share, query, change } = await shop(`${hundredRows}; CREATE TABLE saved AS TABLE t`, {
      t: { maxRemoved: '20%' },
    });
    await change('SELECT');
    for (const [id, removal] of ['DELETE FROM t WHERE id > 50', 'TRUNCATE t'].entries()) {
      await query(
        `UPDATE t SET v = 'kept' WHERE id = ${id + 1}; UPDATE saved SET v = 'kept' WHERE id = ${id + 1}; ${removal}`,
      );
      await expect(share.sync()).rejects.toMatchObject({ code: 'removal-held' });
      await change('INSERT INTO t TABLE saved ON CONFLICT DO NOTHING');
    }
  });

  test('a verification finds and repairs a row that the copy has wrong, and the table goes on', async () => {
    const { share, query, change, expectEqual } = await shop(hundredRows);
    const verify = (options?) =>
      withJob({}, (job) => verifyTable(share.connections, share.table(), job, options));
    await change('SELECT');
    await query('DELETE FROM t WHERE id = 1');
    expect(await verify()).toMatchObject({ verdict: { kind: 'same' }, delivered: { rows: 1 } });

    const [folder, last] = [await share.folder(), await share.last()];
    const increment = `SELECT 2 AS id, 'wrong' AS v, false AS _META_IS_DELETED`;
    await withJob({}, (job) =>
      Engine.use(job, (engine) => amend(engine, folder, last, share.share.format, { increment })),
    );
    expect(await verify({ repair: true })).toMatchObject({ verdict: { kind: 'differs', repaired: true } });
    await expectEqual();
    expect(await change('DELETE FROM t WHERE id = 3')).toEqual(quietly(1));
  });
}
