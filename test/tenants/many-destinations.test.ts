import { expect, test } from '@jest/globals';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { Connections } from '../../src/connectors/connections.ts';
import {
  storeDestinations,
  tidyStoredDestinations,
  withStoredDestinations,
} from '../../src/recipients/stored-destinations.ts';
import { namedShare } from '../../src/settings/share.ts';
import { duckdbFile } from '../support/duckdb.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';
import { folder, shop } from './shop.ts';

/** Paused, so that they cost no deliveries. */
const idle = (count, settings = (_): object => ({})) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, n) => [`d${n}`, folder(`d${n}`, { paused: true, ...settings(n) })]),
  );

test('a file that grows past 100 destinations, and shrinks again, delivers nothing twice', async () => {
  const mart = duckdbFile();
  const few = { files: folder('files', {}), mart: { connection: 'mart' } };
  const plain = { tenantColumn: undefined, tables: { orders: { method: 'diff', key: 'id' } } };
  const app = await shop(few, plain, { mart: mart.connection });
  await app.worker();
  const share = (await app.client()).share('app');
  async function rowsTaken() {
    const [{ destinations }] = (await app.json('sync')).shares;
    return ['files', 'mart'].map((name) => destinations.find((each) => each.name === name)?.rows ?? 0);
  }
  expect(await rowsTaken()).toEqual([3, 3]);

  const many = { ...few, ...idle(120) };
  app.set(many);
  expect(await rowsTaken()).toEqual([0, 0]);
  expect((await share.heldSettings()).share.destinations).toEqual({});
  expect(parse(await app.luge('export')).shares.app).toEqual(expect.objectContaining({ destinations: many }));
  expect(await app.luge('apply')).toContain('app: unchanged');
  await app.source.query(`INSERT INTO orders VALUES (4, 17, 'd')`);
  expect(await rowsTaken()).toEqual([1, 1]);

  rmSync(join(app.directory, 'out/app/_luge/.recipients/app/destinations'), { recursive: true });
  expect((await app.json('status')).shares[0].health.reasons).toContain('failed');
  await app.luge('apply');
  const running = await share.settings();
  await share.configure({ ...running.share, destinations: { ...many, more: folder('more', {}) } }, 2);
  expect((await share.settings()).applied).toEqual(running.share);

  app.set(few);
  await app.luge('apply', '--force');
  expect(await rowsTaken()).toEqual([0, 0]);
  await app.source.query(`INSERT INTO orders VALUES (5, 17, 'e')`);
  expect(await rowsTaken()).toEqual([1, 1]);
  expect(await app.ids('files', 'orders')).toEqual([1, 2, 3, 4, 5]);
  expect(await mart.query('SELECT id FROM orders_history')).toHaveLength(5);
  expect((await share.status()).health.upToDate).toBe(true);
}, 180_000);

test('a share of 5,000 is applied, synced and listed in a few lines', async () => {
  const tenants = (changes = {}) => ({
    ...idle(4998, (n) => ({ tenant: 100 + (n % 10), ...changes })),
    globex: folder('globex', { tenant: 17 }),
    zeta: folder('zeta', { tenant: 18 }),
  });
  const app = await shop(tenants());
  app.block('zeta');
  await app.worker();
  const lineCount = (text) => text.split('\n').length;
  const { code, stdout } = await app.run('sync');
  expect([code, stdout]).toEqual([1, expect.stringContaining('5,000 recipients: 1 failed, 4,998 paused')]);
  expect(lineCount(stdout)).toBeLessThan(40);
  expect(await app.ids('globex', 'items')).toEqual([10]);

  const share = (await app.client()).share('app');
  const seen = [];
  for (let cursor, page; page === undefined || cursor; cursor = page.next) {
    const status = await share.status({}, { limit: 2000, cursor });
    seen.push(...status.destinations.map(({ name }) => name));
    ({ page } = status);
  }
  expect([new Set(seen).size, seen.length, seen[0], seen.at(-1)]).toEqual([5000, 5000, 'zeta', 'globex']);
  expect(await app.luge('status')).toContain('50 of 5,000 destinations listed');

  const tenantDefaults = { tables: { orders: { mask: ['note'] }, items: {}, countries: {} } };
  app.set(tenants({ paused: false }), { tenantDefaults });
  const preview = await app.luge('apply', '--dry-run');
  expect(preview).toContain('Each of d0, d1, d2 and 4997 more gets less of orders, by "mask"');
  expect(lineCount(preview)).toBeLessThan(110);
}, 300_000);

test('a stored list is deleted once it has been unused for an hour', async () => {
  const directory = temporaryFolder();
  const connections = new Connections({ out: { type: 'local', path: 'out' } }, directory);
  const share = (count) =>
    namedShare.parse({ name: 'app', source: 's', store: 'out', tables: {}, destinations: idle(count) });
  const [old, applied, present] = await Promise.all(
    [101, 102, 103].map((count) => storeDestinations(connections, share(count))),
  );
  async function listsAt(minute) {
    const inUse = [applied.storedDestinations, present.storedDestinations];
    await tidyStoredDestinations(connections, present, inUse, minute * 60_000);
    const files = readdirSync(join(directory, 'out/app/_luge/.recipients/app/destinations'));
    return files.filter((file) => file.endsWith('.json')).length;
  }
  expect([await listsAt(0), await listsAt(59), await listsAt(61)]).toEqual([3, 3, 2]);
  expect(await withStoredDestinations(connections, present)).toEqual(share(103));
  await expect(withStoredDestinations(connections, old)).rejects.toMatchObject({ code: 'delivery-damaged' });
});
