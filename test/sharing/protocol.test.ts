import { afterEach, expect, jest, test } from '@jest/globals';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { withJob } from '../../src/engine/scratch.ts';
import { driverFor } from '../../src/destinations/drivers.ts';
import { Engine } from '../../src/engine/engine.ts';
import { destinationOf } from '../../src/settings/shared-table.ts';
import { keyed } from '../destinations/sharing.ts';
import { caller, lake, served, tablePath, tenants } from './served.ts';

afterEach(() => void jest.restoreAllMocks());

const invalid = (words) => ({
  status: 400,
  body: { errorCode: 'INVALID_PARAMETER_VALUE', message: expect.stringMatching(words) },
});

/** "orders" has one file for each of its rows, and versions up to one less. */
async function appended(rows) {
  const s = await served({
    sql: 'CREATE TABLE t AS SELECT 1 AS id',
    table: { method: 'append', cursor: 'id' },
    destinations: { globex: { ...lake, tables: { t: { as: 'orders' } } } },
  });
  for (let id = 2; id <= rows; id++) await s.change(`INSERT INTO t VALUES (${id})`);
  return { ...s, ...(await s.recipient()) };
}

test("a token sees its own destination's tables, and cannot tell another's from none", async () => {
  const s = await served();
  const { call, query } = await s.recipient();
  const items = [{ name: 'orders', schema: 'default', share: 'acme' }];
  expect((await call('/shares')).body).toEqual({ items: [{ name: 'acme' }] });
  expect((await call('/shares/ACME')).body).toEqual({ share: { name: 'acme' } });
  expect((await call('/shares/acme/schemas')).body).toEqual({ items: [{ name: 'default', share: 'acme' }] });
  expect((await call('/shares/acme/schemas/Default/tables')).body).toEqual({ items });

  const { lines, files, text, version } = await query({}, 'ORDERS');
  expect([version, lines[0]]).toEqual(['0', { protocol: { minReaderVersion: 1 } }]);
  expect(text).not.toMatch(/luge|tags|initech|inbox|checksum/i);
  const bytes = Buffer.from(await (await fetch(files[0].url)).arrayBuffer());
  expect([bytes.length, bytes.toString('latin1', 0, 4)]).toEqual([files[0].size, 'PAR1']);

  const answers = [];
  for (const path of [tablePath('invoices'), tablePath('t'), tablePath('none'), tablePath('orders', 'other')])
    for (const [end, body] of [['/version'], ['/metadata'], ['/changes'], ['/query', {}]] as any) {
      const { status, text } = await call(path + end, body);
      answers.push(`${status} ${text}`);
    }
  expect([...new Set(answers)]).toEqual([expect.stringMatching(/^404 .*RESOURCE_DOES_NOT_EXIST/)]);
  expect((await call('/shares/acme/schemas/initech/tables')).status).toBe(404);
});

test('lists come in pages, without tables that are not written yet or would share a name', async () => {
  const s = await served({ destinations: { globex: lake } });
  const written = ['a_b', 'a.b', 'c', 'd'];
  s.acme.configure({
    tables: Object.fromEntries([...written, 'unwritten'].map((name) => [name, { from: 't' }])),
  });
  s.save();
  for (const name of written) {
    await s.acme.sync(name);
    await withJob({}, (job) => {
      const task = {
        connections: s.acme.connections,
        destination: destinationOf(s.acme.share, 'globex'),
        job,
      };
      return driverFor(task).follow(task, s.acme.table(name), {});
    });
  }
  const { call } = await s.recipient();
  const page = async (query) => (await call(`/shares/acme/all-tables?${query}`)).body;
  const none = await page('maxResults=0');
  const first = await page(`maxResults=2&pageToken=${none.nextPageToken}`);
  const second = await page(`maxResults=2&pageToken=${first.nextPageToken}`);
  expect([none, first, second].map(({ items }) => items.map(({ name }) => name))).toEqual([
    [],
    ['a_b', 'c'],
    ['d'],
  ]);
  expect(second.nextPageToken).toBeUndefined();
  expect(await call('/shares?maxResults=-1')).toMatchObject(invalid(/^maxResults/));
  expect(await call('/shares?pageToken=x')).toMatchObject(invalid(/^pageToken/));
});

