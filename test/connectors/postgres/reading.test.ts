import { describe, expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Database } from '../../../src/connectors/postgres/database.ts';
import { postgresSettings } from '../../../src/connectors/postgres/settings.ts';
import { CopyReader } from '../../../src/connectors/postgres/source/binary/copy-reader.ts';
import { eventually } from '../../support/eventually.ts';
import { program } from '../../support/programs.ts';
import { temporaryFolder, testJob } from '../../support/temporary-folder.ts';
import { postgresShops, sourceAt } from './shop.ts';

const shop = postgresShops();

/** Few rows on many pages: large enough to be split, and quick to make. */
const fill = (table, rows = 6000, first = 1) =>
  `INSERT INTO ${table} SELECT i, repeat(md5(i::text), 25) FROM generate_series(${first}, ${first + rows - 1}) i`;
const sparse = 'WITH (fillfactor = 10)';
const large = `CREATE TABLE t (id int, v text) ${sparse}; ${fill('t')}`;
const summary = `SELECT count(*)::int AS rows, md5(string_agg(id || v, '' ORDER BY id)) AS digest`;
const readers = (query) =>
  query(
    `SELECT query FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'luge reader'`,
  );
const ids = async ({ select }) => (await select('SELECT id FROM parts ORDER BY id')).map(({ id }) => id);
const smallParts = { partBytes: 20_000 };

describe('the catalog', () => {
  test('names a table as the search path does, with its key in order', async () => {
    const { source } = await shop(`
      CREATE SCHEMA "Sales.EU"; CREATE TABLE "Sales.EU"."Ör""der's" (a int, b varchar(3), PRIMARY KEY (b, a));
      CREATE TABLE other (); CREATE VIEW "V" AS SELECT 1 AS one`);
    expect(await source.catalog([`sales.eu.ör"der's`, 'v', 'x\0\\'])).toMatchObject([
      {
        names: [`Sales.EU.Ör"der's`],
        primaryKey: ['b', 'a'],
        columns: [{}, { sourceType: 'character varying(3)' }],
      },
      { names: ['V', 'public.V'], kind: 'view' },
    ]);
  });

  test('lists a partitioned table once, and still finds a partition by name', async () => {
    const { source, read } = await shop(`CREATE TABLE t (id int) PARTITION BY LIST (id);
      CREATE TABLE t1 PARTITION OF t DEFAULT; INSERT INTO t VALUES (1)`);
    expect((await source.catalog()).map(({ names }) => names[0])).toEqual(['t']);
    expect(await ids(await read({ from: 't1' }))).toEqual([1]);
  });

  test.each([
    ['(id int PRIMARY KEY, n int)', true],
    ['(id int NOT NULL, n int, UNIQUE (id) INCLUDE (n))', true],
    ['(id int UNIQUE, n int)', false],
    ['(id int, n int, PRIMARY KEY (id, n))', false],
    ['(id int NOT NULL, n int); CREATE UNIQUE INDEX ON t (id) WHERE n > 0', false],
    ['(id int NOT NULL, n int); CREATE UNIQUE INDEX ON t (id, (n + 1))', false],
    ['(id int PRIMARY KEY, n int); CREATE TABLE child () INHERITS (t)', false],
    ['(id int PRIMARY KEY, n int) PARTITION BY LIST (id); CREATE TABLE t1 PARTITION OF t DEFAULT', true],
    [
      '(id int NOT NULL, n int) PARTITION BY LIST (id); CREATE TABLE t1 PARTITION OF t DEFAULT; CREATE UNIQUE INDEX ON ONLY t (id)',
      false,
    ],
  ])('whether id is unique in %s: %s', async (definition, unique) => {
    const { read } = await shop(`CREATE TABLE t ${definition}`);
    expect((await read({ method: 'update-append', key: 'id', cursor: 'n' })).keyIsUnique).toBe(unique);
  });
});

