import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { receiver } from '../connectors/webhook/receiver.ts';
import { eventually } from '../support/eventually.ts';
import { everythingIn } from '../support/everything-in.ts';
import { startPostgres } from '../support/postgres.ts';
import { filesUnder } from '../support/test-share.ts';
import { folder, running, shop, tables, two } from './shop.ts';

let postgres;
beforeAll(async () => (postgres = await startPostgres()));
afterAll(() => postgres.stop());

test.each([
  ['diff', tables],
  ['full', { ...tables, orders: {}, items: { tenantVia: tables.items.tenantVia } }],
])('under %s, a tenant whose rows have not changed is not so much as looked at', async (_, tables) => {
  const app = await running(two, { tables });
  // Any look at its folder would fail.
  rmSync(app.path('inbox/initech'), { recursive: true });
  writeFileSync(app.path('inbox/initech'), '');
  const { recipients } = await app.change(
    `UPDATE orders SET note = 'new' WHERE id IN (1, 3); INSERT INTO items VALUES (11, 1, 'e')`,
  );
  expect(recipients.health.upToDate).toBe(true);
  expect(await app.ids('globex', 'items')).toEqual([10, 11]);
  expect((await app.change(`UPDATE orders SET note = 'new' WHERE id = 2`)).recipients.reasons).toMatchObject({
    failed: 1,
  });
});

test('one that hangs delays no other, and is stopped by a pause', async () => {
  const mart = await postgres.createDatabase();
  const app = await running(
    { ...two, hooli: { connection: 'mart', tenant: 17 } },
    {},
    { mart: { type: 'postgres', url: mart.url } },
  );
  await mart.query(`CREATE FUNCTION hang() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(600); RETURN NEW; END';
    CREATE TRIGGER hang BEFORE INSERT ON orders_history FOR EACH ROW EXECUTE FUNCTION hang()`);
  const sleeping = async () =>
    (await mart.query(`SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'`)).length;
  await app.source.query(`INSERT INTO orders VALUES (5, 17, 'e')`);
  await app.share.sync({}, { wait: false });
  await eventually(async () => expect(await sleeping()).toBe(1));

  await app.source.query(`INSERT INTO orders VALUES (6, 17, 'f')`);
  await app.share.sync({ destination: 'globex' });
  expect(await app.ids('globex', 'orders')).toEqual([1, 5, 6]);
  expect(await sleeping()).toBe(1);
  expect((await app.share.status()).health.upToDate).toBe(false);

  await app.share.pause({ destination: 'hooli' });
  await eventually(async () => expect(await sleeping()).toBe(0));
  await mart.query('DROP TRIGGER hang ON orders_history');
  await app.share.resume({ destination: 'hooli' });
  expect((await app.share.sync()).recipients.health.upToDate).toBe(true);
  expect(await mart.query('SELECT id FROM orders ORDER BY id')).toEqual([{ id: 1 }, { id: 5 }, { id: 6 }]);
});

test("a recipient's webhook hears of that one alone, and the share's of all", async () => {
  const [own, all] = [await receiver(), await receiver()];
  const destinations = { ...two, globex: { ...two.globex, webhooks: { own: {} } } };
  const app = await running(
    destinations,
    { webhooks: { all: {} } },
    { own: own.connection, all: all.connection },
  );
  const updated = (hook) =>
    [...new Set(hook.of('destination.updated').map(({ destination }) => destination))].sort();
  expect(updated(own)).toEqual(['globex']);
  expect(updated(all)).toEqual(['globex', 'initech']);

  for (const name of ['globex', 'initech'])
    writeFileSync(app.path('inbox', name, '_luge/orders/log/000000000001.json'), '{');
  await app.change(`UPDATE orders SET note = 'new'`);
  await app.share.sync();
  await app.share.backfill({ destination: 'globex' });
  expect(all.of('failure.started')).toHaveLength(2);
  expect([own.of('failure.started'), own.of('failure.ended')]).toMatchObject([
    [{ tables: ['orders'] }],
    [{ tables: ['orders'] }],
  ]);
  expect(JSON.stringify(own.events)).not.toMatch(/initech|delivery\.published/);
});

test('a table that lacks the column goes to no tenant, nor do its children, and the rest flows', async () => {
  const app = await running(two);
  const { recipients } = await app.change(`ALTER TABLE orders RENAME tenant_id TO org_id;
    INSERT INTO items VALUES (11, 1, 'e'); INSERT INTO countries VALUES ('AU')`);
  expect(recipients.failures.map(({ table, failure }) => [table, failure.message])).toEqual([
    ['orders', expect.stringContaining('has no column "tenant_id"')],
    ['items', expect.stringContaining('waits for its parent "orders"')],
  ]);
  expect(recipients.reasons).toMatchObject({ failed: 2 });
  expect(await app.ids('globex', 'items')).toEqual([10]);
  expect(await app.read('inbox/globex', 'countries')).toHaveLength(2);
  expect(await app.run('check')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('"everyTenant: true"'),
  });

  app.set(two, { tables: { ...tables, orders: { ...tables.orders, tenantColumn: 'org_id' } } });
  await app.luge('sync');
  expect(await app.ids('globex', 'items')).toEqual([10, 11]);
});

test("a child's new rows wait while its parent is paused, which may have moved", async () => {
  const app = await running(two);
  await app.share.pause({ table: 'orders' });
  const { recipients } = await app.change(
    `UPDATE orders SET tenant_id = 18 WHERE id = 1; INSERT INTO items VALUES (11, 1, 'secret')`,
  );
  expect(recipients).toMatchObject({ awaitingParents: ['items'], health: { upToDate: false } });
  await app.share.resume({ table: 'orders' });
  await app.share.sync();
  expect(await app.ids('initech', 'items')).toEqual([10, 11, 20]);
  expect(await everythingIn(app.path('inbox/globex'))).not.toContain('secret');
});