test('pages of files and renewed URLs stay at one version, also from another server', async () => {
  const s = await appended(3);
  const ids = ({ files }) => files.map(({ id }) => id);
  const whole = await s.query();
  const first = await s.query({ maxFiles: 2, includeRefreshToken: true });
  const { nextPageToken: pageToken, refreshToken } = first.lines.at(-1).endStreamAction;
  await s.change('INSERT INTO t VALUES (4)');

  const second = await caller(await s.start(), s.token).query({ maxFiles: 2, pageToken });
  expect([ids(first).length, ...ids(first), ...ids(second)]).toEqual([2, ...ids(whole)]);
  expect([second.version, second.lines.slice(0, 2)]).toEqual(['2', first.lines.slice(0, 2)]);
  expect(second.lines.at(-1)).toEqual({
    endStreamAction: { minUrlExpirationTimestamp: second.files[0].expirationTimestamp },
  });
  expect(ids(await s.query({ refreshToken }))).toEqual(ids(whole));
  expect(await s.query({ pageToken, version: 0 })).toMatchObject(invalid(/another table or version/));

  expect(ids(await s.query({ limitHint: 2 }))).toHaveLength(2);
  expect(ids(await s.query({ limitHint: 2, predicateHints: ['id = 4'] }))).toHaveLength(4);
});

test('a version is found by its number or its time', async () => {
  const s = await appended(3);
  const { timestamp } = (await s.query({ version: 1 })).files[0];
  const at = (ms) => new Date(timestamp + ms).toISOString();
  const versionOf = async (end) => (await s.call(tablePath() + end)).version;

  expect((await s.query({ timestamp: at(0) })).files).toHaveLength(2);
  expect((await s.query({ timestamp: at(-1) })).files).toHaveLength(1);
  expect(await versionOf('/version')).toBe('2');
  expect(await versionOf('/metadata?version=1')).toBe('1');
  expect(await versionOf(`/version?startingTimestamp=${at(0)}`)).toBe('1');
  expect(await versionOf(`/version?startingTimestamp=${at(1)}`)).toBe('2');
  expect(await versionOf('/version?startingTimestamp=2000-01-01T00:00:00Z')).toBe('0');
  const head = await fetch(s.url + tablePath(), {
    method: 'HEAD',
    headers: { authorization: `Bearer ${s.token}` },
  });
  expect(head.headers.get('delta-table-version')).toBe('2');

  expect(await s.query({ version: 3 })).toMatchObject(invalid(/no version 3 yet/));
  expect(await s.query({ version: 1.5 })).toMatchObject(invalid(/^version: must be a whole/));
  expect(await s.query({ version: 0, timestamp: at(0) })).toMatchObject(invalid(/either/));
  expect(await s.query({ timestamp: 'yesterday' })).toMatchObject(invalid(/must be a time/));
  expect(await s.query({ timestamp: at(-60_000) })).toMatchObject(invalid(/No version from/));
  expect(await s.query({ timestamp: at(600_000) })).toMatchObject(invalid(/future/));
  expect((await s.query({ startingVersion: 0 })).body.errorCode).toBe('UNSUPPORTED_OPERATION');
});

test('an expired version is refused, and one that is read from a checkpoint starts DuckDB once', async () => {
  const s = await served({ destinations: { globex: { ...tenants.globex, keepHistory: '1s' } } });
  const { query } = await s.recipient();
  expect((await query({ version: 0 })).status).toBe(200);
  await s.change('UPDATE t SET seen = 4 WHERE id = 1');
  await setTimeout(1200);
  await s.change('UPDATE t SET seen = 5 WHERE id = 1');
  expect(await query({ version: 0 })).toMatchObject(invalid(/Version 0 has expired/));

  const engines = jest.spyOn(Engine, 'use');
  const answers = [...(await Promise.all([query(), query()])), await query()];
  expect(answers.map(({ files }) => files.length)).toEqual([1, 1, 1]);
  expect(engines).toHaveBeenCalledTimes(1);
});

