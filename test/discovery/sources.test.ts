import { expect, test } from '@jest/globals';
import { includeTables } from '../../src/discovery/include-tables.ts';
import { withIncluded } from '../../src/settings/included-tables.ts';
import { sharedDataset, useBigQuery } from '../connectors/bigquery/dataset.ts';
import { postgresShops } from '../connectors/postgres/shop.ts';
import { scans, sharedTable, useSnowflake } from '../connectors/snowflake/account.ts';
import { testJob } from '../support/temporary-folder.ts';
import { testShare } from '../support/test-share.ts';

const [snowflake, bigQuery, postgres] = [useSnowflake(), useBigQuery(), postgresShops()];

const search = ({ connections, share }, include = ['*']) =>
  includeTables(connections, { ...share, include }, testJob());
const methodsOf = ({ tables }: any) =>
  Object.fromEntries(Object.entries<any>(tables).map(([name, { settings }]) => [name, settings.method]));

test('on Snowflake, a search that finds nothing new asks for no columns and needs no warehouse', async () => {
  const statements = [
    'CREATE TABLE t (id INT)',
    'CREATE TABLE keyed (id INT, PRIMARY KEY (id))',
    'CREATE VIEW v AS SELECT id FROM t',
  ];
  const t = await sharedTable(snowflake, statements, {});
  expect(methodsOf(await search(t, ['public.*']))).toEqual({ KEYED: 'diff', V: 'full' });

  const before = snowflake.account.queries.length;
  await search(t, ['public.*']);
  const asked = snowflake.account.queries.slice(before);
  expect(
    asked
      .filter(({ sql }) => !/^(ALTER SESSION|SHOW (SCHEMAS|TABLES|VIEWS)) /.test(sql))
      .map(({ sql }) => sql),
  ).toEqual([]);
  expect([asked.length > 0, scans(asked)]).toEqual([true, []]);
});

test('on BigQuery, a search that finds nothing new runs no statement', async () => {
  const t = await sharedDataset(
    bigQuery,
    'CREATE TABLE t (id INT64); CREATE TABLE keyed (id INT64, PRIMARY KEY (id) NOT ENFORCED); CREATE VIEW v AS SELECT id FROM t',
  );
  expect(methodsOf(await search(t))).toEqual({ keyed: 'diff', v: 'full' });

  const before = bigQuery.statements().length;
  await search(t);
  expect(bigQuery.statements().slice(before)).toEqual([]);
});

test('on Postgres, a revoked grant is no drop, and a schema of loads shows without one', async () => {
  const { asUser, query } = await postgres(`CREATE TABLE a (id int); CREATE TABLE closed (id int);
    CREATE TABLE secured (id int); ALTER TABLE secured ENABLE ROW LEVEL SECURITY;
    CREATE SCHEMA mart; CREATE TABLE mart._luge_loads (id int); CREATE TABLE mart.a (id int)`);
  const { url } = await asUser(
    'GRANT USAGE ON SCHEMA mart TO reader; GRANT SELECT ON a, secured, mart.a TO reader',
  );
  const t = testShare({ source: { type: 'postgres', url } }, { tables: {} });

  const first = await search(t);
  expect(methodsOf(first)).toEqual({ a: 'full' });
  expect(first.warnings).toEqual([
    expect.stringContaining('mart.a. Luge loads'),
    expect.stringMatching(/public\.secured\. .*rowSecurity/),
  ]);

  await query(`REVOKE SELECT ON a FROM ${new URL(url).username}`);
  const share = withIncluded({ ...t.share, include: ['*'] }, first.tables);
  expect(await search({ ...t, share })).toEqual(first);
});
