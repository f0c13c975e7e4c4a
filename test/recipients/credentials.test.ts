import { ListObjectsV2Command } from '@aws-sdk/client-s3';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { Connections } from '../../src/connectors/connections.ts';
import { KeyRing } from '../../src/recipients/added/key-ring.ts';
import { Roster } from '../../src/recipients/roster.ts';
import { caller } from '../sharing/served.ts';
import { eventually } from '../support/eventually.ts';
import { startMinio } from '../support/minio.ts';
import { startPostgres } from '../support/postgres.ts';
import { folder } from '../tenants/shop.ts';
import { loopback, runningApp } from './added-share.ts';

let minio, postgres;
const servers = [];
beforeAll(async () => void ([minio, postgres] = await Promise.all([startMinio(), startPostgres()])));
afterAll(() => Promise.all([minio.stop(), postgres.stop()]));
afterEach(() => servers.splice(0).forEach((server) => server.close().closeAllConnections()));

/** A server on loopback that notes each request's body. */
async function receiver(answer = (_body: string): [number, string] => [200, '']) {
  const bodies: string[] = [];
  const server = createServer(async (request, reply) => {
    bodies.push(await text(request));
    const [status, body] = answer(bodies.at(-1));
    reply.writeHead(status).end(body);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  servers.push(server);
  return { bodies, url: `http://127.0.0.1:${(server.address() as any).port}` };
}

const succeeds = async (ended) => expect(await ended).toMatchObject({ code: 0, stderr: '' });

test('recipients are served through their own connections, whose credentials show nowhere', async () => {
  // The worker's own settings for Postgres are not for a recipient's server.
  const app = await runningApp({
    ...loopback,
    PGSSLMODE: 'verify-full',
    PGOPTIONS: '-c default_transaction_read_only=on',
    LUGE_LOG_LEVEL: 'debug',
  });
  const [bucket, database, hooks] = [
    await minio.createBucket(),
    await postgres.createDatabase(),
    await receiver(),
  ];
  const webhook = { url: `${hooks.url}/test-only-path`, secret: `whsec_${'t'.repeat(32)}` };
  const globex = { connection: bucket, tenant: 17, webhook };
  const shown: unknown[] = [];

  const wrong = await app.destination('add app globex', {
    ...globex,
    connection: { ...bucket, secretAccessKey: 'test-only-wrong' },
  });
  expect(wrong).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/globex: Could not sign in[^]*Nothing was stored/),
  });
  shown.push(await app.destination('add app globex', globex));
  const hooli = { connection: { type: 'postgres', url: database.url }, tenant: 18 };
  expect((await app.api('POST', '', { destinations: { globex, hooli } })).json).toEqual({
    changed: ['hooli'],
    unchanged: ['globex'],
    warnings: [],
  });
  const borrowing = await app.api('POST', '', {
    destinations: { x: { connection: 'globex:connection', prefix: 'x', tenant: 18 } },
  });
  expect(borrowing.json.error.message).toContain('not among the connections');
  const twin = await app.api('POST', '', { destinations: { x: hooli } });
  expect(twin.json.error.message).toContain('share a schema with destination "hooli"');

  await app.luge('sync');
  expect(await database.query('SELECT id FROM items')).toEqual([{ id: 20 }]);
  const { Contents } = await minio.client.send(
    new ListObjectsV2Command({ Bucket: bucket.bucket, Prefix: 'app/items/' }),
  );
  expect(Contents.map(({ Key }) => Key)).toContainEqual(expect.stringMatching(/parquet$/));
  await eventually(() => expect(hooks.bodies.join()).toContain('"globex"'));
  expect(hooks.bodies.join()).not.toContain('hooli');
  expect((await app.json('recovery', 'list', 'app', '-d', 'hooli')).recoveries).toEqual([]);

  const { accessKeyId, secretAccessKey, sessionToken } = await minio.granted(bucket, ['*']);
  expect(
    (await app.api('PATCH', '/globex', { connection: { accessKeyId, secretAccessKey, sessionToken } })).json
      .changed,
  ).toEqual(['globex']);
  expect(
    (await app.api('PATCH', '/globex', { webhook: { events: ['failure.started'] } })).json.changed,
  ).toEqual(['globex']);
  const elsewhere = await app.api('PATCH', '/globex', { connection: { endpoint: hooks.url } });
  expect(elsewhere.json.error.message).toContain('would lead to another host');
  expect(Object.keys(app.sealed())).toHaveLength(3);

  await database.query(
    `ALTER ROLE luge PASSWORD 'test-only-changed'; SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'luge'`,
  );
  await app.source.query(`INSERT INTO items VALUES (21, 2, 'e')`);
  const failed = await app.run('sync');
  await database.query(`ALTER ROLE luge PASSWORD 'test-only-pg-password'`);
  expect(app.progress()).toContain('password authentication failed');

  shown.push(
    wrong,
    failed,
    await app.api('GET'),
    await app.destination('list app'),
    await app.run('status', '--json'),
    app.up.output,
  );
  const everything = [JSON.stringify(shown), ...Object.values(app.stored()), await app.histories()].join();
  expect(everything).toContain('globex:connection');
  for (const secret of ['test-only', webhook.secret, secretAccessKey, sessionToken])
    expect(everything.includes(secret)).toBe(false);

  await app.api('PATCH', '/globex', { webhook: null });
  await app.api('DELETE', '/hooli');
  expect(Object.keys(app.sealed())).toHaveLength(1);
  expect(await database.query('SELECT id FROM items')).toEqual([{ id: 20 }]);
});

