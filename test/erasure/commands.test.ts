import { expect, test } from '@jest/globals';
import { renameSync, writeFileSync } from 'node:fs';
import { duckdbFile } from '../support/duckdb.ts';
import { eventually } from '../support/eventually.ts';
import { everythingIn } from '../support/everything-in.ts';
import { filesUnder } from '../support/test-share.ts';
import { folder, running, tables, two } from '../tenants/shop.ts';
import { rowsIn } from './rows-in.ts';

const noTenants = {
  tenantColumn: undefined,
  tables: { orders: tables.orders, items: { key: ['id', 'order_id'] } },
};
const plant = `INSERT INTO orders VALUES (5, 17, 'MARKER'); INSERT INTO items VALUES (50, 5, 'MARKER')`;
const textOf = async (database) => JSON.stringify(await rowsIn(database));

test('a tenant is erased from every table, with children that only a history still has', async () => {
  const [mart, theirs] = [duckdbFile(), duckdbFile()];
  const destinations = {
    ...two,
    both: folder('both', { tenant: [17, 18], format: { type: 'lake' } }),
    mart: { connection: 'mart', allTenants: true },
    theirs: { connection: 'theirs', tenant: 17, tables: { orders: { exclude: ['tenant_id'] }, items: {} } },
  };
  const app = await running(
    destinations,
    { keepVersions: 1 },
    { mart: mart.connection, theirs: theirs.connection },
  );
  await app.change(
    `${plant}; INSERT INTO orders VALUES (6, 17, 'moves'); INSERT INTO items VALUES (60, 6, 'moves')`,
  );
  await app.change('DELETE FROM items WHERE id = 50; DELETE FROM orders WHERE id = 5');
  await app.share.compact();
  await app.change(`UPDATE orders SET note = 'MARKER' WHERE id = 1; UPDATE items SET note = 'MARKER' WHERE id = 10;
    UPDATE orders SET tenant_id = 18 WHERE id = 6`);
  const untouched = app.footprint('inbox/initech');

  await app.source.query('DELETE FROM orders WHERE tenant_id = 17');
  expect((await app.run('erase', 'app', '--tenant', '17', '--yes')).stderr).toContain(
    '1 such row in "items"',
  );
  await app.source.query('DELETE FROM items WHERE id = 10');
  await app.luge('erase', 'app', '--tenant', '17', '--yes');

  for (const root of ['out', 'inbox']) expect(await everythingIn(app.path(root))).not.toContain('MARKER');
  expect(await mart.query('SELECT id, tenant_id FROM orders_history ORDER BY id')).toEqual([
    { id: 2, tenant_id: 18 },
    { id: 3, tenant_id: null },
    { id: 6, tenant_id: 18 },
  ]);
  expect((await mart.query('SELECT id FROM items_history ORDER BY id')).map(({ id }) => id)).toEqual([
    20, 30, 40, 60,
  ]);
  expect(await rowsIn(theirs)).toMatchObject({ orders_history: [], items_history: [] });
  expect(await everythingIn(app.path('inbox/globex'))).not.toContain('moves');
  expect(await app.ids('both', 'items')).toEqual([20, 60]);
  expect(app.footprint('inbox/initech')).toEqual(untouched);
  await app.luge('verify', '--share', 'app');
}, 300_000);

