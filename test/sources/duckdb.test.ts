import { expect, test } from '@jest/globals';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { sharedTable } from '../delivery/shop.ts';
import { duckdbFile } from '../support/duckdb.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';
import { sorted, testShare } from '../support/test-share.ts';
import { describeSource } from './conformance.ts';
import { sharedInEveryFormat } from './cursor-scenarios.ts';

const source = { create: async () => duckdbFile(), infiniteTimes: true, runs: 4 };

describeSource('DuckDB', source);

/** A type, a value of it, and what a reader without Luge sees. */
const values = [
  ['HUGEINT', `'-170141183460469231731687303715884105727'`, '-170141183460469231731687303715884105727'],
  ['UBIGINT', '18446744073709551615', '18446744073709551615'],
  ['UTINYINT', '255', '255'],
  ['DECIMAL(2,2)', '-0.5', '-0.50'],
  ['FLOAT', '0.5', '0.5'],
  ['DOUBLE', `'-0.0'`, '-0.0'],
  ['BOOLEAN', 'true', 'true'],
  ['INTERVAL', `'1 month 2 days 3.000001 seconds'`, '1 month 2 days 00:00:03.000001'],
  ['TIMETZ', `'10:00:00+05:30'`, '10:00:00+05:30'],
  ['TIME', `'10:00:00.000001'`, '10:00:00.000001'],
  ['TIMESTAMP_NS', `'2024-03-01 10:00:00.123456789'`, '2024-03-01 10:00:00.123456789'],
  ['TIMESTAMP_S', `'2024-03-01 10:00:00'`, '2024-03-01 10:00:00'],
  ['TIMESTAMPTZ', `'2024-03-01 10:00:00.5+02'`, '2024-03-01 08:00:00.5+00'],
  ['DATE', `'-infinity'`, '-infinity'],
  ['BLOB', `'\\x00\\xFFa'`, 'AP9h'],
  ['UUID', `'ffffffff-0000-4000-8000-000000000001'`, 'ffffffff-0000-4000-8000-000000000001'],
  ['JSON', `'null'`, 'null'],
  ['JSON', `'{"n":  1.00000000000000000001}'`, '{"n":  1.00000000000000000001}'],
  [`ENUM('on', 'off')`, `'off'`, 'off'],
  ['BIT', `'0101'`, '0101'],
  ['TEXT', `e'a,"b"\\\\;|\\t\\r\\n é😀'`, 'a,"b"\\;|\t\r\n é😀'],
  ['UNION(n INT, s TEXT)', `'x'::TEXT`, '{"s":"x"}'],
  ['DOUBLE[][]', `[['NaN'::DOUBLE, NULL], [], NULL]`, [['NaN', null], [], null]],
  ['INT[2]', '[1, 2]', ['1', '2']],
  [
    'STRUCT("a b" BLOB, n HUGEINT, j JSON)',
    `{'a b': 'a', n: 1, j: NULL}`,
    { 'a b': 'YQ==', n: '1', j: null },
  ],
  [
    'MAP(INT, DECIMAL(38,30))',
    `MAP {1: 0.333333333333333333333333333333}`,
    [['1', '0.333333333333333333333333333333']],
  ],
];

test('every DuckDB type arrives exactly, in every format', async () => {
  const t = await sharedInEveryFormat(
    source,
    values.map(([type], index) => `c${index} ${type}`).join(', '),
    {},
  );
  await t.query(`INSERT INTO t VALUES (${values.map(([, value]) => value)}); INSERT INTO t DEFAULT VALUES`);
  await t.sync();
  await t.expectFiles(sorted([values.map(([, , seen]) => seen), values.map(() => null)]));
  await t.expectRead(await t.shares[0].read());
});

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
