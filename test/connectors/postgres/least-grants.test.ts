// The suites in test/sources and test/targets run under the manual's grants too. These are the cases that they lack.
import { describe, expect, test } from '@jest/globals';
import { checkAllTables } from '../../../src/discovery/check-starter-tables.ts';
import { complaints } from '../../stores/every-route.ts';
import { eventually } from '../../support/eventually.ts';
import { loadingRole, readingRole } from '../../support/postgres-roles.ts';
import { testShare } from '../../support/test-share.ts';
import { loading, table } from '../targets/loading.ts';
import { postgresShops, sourceAt } from './shop.ts';

const shop = postgresShops();

describe('a source', () => {
  async function shared(sql, settings = {}, without?) {
    const place = await shop(sql);
    const { role, url } = await readingRole(place, ['t'], without);
    const share = testShare({ source: { type: 'postgres', url } }, { tables: { t: settings } });
    const query = (more) => place.query(more.replaceAll('reader', role));
    return { ...share, query, url, connect: place.connect };
  }

  test.each([
    ['CONNECT', /CONNECT/],
    ['USAGE', /USAGE ON SCHEMA "public"/],
    ['SELECT', /SELECT ON "public"."t"/],
  ])('check names a missing %s', async (privilege, words) => {
    const t = await shared('CREATE TABLE t (id int)', {}, privilege);
    expect(await complaints(t)).toEqual([expect.stringMatching(words)]);
  });

  test('a table of the same name further down the search path does not stand in for one that lost its USAGE', async () => {
    const t = await shared(`CREATE TABLE t AS SELECT 'other' AS v;
      CREATE SCHEMA sales; CREATE TABLE sales.t AS SELECT 'meant' AS v`);
    await t.query(`ALTER ROLE reader SET search_path = sales, public;
      GRANT USAGE ON SCHEMA sales TO reader; GRANT SELECT ON sales.t TO reader`);
    await t.sync();
    await t.query('REVOKE USAGE ON SCHEMA sales FROM reader');
    await expect(t.sync()).rejects.toMatchObject({ code: 'access-denied' });
    expect(await t.read()).toEqual([['meant']]);
  });

  test.each([
    ['"$user", public', 'reader'],
    ['nowhere , "Odd, ""one""",public', 'Odd, "one"'],
    ['nowhere,PUBLIC', 'public'],
  ])('under the search path %s, a bare name means what it does to the server', async (path, schema) => {
    const t = await shared('CREATE TABLE t (id int)');
    for (const other of ['reader', '"Odd, ""one"""'])
      await t.query(`CREATE SCHEMA ${other} AUTHORIZATION reader CREATE TABLE t (id int)`);
    const { plan } = sourceAt(
      `${t.url}?options=${encodeURIComponent(`-csearch_path=${path.replaceAll(' ', '\\ ')}`)}`,
    );
    expect((await plan()).table.path).toEqual([schema.replace('reader', new URL(t.url).username), 't']);
  });

  test('partitions that it may not read by themselves are read side by side, and init finds their table', async () => {
    const t = await shared(`CREATE TABLE t (id int, pad text) PARTITION BY LIST (id); CREATE SCHEMA closed;
      CREATE TABLE closed.part PARTITION OF t DEFAULT; CREATE TABLE other (id int);
      INSERT INTO t SELECT n, repeat('x', 1000) FROM generate_series(1, 20000) n`);
    const { rows } = await sourceAt(t.url, { readers: 2 }).read();
    const readers = await t.query(`SELECT FROM pg_stat_activity WHERE usename = 'reader'`);
    expect([rows, readers.length]).toEqual([20000, 2]);
    const found = await checkAllTables(t.connections, { name: 'acme', source: 'source', store: 'out' });
    expect(found).toMatchObject([{ name: 't', obstacle: undefined }]);
  });

  test("another user's transaction is seen before it has written", async () => {
    const t = await shared('CREATE TABLE t AS SELECT 1 AS id');
    const { highMark, check } = sourceAt(t.url);
    const other = await t.connect();
    await other.query('BEGIN; SELECT 1');
    expect((await highMark('id', { low: '0' })).open).toHaveLength(1);
    await other.query('COMMIT');
    await eventually(async () => expect((await highMark('id', { low: '0' })).open).toEqual([]));
    expect(JSON.stringify(await check({ method: 'append', cursor: 'id' }))).not.toContain('transactions');
  });

  test.each([
    ["its owner's", 'ALTER VIEW t OWNER TO reader'],
    ["the user's own", 'ALTER VIEW t SET (security_invoker)'],
  ])('a view that reads by %s grants on some columns is delivered', async (_, sql) => {
    const t = await shared(
      `CREATE TABLE base AS SELECT 1 AS id, 's' AS secret; CREATE VIEW t AS SELECT id FROM base`,
    );
    await t.query(`GRANT SELECT (id) ON base TO reader; ${sql}`);
    expect(await complaints(t)).toEqual([]);
    await t.sync();
    expect(await t.read()).toEqual([['1']]);
  });

  test("check names a view's function that the user may not run", async () => {
    const t =
      await shared(`CREATE FUNCTION price() RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
      REVOKE ALL ON FUNCTION price FROM PUBLIC; CREATE VIEW t AS SELECT 1 AS id, price()`);
    expect(await complaints(t)).toEqual([expect.stringContaining('permission denied for function price')]);
  });
});