test('a destination that is down or paused is finished when it returns, and keeps a new row of the same key', async () => {
  const mart = duckdbFile();
  const destinations = { mart: { connection: 'mart' }, files: folder('files', {}) };
  const app = await running(destinations, noTenants, { mart: mart.connection });
  await app.change(plant);
  await app.source.query('DELETE FROM orders WHERE id = 5');
  await app.share.pause({ destination: 'files' });
  renameSync(mart.path, `${mart.path}.away`);
  writeFileSync(mart.path, 'no database');

  const { code, stdout } = await app.run('erase', 'app/orders', '--key', 'id=5', '--yes', '--json');
  const [{ receipt, isUnfinished }] = JSON.parse(stdout).erasures;
  expect([code, isUnfinished]).toEqual([1, true]);
  expect(receipt.left.map(({ destination }) => destination).sort()).toEqual(['files', 'mart']);
  expect(await everythingIn(app.path('out/app/orders'))).not.toContain('MARKER');

  await app.change(`INSERT INTO orders VALUES (5, 18, 'new')`);
  renameSync(`${mart.path}.away`, mart.path);
  await eventually(
    async () => expect((await rowsIn(mart)).orders_history.join()).not.toContain('MARKER'),
    100_000,
  );
  await app.share.sync();
  expect(await mart.query('SELECT note FROM orders WHERE id = 5')).toEqual([{ note: 'new' }]);

  await app.share.resume({ destination: 'files' });
  await app.run('erase', 'app');
  expect(await everythingIn(app.path('inbox/files/orders'))).not.toContain('MARKER');
  expect(await app.ids('files', 'orders')).toEqual([1, 2, 3, 5]);
  expect(await app.luge('erase', 'app')).toContain('no unfinished erasure');
  expect(filesUnder(app.path('out/app/_luge/.erasures/app'))).toEqual([`${receipt.id}/receipt.json`]);
}, 300_000);

test('a row that comes and goes again while its erasure waits for a destination is erased again', async () => {
  const app = await running({ files: folder('files', {}) }, noTenants);
  await app.share.pause({ destination: 'files' });
  for (let round = 0; round < 2; round++) {
    await app.change(plant.split(';')[0]);
    await app.source.query('DELETE FROM orders WHERE id = 5');
    expect((await app.run('erase', 'app/orders', '--key', 'id=5', '--yes')).code).toBe(1);
    expect(await everythingIn(app.path('out/app/orders'))).not.toContain('MARKER');
  }
}, 300_000);

test('it asks first, takes keys from a file, and names a write-only bucket that it cannot clear', async () => {
  const mart = duckdbFile();
  const destinations = { mart: { connection: 'mart' }, drop: folder('drop', { writeOnly: true }) };
  const app = await running(destinations, noTenants, { mart: mart.connection });
  await app.change(plant);
  await app.source.query('DELETE FROM items WHERE id IN (10, 50)');
  writeFileSync(app.path('keys.csv'), '\ufeffID,Order_Id\r\n50,5\r\n010,1\r\n\r\n');
  const answering = (answer) => {
    const command = app.start('erase', 'app/items', '--keys', 'keys.csv');
    command.child.stdin.end(answer);
    return command.ended;
  };

  for (const answer of ['n\n', ''])
    expect(await answering(answer)).toMatchObject({
      code: 2,
      stdout: expect.stringMatching(/2 keys \(ID, Order_Id\)[^]*app\/items +3 rows/),
      stderr: expect.stringContaining('Nothing was deleted'),
    });
  expect(await everythingIn(app.path('out/app/items'))).toContain('MARKER');

  expect(await answering('y\n')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/app\/items → mart +2 rows +"items_history" in schema "main"/),
    stderr: expect.stringContaining('is write-only: ask its owner to delete versions 1 to 2'),
  });
  expect((await mart.query('SELECT id FROM items_history ORDER BY id')).map(({ id }) => id)).toEqual([
    20, 30, 40,
  ]);
  expect(await textOf(mart)).toContain('MARKER');
  expect(await app.luge('erase', 'app')).toContain('no unfinished erasure');
}, 300_000);

test('a request that could mean other rows, or none, is refused', async () => {
  const app = await running({}, noTenants);
  writeFileSync(app.path('bare.csv'), '31\n32\n');
  for (const [args, message] of [
    ['app/orders --key id=0.6', 'is of type int32'],
    ['app/orders --key id=one', 'is of type int32'],
    ['app/orders --key di=1', 'no column'],
    ['app/orders --key 31', 'COLUMN=VALUE'],
    ['app/items --key id=1 --key order_id=1 --key id=2', 'use --keys FILE'],
    ['app/orders --keys bare.csv', 'no column'],
    ['app/orders --keys absent.csv', 'cannot be read'],
    ['app/orders', 'does not say which rows'],
    ['app --key id=1', 'does not say which rows'],
    ['app --tenant 17', 'has no "tenantColumn"'],
  ])
    expect(await app.run('erase', ...args.split(' '), '--yes')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
}, 300_000);
