import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { readdirSync } from 'node:fs';
import { duckdbFile } from '../support/duckdb.ts';
import { eventually } from '../support/eventually.ts';
import { startPostgres } from '../support/postgres.ts';
import { project } from '../support/project.ts';
import { expectPassed } from './deep-check.ts';

let postgres;
beforeAll(async () => (postgres = await startPostgres()));
afterAll(() => postgres.stop());

const out = { type: 'local', path: 'out' };
const everything = `SELECT nspname, relname FROM pg_namespace AS n LEFT JOIN pg_class ON relnamespace = n.oid
  WHERE nspname !~ '^(pg_|information_schema)' ORDER BY 1, 2`;

/** A database that is a share's source and its destination. */
async function shop() {
  const database = await postgres.createDatabase();
  await database.query(
    `CREATE TABLE orders (id int, card text); INSERT INTO orders VALUES (1, 'Zr9-private')`,
  );
  const destinations = { mart: { connection: 'shop', schema: 'mart' } };
  const folder = project({
    connections: { shop: { type: 'postgres', url: database.url }, out },
    shares: { acme: { source: 'shop', store: 'out', tables: { orders: {} }, destinations } },
  });
  return { ...database, ...folder };
}

test('Postgres passes as a source and a target, in a schema that a share loads into and keeps', async () => {
  const { luge, json, query, url, directory } = await shop();
  await luge('sync');
  const state = async () => [
    await query(everything),
    await query('TABLE mart._luge_loads'),
    readdirSync(`${directory}/out`, { recursive: true }),
  ];
  const before = await state();
  const report = await json('check', '--deep', '--schema', 'mart');
  expect(report.connections).toMatchObject([
    { name: 'shop', type: 'postgres', role: 'source', store: 'local' },
    { name: 'shop', type: 'postgres', role: 'target' },
  ]);
  expectPassed(report.connections[0].findings, 6);
  expectPassed(report.connections[1].findings, 7);
  expect(await state()).toEqual(before);
  for (const kept of [new URL(url).password, 'Zr9-private', 'orders'])
    expect(JSON.stringify(report)).not.toContain(kept);
});

test('a DuckDB file that no share uses yet passes in both roles, and keeps no schema of the check', async () => {
  const { connection, query } = duckdbFile();
  await query('CREATE TABLE orders (id INT)');
  const { luge } = project({ connections: { shop: connection } });
  const report = await luge('check', '--deep', '--schema', 'Try "it"');
  expect(report).toMatch(/^Luge \d.*, Node v\d.*\nshop \(duckdb\) as a source: [\d.]+ s\n/);
  expect(report).toMatch(/ok +schema changes, type1 +Every value arrived/);
  expect(report.match(/^ {2}ok /gm)).toHaveLength(6 + 1 + 14 + 1);
  const names =
    'SELECT schema_name AS name FROM duckdb_schemas() WHERE NOT internal UNION ALL SELECT table_name FROM duckdb_tables()';
  expect(await query(names)).toEqual([{ name: 'orders' }]);
});

test('a missing source file fails, and neither it nor a target or store that is not there yet is left', async () => {
  const { run, directory } = project({
    connections: {
      shop: { type: 'duckdb', path: 'shop.duckdb' },
      mart: { type: 'duckdb', path: 'mart.duckdb' },
      out,
    },
    shares: {
      acme: {
        source: 'shop',
        store: 'out',
        tables: { orders: {} },
        destinations: { a: { connection: 'mart' } },
      },
    },
  });
  const { code, stdout } = await run('check', 'acme', '--deep', '--schema', 'main');
  expect(stdout).toMatch(/error +set-up +There is no DuckDB file/);
  expect(stdout.match(/Every value arrived/g)).toHaveLength(7);
  expect([code, readdirSync(directory)]).toEqual([1, ['luge.yaml']]);
});

test('a user who may not make tables is told so once', async () => {
  const { query, url, write, run } = await shop();
  await query(`CREATE USER reader PASSWORD 'reader-secret'`);
  write({
    connections: { shop: { type: 'postgres', url: url.replace(/luge:.*@/, 'reader:reader-secret@') } },
  });
  const { code, stdout } = await run('check', '--deep', '--schema', 'public');
  expect(stdout.match(/error +set-up +.*permission denied for schema public/g)).toHaveLength(2);
  expect([code, stdout.match(/Nothing is left/g).length]).toEqual([1, 2]);
});

test('Ctrl-C stops the trials, and removes what they made', async () => {
  const { start, query, directory } = await shop();
  const before = await query(everything);
  const check = start('check', '--deep', '--schema', 'scratch');
  await eventually(() => expect(readdirSync(`${directory}/out/acme/_luge`)).toHaveLength(1));
  expect(await check.stop('SIGINT')).toBe(130);
  expect(check.output.stdout).toMatch(/as a source.*\n +ok +clean-up +Nothing is left.\n$/);
  expect([await query(everything), readdirSync(directory)]).toEqual([before, ['luge.yaml']]);
});

test.each([
  [['--deep'], 'needs a schema'],
  [['--schema', 'scratch'], 'Add --deep'],
  [['--deep', '--schema', 'scratch', '--connection', 'out'], 'no database connection called "out"'],
])('check %s says what is missing', async (options, message) => {
  const { code, stderr } = await project({ connections: { out } }).run('check', ...options);
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
});