describe('what can be read', () => {
  test.each([
    [
      'a materialized view',
      `CREATE TABLE base (id int, v text); ${fill('base')}; CREATE MATERIALIZED VIEW t ${sparse} AS TABLE base`,
    ],
    ['a view', `CREATE TABLE base (id int, v text); ${fill('base')}; CREATE VIEW t AS TABLE base`],
    [
      'a partitioned table',
      `CREATE TABLE t (id int, v text) PARTITION BY RANGE (id); CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (1000) ${sparse};
       CREATE TABLE t2 PARTITION OF t DEFAULT ${sparse}; ${fill('t')}`,
    ],
    [
      'a table with children',
      `CREATE TABLE t (id int, v text); CREATE TABLE child (more int) INHERITS (t) ${sparse}; ${fill('t', 10)}; ${fill('child', 5990, 11)}`,
    ],
  ])('%s arrives whole', async (_, sql) => {
    const { read, query } = await shop(sql, { readers: 3 });
    const { select, rows } = await read();
    expect(rows).toBe(6000);
    expect(await select(`${summary} FROM parts`)).toEqual(await query(`${summary} FROM t`));
  });

  test('a foreign table arrives whole, and is never taken to be unchanged', async () => {
    const { server, url, query, read, token, check } = await shop('CREATE TABLE base AS SELECT 1 AS id');
    const { username, password, pathname } = new URL(url);
    await query(`CREATE EXTENSION postgres_fdw;
      CREATE SERVER self FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port '${server.port}', dbname '${pathname.slice(1)}');
      CREATE USER MAPPING FOR PUBLIC SERVER self OPTIONS (user '${username}', password '${password}');
      CREATE FOREIGN TABLE t (id int) SERVER self OPTIONS (table_name 'base')`);
    expect(await ids(await read())).toEqual([1]);
    expect(await token()).toBeUndefined();
    expect((await check({ method: 'append', cursor: 'id' }))[1].message).toContain('another server');
  });

  test('a value far larger than a batch, among notices from the server', async () => {
    const { read } = await shop(`
      CREATE FUNCTION noisy(n int) RETURNS text LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE 'row'; RETURN repeat('é', n); END $$;
      CREATE VIEW t AS SELECT id, noisy(CASE id WHEN 2 THEN 20000000 ELSE id END) AS v FROM generate_series(1, 3) id`);
    const { select } = await read();
    expect(
      await select(`SELECT length(v)::int AS n, replace(v, 'é', '') AS rest FROM parts ORDER BY id`),
    ).toEqual([1, 20_000_000, 3].map((n) => ({ n, rest: '' })));
  });

  test('over TLS', async () => {
    const { url, query } = await shop(large);
    const folder = temporaryFolder();
    const request =
      'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key -out crt';
    execFileSync(await program('openssl', 'openssl'), request.split(' '), { cwd: folder, stdio: 'pipe' });
    for (const name of ['key', 'crt']) {
      const lines = readFileSync(join(folder, name), 'utf8').trim().split('\n');
      await query(
        `COPY (VALUES ${lines.map((line) => `('${line}')`)}) TO PROGRAM 'umask 077; cat > server.${name}'`,
      );
    }
    await query('ALTER SYSTEM SET ssl = on');
    await query('SELECT pg_reload_conf()');

    const trusting = sourceAt(`${url}?sslmode=verify-full&sslrootcert=${join(folder, 'crt')}`);
    await eventually(() => trusting.plan());

    expect(await (await trusting.read()).select(`${summary} FROM parts`)).toEqual(
      await query(`${summary} FROM t`),
    );
    await expect(sourceAt(`${url}?sslmode=require`).plan()).resolves.toBeDefined();
    await expect(sourceAt(`${url}?sslmode=verify-full&sslrootcert=system`).plan()).rejects.toMatchObject({
      code: 'login-failed',
    });
  });
});

