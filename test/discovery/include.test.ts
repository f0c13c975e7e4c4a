import { expect, test } from '@jest/globals';
import { mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'yaml';
import { LugeClient } from '../../src/client/luge-client.ts';
import { postgresShops } from '../connectors/postgres/shop.ts';
import { eventually } from '../support/eventually.ts';
import { project } from '../support/project.ts';
import { shop } from './shop.ts';

const postgres = postgresShops();
const table = (name: string) => `CREATE TABLE ${name} AS SELECT 1 AS id, 17 AS tenant_id;`;

test('one sync shares a table that was just made, by its key and without its secrets', async () => {
  const app = await shop(table('orders') + table('tmp_load'), { include: ['main.*', '!TMP_*'] });
  await app.worker();
  expect(await app.luge('check')).toContain('The next sync includes 1 table: main.orders.');
  await app.luge('sync');
  await app.query(`CREATE TABLE users (id INT PRIMARY KEY, name TEXT, password_hash TEXT);
    INSERT INTO users VALUES (1, 'Ann', 'hunter2'), (2, 'Bo', 'hunter2');
    CREATE TABLE sessions (token TEXT PRIMARY KEY, user_id INT); CREATE SCHEMA hr; ${table('hr.reviews')}`);

  expect(await app.luge('sync')).toMatch(
    /app\/users +version 1.*Not included: main\.sessions\. Its key "token"/s,
  );

  await app.query('DELETE FROM users WHERE id = 2');
  await app.luge('sync');
  expect(await app.read('out/app', 'users')).toEqual([{ id: 1, name: 'Ann' }]);
  expect(app.tablesIn('out/app')).toEqual(['orders', 'users']);
  expect(app.textUnder('out')).not.toMatch(/hunter2|tmp_load|sessions|reviews/);
  const [status] = (await app.json('status')).shares;
  expect(status.tables.map(({ name, method }) => [name, method])).toEqual([
    ['orders', 'full'],
    ['users', 'diff'],
  ]);
  expect(status).toMatchObject({ revision: 1, newTables: { names: ['hr.reviews', 'main.sessions'] } });
  expect(await app.luge('check')).toMatch(/table users.*method diff/);
  expect(await app.luge('verify', '--share', 'app')).toContain('users');

  // In the file it keeps its settings, and so its version.
  await app.luge('init', '--update');
  expect(parse(app.file()).shares.app.tables.users).toEqual({
    method: 'diff',
    key: 'id',
    exclude: ['password_hash'],
  });
  expect(await app.luge('sync')).toMatch(/app\/users +version 1 +nothing new/);
});

test('an included table goes to no restricted destination until the share lists it', async () => {
  const to = (prefix, settings) => ({ connection: 'inbox', prefix, ...settings });
  const app = await shop(table('orders'), {
    include: ['*'],
    tenantColumn: 'tenant_id',
    tables: { orders: {} },
    destinations: {
      open: to('open', { allTenants: true }),
      lake: to('lake', { allTenants: true, format: { type: 'lake' } }),
      filtered: to('filtered', { allTenants: true, where: 'id > 0' }),
      masked: to('masked', { allTenants: true, tables: { orders: { mask: ['id'] } } }),
      tenant: to('tenant', { tenant: 17 }),
    },
  });
  await app.worker();
  await app.luge('sync');
  await (await app.client()).destinations('app').add('added', to('added', { allTenants: true }));
  await app.query(`${table('refunds')} CREATE TABLE nobodys AS SELECT 1 AS id`);

  await app.luge('sync');

  const got = () =>
    ['open', 'filtered', 'masked', 'tenant', 'added'].map((name) => app.tablesIn(`inbox/${name}`).join());
  expect(got()).toEqual(['nobodys,orders,refunds', 'orders', 'orders', 'orders', 'orders']);
  const previewed = async (name) =>
    (await app.json('preview', 'app', '--destination', name)).tables.map((each) => each.name);
  expect(await previewed('open')).toEqual(['orders', 'nobodys', 'refunds']);
  expect([await previewed('added'), await previewed('tenant')]).toEqual([['orders'], ['orders']]);
  expect(await app.luge('ddl', 'inbox/lake', '--for', 'duckdb')).toContain('refunds');
  expect((await app.run('backfill', 'app/refunds', '--destination', 'filtered')).stderr).toContain(
    'does not get',
  );
  expect((await app.run('backfill', 'app/refunds', '--destination', 'added')).stderr).toContain(
    'does not get',
  );
  await app.luge('check');
  expect((await app.json('status')).shares[0].health.upToDate).toBe(true);

  await app.query('DELETE FROM nobodys');
  expect(await app.luge('erase', 'app/nobodys', '--key', 'id=1', '--yes')).toMatch(
    /Erased from:.*nobodys → open/s,
  );
  expect((await app.run('erase', 'app', '--tenant', '17', '--yes')).stderr).toContain(
    'has found: nobodys, refunds',
  );

  app.edit({ tables: { orders: {}, refunds: {} } });
  await app.luge('sync');
  expect(got()).toEqual([
    'nobodys,orders,refunds',
    'orders,refunds',
    'orders',
    'orders,refunds',
    'orders,refunds',
  ]);
});

test('included tables outlast edits of the file and the loss of Temporal, under their names', async () => {
  const app = await shop(`CREATE SCHEMA b; ${table('b.x') + table('users')}`, {
    include: ['*.*'],
    tables: { users: { exclude: ['tenant_id'] } },
  });
  await app.luge('sync');
  // Named afresh, in this order, the two would swap names.
  await app.query(`CREATE TABLE b_x AS SELECT 2 AS id`);
  await app.luge('sync');
  expect(await app.luge('apply')).toContain('app: unchanged\n');
  expect(parse(await app.luge('export')).shares.app.tables).toEqual({ users: { exclude: ['tenant_id'] } });

  app.edit({ concurrency: 2 });
  expect(await app.luge('apply')).toMatch(/^app: changing\n {2}~ concurrency: 4 → 2\nNo worker/);
  expect(await app.shared()).toEqual(['b_x', 'b_x_2', 'users']);

  await app.luge('sync');
  rmSync(join(app.directory, '.luge'), { recursive: true });
  await app.query('DROP TABLE b.x');
  expect(await app.luge('sync')).toMatch(/b_x_2 +version 1 +nothing new.*Gone from the source.*: b\.x\./s);
  expect(await app.shared()).toEqual(['b_x_2', 'users']);

  await app.query(`CREATE TABLE b.x AS SELECT 3 AS id, 'k' AS api_key`);
  app.edit({ tables: {} });
  expect(await app.luge('sync')).toContain(
    'Not included: main.users. What was taken out of "tables" stays out.',
  );
  expect([await app.read('out/app', 'b_x'), await app.read('out/app', 'b_x_2')]).toEqual([
    [{ id: 3 }],
    [{ id: 2 }],
  ]);
  expect(await app.read('out/app', 'users')).toEqual([{ id: 1 }]);

  app.edit({ tables: {}, include: ['*.*', '!b.*'] });
  expect(await app.luge('apply')).toContain('- tables.b_x\n');
  expect(await app.shared()).toEqual(['b_x_2']);
});

test('a worker that stays includes tables unasked, and never those that Luge loads into the source', async () => {
  const { url, query } =
    await postgres(`CREATE TABLE orders (id int PRIMARY KEY); INSERT INTO orders VALUES (1);
    CREATE TABLE secured (id int); ALTER TABLE secured ENABLE ROW LEVEL SECURITY;
    CREATE TABLE events (id int) PARTITION BY RANGE (id); CREATE TABLE events_1 PARTITION OF events DEFAULT`);
  const luge = project({
    connections: { shop: { type: 'postgres', url }, out: { type: 'local', path: './out' } },
    shares: {
      app: {
        source: 'shop',
        store: 'out',
        include: ['*', '!secured'],
        tables: {},
        destinations: { mart: { connection: 'shop', schema: 'mart' } },
      },
    },
  });
  await luge.worker();
  await luge.luge('apply');
  await eventually(async () => expect(await query('SELECT id FROM mart.orders')).toEqual([{ id: 1 }]));

  const { shares } = await luge.json('sync');

  expect(shares[0].tables.map(({ name }) => name)).toEqual(['events', 'orders']);
  expect(shares[0].inclusion.warnings).toEqual([
    expect.stringMatching(/mart\.orders.*Luge loads tables into that schema/),
  ]);
  expect((await luge.json('status')).shares[0].newTables.names).toEqual([]);
});

test('Delta Sharing offers an included table, until its destination is restricted', async () => {
  const lake = { connection: 'inbox', format: { type: 'lake' } };
  const app = await shop(table('orders'), { include: ['*'], tables: { orders: {} }, destinations: { lake } });
  const [, url] = await app.start('up', '--port', '0', '--sharing-port', '0').printed(/Sharing +(http\S+)/);
  await app.luge('sync');
  const headers = {
    authorization: `Bearer ${JSON.parse(await app.luge('sharing', 'profile', 'app', '-d', 'lake')).bearerToken}`,
  };
  const offered = async () =>
    (await (await fetch(`${url}/shares/app/all-tables`, { headers })).json()).items.map(({ name }) => name);
  await app.query(table('refunds'));

  await app.luge('sync');
  expect(await offered()).toEqual(['orders', 'refunds']);

  app.edit({ destinations: { lake: { ...lake, where: 'id > 0' } } });
  expect(await app.luge('sync')).toContain('lake no longer gets refunds');
  expect(await offered()).toEqual(['orders']);
  await app.luge('backfill', 'app', '--destination', 'lake', '--purge', '--yes');
  expect(app.tablesIn('inbox/app')).toEqual(['orders']);
});

test('a source that cannot be asked fails the sync, and takes no table out', async () => {
  const app = await shop(table('orders'), { include: ['*'] });
  await app.worker();
  await app.luge('sync');
  renameSync(app.connection.path, `${app.connection.path}.away`);

  expect(await app.run('sync')).toMatchObject({ stderr: expect.stringMatching(/"include" of app/) });

  const [status] = (await app.json('status')).shares;
  expect(status.inclusion).toMatchObject({
    tables: 1,
    failure: { message: expect.stringContaining('shop.duckdb') },
  });
});

test('an edit made elsewhere and the pause of an included table come back with it after Temporal is lost', async () => {
  const app = await shop(table('orders') + table('refunds'), { include: ['*'], tables: { orders: {} } });
  const worker = await app.worker();
  await app.luge('sync');
  const client = await LugeClient.connect(app.directory);
  const { share, revision } = await client.share('app').settings();
  await client
    .share('app')
    .configure({ ...share, concurrency: 2 }, revision)
    .finally(() => client.close());
  await app.luge('pause', 'app/refunds');
  await app.query(table('users'));
  await app.luge('sync');
  await worker.stop();
  const key = join(app.directory, '.luge', 'credentials-key');
  renameSync(key, join(app.directory, 'key'));
  rmSync(dirname(key), { recursive: true });
  mkdirSync(dirname(key));
  renameSync(join(app.directory, 'key'), key);

  await app.worker();
  await app.luge('sync');

  const [{ tables }] = (await app.json('status')).shares;
  expect(tables.map(({ name, state }) => `${name} ${state}`)).toEqual([
    'orders idle',
    'refunds paused',
    'users idle',
  ]);
  expect(await app.luge('apply')).toContain('has 1 edit made elsewhere');
  expect(parse(await app.luge('export')).shares.app).toMatchObject({
    concurrency: 2,
    tables: { orders: {} },
  });
});
