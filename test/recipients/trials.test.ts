import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { Connections } from '../../src/connectors/connections.ts';
import { ownTypes } from '../../src/connectors/own-connection.ts';
import { connectors } from '../../src/connectors/registry.ts';
import { neededGrants } from '../../src/recipients/added/needed-grants.ts';
import { ownTypes as asked } from '../../web/recipients/own-types.ts';
import { printedUnder } from '../readers/manual.ts';
import { startPostgres } from '../support/postgres.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';
import { loopback, runningApp } from './added-share.ts';

let postgres;
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(() => postgres.stop());

function grantsOf(settings) {
  const connections = new Connections(
    { out: { type: 'local', path: 'out' }, mart: { type: 'postgres', url: 'postgres://hidden@db/hidden' } },
    temporaryFolder(),
  );
  return neededGrants({ connections, share: { name: 'acme', store: 'out' } }, 'globex', settings, false);
}

test('a database that was set up by the grants shown is loaded, and trying it stores and delivers nothing', async () => {
  const [app, database] = [await runningApp(loopback), await postgres.createDatabase()];
  const url = new URL(database.url);
  [url.username, url.password] = ['their "user"', 'choose-one'];
  await database.query(`CREATE ROLE ${pg.escapeIdentifier('their "user"')} LOGIN PASSWORD 'choose-one';
    REVOKE ALL ON DATABASE ${url.pathname.slice(1)} FROM PUBLIC`);
  const settings = { connection: { type: 'postgres', url: url.href }, schema: 'Shop"; --', tenant: 17 };
  expect((await app.api('POST', '/globex/test', { settings })).json.error.hint).toContain('Grant CONNECT');

  const { grants } = (await app.api('POST', '/globex/grants', { settings })).json;
  expect(JSON.stringify(grants)).not.toContain('choose-one');
  await database.query(grants[0].text);
  expect((await app.api('POST', '/globex/test', { settings })).json).toEqual({ warnings: [] });
  const empty = await app.api('POST', '/globex/test', { settings: { ...settings, tables: {} } });
  expect(empty.json.warnings).toEqual([expect.stringContaining('It gets no table')]);
  const { tables } = (await app.api('POST', '/globex/preview', { settings })).json;
  expect(tables.map(({ name, sample }) => [name, sample])).toEqual([
    ['orders', [['1', '17', 'a']]],
    ['items', [['10', '1', 'a']]],
    ['countries', [['NZ']]],
  ]);
  expect([(await app.api('GET')).json.total, existsSync(join(app.directory, 'out/app/orders'))]).toEqual([
    0,
    false,
  ]);
  expect((await app.api('GET', '/globex')).status).toBe(404);

  await app.api('POST', '', { destinations: { globex: settings } });
  await app.luge('sync');
  expect((await app.api('GET', '/globex')).json).toMatchObject({
    kind: 'database',
    status: { health: { upToDate: true } },
  });
  expect((await app.api('GET', '/globex/deliveries')).json.deliveries.map(({ kind }) => kind)).toEqual(
    Array(3).fill('loaded'),
  );
  expect((await app.api('POST', '/globex/preview', { table: 'items' })).json).toMatchObject({
    tables: [{ name: 'items', rows: 1 }],
    others: ['orders', 'countries'],
  });
});

test('the policies shown are those of the manual', async () => {
  const printed = printedUnder('stores/s3.md', 'Least grants').map((text) => JSON.parse(text));
  const sorted = (policy) =>
    policy.Statement.map((each) => ({ ...each, Action: [each.Action].flat().sort() }));
  const [bucket] = await grantsOf({ connection: { type: 's3', bucket: 'acme-exports' } });
  expect(sorted(JSON.parse(bucket.text))).toEqual(sorted(printed[0]));
  const cluster = await grantsOf({
    connection: { type: 'redshift', store: { type: 's3', bucket: 'acme-transit' } },
  });
  expect(cluster.slice(-2).map(({ text }) => JSON.parse(text))).toEqual(
    printedUnder('stores/s3.md', 'Loading Redshift').map((text) => JSON.parse(text)),
  );

  const snowflake = { type: 'snowflake', warehouse: 'luge_wh', database: 'analytics', role: 'luge' };
  const [{ text }] = await grantsOf({ connection: snowflake, schema: 'acme' });
  expect(text.replaceAll('"', '').split('\n')).toEqual(
    expect.arrayContaining(
      printedUnder('targets/snowflake.md', 'Least grants')[0].trim().toUpperCase().split('\n'),
    ),
  );
});

test("a policy's folder is no pattern, a role must require its id, and the file's connections stay untold", async () => {
  const role = { type: 's3', bucket: 'b', prefix: 'in/', roleArn: 'arn:aws:iam::123456789012:role/inbox' };
  const [policy, trust] = await grantsOf({ connection: role, prefix: '$a*', writeOnly: true });
  expect(JSON.parse(policy.text).Statement).toEqual([
    { Effect: 'Allow', Action: ['s3:PutObject'], Resource: 'arn:aws:s3:::b/in/${$}a${*}/*' },
  ]);
  expect(JSON.parse(trust.text).Statement[0].Condition.StringEquals['sts:ExternalId']).toMatch(/^luge-/);
  expect((await grantsOf({ connection: 'mart' }))[0].text).toContain('ON DATABASE <database> TO <user>');
});

test.each(ownTypes.filter((type) => type !== 'webhook'))(
  'the console asks for a %s connection in settings that it takes, and hides those that are secret',
  async (type) => {
    const { own, secrets } = connectors[type];
    const fields = Object.entries(asked[type].fields);
    expect(own.allowed).toEqual(expect.arrayContaining(fields.map(([name]) => name)));
    const values = Object.fromEntries(
      fields.map(([name]) => [name, name === 'url' ? 'postgres://u:url@h/d' : name]),
    );
    const hidden = fields.flatMap(([name, { isSecret }]) => (isSecret ? name : []));
    expect(hidden).toEqual(
      expect.arrayContaining(fields.map(([name]) => name).filter((name) => secrets(values).includes(name))),
    );
    expect((await grantsOf({ connection: { type } })).length).toBeGreaterThan(0);
  },
);
