import { expect, test } from '@jest/globals';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { loadConfig } from '../../src/config/load-config.ts';
import { postgresShops } from '../connectors/postgres/shop.ts';
import { duckdbFile } from '../support/duckdb.ts';
import { project } from '../support/project.ts';

const shop = postgresShops();
const fileOf = (luge) => readFileSync(join(luge.directory, 'luge.yaml'), 'utf8');

test('init leaves out what would fail check, and says why', async () => {
  const { asUser } = await shop(`
    CREATE TABLE good (id int); CREATE TABLE partly (id int, secret text);
    CREATE VIEW keyless AS SELECT now() AS created_at, now() AS updated_at;
    CREATE MATERIALIZED VIEW unfilled AS TABLE good WITH NO DATA;
    CREATE TABLE secured (id int); ALTER TABLE secured ENABLE ROW LEVEL SECURITY;
    CREATE VIEW over_secured AS TABLE secured; CREATE VIEW orphan AS TABLE partly;
    CREATE TABLE "no\ncolumns" (); CREATE TABLE twins (id int, "ID" int)`);
  const { url } = await asUser(`GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader;
    REVOKE SELECT ON partly FROM reader; GRANT SELECT (id) ON partly TO reader;
    ALTER VIEW over_secured OWNER TO reader; ALTER VIEW orphan OWNER TO reader`);
  const luge = project(undefined, { SOURCE_URL: url });

  const printed = await luge.luge('init', url);

  const written = fileOf(luge);
  expect(Object.keys(parse(written).shares.source.tables)).toEqual(['good', 'keyless', 'partly']);
  for (const text of [printed, written]) {
    expect(text).toMatch(/Left out unfilled\. .*REFRESH MATERIALIZED VIEW/);
    expect(text).toMatch(/Left out over_secured\. .*rowSecurity: true/);
  }
  expect(written).toContain('given a key, { method: update-append, key: […], cursor: updated_at }');
  expect(await luge.run('check')).toMatchObject({ code: 0 });
});

test('init suggests diff for a primary key, and a cursor for a table without one', async () => {
  const database = duckdbFile();
  await database.query(`CREATE TABLE lines ("order no" INT, line INT, updated_at TIMESTAMP, PRIMARY KEY ("order no", line));
    CREATE TABLE guessed (id INT, updated_at TIMESTAMP); CREATE TABLE plain (id INT)`);
  const luge = project({ connections: { app: database.connection } });
  await luge.luge('init', 'app');

  const written = fileOf(luge);
  expect(written).toContain('lines: {} # or { method: diff, key: ["order no", line] }\n');
  expect(written).toContain('guessed: {} # or { method: update-append, key: [id], cursor: updated_at }\n');
  expect(written).toContain('plain: {}\n');
});

test('init says why it cannot add a share', async () => {
  const database = duckdbFile();
  await database.query('CREATE TABLE t (id INT)');
  const luge = project({ connections: { app: database.connection } });
  await luge.luge('init', 'app');
  const refusal = async (name) => (await luge.run('init', name)).stderr;

  expect(await refusal('app')).toContain('has a share named "app" already');
  expect(await refusal('out')).toContain('"out" is no database');
  expect(await refusal('postgres://me:hunter2@127.0.0.1/db')).toMatch(/^(?!.*hunter2).*no such connection/s);
});

const tenantTables = `
  CREATE TABLE tenants (id INT PRIMARY KEY, name TEXT);
  CREATE TABLE countries (code TEXT PRIMARY KEY, api_key TEXT);
  CREATE TABLE users (id INT PRIMARY KEY, org_id INT NOT NULL REFERENCES tenants (id), password_hash TEXT, token_count INT);
  CREATE TABLE accounts (id INT PRIMARY KEY, tenant_id INT NOT NULL REFERENCES tenants (id));
  CREATE TABLE orders (id INT PRIMARY KEY, tenant_id INT NOT NULL, country TEXT REFERENCES countries (code));
  CREATE TABLE order_lines (account_id INT NOT NULL REFERENCES accounts (id), order_id INT REFERENCES orders (id), line INT,
    PRIMARY KEY (order_id, line));
  CREATE TABLE parcels (author INT REFERENCES accounts (id), l INT NOT NULL, o INT NOT NULL,
    FOREIGN KEY (o, l) REFERENCES order_lines (order_id, line));
  CREATE TABLE notes (id INT PRIMARY KEY, order_id INT REFERENCES orders (id), reply_to INT REFERENCES notes (id));
  CREATE TABLE sessions (token TEXT PRIMARY KEY, user_id INT NOT NULL REFERENCES users (id));
  CREATE TABLE transfers (payer INT NOT NULL REFERENCES accounts (id), payee INT NOT NULL REFERENCES accounts (id));
  CREATE TABLE uploads (order_id INT REFERENCES orders (id), account_id INT REFERENCES accounts (id))`;