test('the key is changed while a worker runs, and one that is lost fails only those who need it', async () => {
  const app = await runningApp(loopback);
  const globex = { connection: await minio.createBucket(), tenant: 17 };
  await app.api('POST', '', { destinations: { globex, hooli: folder('hooli', { tenant: 18 }) } });
  const file = join(app.directory, '.luge', 'credentials-key');
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const [old, next] = [readFileSync(file, 'utf8').trim(), 'n'.repeat(64)];
  const sync = async (id) => {
    await app.source.query(`INSERT INTO items VALUES (${id}, 1, 'x'), (${id + 100}, 2, 'x')`);
    return app.run('sync');
  };

  app.setKeys(next, old);
  await succeeds(sync(11));
  expect((await app.destination('rekey app')).stdout).toContain('Encrypted 1 connection');
  expect(Object.values(app.stored()).join()).not.toContain(`"${new KeyRing(old).current}"`);
  app.setKeys(next);
  await succeeds(sync(12));
  expect((await app.json('status')).shares[0].health.upToDate).toBe(true);

  app.setKeys(old);
  await sync(13);
  expect(app.progress()).toMatch(
    /credentials of ..globex.. are encrypted with the key \w+, which this process does not have/,
  );
  expect(await app.ids('inbox/hooli', 'items')).toContain(113);
  expect((await app.destination('rekey app')).stderr).toContain('1 of 1 could not be encrypted again');
  await succeeds(app.destination('update app globex', { connection: globex.connection }));
  await succeeds(sync(14));
  expect((await app.json('status')).shares[0].health.upToDate).toBe(true);
});

test('a connection is checked again when it is opened, opens for its own destination only, and leaves no secret in an error', async () => {
  const app = await runningApp(loopback, { paused: true });
  const own = async (tenant) => ({ connection: await minio.createBucket(), tenant });
  await app.api('POST', '', { destinations: { globex: await own(17), hooli: await own(18) } });
  const { share } = await (await app.client()).share('app').settings();
  const connections = new Connections({ out: { type: 'local', path: 'out' } }, app.directory);
  const roster = await Roster.read(connections, share);
  const open = (then = () => {}) => roster.use((all) => all.open('store', 'globex:connection').then(then));

  await expect(open()).rejects.toThrow('not at a public address');
  Object.assign(process.env, loopback);
  try {
    await expect(
      open(() => {
        throw new Error(`It was ${minio.credentials.secretAccessKey}.`);
      }),
    ).rejects.toThrow('It was ***.');
    expect(await roster.use((all) => all.open('store', 'out'))).toBe(await connections.open('store', 'out'));
    const [[first, one], [second, other]] = Object.entries(app.sealed());
    writeFileSync(first, other);
    writeFileSync(second, one);
    await expect(open()).rejects.toThrow("have been altered, or are another destination's");
  } finally {
    delete process.env.LUGE_RECIPIENT_HOSTS;
  }
});

