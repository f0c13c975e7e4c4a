import { expect, test } from '@jest/globals';
import { setImmediate } from 'node:timers/promises';
import { listShares } from '../../src/client/list-shares.ts';
import { metricsText } from '../../src/server/monitor/metrics.ts';
import { StatusCache } from '../../src/server/monitor/status-cache.ts';

const names = Array.from({ length: 100 }, (_, n) => `s${String(n).padStart(2, '0')}`);
const healthy = { upToDate: true, reasons: [] };

test('a scrape asks a few of many shares, and none passes for healthy on an old answer', async () => {
  let [now, asked, open, mostOpen] = [1000, 0, 0, 0];
  async function status(): Promise<any> {
    [asked, mostOpen] = [asked + 1, Math.max(mostOpen, ++open)];
    await setImmediate();
    open--;
    return { health: healthy, tables: [], destinations: [] };
  }
  const cache = new StatusCache({ names: async () => names, status }, () => now);
  async function scrape() {
    const text = metricsText(await cache.read(), now);
    do await setImmediate();
    while (open > 0);
    return { text, healthy: text.match(/^luge_share_up_to_date.* 1$/gm).length };
  }
  expect((await scrape()).healthy).toBe(8);
  now += 10_000;
  const second = await scrape();
  expect([second.healthy, asked, mostOpen]).toEqual([100, 108, 8]);
  expect(second.text).toContain('luge_share_status_age_seconds{share="s99"} 10');
  now += 600_000;
  expect((await scrape()).healthy).toBe(8);
  expect((await scrape()).healthy).toBe(100);
});

test('a filtered page of shares asks few more than it needs, and the next goes on from it', async () => {
  let asked = 0;
  const page = (cursor?) =>
    listShares(
      names,
      { only: 'failed', limit: 2, cursor },
      async (name) => (asked++, name),
      (name) => (name.endsWith('5') ? { upToDate: false, reasons: ['failed'] } : healthy),
    );
  const first = await page();
  expect([first.shares, asked]).toEqual([['s05', 's15'], 16]);
  expect((await page(first.next)).shares).toEqual(['s25', 's35']);
});
