import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { sharesToYaml } from '../../src/config/shares-to-yaml.ts';
import { includeTables } from '../../src/discovery/include-tables.ts';
import { tablesToAdd } from '../../src/discovery/tables-to-add.ts';
import { tablesOf } from '../../src/erasure/selection.ts';
import { keepInStore } from '../../src/overrides/keep.ts';
import { recallOverrides } from '../../src/overrides/recall.ts';
import { edited } from '../../src/server/edit.ts';
import { effectsOf } from '../../src/server/effects/effects.ts';
import { receivedTables } from '../../src/settings/shared-table.ts';
import { namedShare } from '../../src/settings/share.ts';
import { editChanges } from '../../src/settings/table-edits.ts';
import { duckdbFile } from '../support/duckdb.ts';
import { testJob } from '../support/temporary-folder.ts';
import { testShare } from '../support/test-share.ts';

const settings = {
  tenantColumn: 'tenant_id',
  tenantDefaults: { tables: { orders: { exclude: ['margin'] }, items: {} } },
  tables: {
    orders: { from: 'sales.orders', method: 'diff', key: 'id', deleteFlag: 'gone', keepVersions: 3 },
    items: {},
  },
  destinations: { globex: { connection: 'out', tenant: 17, tables: { orders: { mask: ['email'] } } } },
};
const share = namedShare.parse({ name: 'acme', source: 'source', store: 'out', ...settings });
const saving = (before, tables) => edited(before, { revision: 1, tables });
const off = saving(share, { orders: { shared: false } });

test('a table that is switched off goes to nobody, and is as it was once it is switched on', () => {
  expect(Object.keys(off.tables)).toEqual(['items']);
  expect(receivedTables(off, off.destinations.globex)).toEqual([]);
  expect(editChanges(share, off)).toEqual([{ path: ['tables', 'orders', 'shared'], from: true, to: false }]);
  expect(saving(off, { orders: { shared: true } })).toEqual(share);
});

test('an edit of its settings leaves it off, and null forgets it and its masks', () => {
  expect(saving(off, { orders: { history: 'type1' } })).toMatchObject({
    tables: off.tables,
    switchedOff: { orders: { history: 'type1' } },
  });
  const forgotten = saving(off, { orders: null });
  expect(forgotten).toEqual(saving(share, { orders: null }));
  expect(JSON.stringify(forgotten)).not.toContain('orders');
});

test('the review of switching it on names its masks, and a backfill only if its settings change', () => {
  const said = (patch) =>
    effectsOf(off, saving(off, { orders: { shared: true, ...patch } }), ['orders'], () => false);
  expect(said({})).toMatchObject([
    { title: 'Tenants get it afresh' },
    { title: 'Is shared again', message: expect.stringContaining('globex (tenant 17; masking email)') },
  ]);
  expect(said({ deleteFlag: null }).map(({ title }) => title)).toEqual([
    'Deleted rows return',
    'Backfill',
    'Tenants get it afresh',
    'Is shared again',
  ]);
});

test("a tenant cannot be erased while a table that has tenants' rows is off", () => {
  expect(() => tablesOf(off, { tenant: '17' })).toThrow('that are switched off: orders');
  const common = saving(off, { orders: { everyTenant: true } });
  expect(tablesOf(common, { tenant: '17' })).toEqual(['items']);
});

test('"luge export" prints it in a form that the file takes', () => {
  expect(namedShare.parse({ name: 'acme', ...parse(sharesToYaml([off])).shares.acme })).toEqual(off);
});

test("it comes back from the store when Temporal's database is lost", async () => {
  const { connections } = testShare({}, settings);
  await keepInStore(connections, () =>
    Promise.resolve({ share: off, applied: share, pauses: [], hasEnded: false }),
  );
  expect((await recallOverrides(connections, share, false)).share).toEqual(off);
});

test('no shared table may have its name, nor go by its tenants', () => {
  expect(() => saving(off, { Orders: {} })).toThrow('"orders" has the name of the shared table "Orders"');
  expect(() => saving(off, { items: { tenantVia: { order_id: 'orders.id' } } })).toThrow(
    'In the table "items", "tenantVia" refers to "orders", which is switched off.',
  );
});

test('neither "include" nor "luge init --update" shares its source, or gives its name to another', async () => {
  const shop = duckdbFile();
  await shop.query('CREATE SCHEMA sales; CREATE TABLE sales.orders (id INT); CREATE TABLE orders (id INT)');
  const own = { tables: {}, switchedOff: { orders: { from: 'sales.orders' } } };
  const acme = testShare({ source: shop.connection }, own);
  const added = await tablesToAdd(acme.connections, acme.share);
  expect(added.tables.map(({ name, from }) => [name, from])).toEqual([['orders_2', 'orders']]);
  expect(await includeTables(acme.connections, { ...acme.share, include: ['*.*'] }, testJob())).toEqual({
    tables: { orders_2: expect.objectContaining({ source: 'main.orders' }) },
    warnings: [],
  });
});