describe('a target', () => {
  const keyed = { method: 'update-append', key: 'id', cursor: 'n' };

  async function mart(without?) {
    const place = await shop('SELECT');
    const { role, url } = await loadingRole(place, 'acme', without);
    const target = async () => ({ connections: { target: { type: 'postgres', url } }, schema: 'acme' });
    const t = await loading(target, 'id INT, n INT', keyed);
    return { ...t, admin: (sql) => place.query(sql.replaceAll('loader', role)) };
  }

  test.each([
    ['CONNECT', /CONNECT/],
    ['TEMP', /lacks TEMP on the database/],
    ['USAGE', /lacks USAGE on schema "acme"/],
    ['CREATE', /lacks CREATE on schema "acme"/],
  ])('check names a missing %s', async (privilege, words) => {
    expect(await complaints((await mart(privilege)).acme)).toEqual([expect.stringMatching(words)]);
  });

  test('CREATE on the database does in place of the grants on the schema', async () => {
    const t = await mart();
    await t.admin(`DROP SCHEMA acme; DO $$ BEGIN
      EXECUTE format('GRANT CREATE ON DATABASE %I TO loader', current_database()); END $$`);
    expect(await complaints(t.acme)).toEqual([]);
    await t.change('INSERT INTO t VALUES (1, 1)');
    expect(await t.rows('id')).toEqual(table('1'));
  });

  test('a current schema that has lost its USAGE is not replaced by the next on the search path', async () => {
    const t = await mart();
    await t.admin('ALTER ROLE loader SET search_path = acme, public; GRANT ALL ON SCHEMA public TO loader');
    t.acme.configure({ destinations: { mart: { connection: 'target' } } });
    await t.change('INSERT INTO t VALUES (1, 1)');
    await t.admin('REVOKE USAGE ON SCHEMA acme FROM loader');
    await expect(t.change('UPDATE t SET n = 2')).rejects.toThrow('permission denied for schema acme');
    expect(await t.admin(`SELECT FROM pg_tables WHERE schemaname = 'public'`)).toEqual([]);
  });

  test('a policy that would hide rows from a merge stops the load, and check names it', async () => {
    const t = await mart();
    await t.change('INSERT INTO t VALUES (1, 1), (2, 2)');
    await t.admin(`ALTER TABLE acme.t_history ENABLE ROW LEVEL SECURITY;
      CREATE POLICY one ON acme.t_history USING (id = 1); CREATE POLICY adding ON acme.t_history FOR INSERT WITH CHECK (true)`);
    expect(await complaints(t.acme)).toEqual([]);

    await t.admin('ALTER TABLE acme.t_history FORCE ROW LEVEL SECURITY');
    const outcome = await t.change('UPDATE t SET n = 3 WHERE id = 2').catch((error) => error);
    expect(await t.admin('SELECT n FROM acme.t_history WHERE id = 2 AND _is_current')).toEqual([{ n: 2 }]);
    expect(outcome).toMatchObject({ code: 'access-denied', hint: expect.stringContaining('NO FORCE') });
    expect(await complaints(t.acme)).toEqual([expect.stringMatching(/^Row-level security .* "t_history"/)]);

    await t.admin('ALTER ROLE loader BYPASSRLS');
    await t.load();
    expect(await t.history('id, n')).toEqual(table('1 1 current', '2 2 closed', '2 3 current'));
  });

  test("check names Luge's tables that have passed to another owner, as after a restore", async () => {
    const t = await mart();
    await t.change('INSERT INTO t VALUES (1, 1)');
    await t.admin(`ALTER TABLE acme.t_history OWNER TO CURRENT_USER; ALTER TABLE acme._luge_loads OWNER TO CURRENT_USER;
      GRANT SELECT ON acme._luge_loads, acme.t_history TO loader`);
    expect(await complaints(t.acme)).toEqual([
      expect.stringContaining('lacks INSERT, UPDATE on "_luge_loads"'),
      expect.stringContaining('lacks INSERT, UPDATE, DELETE on "t_history"'),
    ]);
    await t.admin('GRANT ALL ON ALL TABLES IN SCHEMA acme TO loader');
    expect(await complaints(t.acme)).toEqual([expect.stringContaining('does not own "t_history"')]);
  });
});
