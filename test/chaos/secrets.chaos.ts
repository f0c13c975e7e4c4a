import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { contexts, entity, schema, uri, writeSchema } from '../destinations/database/iglu/schemas.ts';
import { duckdbFile } from '../support/duckdb.ts';
import { textsIn } from '../support/histories.ts';
import { startMinio } from '../support/minio.ts';
import { startPostgres } from '../support/postgres.ts';
import { project } from '../support/project.ts';
import { sparePort } from '../support/spare-port.ts';
import { filesUnder } from '../support/test-share.ts';

const [word, number, cursor] = ['planted-value', '7391846205', '2024-03-01 10:17:43'];
const webhookKey = Buffer.from('planted key of the webhook').toString('base64');

let postgres, minio;
const posted = [];
/** An endpoint that refuses each event, and repeats its request in the reply. */
const endpoint = createServer(async (request, response) => {
  posted.push(await text(request));
  response.writeHead(500).end(request.url);
});
beforeAll(async () => {
  [postgres, minio] = await Promise.all([startPostgres(), startMinio()]);
  await once(endpoint.listen(0, '127.0.0.1'), 'listening');
});
afterAll(() => Promise.all([postgres.stop(), minio.stop(), endpoint.close()]));

const keyed = { method: 'update-append', key: 'id', cursor: 'at' };
const entities = contexts(
  entity(uri('1-0-0'), { size: word }),
  entity(uri('1-0-0'), { [word]: Number(number) }),
  entity(word, {}),
);

/** Nearly every table and destination trips over a planted value, or a planted secret, in a way of its own. */
const shares = {
  acme: {
    source: 'shop',
    tables: {
      orders: keyed,
      ties: keyed,
      cast: { from: 'orders', cast: { note: 'integer' } },
      overflowing: {},
      raising: {},
      retyped: {},
      constrained: keyed,
      events: { key: 'id', shred: { columns: ['j'], registry: 'schemas' } },
    },
    destinations: {
      mart: { connection: 'mart' },
      duck: { connection: 'duck' },
      masked: { connection: 'bucket', tables: { orders: { mask: ['note'] } } },
      words: { connection: 'bucket', prefix: 'a', tables: { orders: { where: 'note::int > 0' } } },
      numbers: { connection: 'bucket', prefix: 'b', tables: { orders: { where: 'amount::int > 0' } } },
      denied: { connection: 'wrongKey', tables: { orders: {} } },
    },
    webhooks: { hook: {} },
  },
  unfit: { source: 'files', tables: { t: {} }, destinations: { mart: { connection: 'mart' } } },
  locked: { source: 'wrongPassword', tables: { t: {} } },
};

async function plant() {
  const [shop, mart, files] = [
    await postgres.createDatabase(),
    await postgres.createDatabase(),
    duckdbFile(),
  ];
  await shop.query(`CREATE TABLE orders (id TEXT, note TEXT, amount BIGINT, at TIMESTAMP);
    INSERT INTO orders VALUES ('${word}', '${word}', ${number}, '${cursor}');
    CREATE TABLE constrained AS TABLE orders;
    CREATE TABLE ties AS TABLE orders UNION SELECT id, 'other', amount, at FROM orders;
    CREATE TABLE retyped AS SELECT amount AS code FROM orders;
    CREATE TABLE events AS SELECT id, '${JSON.stringify(entities)}' AS j FROM orders;
    CREATE VIEW overflowing AS SELECT amount::text::int FROM orders;
    CREATE FUNCTION complain(value TEXT) RETURNS TEXT LANGUAGE plpgsql AS $$ BEGIN RAISE 'bad %', value; END $$;
    CREATE VIEW raising AS SELECT complain(note) FROM orders`);
  await files.query(`CREATE TABLE t AS SELECT '${word}' || chr(0) AS note`);
  const bucket = await minio.createBucket();
  const url = `http://127.0.0.1:${(endpoint.address() as any).port}/planted-token`;
  const connections = {
    shop: { type: 'postgres', url: shop.url },
    mart: { type: 'postgres', url: mart.url },
    wrongPassword: {
      type: 'postgres',
      url: Object.assign(new URL(shop.url), { password: 'planted/pw' }).href,
    },
    files: files.connection,
    duck: { type: 'duckdb', path: 'mart.duckdb' },
    out: { type: 'local', path: 'out' },
    bucket,
    wrongKey: { ...bucket, secretAccessKey: 'planted-key' },
    hook: { type: 'webhook', url, secret: `whsec_${webhookKey}` },
  };
  const manual = Object.entries(shares).map(([name, share]) => [
    name,
    { ...share, store: 'out', schedule: 'manual' },
  ]);
  const luge = project(
    { connections, shares: Object.fromEntries(manual) },
    { LUGE_LOG_LEVEL: 'trace', LUGE_MASK_SECRET: 'planted-mask-secret' },
  );
  const properties = { size: { type: 'integer' } };
  writeSchema(
    join(luge.directory, 'schemas'),
    schema(uri('1-0-0'), properties, { additionalProperties: false }),
  );
  const secrets = [new URL(shop.url).password, bucket.secretAccessKey, webhookKey];
  return { shop, mart, luge, planted: new RegExp(['planted', number, ...secrets].join('|'), 'i') };
}