describe('one snapshot', () => {
  test('readers side by side see none of the writes made meanwhile, and neither does the token', async () => {
    const { query, extract, drain, isUnchanged } = await shop(large, { readers: 3 });
    const before = await query(`${summary} FROM t`);
    const extraction = await extract({}, smallParts);
    await eventually(async () =>
      expect((await readers(query)).filter(({ query }) => query.includes('COPY'))).toHaveLength(3),
    );

    await query(
      `UPDATE t SET v = 'new' WHERE id % 3 = 0; DELETE FROM t WHERE id % 3 = 1; ${fill('t', 100, 7000)}`,
    );
    const read = await drain(extraction);

    expect(await read.select(`${summary} FROM parts`)).toEqual(before);
    expect(JSON.parse(read.token).rows).toBe(read.rows);
    expect(await isUnchanged(read.token)).toBe(false);
    expect(await readers(query)).toEqual([]);
  });

  test('a partition attached meanwhile is left out whole', async () => {
    const { query, extract, drain } = await shop(
      `CREATE TABLE t (id int, v text) PARTITION BY RANGE (id); CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (9000) ${sparse};
       CREATE TABLE t2 (LIKE t) ${sparse}; ${fill('t')}; ${fill('t2', 6000, 9000)}`,
      { readers: 2 },
    );
    const extraction = await extract({}, smallParts);
    await query('ALTER TABLE t ATTACH PARTITION t2 DEFAULT');
    expect((await drain(extraction)).rows).toBe(6000);
  });

  test('a table that is being emptied and refilled is read after that, not as empty', async () => {
    const { query, connect, read } = await shop('CREATE TABLE t AS SELECT 1 AS id');
    const refill = await connect();
    await refill.query('BEGIN; TRUNCATE t; INSERT INTO t VALUES (2)');
    const reading = read();
    await eventually(async () =>
      expect(await query('SELECT FROM pg_locks WHERE NOT granted')).toHaveLength(1),
    );
    await refill.query('COMMIT');
    expect(await ids(await reading)).toEqual([2]);
  });

  test('a column retyped after the sync was planned is not misread', async () => {
    const { query, plan, extract } = await shop('CREATE TABLE t AS SELECT 1 AS id');
    const stale = await plan();
    await query('ALTER TABLE t ALTER id TYPE real');
    await expect(extract({}, { plan: stale })).rejects.toMatchObject({ code: 'unavailable' });
    expect(await readers(query)).toEqual([]);
  });

  test('a window is read by its index, with its NULLs, before any statistics are gathered', async () => {
    const { query, plan, read, highMark, source } = await shop(
      'CREATE TABLE t AS SELECT nullif(i, 1) AS id FROM generate_series(1, 100) i; CREATE INDEX ON t (id)',
    );
    const table = { method: 'append', cursor: 'id' };
    const window = { column: (await plan(table)).cursor[0], low: '99' };

    await highMark('id', { low: '99' });
    expect(await ids(await read(table, { rows: { kind: 'window', window }, nextWindow: window }))).toEqual([
      99,
      100,
      null,
    ]);

    // Sessions report their counts as they end. The one scan is CREATE INDEX's.
    await source.close();
    await eventually(async () => {
      const [counts] = await query(`SELECT seq_scan::int, idx_scan::int FROM pg_stat_user_tables`);
      expect(counts.idx_scan).toBeGreaterThan(2);
      expect(counts.seq_scan).toBeLessThan(2);
    });
  });
});

