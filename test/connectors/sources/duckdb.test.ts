import { describe, expect, test } from '@jest/globals';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { withDatabaseFile } from '../../../src/connectors/duckdb/database-file.ts';
import { sharedTable } from '../../log/shop.ts';
import { manyRuns } from '../../support/draws.ts';
import { duckdbFile } from '../../support/duckdb.ts';
import { temporaryFolder, testJob } from '../../support/temporary-folder.ts';
import { testShare } from '../../support/test-share.ts';
import { describeSource } from './conformance.ts';
import { expectEachColumnToCount } from './diff-scenarios.ts';
import { everyDuckdbType } from './every-type/duckdb.ts';

const source = { create: async () => duckdbFile(), infiniteTimes: true, runs: manyRuns };

describeSource('DuckDB', source);

test('every DuckDB type arrives exactly, in every format', async () => {
  const { t, rows } = await everyDuckdbType(source);
  await t.sync();
  await t.expectFiles(rows);
  await t.expectRead(await t.shares[0].read());
});

test('diff sees a change in a column of any DuckDB type', async () =>
  expectEachColumnToCount(await everyDuckdbType(source), 'INT'));

test('a struct with no field names arrives as text', async () => {
  const share = await sharedTable(`CREATE VIEW t AS SELECT row(1, 'a') AS pair`);
  await share.sync();
  expect(await share.read()).toEqual([['(1, a)']]);
});

test('a text cursor may hold a NUL', async () => {
  const share = await sharedTable(`CREATE TABLE t AS SELECT 'a' || chr(0) AS c`, {
    method: 'append',
    cursor: 'c',
  });
  await share.sync();
  await share.query(`INSERT INTO t VALUES ('b')`);
  await share.sync();
  expect(await share.read()).toEqual([['a\0'], ['b']]);
});

test('a file that another program has open is waited for', async () => {
  const database = duckdbFile();
  await database.query('CREATE TABLE t AS SELECT 1 AS id');
  const script = `require('@duckdb/node-api').DuckDBInstance.create(process.argv[1]).then((db) => {
    console.log('open'); process.stdin.resume().on('end', () => db.closeSync()) })`;
  const other = spawn(process.execPath, ['-e', script, database.path]);
  await once(other.stdout, 'data');
  const share = testShare({ source: database.connection }, { tables: { t: {} } });
  const steps = [];
  const report = ({ step }) => {
    steps.push(step);
    other.stdin.end();
  };
  expect((await share.attempt('t', undefined, { report })).delivered.rows).toBe(1);
  expect(steps[0]).toBe('waiting for the lock on shop.duckdb');
});

test('another program can write to a file as soon as a read has ended, or failed', async () => {
  const database = duckdbFile();
  await database.query(
    `CREATE TABLE t AS SELECT 1 AS id; CREATE VIEW bad AS SELECT ('x' || id)::INT AS id FROM t`,
  );
  const share = testShare({ source: database.connection }, { tables: { t: {}, bad: {} } });
  await share.attempt('t');
  await expect(share.attempt('bad')).rejects.toThrow();
  const script = `require('@duckdb/node-api').DuckDBInstance.create(process.argv[1])
    .then((db) => db.connect()).then((session) => session.run('INSERT INTO t VALUES (2)'))`;
  execFileSync(process.execPath, ['-e', script, database.path]);
  expect((await share.attempt('t')).delivered.rows).toBe(2);
});

test.each([
  ['memory.duckdb', 'sales'],
  ['shop.duckdb', 'memory'],
])('a view is read in the file %s, from its schema %s', async (name, schema) => {
  const database = duckdbFile(join(temporaryFolder(), name));
  await database.query(`CREATE SCHEMA ${schema}; CREATE TABLE ${schema}.t AS SELECT 1 AS id;
    CREATE VIEW v AS FROM ${schema}.t`);
  const share = testShare({ source: database.connection }, { tables: { v: {} } });
  expect((await share.attempt('v')).delivered.rows).toBe(1);
});

test('a file that is swapped while one of its tables is read has its new rows delivered', async () => {
  const [old, next] = [duckdbFile(), duckdbFile()];
  await old.query(`CREATE TABLE t AS SELECT 'old' AS v`);
  await next.query(`CREATE TABLE t AS SELECT 'new' AS v`);
  const share = testShare({ source: old.connection }, { tables: { t: {} } });

  let sync;
  await withDatabaseFile(old.path, 'read', testJob(), async () => {
    renameSync(next.path, old.path);
    // A token is given only once the file has been still for a while.
    await setTimeout(2100);
    sync = share.sync();
    await setTimeout(500);
  });
  await sync;

  await share.sync();
  expect(await share.read()).toEqual([['new']]);
});

test('a key that is respelled under a collation replaces its row', async () => {
  const create = `CREATE TABLE t (id TEXT COLLATE NOCASE, seq INT); INSERT INTO t VALUES ('Ann', 1)`;
  const share = await sharedTable(create, { method: 'update-append', key: 'id', cursor: 'seq' });
  await share.sync();
  await share.query(`UPDATE t SET id = 'ann', seq = 2`);
  await share.sync();
  expect(await share.read()).toEqual([['ann', '2']]);
});

describe('an archive, when one column goes and another comes with other values', () => {
  async function pruned() {
    const share = await sharedTable(
      `CREATE TABLE t AS SELECT id, id * 10 AS size, 'old ' || id AS v FROM range(1, 5) AS ids (id)`,
      { method: 'append', cursor: 'id' },
    );
    await share.sync();
    await share.query('DELETE FROM t WHERE id = 1');
    return share;
  }

  test('gets NULL there if the rows are still the same', async () => {
    const share = await pruned();
    await share.query(`ALTER TABLE t DROP v; ALTER TABLE t ADD w TEXT DEFAULT 'new'`);
    await share.sync();
    expect((await share.read()).slice(0, 2)).toEqual([
      ['1', '10', null],
      ['2', '20', 'new'],
    ]);
  });

  test.each([
    ['fewer rows', `SELECT 2, 20, 'new'`],
    ['other rows at the same cursors', `SELECT id, 7, 'new' FROM range(2, 5) AS ids (id)`],
  ])('holds the table if it was filled anew with %s, as that may have been a rename', async (_, rows) => {
    const share = await pruned();
    await share.query(`DELETE FROM t; ALTER TABLE t RENAME v TO w; INSERT INTO t ${rows}`);
    await expect(share.sync()).rejects.toMatchObject({ code: 'backfill-held' });
    expect((await share.read())[0]).toEqual(['1', '10', 'old 1']);
  });
});
