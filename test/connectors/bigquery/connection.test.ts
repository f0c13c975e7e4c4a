import { describe, expect, test } from '@jest/globals';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sparePort } from '../../support/spare-port.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';
import { testShare } from '../../support/test-share.ts';
import { sharedDataset, upTo, useBigQuery } from './dataset.ts';

const server = useBigQuery();
const table = 'CREATE TABLE t AS SELECT 1 AS id';

function keyFile(text) {
  const file = join(temporaryFolder(), 'key.json');
  writeFileSync(file, text);
  return { accessToken: undefined, keyFile: file };
}

function workloadIdentity() {
  return JSON.stringify({
    type: 'external_account',
    audience: 'test-audience',
    subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
    token_url: `${server.createDataset().endpoint}/token`,
    credential_source: { file: keyFile('test-only-subject').keyFile },
  });
}

describe('signing in', () => {
  test('a key file works, also when saved with a byte order mark', async () => {
    const t = await sharedDataset(
      server,
      table,
      {},
      { connection: keyFile(`\uFEFF${workloadIdentity()}\r\n`) },
    );
    expect((await t.sync()).delivered.rows).toBe(1);
  });

  test('a table on Google Sheets is read with a key file, and a token without the scope is told of it', async () => {
    const sheet = async (connection) => {
      const t = await sharedDataset(server, table, {}, { connection });
      Object.assign(t.stored(), {
        type: 'EXTERNAL',
        externalDataConfiguration: { sourceFormat: 'GOOGLE_SHEETS' },
      });
      return t.sync();
    };
    expect((await sheet(keyFile(workloadIdentity()))).delivered.rows).toBe(1);
    await expect(sheet({})).rejects.toThrow('drive.readonly');
  });

  test.each([
    ['a wrong token', () => ({ accessToken: 'wrong' }), /invalid authentication/],
    ['a missing key file', () => ({ accessToken: undefined, keyFile: 'absent.json' }), /absent\.json/],
    ['a cut-off key file', () => keyFile('{"private_key": SECRET'), /key\.json is not JSON\.$/],
    ['a file that is no key', () => keyFile('null'), /client_email/],
  ])('%s is a failed login', async (_, connection, message) => {
    const t = await sharedDataset(server, table, {}, { connection: connection() });
    await expect(t.sync()).rejects.toMatchObject({
      code: 'login-failed',
      message: expect.stringMatching(message),
    });
  });

  test('a Read API that is down is a passing fault', async () => {
    const t = await sharedDataset(
      server,
      table,
      {},
      { connection: { readEndpoint: `http://127.0.0.1:${await sparePort()}` } },
    );
    await expect(t.sync()).rejects.toMatchObject({ code: 'unavailable' });
  });
});

describe('the catalog', () => {
  test('lists every page, with keys and the types as BigQuery spells them', async () => {
    const t = await sharedDataset(
      server,
      `CREATE TABLE t (id INT64, tags ARRAY<STRUCT<n NUMERIC(5,2), ok BOOL>>, PRIMARY KEY (id) NOT ENFORCED);
       ${upTo(7)
         .map((n) => `CREATE VIEW v${n} AS SELECT id FROM t;`)
         .join('')}`,
    );
    const [first, ...views] = await (await t.open()).source.catalog();
    const { dataset, project } = t.source;
    expect(first).toMatchObject({
      names: ['t', `${dataset}.t`, `${project}.${dataset}.t`],
      kind: 'table',
      primaryKey: ['id'],
      columns: [{ sourceType: 'INT64' }, { sourceType: 'ARRAY<STRUCT<n NUMERIC(5, 2), ok BOOL>>' }],
    });
    expect(views.map(({ kind }) => kind)).toEqual(upTo(7).map(() => 'view'));
  });

  test('finds a table of another dataset in any letter case, whatever its name holds', async () => {
    server.createDataset({ name: 'Sales' });
    await server.sql('CREATE TABLE Sales.`Årets ordre-1` AS SELECT 5 AS `Årets ordre-1`');
    const t = await sharedDataset(server, table, {
      from: 'sales.årets ordre-1',
      method: 'append',
      cursor: 'årets ordre-1',
    });
    await t.sync();
    expect(await t.readIds()).toEqual([5]);
  });

  test('a table that may not be seen says which permission it lacks', async () => {
    const t = await sharedDataset(server, table);
    server.iam.denied.add('bigquery.tables.get');
    const [{ problem }] = await (await t.connections.open('source', 'source')).catalog(['t']);
    expect(problem).toContain('bigquery.tables.get');
  });

  test('an exact name needs no right to list, and a mistyped one gets a suggestion', async () => {
    const t = await sharedDataset(server, 'CREATE TABLE orders AS SELECT 1 AS id', { from: 'ordres' });
    await expect(t.sync()).rejects.toMatchObject({ code: 'table-not-found', hint: 'Did you mean "orders"?' });
    server.iam.denied.add('bigquery.tables.list');
    const share = testShare({ source: t.source }, { tables: { t: { from: 'orders' } } });
    expect((await share.sync()).delivered.rows).toBe(1);
  });
});

describe('check', () => {
  test('warns of a view that would scan more than the limit', async () => {
    const sql = 'CREATE TABLE base AS SELECT 1 AS id; CREATE VIEW t AS SELECT * FROM base';
    const t = await sharedDataset(server, sql, {}, { connection: { maximumBytesBilled: '1GB' } });
    t.stored('base').numBytes = 2e9;
    expect(await t.check()).toMatchObject([
      { level: 'warning', hint: expect.stringContaining('maximumBytesBilled') },
    ]);
  });

  test('says which way the rows take, and that a view is only refreshed', async () => {
    const t = await sharedDataset(server, 'CREATE VIEW t AS SELECT 1 AS id');
    expect(await t.check()).toMatchObject([
      { level: 'ok', message: expect.stringMatching(/query's result \(it is a view\).*not of type gcs/) },
      { level: 'warning', message: expect.stringContaining('every 24h') },
    ]);
  });

  test('warns of scans that BigQuery cannot prune', async () => {
    const warnings = async (layout) => {
      const t = await sharedDataset(server, `CREATE TABLE t (id INT64) ${layout}`, {
        method: 'append',
        cursor: 'id',
      });
      t.stored().numBytes = 5e12;
      return (await t.check()).filter(({ level }) => level === 'warning').map(({ message }) => message);
    };
    expect(await warnings('')).toEqual([
      expect.stringContaining('scans all 5.0 TB'),
      expect.stringContaining('20 read sessions'),
    ]);
    expect(await warnings('CLUSTER BY id')).toEqual([]);
  });
});
