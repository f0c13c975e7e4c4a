import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { isAlive } from '../../src/system/processes.ts';
import { duckdbFile } from '../support/duckdb.ts';
import { eventually } from '../support/eventually.ts';
import { startMinio } from '../support/minio.ts';
import { startPostgres } from '../support/postgres.ts';
import { project } from '../support/project.ts';
import { sparePort } from '../support/spare-port.ts';
import { filesUnder } from '../support/test-share.ts';

let postgres, minio;
beforeAll(async () => ([postgres, minio] = await Promise.all([startPostgres(), startMinio()])));
afterAll(() => Promise.all([postgres.stop(), minio.stop()]));

const createOrders = `CREATE TABLE orders (id INT PRIMARY KEY, status TEXT, updated_at TIMESTAMP);
  INSERT INTO orders VALUES (1, 'new', '2024-03-01 10:00'), (2, 'new', '2024-03-01 10:00');`;
const orders = { method: 'update-append', key: 'id', cursor: 'updated_at' };

async function shop(settings = {}, env = {}) {
  const database = duckdbFile();
  await database.query(createOrders);
  const connections = { shop: database.connection, out: { type: 'local', path: 'out' } };
  const configOf = (changes) => ({
    connections,
    shares: { acme: { source: 'shop', store: 'out', tables: { orders }, ...changes } },
  });
  const luge = project(configOf(settings), env);
  return {
    ...luge,
    query: database.query,
    edit: (changes) => luge.write(configOf({ ...settings, ...changes })),
  };
}

test('from init to read, with Postgres and S3', async () => {
  const database = await postgres.createDatabase();
  await database.query(`${createOrders} CREATE SCHEMA hr; CREATE TABLE hr."Pay / Day" AS SELECT 1 AS id`);
  const luge = project(undefined, { SOURCE_URL: database.url, ...minio.env });
  await luge.luge('init', database.url);
  const written = readFileSync(join(luge.directory, 'luge.yaml'), 'utf8');
  expect(written).not.toContain(new URL(database.url).password);
  expect(written).toContain('# or { method: diff, key: [id] }');

  const config = parse(written);
  const { bucket } = await minio.createBucket();
  config.connections.out = { type: 's3', bucket, endpoint: minio.endpoint };
  config.shares.source.tables.orders = orders;
  luge.write(config);
  expect(await luge.luge('check')).toMatch(/ok +table orders/);
  expect(await luge.luge('sync')).toMatch(/source\/orders +version 1 +snapshot: 2 rows/);
  await database.query(`UPDATE orders SET status = 'paid', updated_at = '2024-03-01 11:00' WHERE id = 2`);
  expect((await luge.json('sync', 'source/orders')).shares[0].tables).toMatchObject([
    { delivered: { kind: 'increment', rows: 1 } },
  ]);

  expect(await luge.luge('read', `s3://${bucket}/source`, 'orders')).toBe(
    'id  status  updated_at\n1   new     2024-03-01 10:00:00\n2   paid    2024-03-01 11:00:00\n(2 rows)\n',
  );
  expect(await luge.read(`s3://${bucket}/source`, 'hr_Pay_Day')).toEqual([{ id: 1 }]);
  await luge.luge('read', `s3://${bucket}/source`, 'orders', '--output', 'orders.parquet');
  expect(
    await duckdbFile().query(`SELECT sum(id)::INT AS total FROM '${join(luge.directory, 'orders.parquet')}'`),
  ).toEqual([{ total: 3 }]);
});

test('two syncs at once both finish, start no scheduled tick, and leave nothing running', async () => {
  const luge = await shop({ schedule: '1s', tables: { orders, unasked: { from: 'orders' } } });
  const syncs = Promise.all([luge.luge('sync', 'acme/orders'), luge.luge('sync', 'acme/orders')]);
  const record = join(luge.directory, '.luge/temporal.json');
  const { pid } = await eventually(() => JSON.parse(readFileSync(record, 'utf8')));
  await syncs;
  await eventually(() => expect(isAlive(pid)).toBe(false));
  expect(await luge.read('out/acme', 'orders')).toHaveLength(2);
  expect(existsSync(join(luge.directory, 'out/acme/unasked'))).toBe(false);
});

test('projects that start at once never share a Temporal server, though both prefer its usual port', async () => {
  const projects = [await shop(), await shop()];
  const [one, other] = await Promise.all(projects.map((luge) => luge.worker()));
  expect(one.address).not.toBe(other.address);
});