test('versions from before a mask was set are not served', async () => {
  const s = await served();
  const { query } = await s.recipient();
  const timestamp = new Date().toISOString();
  s.set({ globex: { ...tenants.globex, tables: { t: { as: 'orders', mask: 'email' } } } });
  await s.change();
  expect(await query()).toMatchObject({ version: '1', text: expect.not.stringContaining('a@globex') });
  expect(await query({ version: 0 })).toMatchObject(invalid(/no longer shared/));
  expect(await query({ timestamp })).toMatchObject(invalid(/no longer shared/));
});

test('nor are those with a column that is no longer allowed', async () => {
  const allowing = (allow) => ({
    globex: { ...lake, tables: { t: { as: 'orders', exclude: 'cost', allow } } },
  });
  const s = await served({
    table: { ...keyed, onSchemaChange: 'continue' },
    destinations: allowing('phone'),
  });
  await s.change(`ALTER TABLE t ADD phone TEXT; UPDATE t SET phone = '555', seen = 4`);
  const { query } = await s.recipient();
  const { version, text } = await query();
  expect(text).toContain('phone');
  s.set(allowing(undefined));
  await s.change();
  expect((await query()).text).not.toContain('phone');
  expect(await query({ version })).toMatchObject(invalid(/no longer shared/));
});

test('a timestamp without a zone keeps its type and bounds only in the delta format', async () => {
  const s = await served({
    sql: `CREATE TABLE t AS SELECT TIMESTAMP '2024-03-01' AS timestamp_ntz`,
    table: {},
    destinations: { globex: lake },
  });
  const { query } = await s.recipient();
  const asking = (capabilities) =>
    query({}, 't', { 'delta-sharing-capabilities': capabilities, fileidhash: 'Delta' });
  const field = ({ schemaString }) => JSON.parse(schemaString).fields[0];

  const parquet = await asking('responseformat=delta,parquet');
  expect(parquet.headers).toMatchObject({
    'delta-sharing-capabilities': 'responseformat=parquet',
    fileidhash: 'delta',
  });
  expect(field(parquet.lines[1].metaData)).toMatchObject({ name: 'timestamp_ntz', type: 'timestamp' });
  expect(parquet.files[0].stats).toBe('{"numRecords":1}');

  const delta = await asking('responseFormat=delta;readerfeatures=deletionvectors,timestampntz');
  expect(delta.headers['delta-sharing-capabilities']).toBe('responseformat=delta');
  expect(delta.lines[0].protocol.deltaProtocol.readerFeatures).toEqual(['timestampNtz']);
  expect(field(delta.lines[1].metaData.deltaMetadata).type).toBe('timestamp_ntz');
  const { add } = delta.files[0].deltaSingleAction;
  expect(JSON.parse(add.stats).minValues).toEqual({ timestamp_ntz: '2024-03-01T00:00:00.000' });
  expect((await (await fetch(add.path)).arrayBuffer()).byteLength).toBe(add.size);
  expect(delta.text).not.toMatch(/luge|tags/i);
});

test('a damaged log is an error that names nothing, and never gives older rows', async () => {
  const s = await appended(2);
  const last = join(s.to('globex').root, 'orders/_delta_log/00000000000000000001.json');
  writeFileSync(last, readFileSync(last, 'utf8').replace('"size":', '"size":1'));
  const { status, text } = await s.query();
  expect([status, await s.tables()]).toEqual([500, ['orders']]);
  expect(text).not.toMatch(/globex|_delta_log/);
  const { request, cause } = s.logged.find((line) => line.status === 500);
  expect([text, cause]).toEqual([
    expect.stringContaining(request),
    expect.stringContaining(`${last} has been altered`),
  ]);
});

test('a table that another writer has changed stays listed, and fails with its cause in the log', async () => {
  const s = await appended(1);
  const next = join(s.to('globex').root, 'orders/_delta_log/00000000000000000001.json');
  writeFileSync(next, '{"commitInfo":{"operation":"VACUUM START"}}');
  expect([(await s.query()).status, await s.tables()]).toEqual([500, ['orders']]);
  expect(s.logged.find((line) => line.status === 500).cause).toContain('another writer');
});
