import { expect, test } from '@jest/globals';
import { readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LugeClient } from '../../src/client/luge-client.ts';
import { duckdbFile } from '../support/duckdb.ts';
import { folder, shop } from './shop.ts';

const names = ({ destinations }) => destinations.map(({ name }) => name);

test('a failing, a paused and a diverted recipient show in reports, the status and the API', async () => {
  const mart = duckdbFile();
  const app = await shop(
    {
      well: folder('well', { tenant: 18 }),
      broken: folder('broken', { tenant: 17 }),
      resting: folder('resting', { tenant: 17 }),
      loaded: { connection: 'mart', tenant: 17 },
      analytics: folder('analytics', { allTenants: true }),
    },
    {},
    { mart: mart.connection },
  );
  const mend = app.block('broken');
  const up = app.start('up', '--port', '0');
  const [, url] = await up.printed(/Console +(\S+)[^]*Luge is running/);
  const get = async (path): Promise<any> => (await fetch(`${url}/api/shares${path}`)).json();
  const share = (await app.client()).share('app');

  const first = await app.run('sync');
  expect(first).toMatchObject({ code: 1, stderr: expect.stringContaining('app/orders → broken') });
  expect(first.stdout).toMatch(/app → well +3 rows, up to date[^]*4 recipients: 1 failed/);
  expect((await app.run('sync', '-d', 'well')).code).toBe(0);
  expect((await app.run('sync', '-d', 'analytics')).code).toBe(0);
  expect((await app.run('sync', '-d', 'broken')).code).toBe(1);

  await app.luge('pause', 'app', '-d', 'resting');
  await app.source.query(`ALTER TABLE orders ALTER note TYPE INT USING 7`);
  await app.source.query(`ALTER TABLE items ALTER id TYPE TEXT USING 'x' || id`);
  const report = await share.sync();
  expect(report.destinations.find(({ name }) => name === 'loaded').diverted).toBeGreaterThan(0);

  const status = await share.status();
  expect(status.destinations.map(({ name, health }) => [name, health.reasons[0]])).toEqual([
    ['broken', 'failed'],
    ['loaded', 'diverted'],
    ['resting', 'paused'],
    ['analytics', undefined],
    ['well', undefined],
  ]);
  expect(status.recipients).toMatchObject({ count: 4, reasons: { failed: 1, diverted: 1, paused: 1 } });
  const { page } = await share.status({}, { limit: 2 });
  expect(page).toMatchObject({ total: 5, notUpToDate: 3 });
  expect(names(await share.status({}, { cursor: page.next, only: 'not-up-to-date' }))).toEqual(['resting']);
  expect((await share.status({ destination: 'well' })).health.upToDate).toBe(true);
  expect((await share.status({ destination: 'broken' })).health.reasons).toContain('failed');

  expect(await app.luge('status', 'app', '--limit', '2')).toMatch(
    /broken +failed[^]*2 of 5 destinations listed.*--cursor[^]*recovery table/,
  );
  expect(names((await app.json('status', 'app', '--search', 'REST')).shares[0])).toEqual(['resting']);
  expect((await app.run('status', '--only', 'odd')).code).toBe(2);
  expect((await get('/app')).summary).toMatchObject({ health: 'failing', page: { total: 5 } });
  expect(names((await get('/app?only=paused')).status)).toEqual(['resting']);
  expect(await get('/app/tables/countries?limit=1')).toMatchObject({
    destinations: [{ name: 'broken', state: 'failed' }],
    recipients: { reasons: { failed: 1 } },
  });
  expect((await get('?only=failed')).shares).toHaveLength(1);
  expect((await get('?only=late')).shares).toEqual([]);

  const [, monitor] = await up.printed(/"metrics":"([^"]+)"/);
  const metrics = async (query = '') => (await fetch(`${monitor}/metrics${query}`)).text();
  const series = (text) =>
    [...text.matchAll(/^luge_destination_up_to_date{.*destination="(.*)"}/gm)].map(([, name]) => name);
  expect(await metrics()).toContain('luge_recipients_trouble{share="app",reason="failed"} 1');
  expect(series(await metrics())).toEqual(['analytics']);
  expect(series(await metrics('?share=app&only=not-up-to-date&limit=2'))).toEqual(['broken', 'loaded']);
  expect(series(await metrics('?share=app&destination=well'))).toEqual(['well']);
  expect((await fetch(`${monitor}/metrics?limit=2`)).status).toBe(400);

  mend();
  await app.luge('resume', 'app', '-d', 'resting');
  await app.luge('sync');
  expect(names(await share.status({}, { only: 'not-up-to-date' }))).toEqual(['loaded']);
  expect(names(await share.sync())).toEqual(['analytics', 'loaded']);
}, 120_000);

