// A service account's key is exchanged at Google itself, so no delivery is tried with one.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { signIn } from '../../src/connectors/bigquery/sign-in.ts';
import { useBigQuery } from '../connectors/bigquery/dataset.ts';
import { lockedCluster } from '../connectors/redshift/cluster.ts';
import { useSnowflake } from '../connectors/snowflake/account.ts';
import { eventColumns } from '../connectors/targets/shred-scenarios.ts';
import { schema, uri, writeSchema } from '../destinations/database/iglu/schemas.ts';
import { startAzurite } from '../support/azurite.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';
import { loopback, runningApp } from './added-share.ts';

const [bigquery, snowflake, cluster] = [useBigQuery(), useSnowflake(), lockedCluster()];
let azurite;
beforeAll(async () => void (azurite = await startAzurite()));
afterAll(() => azurite.stop());

test("Azure, BigQuery, Redshift and Snowflake are served as recipients' own connections", async () => {
  const [database, redshift] = [await snowflake.createDatabase(), await cluster.newTarget()];
  const { target, staging } = redshift.connections;
  const url = new URL(target.url);
  const app = await runningApp({ ...loopback, SSL_CERT_FILE: url.searchParams.get('sslrootcert') });
  url.searchParams.delete('sslrootcert');
  const destinations = {
    azure: { connection: await azurite.createContainer(), tenant: 17 },
    bigquery: { connection: bigquery.createDataset(), tenant: 17 },
    redshift: {
      connection: { ...target, url: url.href, store: staging },
      schema: redshift.schema,
      tenant: 17,
    },
    snowflake: { connection: database.connection, tenant: 18 },
  };
  expect((await app.api('POST', '', { destinations })).json).toMatchObject({
    changed: Object.keys(destinations),
  });
  await app.luge('sync');
  expect((await app.json('status')).shares[0].recipients).toMatchObject({
    count: 4,
    health: { upToDate: true },
  });
  expect((await database.query('SELECT note FROM items')).flat()).toEqual(['b']);

  const patched = async (store) => (await app.api('PATCH', '/redshift', { connection: { store } })).json;
  expect(await patched({ secretAccessKey: staging.secretAccessKey })).toMatchObject({
    unchanged: ['redshift'],
  });
  expect((await patched({ secretAccessKey: 'a-wrong-secret' })).error.hint).toContain('Nothing was stored');
  expect((await patched({ bucket: 'another' })).error.message).toContain('another host, bucket or database');
});

test("schemas table-check looks into a recipient's own database", async () => {
  const registry = temporaryFolder();
  writeSchema(registry, schema(uri('1-0-0'), { a: { type: 'string' } }));
  const t = { method: 'append', key: 'id', cursor: 'ts', shred: { columns: ['j'], registry } };
  const app = await runningApp(loopback, { tenantColumn: undefined, tables: { t }, paused: true });
  await app.source.query(`CREATE TABLE t (${eventColumns})`);
  await app.api('POST', '', {
    destinations: { globex: { connection: (await snowflake.createDatabase()).connection } },
  });
  expect((await app.json('schemas', 'table-check', 'app', '-d', 'globex')).databases).toEqual([
    {
      connection: 'globex:connection',
      registries: [registry],
      tables: [expect.objectContaining({ result: 'not deployed' })],
    },
  ]);
});

test('BigQuery signs in with the key in "credentials"', async () => {
  const key = { type: 'service_account', client_email: 'globex@example.com', private_key: 'test-only' };
  const settings: any = { project: 'p', credentials: JSON.stringify(key) };
  expect(await signIn(settings, { name: 'it' } as any)).toMatchObject({ email: key.client_email });
});
