import { DuckDBInstance } from '@duckdb/node-api';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { appendFileSync, cpSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { engines } from '../../../src/destinations/lake/ddl/engines.ts';
import { lakeScript } from '../../../src/destinations/lake/ddl/lake-script.ts';
import { StorePath } from '../../../src/log/store-path.ts';
import { LocalStore } from '../../../src/stores/local/local-store.ts';
import { startGcs } from '../../support/gcs/server.ts';
import { startMinio } from '../../support/minio.ts';
import { project } from '../../support/project.ts';
import { expectToParse } from '../../support/sql-syntax.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';
import { keyed, orders, sharing } from '../sharing.ts';

let minio, gcs;
beforeAll(async () => ([minio, gcs] = await Promise.all([startMinio(), startGcs()])));
afterAll(() => Promise.all([minio.stop(), gcs.stop()]));

const visits = "CREATE TABLE visits AS SELECT 1 AS id, TIMESTAMP '2027-01-31 14:00:00' AS seen";

/** A lake with a table of each name. That called "visits" has a timestamp without a zone. */
async function lake(names: string[], inbox?, prefix = 'globex') {
  const share = await sharing(
    `${orders}; ${visits}`,
    keyed,
    { globex: { format: { type: 'lake' }, prefix } },
    { connections: inbox ? { inbox } : {} },
  );
  async function deliver(name) {
    share.acme.configure({ tables: { t: { ...keyed, from: name === 'visits' ? name : 't' } } });
    share.set({ globex: { format: { type: 'lake' }, prefix, tables: { t: { as: name } } } });
    await share.acme.sync();
    await share.change();
  }
  for (const name of names) await deliver(name);
  return { ...share, root: join(share.acme.directory, 'inbox', prefix) };
}

async function ddl(root, engine, ...options) {
  const luge = project(undefined, { ...minio.env, STORAGE_EMULATOR_HOST: gcs.endpoint });
  const result = await luge.run('ddl', root, '--for', engine, ...options);
  return { ...result, statements: statementsOf(result.stdout) };
}

function statementsOf(script: string) {
  const statements = script.replace(/^--.*$/gm, '').split(/;$/m);
  return statements.map((statement) => statement.trim().replace(/\n */g, ' ')).filter(Boolean);
}

/** sqlglot does not know this clause of BigQuery's, and would pass the whole statement through unread. */
const withoutConnection = (statement) => statement.replace(/ WITH CONNECTION `[^`]+`/, '');

const refusal = (code, words: RegExp) => ({ code, stdout: '', stderr: expect.stringMatching(words) });

test('each engine gets its own statements for a lake on S3, with no secret', async () => {
  const inbox = await minio.createBucket('inbox');
  await lake(['orders', 'visits'], inbox);
  const printed: any = {};
  for (const engine of ['athena', 'spark', 'databricks', 'duckdb']) {
    const { code, stdout, statements } = await ddl('s3://inbox/globex/', engine);
    expect(code).toBe(0);
    expect(stdout).toMatch(/New versions show by themselves/);
    expect(stdout).toMatch(/read at AWS_ENDPOINT_URL/);
    for (const secret of [...Object.values(minio.credentials), minio.endpoint])
      expect(stdout).not.toContain(secret);
    await expectToParse(engine, statements, [
      { pattern: /^LOAD /, grammar: 'https://duckdb.org/docs/stable/sql/statements/load_and_install' },
      {
        pattern: /^CREATE OR REPLACE SECRET/,
        grammar: 'https://duckdb.org/docs/stable/sql/statements/create_secret',
      },
    ]);
    printed[engine] = statements;
  }

  expect(printed.athena).toEqual([
    'CREATE DATABASE IF NOT EXISTS `luge_globex`',
    "CREATE EXTERNAL TABLE `luge_globex`.`orders` LOCATION 's3://inbox/globex/orders/' TBLPROPERTIES ('table_type' = 'DELTA')",
    expect.stringMatching(
      /`visits` .*'path' = 's3:\/\/inbox\/globex\/visits\/'.*'spark.sql.sources.provider'/,
    ),
  ]);
  expect(printed.spark).toContain(
    "CREATE TABLE `luge_globex`.`orders` USING DELTA LOCATION 's3a://inbox/globex/orders'",
  );
  expect(printed.databricks).toContain(
    "CREATE TABLE `luge_globex`.`visits` USING DELTA LOCATION 's3://inbox/globex/visits'",
  );
  expect(printed.duckdb).toContainEqual(
    expect.stringMatching(/credential_chain, SCOPE 's3:\/\/inbox\/globex\/'/),
  );

  expect(await ddl('s3://inbox/globex', 'bigquery')).toMatchObject(refusal(2, /Omni.*--connection/s));
  const omni = await ddl('s3://inbox/globex', 'bigquery', '--connection', 'shop.aws-us-east-1.inbox');
  expect(omni.statements[0]).toContain('WITH CONNECTION `shop.aws-us-east-1.inbox`');
  await expectToParse('bigquery', omni.statements.map(withoutConnection));
});

test("BigQuery reads Delta unless it lacks a type, and Snowflake Iceberg's latest finished version", async () => {
  const share = await lake(['orders', 'visits'], gcs.createBucket('lake'));
  await share.change('UPDATE visits SET seen = seen + INTERVAL 1 DAY');

  const bigquery = await ddl('gs://lake/globex', 'bigquery', '--schema', 'Shop');
  expect(bigquery.statements).toEqual([
    "CREATE OR REPLACE EXTERNAL TABLE `Shop`.`orders` WITH CONNECTION DEFAULT OPTIONS (format = 'DELTA_LAKE', uris = ['gs://lake/globex/orders'])",
    "CREATE OR REPLACE EXTERNAL TABLE `Shop`.`visits` WITH CONNECTION DEFAULT OPTIONS (format = 'ICEBERG', uris = ['gs://lake/globex/visits/metadata/v2.metadata.json'])",
  ]);

  const { stdout, statements } = await ddl('gs://lake/globex', 'snowflake');
  expect(stdout).toMatch(/To see new versions, run "luge ddl" again/);
  const [, volume] = /VOLUME (\w+) .*BASE_URL = 'gcs:\/\/lake\/globex\/'.*ALLOW_WRITES = FALSE/s.exec(stdout);
  expect(statements.slice(-2)).toEqual([
    `CREATE ICEBERG TABLE IF NOT EXISTS "LUGE_GLOBEX"."VISITS" EXTERNAL_VOLUME = '${volume}' CATALOG = 'luge_iceberg_files' METADATA_FILE_PATH = 'visits/metadata/v2.metadata.json'`,
    `ALTER ICEBERG TABLE "LUGE_GLOBEX"."VISITS" REFRESH 'visits/metadata/v2.metadata.json'`,
  ]);
  const grammar = 'https://docs.snowflake.com/en/sql-reference/sql/alter-iceberg-table-refresh';
  await expectToParse('snowflake', statements, [{ pattern: /^ALTER ICEBERG/, grammar }]);

  // As a crash leaves it, after the commit in the Delta log.
  gcs.bucket('lake').objects.delete('globex/visits/metadata/v2.metadata.json');
  gcs.put('gs://lake/globex/visits/metadata/version-hint.text', '1');
  expect((await ddl('gs://lake/globex', 'snowflake')).statements.at(-1)).toMatch(/visits\/metadata\/v1\./);
});

test("a copied lake is refused where Iceberg's paths would lead back to the original", async () => {
  await lake(['orders', 'visits'], gcs.createBucket('original'));
  gcs.createBucket('copy');
  for (const [name, { bytes }] of gcs.bucket('original').objects) gcs.put(`gs://copy/${name}`, bytes);

  const { code, stderr, statements } = await ddl('gs://copy/globex', 'bigquery');
  expect(code).toBe(1);
  expect(stderr).toMatch(/copy\/globex\/visits is a copy.*gs:\/\/original\/globex\/visits/);
  expect(statements).toEqual([expect.stringContaining("'gs://copy/globex/orders'")]);
});

