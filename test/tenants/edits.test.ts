import { expect, test } from '@jest/globals';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { edited } from '../../src/server/edit.ts';
import { namedShare } from '../../src/settings/share.ts';
import { duckdbFile } from '../support/duckdb.ts';
import { folder, shop, tables } from './shop.ts';

const orders = { tenantColumn: 'tenant_id', tables: { orders: tables.orders } };
const unsplit = { ...orders, tenantColumn: undefined };
const add = (name) => ['destination', 'add', 'app', name, '--connection', 'inbox', '--prefix', name];

test.each([
  ['adding', unsplit, orders, [], 'neither "tenant" nor "allTenants"', [1, 2, 3]],
  ['removing', orders, unsplit, ['--tenant', '17'], 'which nothing would enforce', [1]],
])(
  '%s tenantColumn under an added destination is refused, and through Temporal it stops that destination',
  async (_, before, after, options, refusal, ids) => {
    const app = await shop({}, before);
    await app.worker();
    await app.luge('apply');
    await app.luge(...add('late'), ...options);
    await app.luge('sync', '-d', 'late');
    app.set({}, after);
    expect(await app.run('apply', '--force')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`${refusal}: late`),
    });

    const share = (await app.client()).share('app');
    const { share: running, revision } = await share.settings();
    await share.configure(
      { ...running, tenantColumn: running.tenantColumn ? undefined : 'tenant_id' },
      revision,
    );
    await app.source.query(`INSERT INTO orders VALUES (4, 17, 'd'), (5, 18, 'e')`);
    const [{ failures }] = (await share.sync()).destinations;
    expect(failures[0].failure.message).toContain('The destination gets nothing');
    expect(await app.ids('late', 'orders')).toEqual(ids);
  },
  120_000,
);

test('recipients follow a source that has moved, once that is accepted or the table is backfilled', async () => {
  const mart = duckdbFile();
  const destinations = {
    files: folder('files', { tenant: 17 }),
    mart: { connection: 'mart', tenant: 17 },
  };
  const connections: any = { mart: mart.connection };
  const app = await shop(destinations, orders, connections);
  await app.luge('sync');
  for (const [index, remedy] of [
    ['apply', '--force'],
    ['backfill', 'app'],
  ].entries()) {
    const path = join(app.directory, `moved-${index}.duckdb`);
    await app.source.query(`INSERT INTO orders VALUES (${4 + index}, 17, 'd')`);
    copyFileSync(app.source.path, path);
    connections.shop = { type: 'duckdb', path };
    app.set(destinations);
    await app.luge(...remedy);
    await app.luge('sync');
    expect(await app.ids('files', 'orders')).toHaveLength(2 + index);
    expect(await mart.query('SELECT DISTINCT id FROM orders_history')).toHaveLength(2 + index);
  }
}, 180_000);

test("a table that the console takes out also leaves the tenants' default", () => {
  const share = namedShare.parse({
    name: 'app',
    source: 'shop',
    store: 'out',
    tenantColumn: 'tenant_id',
    tenantDefaults: { tables: { orders: {}, countries: {} } },
    tables,
  });
  expect(edited(share, { revision: 1, tables: { countries: null } }).tenantDefaults.tables).toEqual({
    orders: {},
  });
});
