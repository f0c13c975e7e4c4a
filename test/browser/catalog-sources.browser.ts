import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { inDataset } from '../connectors/sources/bigquery-source.ts';
import { startBigQuery } from '../stand-ins/bigquery/server.ts';
import { startSnowflake } from '../stand-ins/snowflake/server.ts';
import { logicalWal, startPostgres } from '../support/postgres.ts';
import { servedProject } from '../support/served-project.ts';
import { consolePage } from './console-page.ts';

describe('the catalog of each kind of source', () => {
  const connections = {};
  let postgres, snowflake, bigQuery, app, account;

  beforeAll(async () => {
    [postgres, snowflake, bigQuery] = await Promise.all([
      startPostgres(logicalWal),
      startSnowflake(),
      startBigQuery(),
    ]);
    app = await postgres.createDatabase();
    await app.query(`
      CREATE TABLE orders (id INT PRIMARY KEY, tenant_id INT);
      CREATE TABLE carts (id INT PRIMARY KEY, tenant_id INT, api_key TEXT);
      CREATE TABLE items (id INT PRIMARY KEY, cart_id INT NOT NULL REFERENCES carts);
      CREATE TABLE transfers (id INT PRIMARY KEY, sender INT NOT NULL REFERENCES orders, receiver INT NOT NULL REFERENCES orders);
      CREATE TABLE countries (code TEXT PRIMARY KEY);
      INSERT INTO orders VALUES (1, 17), (2, 18); INSERT INTO carts VALUES (1, 17), (2, 18);
      INSERT INTO items VALUES (10, 1), (20, 2); INSERT INTO countries VALUES ('nz')`);
    account = await snowflake.createDatabase();
    await account.query('CREATE TABLE orders (id NUMBER(9,0), state TEXT) CHANGE_TRACKING = TRUE');
    await account.query(`INSERT INTO orders VALUES (1, 'new'), (2, 'new')`);
    const dataset = bigQuery.createDataset();
    for (const sql of [
      `CREATE TABLE t AS SELECT 1 AS id, TIMESTAMP '2024-01-01 10:00:00+00' AS updated_at`,
      'CREATE VIEW v AS SELECT id FROM t',
    ])
      await bigQuery.sql(inDataset(dataset.dataset, sql));
    Object.assign(connections, {
      app: { type: 'postgres', url: app.url },
      account: account.connection,
      dataset,
    });
  });

  const served = servedProject(
    `CREATE TABLE stock (sku TEXT PRIMARY KEY); INSERT INTO stock VALUES ('a'); CREATE TABLE notes (body TEXT)`,
    {
      tracked: { source: 'app', tables: { orders: {} } },
      tenants: {
        source: 'app',
        tenantColumn: 'tenant_id',
        tables: { orders: {} },
        destinations: { globex: { connection: 'inbox', prefix: 'globex', tenant: 17 } },
      },
      snow: { source: 'account', tables: { orders: {} } },
      big: { source: 'dataset', tables: {} },
      sender: { tables: { stock: { method: 'diff', key: 'sku' } }, include: ['notes'] },
      received: {
        source: 'out',
        store: undefined,
        prefix: 'sender',
        tables: {},
        destinations: { own: { connection: 'mart' } },
      },
    },
    connections,
  );
  afterAll(() => Promise.all([postgres, snowflake, bigQuery].map((server) => server?.stop())));
  const ui = consolePage(served);
  const shown = (picker) => ui.find('combobox', picker).textContent();

  async function open(share, isAdvanced = false) {
    await ui.open(`/shares/${share}/catalog`);
    await ui.find('button', 'Refresh').waitFor();
    await ui.find('switch', 'Advanced options').setChecked(isAdvanced);
  }

  async function sync(share) {
    const { tables, destinations } = await served.running.share(share).sync();
    expect(
      [...tables, ...destinations.flatMap(({ failures }) => failures)].filter(({ failure }) => failure),
    ).toEqual([]);
  }

  test("Postgres's change tracking is an advanced option, and carries a hard delete", async () => {
    await open('tracked');
    expect(await ui.options('Load strategy of orders')).toEqual([
      'Full default',
      'Incremental',
      'Diff Suggested',
    ]);
    expect(await ui.tooltip('Load strategy of orders', 'Diff')).toContain(
      'Suggested, as the table has a primary key',
    );
    await ui.find('switch', 'Advanced options').check();
    await ui.pick('Load strategy of orders', 'Change tracking');
    expect(await ui.review()).toMatch(/The check warns: table orders.*no cap on the WAL/);
    await ui.save();
    await app.query('INSERT INTO orders VALUES (3, 18)');
    await sync('tracked');
    await app.query('DELETE FROM orders WHERE id = 3');
    await sync('tracked');
    expect((await served.running.share('tracked').status()).tables).toMatchObject([
      { method: 'change-tracking' },
    ]);
    expect(await served.read('out/tracked', 'orders')).toHaveLength(2);
  });

  test('a newly shared table gets its tie to tenants where that is sure, and otherwise asks', async () => {
    await ui.page.setViewportSize({ width: 390, height: 800 });
    await open('tenants');
    expect(await shown('Tenant of orders')).toBe('tenant_id');
    for (const table of ['countries', 'items', 'transfers'])
      await ui.find('switch', `Share ${table}`).check();
    await ui.see(
      'Choose a tie to tenants for 2 tables. Share the parent, or choose another tie, for 1 table.',
    );
    expect(await ui.find('button', 'Review and save').isDisabled()).toBe(true);
    expect([await shown('Tenant of items'), await shown('Tenant of transfers')]).toEqual([
      'Via carts',
      'Choose…',
    ]);
    expect(await ui.options('Tenant of transfers')).toEqual(
      expect.arrayContaining(['Via orders sender', 'Via orders receiver']),
    );
    await ui.expectAccessible();

    await ui.find('switch', 'Share carts').check();
    await ui.pick('Tenant of transfers', 'Via orders sender');
    await ui.pressByKeyboard('Tenant of countries', 'combobox');
    for (const key of ['End', 'Enter']) await ui.page.keyboard.press(key);
    const review = await ui.review();
    expect(review).toContain('Every tenant gets all its rows: countries');
    expect(review).toContain('the tenant of its parent, by cart_id = carts.id');
    expect(review).toMatch(/Likely secrets are shared: carts.*api_key/);
    expect(review).not.toContain('The check');
    await ui.expectAccessible();
    await ui.save();
    await sync('tenants');
    expect(await served.read('inbox/globex', 'items')).toEqual([{ id: 10, cart_id: 1 }]);

    await ui.find('switch', 'Share carts').uncheck();
    await ui.see('Share the parent, or choose another tie, for 1 table.');
  });

  test("Snowflake's change tracking is chosen, and the table's page says when retention ends", async () => {
    await open('snow', true);
    await ui.pick('Load strategy of orders', 'Change tracking');
    expect(await shown('Key of orders')).toBe('ID');
    await ui.review();
    await ui.save();
    await sync('snow');
    await ui.pressByKeyboard('orders', 'link');
    const retention = ui.page.locator('.facts > div').filter({ hasText: 'Retention ends' });
    await retention.getByText(/^in (1d|2[34]h)/).waitFor();
    await ui.expectAccessible();
  });

  test("BigQuery's tables and views are listed with the methods that it has, and shared", async () => {
    await open('big', true);
    await ui.page.getByRole('row').filter({ hasText: 'View' }).getByText('Not shared · 1 column').waitFor();
    await ui.pressByKeyboard('Share t', 'switch');
    expect(await ui.options('Load strategy of t')).toEqual([
      'Full default',
      'Incremental',
      'Diff',
      'Append only',
    ]);
    await ui.pick('Load strategy of t', 'Incremental');
    expect(await ui.options('Cursor of t')).toEqual(['updated_at Suggested timestamp', 'id int64']);
    expect(await ui.review()).not.toContain('The check fails');
    await ui.save();
    await sync('big');
    expect(await served.read('out/big', 't')).toMatchObject([{ id: 1 }]);
  });

  test("a received folder's tables keep their sender's method, and an included table its settings", async () => {
    await sync('sender');
    await open('sender');
    await ui.see(/^Included$/);
    expect(await ui.find('switch', 'Share notes').isDisabled()).toBe(true);

    await open('received', true);
    await ui.pressByKeyboard('Share stock', 'switch');
    expect(await shown('Load strategy of stock')).toBe('Diff');
    expect(await ui.find('combobox', 'Load strategy of stock').isDisabled()).toBe(true);
    await ui.pick('History of stock', 'Overwrite');
    await ui.expectAccessible();
    const review = await ui.review();
    expect(review).toContain('go on to own');
    expect(review).not.toMatch(/The check|share's folder/);
    await ui.save();
    await sync('received');
    expect(await served.mart.query('SELECT sku FROM stock')).toEqual([{ sku: 'a' }]);
  });
});
