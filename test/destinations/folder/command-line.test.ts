import { ListObjectsV2Command } from '@aws-sdk/client-s3';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { eventually } from '../../support/eventually.ts';
import { startMinio } from '../../support/minio.ts';
import { startPostgres } from '../../support/postgres.ts';
import { project } from '../../support/project.ts';
import { startTemporal } from '../../support/temporal.ts';
import { filesUnder } from '../../support/test-share.ts';
import { keyed } from '../sharing.ts';

let postgres, minio, temporal;
beforeAll(async () => {
  const settings = { fsync: 'off', autovacuum: 'off', shared_preload_libraries: 'pg_stat_statements' };
  [postgres, minio, temporal] = await Promise.all([startPostgres(settings), startMinio(), startTemporal()]);
  Object.assign(process.env, temporal.env);
});
afterAll(() => Promise.all([postgres?.stop(), minio?.stop(), temporal?.stop()]));

/** A hundred orders, two for each of fifty tenants. */
async function shop() {
  const database = await postgres.createDatabase();
  await database.query(`CREATE EXTENSION pg_stat_statements;
    CREATE TABLE t (id int PRIMARY KEY, seen int, tenant int, email text);
    INSERT INTO t SELECT i, i, i % 50, i || '@example.com' FROM generate_series(1, 100) AS i`);
  return { ...database, connection: { type: 'postgres', url: database.url } };
}

const local = (path) => ({ type: 'local', path });
const shareOf = (source, destinations) => ({
  source,
  store: 'out',
  schedule: 'manual',
  tables: { t: keyed },
  destinations,
});

test('a bucket that allows only PutObject is delivered to, paused, backfilled and tightened on its own', async () => {
  const { connection, query } = await shop();
  const [out, blind, open] = [
    await minio.createBucket(),
    await minio.createBucket(),
    await minio.createBucket(),
  ];
  const connections = { shop: connection, out, open, blind: await minio.granted(blind, ['PutObject']) };
  const config = (settings) => ({
    connections,
    shares: {
      acme: shareOf('shop', {
        globex: { connection: 'blind', writeOnly: true, where: 'tenant = 7', ...settings },
        initech: { connection: 'open' },
      }),
    },
  });
  const secret = 'a test-only secret for masks';
  const luge = project(config({}), { ...minio.env, LUGE_MASK_SECRET: secret });
  const worker = await luge.worker();
  const client = await luge.client();
  const keysIn = async ({ bucket }) =>
    (await minio.client.send(new ListObjectsV2Command({ Bucket: bucket }))).Contents.map(({ Key }) => Key);
  const deliveriesIn = async (bucket) =>
    (await keysIn(bucket)).flatMap((key) => /version=(\d+).*_SUCCESS/.exec(key)?.[1] ?? []).join();

  await luge.luge('sync');
  expect(await keysIn(blind)).toEqual([
    expect.stringMatching(/^acme\/t\/version=1\/[\d/_]+_part_000000.parquet$/),
    expect.stringMatching(/^acme\/t\/version=1\/[\d/_]+_SUCCESS$/),
  ]);

  await luge.luge('pause', 'acme', '--destination', 'globex');
  await query('UPDATE t SET tenant = 8, seen = 101 WHERE id = 57');
  await client.share('acme').sync();
  expect([await deliveriesIn(blind), await deliveriesIn(open)]).toEqual(['1', '1,1']);
  await client.share('acme').resume({ destination: 'globex' });
  await client.share('acme').sync();
  expect(await luge.read(`s3://${blind.bucket}/acme`, 't', '--key', 'id', '--cursor', 'seen')).toEqual([
    { id: 7, seen: 7, tenant: 7, email: '7@example.com' },
  ]);

  await luge.luge('backfill', 'acme/t', '--destination', 'initech');
  expect(await Promise.all([out, blind, open].map(deliveriesIn))).toEqual(['1,1', '1,1', '1,1,2']);

  luge.write(config({ where: 'tenant IN (SELECT 7)' }));
  expect(await luge.run('apply')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('holds a subquery'),
  });
  luge.write(config({ tables: { t: { mask: 'email' } } }));
  expect(await luge.luge('apply')).toContain(
    'globex gets less of t, by "mask". What was delivered earlier remains',
  );
  await client.share('acme').sync();
  expect(await Promise.all([out, blind, open].map(deliveriesIn))).toEqual(['1,1', '1,1,2', '1,1,2']);

  const { workflow } = client.temporal.client;
  const texts = [worker.output.stdout, worker.output.stderr];
  for await (const { history } of workflow.list().intoHistories())
    texts.push(
      JSON.stringify(history, (_, value) =>
        value?.data && value.metadata ? Buffer.from(value.data, 'base64').toString() : value,
      ),
    );
  expect(texts.join()).toContain('tenant = 7');
  expect(texts.join()).not.toMatch(/test-only secret|@example.com/);
});

test('50 recipients cost the source the queries of one, and one that never answers delays no other', async () => {
  const held = [];
  const silent = createServer((socket) => held.push(socket.on('error', () => {}))).listen(0, '127.0.0.1');
  await once(silent, 'listening');
  const endpoint = `http://127.0.0.1:${(silent.address() as any).port}`;
  const recipient = (n) => [
    `r${n}`,
    { connection: n ? 'inbox' : 'silent', prefix: `r${n}`, where: `tenant = ${n}` },
  ];
  const tenants = Array.from({ length: 50 }, (_, n) => n);
  const shops = { one: await shop(), fifty: await shop() };
  const luge = project({
    connections: {
      one: shops.one.connection,
      fifty: shops.fifty.connection,
      out: local('out'),
      inbox: local('inbox'),
      silent: {
        type: 's3',
        bucket: 'silent',
        region: 'us-east-1',
        endpoint,
        timeout: '10m',
        ...minio.credentials,
      },
    },
    shares: {
      one: shareOf('one', { only: { connection: 'inbox', where: 'tenant = 1' } }),
      fifty: shareOf('fifty', Object.fromEntries(tenants.map(recipient))),
    },
  });
  const worker = await luge.worker();
  try {
    await shops.one.query('SELECT pg_stat_statements_reset()');
    await luge.luge('sync', 'one');
    const waiting = luge.start('sync', 'fifty');
    const served = () =>
      filesUnder(join(luge.directory, 'inbox')).filter((path) => /^r\d+\/t\/.*_SUCCESS/.test(path));
    await eventually(() => expect(served()).toHaveLength(49));
    expect([held.length > 0, held.some((socket) => socket.readableEnded), waiting.child.exitCode]).toEqual([
      true,
      false,
      null,
    ]);
    expect((await luge.read('inbox/r7', 't')).map(({ id }) => id).sort()).toEqual([57, 7]);

    const queriesOf = (database) =>
      database.query(`SELECT query, calls FROM pg_stat_statements JOIN pg_database ON oid = dbid
        WHERE datname = current_database() AND query NOT LIKE '%pg_stat_statements%' ORDER BY query, calls`);
    expect(await queriesOf(shops.one)).toContainEqual({
      query: expect.stringMatching(/^\s*COPY/),
      calls: '1',
    });
    // A share lists its source's tables once, beside its deliveries.
    await eventually(async () => expect(await queriesOf(shops.fifty)).toEqual(await queriesOf(shops.one)));
  } finally {
    await worker.stop('SIGKILL');
    silent.close();
  }
});
