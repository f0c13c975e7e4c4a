import { expect, test } from '@jest/globals';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig } from '../../src/config/load-config.ts';
import { edited } from '../../src/server/edit.ts';
import { tablesToBackfill } from '../../src/settings/changes.ts';
import { requireSettings } from '../../src/settings/parse.ts';
import { namedShare } from '../../src/settings/share.ts';
import { tighteningWarnings } from '../../src/settings/tightening.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';

const share = (tables, rest = {}) =>
  requireSettings(namedShare, { name: 'acme', source: 'app', store: 'out', tables, ...rest });

test.each([
  [{ key: 'c', exclude: 'c' }, 'which is the key'],
  [{ cursor: 'c', columns: 'id' }, 'which is the cursor'],
  [{ method: 'diff', key: 'id', deleteFlag: 'c', exclude: 'c' }, '"deleteFlag"'],
  [{ createdAt: 'c', exclude: 'c' }, '"createdAt"'],
  [{ lastModifiedAt: 'c', exclude: 'c' }, '"lastModifiedAt"'],
  [{ key: 'id', shred: { columns: 'c', registry: './schemas' }, exclude: 'c' }, '"shred"'],
  [{ cast: { c: 'text' }, exclude: 'c' }, '"cast"'],
  [{ columns: 'id', exclude: 'c' }, 'cannot go with "columns"'],
  [{ columns: [] }, 'at least one column'],
])('the table %j is refused', (t, message) => {
  expect(() => share({ t })).toThrow(message);
});

test.each([
  [{ exclude: 'TENANT_ID' }, {}, 'which is the tenant column'],
  [{ columns: 'tenant_id' }, {}, '"tenantVia" refers to'],
  [{}, { exclude: 'order_id' }, 'under "tenantVia"'],
])('what tenants rest on cannot be left out: %j, %j', (orders, items, message) => {
  const tables = { orders, items: { tenantVia: { order_id: 'orders.id' }, ...items } };
  expect(() => share(tables, { tenantColumn: 'tenant_id' })).toThrow(message);
});

test('a share that only receives cannot leave columns out', () => {
  expect(() => share({ t: { exclude: 'c' } }, { store: undefined })).toThrow('set it on a destination');
});

test.each([
  [{}, { exclude: 'a' }, true, true],
  [{}, { columns: 'a' }, true, true],
  [{ columns: ['a', 'b'] }, { columns: 'a' }, true, true],
  [{ exclude: 'a' }, {}, true, false],
  [{ columns: 'a' }, { exclude: 'b' }, true, false],
  [{ exclude: ['a', 'b'] }, { exclude: ['b', 'a'] }, false, false],
  [{}, { exclude: [] }, false, false],
])('from %j to %j: a new version %s, a warning %s', (before, after, backfills, warns) => {
  const [from, to] = [share({ t: before }), share({ t: after })];
  expect(tablesToBackfill(from, to)).toEqual(backfills ? ['t'] : []);
  expect(tighteningWarnings(from, to)).toEqual(
    warns ? [expect.stringContaining('older versions still hold')] : [],
  );
});

test("an edit in the console keeps a table's columns and tenant settings", () => {
  const tables = {
    orders: { tenantColumn: 'org_id', exclude: ['note'] },
    items: { tenantVia: { order_id: 'orders.id' }, columns: ['id', 'order_id'] },
    countries: { everyTenant: true },
  };
  const running = share(tables, { tenantColumn: 'tenant_id' });
  const patch = { method: 'diff' as const, key: ['id'] };
  const edit = (changes) => edited(running, { revision: 1, tables: changes });
  expect(edit({ orders: patch, items: patch, countries: patch })).toMatchObject({
    tenantColumn: 'tenant_id',
    tables,
  });
  expect(() => edit({ orders: { key: ['note'] } })).toThrow('which is the key');
});

function load(destination, anchored = '{}') {
  const path = join(temporaryFolder(), 'luge.yaml');
  writeFileSync(
    path,
    `connections: { app: { type: duckdb, path: a.duckdb }, out: { type: local, path: out } }
shares:
  acme:
    { source: app, store: out, tenantColumn: tenant_id, tables: { t: { keepVersions: 010 } }, destinations: {
      first: { connection: out, prefix: one, tenant: 1, <<: &common ${anchored} },
      second: { connection: out, prefix: two, ${destination} } } }`,
  );
  return loadConfig(path);
}

test.each(['017', '1.0', '1e3', '0x11', '0o17', '+17', '-0', '9007199254740993', '[1, 02]'])(
  'the tenant %s must be put in quotes',
  async (tenant) => {
    await expect(load(`tenant: ${tenant}`)).rejects.toMatchObject({
      message: expect.stringMatching(/luge\.yaml:6: The tenant \S+ is read as the number/),
      hint: expect.stringContaining('put it in quotes'),
    });
  },
);

test('a tenant is also checked where it is merged in, and plain or quoted ones pass', async () => {
  await expect(load('<<: *common', '{ tenant: 017 }')).rejects.toThrow('luge.yaml:5: The tenant 017');
  const { shares } = await load(`tenant: [17, -3, 0, "017", '1e3', 9007199254740991]`);
  expect(shares[0].destinations.second.tenant).toEqual([17, -3, 0, '017', '1e3', 9007199254740991]);
});