describe('resources', () => {
  test('parts are near the size asked for, are made only as they are taken, and progress is reported', async () => {
    const { extract, drain } = await shop(large, { readers: 2 });
    const reports = [];
    const job = testJob({ report: (progress) => reports.push(progress) });
    const extraction = await extract({}, smallParts, job);
    const parts = extraction.parts[Symbol.asyncIterator]();
    const first = (await parts.next()).value;
    await new Promise((resolve) => setTimeout(resolve, 300));
    expect(readdirSync(job.scratch).length).toBeLessThan(5);

    const rest = await drain({ ...extraction, parts });

    expect(first.rows + rest.rows).toBe(6000);
    for (const { bytes } of rest.parts.slice(0, -1)) expect(Math.abs(bytes - 20_000)).toBeLessThan(4000);
    expect(reports.at(-1)).toMatchObject({ step: 'reading', rows: 6000 });
  });

  test('one connection is enough, and a large read gives way to others', async () => {
    const alone = await shop(large, { readers: 4, maxConnections: 1 });
    expect((await alone.read()).rows).toBe(6000);

    const { extract, drain, read } = sourceAt(alone.url, { readers: 4, maxConnections: 2 });
    const both = await Promise.all([extract({}, smallParts).then(drain), read()]);
    expect(both.map(({ rows }) => rows)).toEqual([6000, 6000]);
  });

  test('a server that refuses further connections is read through one', async () => {
    const { asUser } = await shop(large, { readers: 3 });
    const { read } = await asUser('GRANT SELECT ON t TO reader; ALTER USER reader CONNECTION LIMIT 1');
    expect((await read()).rows).toBe(6000);
  });

  test('an abort stops the query on the server', async () => {
    const { query, extract, drain } = await shop('CREATE VIEW t AS SELECT 1 AS id FROM pg_sleep(600)');
    const controller = new AbortController();
    const reading = drain(await extract({}, {}, testJob({ signal: controller.signal })));
    await eventually(async () =>
      expect(await query(`SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'`)).toHaveLength(1),
    );

    controller.abort(new Error('paused'));

    await expect(reading).rejects.toThrow('paused');
    await eventually(async () => expect(await readers(query)).toEqual([]));
  });

  test('closing in the middle leaves no transaction open, and the source fit for use', async () => {
    const { query, extract, read } = await shop(large, { readers: 3, maxConnections: 3 });
    const extraction = await extract({}, smallParts);
    await extraction.parts[Symbol.asyncIterator]().next();
    await extraction.close();
    await eventually(async () => expect(await readers(query)).toEqual([]));
    expect((await read()).rows).toBe(6000);
  });

  test('a connection that is lost between two statements fails the read', async () => {
    const { url, query } = await shop(large);
    const database = new Database(postgresSettings.parse({ type: 'postgres', url }), 'shop');
    const session = await database.connect();
    const { stream } = session.client.connection;
    const closed = new Promise((resolve) => stream.once('close', resolve));
    await query(`SELECT pg_terminate_backend(${session.client.processID})`);
    await closed;
    const reader = new CopyReader(async (batch) => batch);

    await expect(reader.read(session, 'COPY t TO STDOUT (FORMAT binary)')).rejects.toMatchObject({
      code: 'unavailable',
    });
    await session.release();
    await database.close();
  }, 20_000);

  test('a reader that is cut off fails the read, in passing', async () => {
    const { query, extract, drain } = await shop(large, { readers: 2 });
    const extraction = await extract({}, smallParts);
    await eventually(async () =>
      expect((await readers(query)).filter(({ query }) => query.includes('COPY'))).toHaveLength(2),
    );
    await query(
      `SELECT pg_terminate_backend(max(pid)) FROM pg_stat_activity WHERE application_name = 'luge reader'`,
    );
    await expect(drain(extraction)).rejects.toMatchObject({ code: 'unavailable' });
  });

  test('an error late in the rows fails the read, without the value', async () => {
    const { read } = await shop(
      `CREATE VIEW t AS SELECT CASE WHEN i < 50000 THEN i::text ELSE 'ada' || i END::int FROM generate_series(1, 50000) i`,
    );
    const error = await read().catch((error) => error);
    expect(error.code).toBe('query-failed');
    expect(error.message).not.toContain('ada');
  });

  test('warm threads and connections let the process exit', async () => {
    const { url } = await shop(large);
    const script = `
      const { PostgresSource } = await import('./src/connectors/postgres/source/postgres-source.ts');
      const source = new PostgresSource({ url: process.argv[1], maxConnections: 4 }, 'shop');
      const plan = { settings: { method: 'full' }, key: [], cursor: [], table: (await source.catalog(['t']))[0] };
      const job = { signal: new AbortController().signal, report() {}, scratch: process.argv[2] };
      const { parts } = await source.extract({ plan, rows: { kind: 'all' }, partBytes: 1e9 }, job);
      for await (const { rows } of parts) console.log(rows);`;
    const args = ['--import=tsx', '--input-type=module', '-e', script, url, temporaryFolder()];
    expect(execFileSync(process.execPath, args, { encoding: 'utf8', timeout: 60_000 })).toBe('6000\n');
  });
});

describe('permissions', () => {
  test('SELECT is the only grant needed, and its lack is named', async () => {
    const { asUser } = await shop(
      'CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1); CREATE TABLE secret (id int)',
    );
    const { source, read, check, token } = await asUser(
      'GRANT SELECT ON t TO reader; ALTER USER reader SET statement_timeout = 60000',
    );

    expect(await ids(await read())).toEqual([1]);
    expect(await check({ method: 'append', cursor: 'id' })).toMatchObject([{ level: 'ok' }]);
    expect(await source.catalog()).toHaveLength(1);
    const refusal = { hint: expect.stringContaining('SELECT ON "public"."secret"') };
    await expect(read({ from: 'secret' })).rejects.toMatchObject({ code: 'access-denied', ...refusal });
    expect(await check({ from: 'secret' })).toMatchObject([{ level: 'error', ...refusal }]);
    expect(await token({ from: 'secret' })).toBeUndefined();
  });

  test('check warns where no index serves the cursor', async () => {
    const { check, query } = await shop(
      'CREATE TABLE t (at timestamptz, code text, id uuid PRIMARY KEY, span interval); CREATE INDEX ON t (code)',
    );
    const warning = async (cursor) => (await check({ method: 'append', cursor }))[1];

    expect(await warning('id')).toBeUndefined();
    expect((await warning('span')).message).toContain('bytes of its text');
    for (const cursor of ['at', 'code']) {
      await query((await warning(cursor)).hint.replace(/^Add one: (.*)\.$/, '$1'));
      expect(await warning(cursor)).toBeUndefined();
    }
  });
});
