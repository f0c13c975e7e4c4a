import { expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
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