async function askApi(port) {
  const paths = Object.entries(shares).flatMap(([name, { tables }]) =>
    [
      '',
      '/settings',
      '/catalog',
      ...Object.keys(tables).flatMap((t) => [`/tables/${t}`, `/tables/${t}/history`]),
    ].map((path) => `/shares/${name}${path}`),
  );
  const answers = [];
  for (const path of ['/system', '/shares', ...paths])
    answers.push(await (await fetch(`http://127.0.0.1:${port}/api${path}`)).text());
  return answers;
}

async function readHistories({ temporal: { client } }) {
  const texts = [];
  for await (const { history } of client.workflow.list().intoHistories()) texts.push(...textsIn(history));
  return texts;
}

test('no secret and no value of a row, but for the cursor, shows anywhere', async () => {
  const { shop, mart, luge, planted } = await plant();
  const port = await sparePort();
  const worker = luge.start('up', '--port', String(port));
  await worker.printed(/Luge is running/);
  const outputs = [await luge.run('sync')];
  await mart.query(`ALTER TABLE constrained_history ADD CHECK (amount = ${number})`);
  await shop.query(`ALTER TABLE retyped ALTER code TYPE TEXT USING '${word}';
    UPDATE constrained SET amount = 1`);
  outputs.push(await luge.run('sync', '--json'));
  await mart.query(`DELETE FROM orders_history`);
  // To the one who asks, and to nobody else, it names the keys that differ.
  expect((await luge.run('verify', '--share', 'acme/orders')).stdout).toContain(word);
  for (const command of ['status', 'check', 'export', 'recovery list'])
    outputs.push(await luge.run(...command.split(' ')));

  const out = join(luge.directory, 'out');
  const records = filesUnder(out).filter((path) => path.endsWith('.json'));
  const places = {
    api: await askApi(port),
    histories: await readHistories(await luge.client()),
    commands: outputs.flatMap(({ stdout, stderr }) => (stdout + stderr).split('\n')),
    logs: worker.output.stderr.split('\n'),
    manifests: records.map((path) => readFileSync(join(out, path), 'utf8')),
    webhooks: posted,
  };

  const reported = JSON.parse(outputs[1].stdout).shares.flatMap(({ tables, destinations }) => [
    ...tables.filter(({ failure }) => failure).map(({ name }) => name),
    ...destinations.flatMap(({ name, failures }) => failures.map(({ table }) => `${name}/${table}`)),
  ]);
  expect(reported.sort().join(' ')).toBe(
    'cast denied/orders mart/constrained mart/t numbers/orders overflowing raising t ties words/orders',
  );
  for (const [place, texts] of Object.entries(places)) {
    // The search must be able to find what is rightly there.
    const known = { logs: 'Activity failed', webhooks: 'failure.started' }[place] ?? cursor;
    expect([place, texts.some((each) => each.includes(known))]).toEqual([place, true]);
    const leaks = texts.flatMap((each) => {
      const at = each.search(planted);
      return at < 0 ? [] : each.slice(Math.max(0, at - 200), at + 100);
    });
    expect([place, leaks]).toEqual([place, []]);
  }
});
