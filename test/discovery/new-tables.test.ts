import { expect, test } from '@jest/globals';
import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { shop } from './shop.ts';

const twoTables = `CREATE TABLE orders AS SELECT 1 AS id; CREATE TABLE salaries AS SELECT 1 AS id`;

test('status and check list the tables that have appeared since the share began, and the store names none', async () => {
  const app = await shop(twoTables, { tables: { orders: {} } });
  await app.worker();
  expect(await app.luge('check')).not.toContain('salaries');
  expect(app.tablesIn('out/app')).toEqual([]);
  await app.luge('sync');
  expect(await app.luge('status')).not.toContain('New in the source');

  await app.query(`CREATE TABLE refunds (id INT); CREATE SCHEMA hr; CREATE VIEW hr.reviews AS SELECT 1 AS id;
    CREATE TABLE _luge_stage (id INT); CREATE TABLE luge_check_0123abcd_types (id INT)`);
  for (const command of ['status', 'check'])
    expect(await app.luge(command)).toContain('New in the source, and not shared: hr.reviews, main.refunds.');
  await app.luge('sync');
  expect(app.textUnder('out')).not.toMatch(/salaries|refunds|reviews/);

  app.edit({ include: ['!hr.*'] });
  await app.luge('sync');
  expect((await app.json('status')).shares[0].newTables).toEqual({ names: ['main.refunds'], matching: [] });

  // A table that someone has taken out is no news.
  app.edit({ tables: { orders: {}, refunds: {} } });
  await app.luge('sync');
  app.edit();
  await app.luge('sync');
  expect((await app.json('status')).shares[0].newTables.names).toEqual(['hr.reviews']);

  renameSync(app.connection.path, `${app.connection.path}.away`);
  expect(await app.luge('status')).toMatch(/orders +idle.*Could not look for new tables/s);
});

test('a share from before tables were noted counts from its first look, and gains none of the old ones', async () => {
  const app = await shop(twoTables, { tables: { orders: {} } });
  await app.luge('sync');
  rmSync(join(app.directory, 'out/app/_luge/.tables'), { recursive: true });

  expect(await app.luge('init', '--update')).toContain('app: no table to add');
  await app.query('CREATE TABLE refunds (id INT)');
  expect(await app.luge('init', '--update')).toContain('app: added 1 table: refunds');
});

test('init --update adds new tables, and leaves every other character of the file as it was', async () => {
  const app = await shop(twoTables);
  const [head, tail] = [
    `# Ours.
connections:
    shop: {type: duckdb,   path: "${app.connection.path}"}   # the shop
    out: { type: local, path: '\${OUT:-./out}' }
shares:
    app:
        source: shop
        store: out
        tables:
            # Finance wants this.
            orders:
                method: full # for now
            # salaries: never
`,
    `
        # Partners
        destinations:
            all: { connection: out, prefix: all }
            few: { connection: out, prefix: few, where: id > 0 }
`,
  ];
  app.write(head + tail);
  await app.luge('sync');
  await app.query(`CREATE TABLE users (id INT PRIMARY KEY, password_hash TEXT); CREATE TABLE odd (_luge_x INT);
    INSERT INTO users VALUES (1, 'x')`);

  const printed = await app.luge('init', '--update');

  expect(printed).toMatch(/app: added 1 table: users.*they also go to few\..*Left out odd\./s);
  const written = app.file();
  expect([written.slice(0, head.length), written.slice(-tail.length)]).toEqual([head, tail]);
  expect(written.slice(head.length, -tail.length).split('\n')).toEqual([
    '            # Likely secrets, which "exclude" keeps in the source: password_hash.',
    '            users: { exclude: [ password_hash ] } # or add { method: diff, key: [id] }',
    expect.stringMatching(/^ {12}# Left out odd\. /),
    '',
  ]);
  expect(await app.luge('init', '--update')).toContain('app: no table to add');
  expect(app.file()).toBe(written);
  await app.luge('sync');
  expect(await app.read('out/app', 'users')).toEqual([{ id: 1 }]);
});

test('init --update ties new tables to tenants through those that the share has', async () => {
  const app = await shop(
    `CREATE TABLE orders (id INT PRIMARY KEY, tenant_id INT); CREATE TABLE countries (code TEXT PRIMARY KEY, tenant_id INT);
    CREATE TABLE lines (order_id INT NOT NULL REFERENCES orders (id));
    CREATE TABLE rates (code TEXT NOT NULL REFERENCES countries (code))`,
    { tenantColumn: 'tenant_id', tables: { sales: { from: 'orders' }, countries: { everyTenant: true } } },
  );

  expect(await app.luge('init', '--update', 'app')).toMatch(/delivered nothing yet.*Left out rates\./s);

  expect(parse(app.file()).shares.app.tables).toEqual({
    sales: { from: 'orders' },
    countries: { everyTenant: true },
    lines: { tenantVia: { order_id: 'sales.id' } },
  });
  await app.luge('check');
});
