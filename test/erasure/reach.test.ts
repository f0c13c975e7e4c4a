import { expect, test } from '@jest/globals';
import { join } from 'node:path';
import { driverFor } from '../../src/destinations/drivers.ts';
import { withJob } from '../../src/engine/scratch.ts';
import { destinationOf } from '../../src/settings/shared-table.ts';
import { loading, table } from '../connectors/targets/loading.ts';
import { duckdbFile } from '../support/duckdb.ts';
import { everythingIn } from '../support/everything-in.ts';
import { startPostgres } from '../support/postgres.ts';
import { testShare } from '../support/test-share.ts';
import { erase, keys } from './scenarios.ts';

const newTarget = async () => ({ connections: { target: duckdbFile().connection } });
const byId = { method: 'diff', key: 'id' };
const inbox = { type: 'local', path: 'inbox' };

const follow = (acme, name) =>
  withJob({}, (job) => {
    const task = { connections: acme.connections, destination: destinationOf(acme.share, name), job };
    return driverFor(task).follow(task, acme.table(), {});
  });

test("a tenant's own table stays whole, although it has the name of a shared one", async () => {
  const destinations = { mart: { connection: 'target', tenant: 17 } };
  const t = await loading(newTarget, 'id INT, tenant INT', byId, { tenantColumn: 'tenant', destinations });
  await t.run('CREATE TABLE {t} AS SELECT 1 AS own');
  await t.acme.sync();
  const { erased, left } = await erase(t.acme, { tenant: '17' });
  expect([erased, left, await t.rows('own')]).toEqual([[], [], table('1')]);
});

test("under adopt, another share's table that the destination does not get stays whole", async () => {
  const t = await loading(newTarget, 'id INT', byId, { name: 'other' });
  await t.change('INSERT INTO t VALUES (1); CREATE TABLE u AS SELECT 2 AS id');
  const mart = { connection: 'target', adopt: true, tables: { u: {} } };
  t.acme.configure({ name: 'acme', tables: { t: byId, u: byId }, destinations: { mart } });
  await t.source.query('DELETE FROM t');
  expect((await erase(t.acme, keys('id', '1'))).left).toEqual([]);
  expect(await t.rows('id')).toEqual(table('1'));
});

test('a table that a destination loaded under an earlier name is left until it is adopted', async () => {
  const t = await loading(newTarget, 'id INT', byId);
  await t.change('INSERT INTO t VALUES (1), (2)');
  await t.source.query('DELETE FROM t WHERE id = 1');
  t.acme.configure({ destinations: { dwh: { connection: 'target' } } });
  expect((await erase(t.acme, keys('id', '1'))).left).toMatchObject([
    { destination: 'dwh', failure: { code: 'not-ours' }, isRetried: true },
  ]);
  t.acme.configure({ destinations: { dwh: { connection: 'target', adopt: true } } });
  expect((await erase(t.acme, keys('id', '1'))).left).toEqual([]);
  t.acme.configure({ destinations: { mart: { connection: 'target' } } });
  expect(await t.history('id')).toEqual(table('2 current'));
});

test('an archived row stays, although the erased one was given its key', async () => {
  const t = await loading(newTarget, 'id INT PRIMARY KEY, email TEXT, n INT', {
    method: 'append',
    cursor: 'n',
  });
  await t.change(`INSERT INTO t VALUES (1, 'bob', 1)`);
  await t.change(`DELETE FROM t; INSERT INTO t VALUES (1, 'ann', 2), (2, 'cy', 3)`);
  await t.source.query('DELETE FROM t WHERE id = 1');
  expect((await erase(t.acme, keys('email', 'ann'), t.load)).left).toEqual([]);
  expect(await t.acme.read()).toEqual(table('1 bob 1', '2 cy 3'));
  expect(await t.history('email')).toEqual(table('bob current', 'cy current'));
});

test("where the share's folder has lost a row, a copy without the named column is not taken for clean", async () => {
  const tables = { t: { exclude: ['email'] } };
  const destinations = { mart: { connection: 'target', tables }, files: { connection: 'inbox', tables } };
  const target = async () => ({ connections: { target: duckdbFile().connection, inbox } });
  const t = await loading(target, 'id INT, email TEXT, v TEXT', byId, { destinations });
  await t.change(`INSERT INTO t VALUES (1, 'ann', 'PLANTED'), (2, 'bob', 'b'), (3, 'cy', 'c')`);
  await follow(t.acme, 'files');
  await t.change('DELETE FROM t WHERE id < 3');
  t.acme.configure({ destinations: {} });
  await erase(t.acme, keys('id', '2'));
  t.acme.configure({ destinations });

  const { left } = await erase(t.acme, keys('email', 'ann'));
  expect(left).toMatchObject([{ destination: 'mart', isRetried: false }]);
  expect(await everythingIn(join(t.acme.directory, 'inbox'))).not.toContain('PLANTED');
  await t.source.query('DELETE FROM t');
  expect((await erase(t.acme, keys('email', 'cy'))).left).toEqual([]);
});

test('a lake loses a row whose key is a number with trailing zeros', async () => {
  const postgres = await startPostgres();
  try {
    const shop = await postgres.createDatabase();
    await shop.query(`CREATE TABLE t (id NUMERIC, v TEXT); INSERT INTO t VALUES (1.50, 'PLANTED'), (2, 'b')`);
    const acme = testShare(
      { source: { type: 'postgres', url: shop.url }, inbox },
      { tables: { t: byId }, destinations: { lake: { connection: 'inbox', format: { type: 'lake' } } } },
    );
    await acme.sync();
    await follow(acme, 'lake');
    await shop.query('DELETE FROM t WHERE id = 1.5');
    expect((await erase(acme, keys('id', '1.50'))).left).toEqual([]);
    expect(await everythingIn(join(acme.directory, 'inbox'))).not.toContain('PLANTED');
  } finally {
    await postgres.stop();
  }
});
