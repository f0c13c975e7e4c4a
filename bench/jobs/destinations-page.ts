import assert from 'node:assert/strict';
import { join } from 'node:path';
import { findChromium, launchChromium } from '../../test/support/chromium.ts';
import type { Job } from '../job.ts';
import { median, seconds } from '../measure.ts';
import { duckdb } from '../table.ts';
import { startWorker } from '../worker.ts';

const sizes = { small: 10, large: 5000 };
const nameOf = (number: number): string => `customer-${String(number).padStart(4, '0')}`;

export const destinationsPage: Job = {
  title: 'List and search 5,000 destinations in the console, and open and preview one',
  baseline: 'the same with 10',
  target: 2,
  lacks: () => (findChromium() ? [] : ['chromium']),
  async prepare(bench) {
    const path = join(bench.folder(), 'shop.duckdb');
    await duckdb('CREATE TABLE orders AS SELECT range AS id, range % 5000 AS tenant FROM range(10000)', path);
    const local = (folder: string): object => ({ type: 'local', path: folder });
    const shares = Object.entries(sizes).map(([share, count]) => {
      const destinations = Array.from({ length: count }, (_, tenant) => [
        nameOf(tenant),
        { connection: 'inbox', prefix: `${share}/${nameOf(tenant)}`, tenant },
      ]);
      const usual = { source: 'shop', store: 'out', schedule: 'manual', tenantColumn: 'tenant' };
      return [share, { ...usual, tables: { orders: {} }, destinations: Object.fromEntries(destinations) }];
    });
    const connections = { shop: { type: 'duckdb', path }, out: local('out'), inbox: local('inbox') };
    const worker = await startWorker(bench, { connections, shares: Object.fromEntries(shares) });
    for (const share of Object.keys(sizes)) await worker.client.share(share).sync();
    const browser = await launchChromium();
    bench.afterJob(() => browser.close());
    const page = await browser.newPage();

    async function use(share: keyof typeof sizes): Promise<Record<string, number>> {
      const last = nameOf(sizes[share] - 1);
      const timed = async (act: () => Promise<unknown>, done: string): Promise<number> =>
        1000 *
        (await seconds(() =>
          act().then(() => page.waitForFunction((wanted) => document.querySelector(wanted), done)),
        ));
      await page.goto('about:blank');
      return {
        list: await timed(() => page.goto(`${worker.consoleUrl}/#/shares/${share}/destinations`), 'tbody tr'),
        search: await timed(() => page.getByRole('searchbox').fill(last), 'tbody tr:only-child'),
        open: await timed(
          () => page.getByRole('link', { name: last }).dispatchEvent('click'),
          '[aria-label="List of deliveries"]',
        ),
        preview: await timed(
          () => page.getByText('Preview rows', { exact: true }).first().dispatchEvent('click'),
          '.sample td',
        ),
      };
    }

    const runs: Record<string, number>[] = [];
    return {
      worker,
      baseline: () => use('small'),
      luge: async () => runs.push(await use('large')),
      async check() {
        await use('large');
        assert.deepEqual((await page.locator('.sample td').allTextContents()).sort(), [
          '4999',
          '4999',
          '4999',
          '9999',
        ]);
      },
      notes: async () =>
        Object.keys(runs[0]!).map(
          (step) => `${step}: ${median(runs.map((run) => run[step]!)).toFixed(0)} ms`,
        ),
    };
  },
};