const withTenants = {
  Postgres: async () => ({ type: 'postgres', url: (await shop(tenantTables)).url }),
  async DuckDB() {
    const database = duckdbFile();
    await database.query(tenantTables);
    return database.connection;
  },
};

test.each(Object.keys(withTenants))("init follows %s's foreign keys to the tenant column", async (source) => {
  const luge = project({ connections: { app: await withTenants[source]() } });
  const printed = await luge.luge('init', 'app', '--tenant-column', 'tenant_id');

  const written = fileOf(luge);
  expect(parse(written).shares.app.tenantColumn).toBe('tenant_id');
  expect(parse(written).shares.app.tables).toEqual({
    tenants: { tenantColumn: 'id' },
    users: { tenantColumn: 'org_id', exclude: ['password_hash'] },
    accounts: {},
    orders: {},
    order_lines: { tenantVia: { order_id: 'orders.id' } },
    parcels: { tenantVia: { o: 'order_lines.order_id', l: 'order_lines.line' } },
    notes: { tenantVia: { order_id: 'orders.id' } },
    sessions: { tenantVia: { user_id: 'users.id' } },
  });
  for (const text of [printed, written]) {
    expect(text).toMatch(/Left out countries\. It has no tenant_id.*everyTenant/);
    expect(text).toMatch(/Left out transfers\. .*accounts \(payer\) or accounts \(payee\)/);
    expect(text).toMatch(/Left out uploads\. /);
    expect(text).toContain('Placed by orders (order_id), though its rows could also belong to accounts');
    expect(text).toContain('A row whose order_id is NULL goes to no tenant');
    expect(text).toContain('ARE shared, as they are keys: token');
  }
  expect(written).toContain('# transfers: { tenantVia: { payer: accounts.id } }');
  expect(await luge.run('check')).toMatchObject({ code: 0 });

  const path = join(luge.directory, 'luge.yaml');
  writeFileSync(path, written.replace(/# (?=destinations:| *globex:|countries:)/g, ''));
  expect((await loadConfig(path)).shares[0]).toMatchObject({
    tables: { countries: { everyTenant: true, exclude: ['api_key'] } },
    destinations: { globex: { tenant: 17 } },
  });
});

test("init gives a lake all tenants' rows, and refuses a tenant column that no table has", async () => {
  const luge = project({ connections: { app: await withTenants.DuckDB() } });
  expect((await luge.run('init', 'app', '--tenant-column', 'tenantid')).stderr).toContain(
    'Did you mean "tenant_id"?',
  );

  await luge.luge('init', 'app', '--tenant-column', 'tenant_id', '--lake');
  const path = join(luge.directory, 'luge.yaml');
  writeFileSync(path, fileOf(luge).replace('# globex:', 'globex:'));
  expect((await loadConfig(path)).shares[0].destinations).toMatchObject({
    lake: { allTenants: true },
    globex: { tenant: 17 },
  });
});

test('init excludes likely secrets', async () => {
  const database = duckdbFile();
  const secrets = [
    'password',
    'passwordHash',
    'encrypted_password',
    'reset_token',
    'API_KEY',
    'apikey',
    'otp_secret',
    'private_key_pem',
  ];
  const others = [
    'token_type',
    'next_page_token',
    'public_key',
    'content_hash',
    'secretary',
    'compass',
    'api_key_id',
  ];
  await database.query(`CREATE TABLE vault (secret TEXT); CREATE TABLE users (${[...secrets, ...others].map((name) => `${name} TEXT`)},
    otp INT, token_count INT, max_token INT, has_password BOOLEAN, password_changed_at TIMESTAMP)`);
  const luge = project({ connections: { app: database.connection } });

  expect(await luge.luge('init', 'app')).toMatch(/users: Likely secrets.*Left out vault/s);
  expect(parse(fileOf(luge)).shares.app.tables).toEqual({ users: { exclude: [...secrets, 'otp'] } });
});