test('a name that no recipient has is refused, as is a sync of one that its settings pause', async () => {
  const app = await shop({
    globex: folder('globex', { tenant: 17, tables: { orders: {} } }),
    off: folder('off', { tenant: 18, paused: true }),
  });
  await app.worker();
  await app.luge('sync');
  for (const command of ['sync', 'backfill', 'pause', 'resume'])
    expect(await app.run(command, 'app', '-d', 'globx')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Did you mean "globex"?'),
    });
  expect((await app.run('sync', 'app/items', '-d', 'globex')).stderr).toContain('does not get the table');
  expect((await app.run('sync', '-d', 'off')).stderr).toContain('is paused in its settings');
});

test('a table that cannot be split fails the sync, and so does one whose parent has failed', async () => {
  const app = await shop({ globex: folder('globex', { tenant: 17 }) });
  await app.worker();
  await app.luge('sync');
  await app.source.query(`ALTER TABLE orders RENAME TO away; INSERT INTO items VALUES (50, 1, 'e')`);
  const orphaned = await app.run('sync', 'app/items');
  expect(orphaned.code).not.toBe(0);
  expect(orphaned.stderr).toContain('app/items → recipients');
  expect(await app.luge('status')).toContain('Tenants get the latest of items once');

  await app.source.query('ALTER TABLE away RENAME TO orders; ALTER TABLE orders DROP tenant_id');
  const unsplit = await app.run('sync');
  expect(unsplit.code).not.toBe(0);
  expect(unsplit.stderr).toMatch(/app\/orders → recipients.*tenant_id/);
  expect(await app.luge('status')).toMatch(/error orders → recipients.*tenant_id/);
}, 120_000);

test('a store that cannot be read is a failure, and a client with no config file gets the summary', async () => {
  const app = await shop({ globex: folder('globex', { tenant: 17 }) });
  await app.worker();
  await app.luge('sync');
  const bare = await LugeClient.connect(app.directory, 'none.yaml');
  const summary = await bare
    .share('app')
    .status()
    .finally(() => bare.close());
  expect(summary).toMatchObject({ health: { upToDate: true }, destinations: [], recipients: { count: 1 } });
  expect(summary.recipients.unlisted.message).toContain('no config file');

  const progress = join(app.directory, 'out/app/_luge/.recipients/app/progress');
  const last = join(progress, readdirSync(progress).sort().at(-1));
  renameSync(last, `${last}.kept`);
  writeFileSync(last, '{"clock":');
  for (const scope of [[], ['-d', 'globex']])
    expect((await app.json('status', ...scope)).shares[0].health.reasons).toContain('failed');
  expect((await app.run('sync')).code).toBe(1);
}, 120_000);

test("verify counts recipients' copies, names the keys that differ, and repairs them", async () => {
  const mart = duckdbFile();
  const app = await shop(
    { globex: { connection: 'mart', tenant: 17 }, other: folder('other', { tenant: 18 }) },
    {},
    { mart: mart.connection },
  );
  await app.source.query('DELETE FROM countries');
  await app.worker();
  await app.luge('sync');
  expect((await app.json('status')).shares[0].health).toMatchObject({ upToDate: true });
  expect(await app.luge('verify', '--share', 'app')).toMatch(
    /app\/orders +passed.*3 of 3 copies found right/,
  );

  await mart.query(`UPDATE orders_history SET note = 'z'`);
  for (const scope of [[], ['-d', 'globex']])
    expect(await app.run('verify', '--share', 'app', ...scope)).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/app\/orders → globex: 1 row changed\n +changed: id=1/),
    });
  await app.luge('verify', '--share', 'app', '-d', 'other');
  const [{ tables, destinations }] = (await app.json('status', 'app/orders')).shares;
  expect(tables[0].verification.copies.differs).toBe(1);
  expect(destinations.map(({ health }) => health.reasons)).toEqual([['verification-failed'], []]);
  expect(await app.luge('verify', '--share', 'app', '--repair')).toContain('1 row changed; repaired');

  await app.luge('pause', 'app', '-d', 'other');
  expect(await app.run('verify', '--share', 'app')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('app/orders → other: not compared: it is paused'),
  });
}, 120_000);