test("the worker's identity assumes a role only with the id that Luge chose for that destination", async () => {
  const granted = `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>a</AccessKeyId>
    <SecretAccessKey>b</SecretAccessKey></Credentials></AssumeRoleResult></AssumeRoleResponse>`;
  // It never grants the id that Luge chose, so no request goes on to a bucket.
  const chosen = new Set<string>();
  const idIn = (body) => new URLSearchParams(body).get('ExternalId');
  const sts = await receiver((body) =>
    body.includes('careless') && chosen.size === 2 && !chosen.has(idIn(body))
      ? [200, granted]
      : [403, '<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>'],
  );
  const app = await runningApp(
    { AWS_ENDPOINT_URL_STS: sts.url, AWS_ACCESS_KEY_ID: 'worker', AWS_SECRET_ACCESS_KEY: 'x' },
    { paused: true },
  );
  const idOf = async (name) => (await app.api('POST', `/${name}/external-id`)).json.externalId;
  const [globex, hooli] = [
    (await app.destination('external-id app globex')).stdout.trim(),
    await idOf('hooli'),
  ];
  expect(await idOf('globex')).toBe(globex);
  chosen.add(globex).add(hooli);
  const add = async (role, more = {}) => {
    const connection = {
      type: 's3',
      bucket: 'inbox',
      roleArn: `arn:aws:iam::123456789012:role/${role}`,
      ...more,
    };
    return (await app.api('POST', '', { destinations: { hooli: { connection, tenant: 18 } } })).json.error
      .message;
  };

  expect(await add('globex', { externalId: globex })).toContain(
    `is chosen by Luge; leave it out, and have the role trust "${hooli}"`,
  );
  expect(await add('globex')).toContain('Could not assume the role');
  expect(sts.bodies.map(idIn)).toContain(hooli);
  expect(sts.bodies.map(idIn)).not.toContain(globex);
  expect(await add('careless')).toContain('can be assumed with any external id');
  await app.api('DELETE', '/globex');
  expect(await idOf('globex')).not.toBe(globex);
});

test("Delta Sharing serves an added lake and a tenant's from the file, and removing one ends its tokens", async () => {
  const settings = {
    tenantDefaults: { format: { type: 'lake' } },
    destinations: { hooli: folder('hooli', { tenant: 18 }) },
  };
  const app = await runningApp(loopback, settings);
  const globex = { connection: await minio.createBucket(), tenant: 17 };
  await app.api('POST', '', { destinations: { globex } });
  await app.luge('sync');
  const callerOf = async (name) =>
    caller(app.sharingUrl, JSON.parse(await app.luge('sharing', 'profile', 'app', '-d', name)).bearerToken);
  const [added, listed] = [await callerOf('globex'), await callerOf('hooli')];
  for (const [{ call }, name] of [
    [added, 'globex'],
    [listed, 'hooli'],
  ] as const) {
    const { items } = (await call('/shares/app/all-tables')).body;
    expect(items.map((table) => table.name)).toEqual(['countries', 'items', 'orders']);
    const { files } = await call(`/shares/app/schemas/${items[0].schema}/tables/orders/query`, {});
    expect([name, files.map(({ stats }) => JSON.parse(stats).numRecords)]).toEqual([name, [1]]);
    expect((await fetch(files[0].url)).status).toBe(200);
  }

  await app.api('DELETE', '/globex');
  expect((await added.call('/shares')).status).toBe(401);
  await app.api('POST', '', { destinations: { globex } });
  expect([(await added.call('/shares')).status, (await listed.call('/shares')).status]).toEqual([401, 200]);
});
