import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { once } from 'node:events';
import { request } from 'node:http';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { requireSafeAccess } from '../../src/server/access.ts';
import { project } from '../support/project.ts';
import { servedProject } from '../support/served-project.ts';

const password = 'correct-horse-battery';
const token = 'a-token-of-some-length';

/** Unlike `fetch`, this sends whatever Host it is given. */
async function send(url, method = 'GET', body?, headers = {}) {
  const type = body === undefined ? {} : { 'content-type': 'application/json' };
  const sent = request(url, { method, headers: { ...type, ...headers } });
  const [response] = await once(sent.end(typeof body === 'object' ? JSON.stringify(body) : body), 'response');
  const content = await text(response);
  const json = /json/.test(response.headers['content-type']) ? JSON.parse(content) : undefined;
  return { status: response.statusCode, headers: response.headers, content, json };
}

describe("the console's API", () => {
  // A database that turns everyone away, and repeats their password as it does.
  const refusal = Buffer.from(`SFATAL\0C28P01\0Mpassword "${password}" is wrong\0\0`);
  const leaky = createServer((socket) =>
    socket
      .on('error', () => {})
      .once('data', () =>
        socket.end(Buffer.concat([Buffer.from([69, 0, 0, 0, refusal.length + 4]), refusal])),
      ),
  );
  beforeAll(async () => {
    await once(leaky.listen(0, '127.0.0.1'), 'listening');
    process.env.CRM_URL = `postgres://luge:${password}@127.0.0.1:${leaky.address().port}/crm?sslmode=disable`;
  });
  afterAll(() => void leaky.close());

  const orders = { method: 'update-append', key: 'id', cursor: 'updated_at' };
  const masked = { connection: 'inbox', where: 'id > 1', tables: { orders: { mask: ['email'] } } };
  const served = servedProject(
    `CREATE TABLE orders AS SELECT n::INT AS id, 'a@b.c' AS email, [1] AS tags, TIMESTAMP '2024-01-01' AS updated_at FROM range(3) r(n);
     CREATE TABLE "it's 100% #1?" AS SELECT 1 AS id`,
    {
      acme: { tables: { orders, "it's 100% #1?": {} }, destinations: { analytics: { connection: 'mart' } } },
      edited: {
        concurrency: 2,
        tables: { orders: { ...orders, lookback: '1h', keepVersions: 3 } },
        destinations: { globex: masked },
      },
      crm: { source: 'crm', tables: { people: {} } },
      received: {
        source: 'out',
        store: undefined,
        prefix: 'acme',
        tables: {},
        destinations: { own: { connection: 'mart' } },
      },
    },
    { crm: { type: 'postgres', url: '${CRM_URL}' } },
  );
  const api = (path, ...rest) => send(`${served.url}/api${path}`, ...rest);

  beforeAll(async () => {
    await served.running.share('acme').sync();
    await served.shop.query(`ALTER TABLE orders ADD COLUMN note TEXT`);
    await served.running.share('acme').sync({ table: 'orders' });
  });

  test('listens on loopback, and serves pages that may load nothing from elsewhere', async () => {
    expect(served.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
    const { status, headers, content } = await send(served.url);
    expect([status, content]).toEqual([200, expect.stringContaining('<title>Luge</title>')]);
    expect(headers['content-security-policy']).toMatch(/default-src 'self'.*frame-ancestors 'none'/);
  });

  test.each([
    { host: 'elsewhere.example' },
    { host: 'localhost.elsewhere.example' },
    { host: '127.0.0.1.elsewhere.example:80' },
    { origin: 'https://elsewhere.example' },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'null' },
    { 'sec-fetch-site': 'cross-site' },
  ])('refuses %j', async (headers) => {
    expect((await api('/shares', 'GET', undefined, headers)).status).toBe(403);
    expect((await api('/shares/acme/pause', 'POST', {}, headers)).status).toBe(403);
    expect((await served.running.share('acme').status()).paused).toBe(false);
  });

  test('does not start without a token wherever others could reach it', async () => {
    expect(() => requireSafeAccess({ host: '0.0.0.0' })).toThrow('needs a token');
    expect(() => requireSafeAccess({ host: '127.0.0.1', token: 'short' })).toThrow('too short');
    const { code, stderr } = await served.run('console', '--public-url', 'https://luge.example');
    expect([code, stderr]).toEqual([2, expect.stringContaining('needs a token')]);
  });

  test('with a token, asks every call for it', async () => {
    const config = join(served.directory, 'luge.yaml');
    const guarded = project(undefined, { LUGE_CONSOLE_TOKEN: token }).start(
      'console',
      '--port',
      '0',
      '--config',
      config,
    );
    const [, url] = await guarded.printed(/Console +(\S+)/);
    const status = async (path, authorization?) =>
      (await send(url + path, 'GET', undefined, authorization && { authorization })).status;
    expect(await status('/api/shares')).toBe(401);
    expect(await status('/%61pi/shares')).toBe(401);
    expect(await status('/api/shares', `Bearer ${token}x`)).toBe(401);
    expect(await status('/api/shares', `Bearer ${token}`)).toBe(200);
    expect(await status('/')).toBe(200);
  });

  test('serves every file that its page names, as its own type', async () => {
    const page = await (await fetch(served.url)).text();
    const named = [...page.matchAll(/(?:src|href)="([^"]+)"/g)].map(([, path]) => fetch(served.url + path));
    const types = (await Promise.all(named)).map(({ headers }) => headers.get('content-type').split(';')[0]);
    expect(types.sort()).toEqual(['image/svg+xml', 'text/css', 'text/javascript']);
  });

  test('gives the answers that its OpenAPI document describes', async () => {
    const { paths } = (await api('/openapi.json')).json;
    const ajv = addFormats(new Ajv2020({ strict: false }));
    const readable = Object.entries<any>(paths).filter(([, { get }]) => get);
    expect(readable).toHaveLength(15);
    for (const [path, { get }] of readable) {
      const { status, json } = await send(
        served.url +
          path.replace('{share}', 'acme').replace('{table}', 'orders').replace('{destination}', 'analytics'),
      );
      ajv.validate(get.responses[200].content['application/json'].schema, json);
      expect({ path, status, errors: ajv.errors }).toEqual({ path, status: 200, errors: null });
    }
    const edit = paths['/api/shares/{share}/settings'].patch.requestBody.content['application/json'].schema;
    expect(ajv.validate(edit, { revision: 1, tables: { orders: { merge: 'direct', key: null } } })).toBe(
      true,
    );
    expect(ajv.validate(edit, { revision: 1, tables: { orders: { merge: 'sideways' } } })).toBe(false);
  });

  test("lists the source's tables with the columns that suit each setting, and a received folder's", async () => {
    const [, table] = (await api('/shares/acme/catalog')).json.tables;
    expect(table.suggestions).toEqual({ key: ['id'], updatedAt: 'updated_at' });
    expect(table.columns.slice(0, 3).map(({ name, suits }) => [name, suits])).toEqual([
      ['id', ['key', 'cursor', 'deleteFlag']],
      ['email', ['key', 'cursor']],
      ['tags', ['key']],
    ]);
    expect((await api('/shares/received/catalog')).json.tables).toMatchObject([
      { names: ["it's 100% #1?"], kind: 'folder', method: 'full' },
      { names: ['orders'], kind: 'folder', method: 'update-append' },
    ]);
  });

  test("tells a table's versions, deliveries and schema changes, also as of an earlier entry", async () => {
    expect((await api('/shares/acme/tables/orders/history')).json).toMatchObject({
      versions: [{ number: 2, reason: expect.stringContaining('"note" was added') }, { number: 1 }],
      deliveries: [
        { version: 2, rows: 3 },
        { version: 1, rows: 3 },
      ],
      schemaChanges: [{ schemaNumber: 2, changes: ['"note" was added'] }],
    });
    const earlier = (await api('/shares/acme/tables/orders/history?until=1')).json;
    expect(earlier).toMatchObject({ versions: [{ number: 1 }], schemaChanges: [] });
    const odd = await api(`/shares/acme/tables/${encodeURIComponent("it's 100% #1?")}`);
    expect(odd.json).toMatchObject({
      status: { version: 1 },
      destinations: [{ name: 'analytics', state: 'idle' }],
    });
  });

  test('keeps a password out of every answer, even where the database repeats it', async () => {
    await served.running.share('crm').sync();
    const paths = ['', '/crm', '/crm/settings', '/crm/catalog', '/crm/tables/people'];
    const answers = await Promise.all(paths.map((path) => api(`/shares${path}`)));
    expect(answers[1].json.summary).toMatchObject({ health: 'failing', troubles: [{ table: 'people' }] });
    expect(answers[3].json.error.message).toContain('password "***" is wrong');
    expect(answers.map(({ content }) => content).join()).not.toContain(password);
  });

  test('previews an edit, saves only what it names, and refuses one of an older revision', async () => {
    const before = (await api('/shares/edited/settings')).json;
    const edit = { revision: before.revision, tables: { orders: { key: ['id', 'email'] } } };
    const preview = (await api('/shares/edited/settings/preview', 'POST', edit)).json;
    expect(preview.effects).toMatchObject([{ title: 'Backfill', tables: ['orders'] }]);
    const removal = await api('/shares/edited/settings/preview', 'POST', {
      ...edit,
      tables: { orders: null },
    });
    expect(removal.json.effects[0].message).toMatch(/globex, along with any filter or mask/);
    expect((await api('/shares/edited/settings')).json).toEqual(before);

    const rivals = await Promise.all(
      [edit, edit].map((body) => api('/shares/edited/settings', 'PATCH', body)),
    );
    expect(rivals.map(({ status }) => status).sort()).toEqual([200, 409]);
    const { share, revision } = await served.running.share('edited').settings();
    expect(revision).toBe(before.revision + 1);
    expect(share).toEqual({
      ...before.share,
      tables: { orders: { ...before.share.tables.orders, key: ['id', 'email'] } },
    });
    expect(share).toMatchObject({ tables: { orders: { lookback: '1h' } }, destinations: { globex: masked } });
  });

  test.each([
    [{ orders: { cursor: 'updated' } }, /no column "updated"/],
    [{ orders: { cursor: 'tags' } }, /do not rise/],
    [{ orders: { key: null } }, /needs a key/],
    [{ orders: { merge: 'full' } }, /keepOnlyLatestBatch/],
    [{ orders: { method: 'change-tracking' } }, /does not offer/],
    [{ orders: { metod: 'full' } }, /did you mean "method"/],
    [{ constructor: {} }, /no table or view "constructor"/],
    [{ '../up': { from: 'orders' } }, /cannot be used as a name/],
  ])('refuses the edit %j', async (tables, message) => {
    const { status, json } = await api('/shares/acme/settings', 'PATCH', { revision: 1, tables });
    expect([status, json.error.message]).toEqual([400, expect.stringMatching(message)]);
  });

  test('says what is wrong with a request', async () => {
    expect((await api('/shares/nobody')).status).toBe(404);
    expect((await api('/shares/acme/tables/constructor')).status).toBe(404);
    expect((await api('/shares/acme/settings', 'PATCH', '{')).json.error.code).toBe('usage');
    await api('/shares/acme/pause', 'POST', {});
    expect((await api('/shares/acme/sync', 'POST', {})).status).toBe(409);
    const { json } = await api('/shares/acme/resume', 'POST', { table: 'orders' });
    expect(json.error.message).toBe('Another pause still holds acme/orders.');
    expect((await api('/shares/acme/resume', 'POST')).status).toBe(200);
  });

  test('is not loaded by commands that do not serve it', async () => {
    const listing = `process.on('exit', () => console.error(Object.keys(m.createRequire('/').cache).join()))`;
    const preload = `data:text/javascript,${encodeURIComponent(`import m from 'node:module'; ${listing}`)}`;
    const { run } = project(undefined, { NODE_OPTIONS: `--import="${preload}"` });
    for (const command of ['--help', 'status']) {
      const { code, stderr } = await run(command, '--config', join(served.directory, 'luge.yaml'));
      expect([code, /luge\.cjs/.test(stderr), /fastify/.test(stderr)]).toEqual([0, true, false]);
    }
  });
});