test('a destination with a "where" becomes a tenant, and then another, and is left with only those rows', async () => {
  const mart = await postgres.createDatabase();
  const all = (own) => ({
    globex: folder('globex', { ...own, tables: { orders: {} } }),
    lake: folder('lake', { ...own, tables: { orders: {} }, format: { type: 'lake' } }),
    mart: { connection: 'mart', ...own, tables: { orders: {} } },
  });
  const before = { tenantColumn: undefined, tables: { orders: tables.orders } };
  const app = await running(all({ where: 'tenant_id = 17' }), before, {
    mart: { type: 'postgres', url: mart.url },
  });
  for (const [tenant, ids] of [
    [17, [1]],
    [18, [2]],
    [99, []],
  ]) {
    app.set(all({ tenant }), { tenantColumn: 'tenant_id' });
    await app.luge('sync');
    const loaded = (await mart.query('SELECT id FROM orders')).map(({ id }) => id);
    expect([await app.ids('globex', 'orders'), await app.ids('lake', 'orders'), loaded]).toEqual([
      ids,
      ids,
      ids,
    ]);
  }
  // Nobody follows the first two any longer.
  expect(
    filesUnder(app.path('out/app/_luge/.tenants')).filter((file) => file.endsWith('.parquet')),
  ).toHaveLength(1);
});

test('damage to what the share keeps for tenants is mended from its own folder', async () => {
  const app = await running(two);
  const working = filesUnder(app.path('out/app/_luge')).filter((file) =>
    /tenant-index|\.tenants.*parquet/.test(file),
  );
  for (const file of working) {
    const bytes = readFileSync(app.path('out/app/_luge', file));
    rmSync(app.path('out/app/_luge', file));
    writeFileSync(app.path('out/app/_luge', file), bytes.with(10, bytes[10] ^ 1));
  }
  await app.change(`INSERT INTO items VALUES (11, 1, 'e')`);
  await app.change('UPDATE orders SET tenant_id = 18 WHERE id = 1');
  await eventually(async () => expect((await app.share.sync()).recipients.health.upToDate).toBe(true));
  expect([await app.ids('globex', 'items'), await app.ids('initech', 'items')]).toEqual([[], [10, 11, 20]]);

  rmSync(app.path('out/app/_luge/.recipients'), { recursive: true });
  const before = app.footprint('inbox');
  expect((await app.share.sync()).recipients.health.upToDate).toBe(true);
  expect(app.footprint('inbox')).toEqual(before);
});

test('appended rows follow their parent, tenants are values, and old versions go', async () => {
  const uuid = 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11';
  const app = await running(two, { keepVersions: 1 });
  await app.source
    .query(`CREATE TABLE users AS FROM (VALUES (1, '${uuid.toLowerCase()}'), (2, chr(39) || ' OR true --'), (3, 'x'), (3, 'y')) AS t(id, org);
    CREATE TABLE events AS SELECT range::INT AS id, range::TEXT AS user_id FROM range(1, 4)`);
  const destinations = {
    a: folder('a', { tenant: uuid }),
    b: folder('b', { tenant: "' OR true --" }),
    c: folder('c', { tenant: 'x' }),
  };
  const events = { method: 'append', cursor: 'id', tenantVia: { user_id: 'users.id' } };
  app.set(destinations, { tenantColumn: 'org', tables: { users: {}, events } });
  await app.luge('sync');
  const held = () => Promise.all(['a', 'b', 'c'].map((name) => app.ids(name, 'events')));
  // Two tenants have a user 3, so its events are neither's.
  expect(await held()).toEqual([[1], [2], []]);
  await app.change(`INSERT INTO events VALUES (4, '1'), (5, '01'); DELETE FROM users WHERE org = 'y'`);
  expect(await held()).toEqual([[1, 4], [2], [3]]);
  await app.change(`UPDATE users SET org = 'x' WHERE id = 1`);
  expect(await held()).toEqual([[], [2], [1, 3, 4]]);
  await app.share.sync();
  const versions = filesUnder(app.path('out/app')).filter((file) => /users\/.*parquet/.test(file));
  expect(versions).toHaveLength(1 + 3);
});

test('a preview shows what a tenant would get, before and after the first sync, and sends nothing', async () => {
  const app = await shop(two, { tenantDefaults: { tables: { items: { mask: 'note' }, countries: {} } } });
  const expected = [
    {
      name: 'items',
      rows: 1,
      columns: [{ name: 'id' }, { name: 'order_id' }, { name: 'note', masked: true }],
      sample: [['10', '1', expect.stringMatching(/^[\da-f]{64}$/)]],
    },
    { name: 'countries', rows: 1, sample: [['NZ']] },
  ];
  const first = await app.json('preview', 'app', '--destination', 'globex');
  expect(first.tables).toMatchObject(expected);
  expect([filesUnder(join(app.directory, 'out')), filesUnder(join(app.directory, 'inbox'))]).toEqual([
    [],
    [],
  ]);
  await app.luge('sync');
  expect((await app.json('preview', 'app', '-d', 'globex')).tables).toMatchObject(expected);
  expect(await app.read('inbox/globex', 'items')).toEqual([
    { id: 10, order_id: 1, note: first.tables[0].sample[0][2] },
  ]);
  expect(await app.luge('preview', 'app', '-d', 'initech')).toMatch(
    /items {2}1 row, as of .*\n.*id.*order_id.*note\n.*masked\n +20 +2 /,
  );
  expect(await app.run('preview', 'app', '-d', 'nobody')).toMatchObject({ code: 2 });
});