test('a running share is changed, paused, resumed, exported and removed', async () => {
  const luge = await shop();
  const up = luge.start('up');
  await up.printed(/Luge is running/);
  await up.printed(/"Delivered"/);
  expect(await luge.luge('status')).toMatch(/orders +idle +update-append +1 +2024-03-01 10:00:00/);
  expect(await luge.run('status', 'acme', '--destination', 'nope')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Share "acme" has no destination "nope".'),
  });

  luge.edit({ format: { type: 'json' } });
  expect(await luge.luge('apply', '--dry-run')).toMatch(
    /format.type: "parquet" → "json"\n +orders will backfill/,
  );
  expect((await luge.json('export'))[0].format.type).toBe('parquet');
  expect((await luge.json('sync')).shares[0].tables).toMatchObject([{ version: 2 }]);

  await luge.luge('pause', 'acme');
  expect(await luge.run('sync')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^error acme is paused/),
  });
  await luge.luge('resume', 'acme');
  expect(await luge.luge('backfill', 'acme/orders')).toContain('version 3');
  expect(await luge.run('pause', 'acme/ordres')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean "orders"?'),
  });

  await luge.luge('remove', 'acme');
  expect(await luge.json('status')).toMatchObject({ shares: [], notApplied: ['acme'] });
  expect(await luge.read('out/acme', 'orders')).toHaveLength(2);
  expect(await up.stop('SIGINT')).toBe(0);
});

test('an edit made elsewhere is not overwritten, even when Temporal has lost its database', async () => {
  const luge = await shop({ schedule: 'manual' });
  const worker = await luge.worker();
  const client = await luge.client();
  await luge.luge('sync');
  const share = client.share('acme');
  const { share: settings, revision } = await share.settings();
  await share.configure(
    { ...settings, tables: { orders: { ...settings.tables.orders, history: 'type1' } } },
    revision,
  );
  expect(await luge.luge('apply')).toContain('has 1 edit made elsewhere');

  luge.edit({ schedule: '5m' });
  expect(await luge.run('apply')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/schedule: "manual" → "5m"[^]*history: "type2" → "type1"/),
  });
  await share.sync();
  await client.close();
  await worker.stop();

  rmSync(join(luge.directory, '.luge'), { recursive: true });
  expect(await luge.run('apply')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('last ran with other settings for its tables'),
  });
  luge.edit({ tables: { orders: { ...orders, history: 'type1' } } });
  await luge.query(`INSERT INTO orders VALUES (3, 'new', '2024-03-01 10:00')`);
  expect((await luge.json('sync')).shares[0].tables).toMatchObject([{ version: 1, delivered: { rows: 1 } }]);
});

test('bad input gets one message, shows no secret and writes nothing, while other tables go on', async () => {
  const database = await postgres.createDatabase();
  await database.query(createOrders);
  const wrong = Object.assign(new URL(database.url), { password: 'planted-wrong-password' }).href;
  const bucket = { ...(await minio.createBucket()), bucket: 'not-there' };
  const luge = project({
    connections: {
      shop: { type: 'postgres', url: database.url },
      locked: { type: 'postgres', url: wrong },
      out: { type: 'local', path: 'out' },
      bucket,
    },
    shares: {
      password: { source: 'locked', store: 'out', schedule: 'manual', tables: { a: {}, b: {} } },
      bucket: { source: 'shop', store: 'bucket', schedule: 'manual', tables: { orders } },
      names: {
        source: 'shop',
        store: 'out',
        schedule: 'manual',
        tables: { ordrs: {}, other: { ...orders, from: 'orders', key: 'idd' }, orders },
      },
    },
  });
  const worker = await luge.worker();
  const results = {
    password: await luge.run('sync', 'password'),
    bucket: await luge.run('sync', 'bucket'),
    names: await luge.run('sync', 'names'),
  };
  expect(results).toMatchObject({
    password: {
      code: 1,
      stderr: expect.stringMatching(/^error password\/a, password\/b: .*password.*\n.*\n$/m),
    },
    bucket: { stderr: expect.stringContaining('not-there') },
    names: { code: 2, stderr: expect.stringMatching(/Did you mean "orders"[^]*Did you mean "id"/) },
  });
  expect(worker.output.stderr).toMatch(/"code":"login-failed","message":"Connection .*Activity failed/);
  const check = await luge.run('check');
  expect(check.code).toBe(1);
  expect(JSON.stringify([results, check, worker.output])).not.toMatch(/planted-wrong-password|\\n +at /);
  expect(
    new Set(filesUnder(join(luge.directory, 'out')).map((path) => path.split('/').slice(0, 2).join('/'))),
  ).toEqual(new Set(['names/_luge', 'names/orders']));
});

test('bad usage ends with 2', async () => {
  const luge = project();
  for (const args of [
    ['frobnicate'],
    ['sync'],
    ['backfill'],
    ['init'],
    ['read', 'nowhere', 't'],
    ['read', '.', '../x'],
  ]) {
    expect(await luge.run(...args)).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(/^error/),
    });
  }
  expect(filesUnder(luge.directory)).toEqual([]);
});

test('a Temporal server that is named and cannot be reached is an error, and no other is started', async () => {
  const luge = await shop({}, { TEMPORAL_ADDRESS: `127.0.0.1:${await sparePort()}` });
  expect(await luge.run('sync')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Could not reach the Temporal server'),
  });
  expect(filesUnder(luge.directory)).toEqual(['luge.yaml']);
});

test('the demo ends with every copy equal to its source', async () => {
  const output = await project().luge('demo', '--for', '1s');
  expect(output.match(/(files|lake|table) +[\d,]+ rows, equal to the source/g)).toHaveLength(9);
  rmSync(/rm -r "(.*luge-demo-\w+)"/.exec(output)[1], { recursive: true });
});