const odd = 'it\'s "a" `b`; -- $HOME 100%';
const odder = `${odd} \${env:HOME} #1`;

test('odd names stay text, and DuckDB finds each table under its own name', async () => {
  const { root } = await lake([odd, 'Orders', 'orders']);
  mkdirSync(join(root, "notes'; --\u2028SELECT 1"));
  const moved = join(temporaryFolder(), "new\nline's\\");
  cpSync(root, moved, { recursive: true });
  renameSync(join(moved, odd), join(moved, odder));
  const { statements } = await ddl(moved, 'duckdb', '--schema', 'shop');

  // In place of the extension, a macro shows which location each view is given.
  const duckdb = await (await DuckDBInstance.create()).connect();
  await duckdb.run('CREATE MACRO delta_scan(location) AS TABLE SELECT location');
  expect(statements.slice(0, 2)).toEqual(['INSTALL delta', 'LOAD delta']);
  await duckdb.run(statements.slice(2).join(';'));
  const rows = async (sql) => (await duckdb.runAndReadAll(sql)).getRows().flat() as string[];
  const views = await rows("SELECT view_name FROM duckdb_views WHERE schema_name = 'shop' ORDER BY ALL");
  expect(views).toEqual([
    expect.stringMatching(/^Orders_\w{8}$/),
    odder,
    expect.stringMatching(/^orders_\w{8}$/),
  ]);
  const locations = await rows(
    views.map((view) => `FROM shop."${view.replaceAll('"', '""')}"`).join(' UNION ALL '),
  );
  expect(locations.map((url) => fileURLToPath(url))).toEqual(
    ['Orders', odder, 'orders'].map((name) => join(moved, name)),
  );
  duckdb.closeSync();

  const spark = await ddl(moved, 'spark');
  expect(spark.stdout).not.toContain('${');
  expect(spark.stdout.match(/may take the "{" in this path/g)).toHaveLength(1);
  expect(spark.statements).toHaveLength(4);
  await expectToParse('spark', spark.statements);
});

