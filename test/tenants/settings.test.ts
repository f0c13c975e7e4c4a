import { expect, test } from '@jest/globals';
import { describeProblem, parseSettings } from '../../src/settings/parse.ts';
import { namedShare } from '../../src/settings/share.ts';
import { parentLinks, splitTables, tenantsIn } from '../../src/settings/tenancy.ts';
import { withTenantDefaults } from '../../src/settings/tenant-defaults.ts';

const base = { name: 'app', source: 'shop', store: 'out', tenantColumn: 'tenant_id', tables: { orders: {} } };
const problemsOf = (settings) =>
  parseSettings(namedShare, { ...base, ...settings })
    .problems?.map(describeProblem)
    .join('\n');
const to = (settings) => ({ destinations: { globex: { connection: 'inbox', ...settings } } });
const items = (settings, orders = {}) => ({ tables: { orders, items: settings } });

test.each([
  [to({}), 'destinations.globex must say whose rows it gets'],
  [to({ where: 'tenant_id = 17' }), 'destinations.globex must say whose rows it gets'],
  [to({ allTenants: false }), 'destinations.globex must say whose rows it gets'],
  [to({ tenant: 17, allTenants: true }), 'allTenants cannot go with "tenant"'],
  [to({ tenant: [] }), 'destinations.globex.tenant must'],
  [to({ tenant: '' }), 'destinations.globex.tenant'],
  [to({ tenant: null }), 'must be text, a whole number'],
  [to({ tenant: 1.5 }), 'must be text, a whole number'],
  [to({ tenant: 2 ** 53 }), 'destinations.globex.tenant'],
  [{ ...to({ tenant: 17 }), tenantColumn: undefined }, 'tenant needs "tenantColumn" on the share'],
  [{ ...items({ tenantColumn: 'org' }), tenantColumn: undefined }, 'needs "tenantColumn" on the share'],
  [{ store: undefined }, 'tenantColumn needs a share with a "store"'],
  [items({ tenantVia: {} }), 'tenantVia must name a parent'],
  [items({ tenantVia: { order_id: 'order.id' } }), 'as in orders.id'],
  [items({ tenantVia: { order_id: 'orders' } }), 'as in orders.id'],
  [items({ tenantVia: { order_id: 'orders.id' } }, { everyTenant: true }), "whose rows are no one tenant's"],
  [items({ tenantVia: { order_id: 'orders.id' }, everyTenant: true }), 'cannot go with "tenantVia"'],
  [items({ tenantVia: { a: 'orders.id', b: 'orders.id' } }), 'refers twice'],
  [
    items({ tenantVia: { order_id: 'orders.id' } }, { tenantVia: { first: 'items.id' } }),
    'leads back to "orders"',
  ],
  [{ tenantDefaults: { tables: { ordres: {} } } }, 'did you mean "orders"?'],
  [
    { ...items({}), tenantDefaults: { tables: { orders: {} } }, ...to({ tenant: 1, tables: { items: {} } }) },
    'is not among the tables of "tenantDefaults"',
  ],
])('%j is refused', (settings, message) => {
  expect(problemsOf(settings)).toContain(message);
});

test('parents come before their children, and names may have dots', () => {
  const share = namedShare.parse({
    ...base,
    tables: {
      parts: { tenantVia: { shop: 'sales.items.shop', no: 'sales.items.a.b' } },
      'sales.items': { tenantVia: { order_id: 'sales.id' } },
      countries: { everyTenant: true },
      sales: {},
    },
  });
  expect(splitTables(share)).toEqual(['sales', 'sales.items', 'parts']);
  expect(parentLinks(share, 'parts')).toEqual([
    { parent: 'sales.items', columns: ['shop', 'no'], referenced: ['shop', 'a.b'] },
  ]);
});

test('only a UUID is the same tenant in another letter case', () => {
  const uuid = 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11';
  expect(tenantsIn([17, '17', 'Globex', 'globex', uuid])).toEqual([
    '17',
    'Globex',
    uuid.toLowerCase(),
    'globex',
  ]);
});

test("a tenant's own settings narrow the defaults, and never widen them", () => {
  const { tenantDefaults } = namedShare.parse({
    ...base,
    ...items({}),
    tenantDefaults: {
      format: { type: 'csv' },
      tables: {
        orders: { mask: 'email', exclude: 'cost', where: 'paid' },
        items: { columns: ['id', 'sku'] },
      },
    },
  });
  const tables = {
    orders: { mask: ['phone'], columns: ['id', 'COST', 'email'], where: 'id > 0' },
    items: { columns: ['id', 'margin'] },
  };
  const own = { connection: 'inbox', tenant: 17, tables };
  expect(withTenantDefaults(own, tenantDefaults, true)).toMatchObject({
    format: { type: 'csv' },
    tables: {
      orders: { mask: ['email', 'phone'], columns: ['id', 'email'], where: '(paid\n) AND (id > 0\n)' },
      items: { columns: ['id'] },
    },
  });
  expect(withTenantDefaults(own, tenantDefaults, false).format).toBeUndefined();
  for (const other of [
    { ...own, tenantDefaults: false },
    { connection: 'mart', allTenants: true },
  ])
    expect(withTenantDefaults(other, tenantDefaults, true)).toBe(other);
});
