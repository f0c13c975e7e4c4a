import { expect, test } from '@jest/globals';
import { cpSync, rmSync } from 'node:fs';
import { duckdbFile } from '../support/duckdb.ts';
import { everythingIn } from '../support/everything-in.ts';
import { folder, running, tables, two } from './shop.ts';

test("a row that is erased from the share's folder leaves the tenants' folders too, and nothing is sent again", async () => {
  const mart = duckdbFile();
  const destinations = {
    ...two,
    lake: folder('lake', { tenant: 17, format: { type: 'lake' } }),
    mart: { connection: 'mart', tenant: 17 },
  };
  const app = await running(destinations, { keepVersions: 1 }, { mart: mart.connection });
  await app.change(`INSERT INTO orders VALUES (5, 17, 'forget me')`);
  await app.change('DELETE FROM orders WHERE id = 5');
  const before = [app.footprint('inbox/globex/orders'), app.footprint('inbox/initech')];
  expect((await app.share.compact()).destinations).toEqual([]);
  expect(await everythingIn(app.path('out'))).not.toContain('forget me');
  expect([app.footprint('inbox/globex/orders'), app.footprint('inbox/initech')]).toEqual(before);

  await app.change(`INSERT INTO orders VALUES (6, 17, 'f')`);
  expect([await app.ids('globex', 'orders'), await app.ids('lake', 'orders')]).toEqual([
    [1, 6],
    [1, 6],
  ]);
  expect(await mart.query('SELECT id FROM orders ORDER BY id')).toEqual([{ id: 1 }, { id: 6 }]);
});

test('recipients follow a folder that was lost and delivered again, though its log is as long as before', async () => {
  const app = await running(two);
  for (const table of Object.keys(tables))
    for (const place of ['out/app', 'out/app/_luge']) rmSync(app.path(place, table), { recursive: true });
  const { recipients } = await app.change(
    `INSERT INTO orders VALUES (5, 17, 'e'); INSERT INTO items VALUES (50, 5, 'e'); INSERT INTO countries VALUES ('AU')`,
  );
  expect(recipients.health.upToDate).toBe(true);
  expect(await app.ids('globex', 'orders')).toEqual([1, 5]);
  expect(await app.ids('globex', 'items')).toEqual([10, 50]);
  expect(await app.read('inbox/globex', 'countries')).toHaveLength(2);
});

test('a quiet tenant gets a renamed column, though the version that renamed it was never split', async () => {
  const app = await running(two, { tables: { ...tables, items: { tenantVia: tables.items.tenantVia } } });
  await app.share.pause({ table: 'orders' });
  await app.change('ALTER TABLE items RENAME note TO memo');
  await app.change(`UPDATE items SET memo = 'new' WHERE id = 20`);
  await app.change(`UPDATE items SET memo = 'newer' WHERE id = 20`);
  await app.share.resume({ table: 'orders' });
  await app.share.sync();
  expect(await app.read('inbox/globex', 'items')).toEqual([{ id: 10, order_id: 1, memo: 'a' }]);
});

test('a quiet tenant gets a column that is added within a version', async () => {
  const mart = duckdbFile();
  const destinations = {
    ...two,
    lake: folder('lake', { tenant: 18, format: { type: 'lake' } }),
    mart: { connection: 'mart', tenant: 18 },
  };
  const app = await running(destinations, { onSchemaChange: 'continue' }, { mart: mart.connection });
  const { recipients } = await app.change(
    `ALTER TABLE orders ADD size INT; UPDATE orders SET size = 1 WHERE id = 1`,
  );
  expect(recipients.health.upToDate).toBe(true);
  for (const name of ['initech', 'lake'])
    expect(await app.read(`inbox/${name}`, 'orders')).toEqual([
      { id: 2, tenant_id: 18, note: 'b', size: null },
    ]);
  await app.change('UPDATE orders SET size = 2 WHERE id = 2');
  expect(await mart.query('SELECT id, size FROM orders')).toEqual([{ id: 2, size: 2 }]);
});

test("no row is missed after the recipients' progress is put back from an older copy", async () => {
  const app = await running(two);
  const [progress, backup] = [app.path('out/app/_luge/.recipients'), app.path('backup')];
  cpSync(progress, backup, { recursive: true });
  for (const id of [5, 6, 7]) await app.change(`INSERT INTO orders VALUES (${id}, 17, 'e')`);
  await app.worker.stop();
  rmSync(progress, { recursive: true });
  cpSync(backup, progress, { recursive: true });
  await app.source.query(`INSERT INTO orders VALUES (8, 17, 'f')`);
  await app.luge('sync');
  expect(await app.ids('globex', 'orders')).toEqual([1, 5, 6, 7, 8]);
});