test('odd names stay text in the warehouses', async () => {
  await lake([odd], gcs.createBucket('odd'), "o'neil");
  const snowflake = await ddl("gs://odd/o'neil", 'snowflake');
  expect(snowflake.stdout).toContain("'gcs://odd/o''neil/'");
  expect(snowflake.statements.at(-1)).toBe(
    'ALTER ICEBERG TABLE "LUGE_O_NEIL"."it\'s ""a"" `b`; -- $HOME 100%" ' +
      "REFRESH 'it''s \"a\" `b`; -- $HOME 100%/metadata/v1.metadata.json'",
  );
  for (const [engine, ...options] of [['bigquery', '--connection', 'shop.us.`odd'], ['databricks']]) {
    const { statements } = await ddl("gs://odd/o'neil", engine, ...options);
    expect(statements.at(-1)).toMatch(
      / `luge_o_neil`\.`it_s[\w -]+` .*'gs:\/\/odd\/o\\u0027neil\/it\\u0027s [^'`{]+'/,
    );
    await expectToParse(engine, statements.map(withoutConnection));
  }
});

test('a damaged table is named, and holds back no other', async () => {
  const { root } = await lake(['altered', 'lost', 'orders', 'written']);
  const commit = (table, version) => join(root, table, '_delta_log', `${'0'.repeat(19)}${version}.json`);
  appendFileSync(commit('altered', 0), '{}\n');
  rmSync(join(root, 'lost', '_delta_log'), { recursive: true });
  writeFileSync(commit('written', 1), '{"commitInfo":{"operation":"VACUUM END"}}\n');
  mkdirSync(join(root, 'notes'));

  const { code, stdout, stderr, statements } = await ddl(root, 'spark');
  expect(code).toBe(1);
  expect(statements.slice(1)).toEqual([expect.stringContaining(`'file://${root}/orders'`)]);
  expect(stdout.match(/\w+(?=" is left out)/g)).toEqual(['notes', 'altered', 'lost', 'written']);
  expect(stderr).toMatch(/globex\/altered.*globex\/lost.*globex\/written.*tell the sender/s);
});

test('a root that will not do is answered with what it is, and what to do', async () => {
  const { root, acme } = await lake(['orders']);
  const cases = [
    [[join(root, 'orders'), 'duckdb'], refusal(2, new RegExp(`one table.*holds it: ${root}\n`, 's'))],
    [[acme.root, 'duckdb'], refusal(1, /delivered files.*luge read/s)],
    [[join(root, '..'), 'duckdb'], refusal(1, /no lake table.*holds the tables' folders/s)],
    [[root, 'snowflake'], refusal(1, /Snowflake cannot reach a local folder.*--for spark or duckdb/s)],
    [['gs://lake/globex', 'athena'], refusal(1, /Athena cannot reach Google Cloud Storage.*deliver to S3/s)],
    [['s3://in.box/globex', 'snowflake'], refusal(1, /a dot in its name/)],
    [[root, 'oracle'], refusal(2, /snowflake, bigquery, databricks, athena, spark, duckdb/)],
    [[root, 'spark', '--schema', 'main.shop'], refusal(2, /cannot be the schema/)],
    [[root, 'spark', '--connection', 'shop'], refusal(2, /Spark takes no --connection/)],
  ] as const;
  for (const [[at, engine, ...options], answer] of cases)
    expect(await ddl(at, engine, ...options)).toMatchObject(answer);
});

// Azurite's address names no account, so a folder stands in for the container.
test('each engine gets the address of an Azure container as it spells it', async () => {
  const folder = new LocalStore((await lake(['orders'])).root);
  async function script(engine, url = 'azure://shop.blob.core.windows.net/inbox') {
    const store: any = { url: (path) => (path ? `${url}/${path}` : url) };
    for (const method of ['get', 'list', 'folders']) store[method] = (path) => folder[method](path);
    return (await lakeScript(new StorePath(store, ''), engines[engine], {})).sql;
  }
  expect(await script('databricks')).toContain("'abfss://inbox@shop.dfs.core.windows.net/orders'");
  expect(await script('duckdb')).toMatch(/ACCOUNT_NAME 'shop'.*delta_scan\('az:\/\/inbox\/orders'\)/s);
  await expect(script('spark', 'azure://inbox')).rejects.toThrow(/no address for it/);
});
