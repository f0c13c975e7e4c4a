import { describe, expect, test } from '@jest/globals';
import { eventually } from '../support/eventually.ts';
import { servedProject } from '../support/served-project.ts';
import { consolePage } from './console-page.ts';

describe('what the controls and lists say', () => {
  const missing = (count) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`lost_${n}`, {}]));
  const served = servedProject(
    'CREATE TABLE orders AS SELECT 1 AS id; CREATE TABLE items AS SELECT 1 AS id',
    {
      acme: { tables: { orders: {}, items: {} }, destinations: { analytics: { connection: 'mart' } } },
      six: { tables: missing(6) },
      many: { tables: missing(23) },
      old: { tables: { items: {} } },
    },
  );
  const ui = consolePage(served);
  const share = (name = 'acme') => served.running.share(name);

  test('a double click on Pause, or a held Enter, pauses and does not resume', async () => {
    const sent = [];
    ui.page.on(
      'request',
      (request) => request.method() === 'POST' && sent.push(request.url().split('/').at(-1)),
    );
    await ui.open('/shares/acme');
    await ui.press('Pause');
    await ui.find('button', 'Resume').hover();
    await ui.page.mouse.down({ clickCount: 2 });
    await ui.page.mouse.up({ clickCount: 2 });
    await ui.page.keyboard.down('Enter');
    await ui.find('button', 'Pause').waitFor();
    await ui.page.keyboard.down('Enter');
    await ui.page.keyboard.up('Enter');
    await ui.pressByKeyboard('Sync now');
    await ui.see('Asked for a sync of acme');
    expect(sent).toEqual(['pause', 'resume', 'sync']);
  });

  test('resuming a table of a paused share says what it did, and what still holds the table', async () => {
    await share().pause({ table: 'orders' });
    await share().pause();
    await ui.open('/shares/acme/tables/orders');
    await ui.pressByKeyboard('Resume');
    await ui
      .find('dialog', 'Resumed acme/orders')
      .getByText('Its own pause is lifted. Another pause still holds')
      .waitFor();
    await ui.expectAccessible();
    expect(await share().pauses()).toEqual([{}]);

    await ui.pressByKeyboard('Close');
    await ui.pressByKeyboard('Resume');
    await ui.find('dialog', 'That did not work').getByText('Another pause still holds acme/orders').waitFor();
    expect(await share().pauses()).toEqual([{}]);
    await share().resume();
  });

  test('a backfill names the paused tables that it skips', async () => {
    await share().sync();
    await share().pause({ table: 'items' });
    await share().pause({ table: 'orders', destination: 'analytics' });
    await ui.open('/shares/acme');
    await ui.pressByKeyboard('Backfill acme → analytics');
    await ui.see(/^It skips 2 paused tables\s*items, orders$/);
    await ui.see('The source is not read');
    await ui.page.keyboard.press('Escape');

    await ui.page.setViewportSize({ width: 390, height: 800 });
    await ui.pressByKeyboard('Backfill');
    await ui.see(/^It skips 1 paused table\s*items$/);
    await ui.see('Every unpaused table is read whole');
    await ui.expectAccessible();
    await ui.pressByKeyboard('Start backfill');
    await eventually(async () =>
      expect((await share().status()).tables).toMatchObject([
        { name: 'orders', version: 2 },
        { name: 'items', version: 1 },
      ]),
    );
  });

  test('the list of shares counts the failures that it leaves out, and the share has them all', async () => {
    await Promise.all([share('six').sync(), share('many').sync()]);
    await ui.open('/');
    await ui.find('region', 'six').getByRole('link', { name: '3 more problems' }).waitFor();
    await ui.find('region', 'many').getByRole('link', { name: '20 more problems' }).scrollIntoViewIfNeeded();
    await ui.expectAccessible();
    await ui.pressByKeyboard('20 more problems', 'link');
    await ui.pressByKeyboard('Show 13 more');
    expect(await ui.page.getByRole('alert').count()).toBe(23);
  });

  test('every version and schema change can be reached, in order', async () => {
    for (let version = 1; version <= 14; version++) {
      await served.shop.query(`ALTER TABLE items ADD c${version} INT`);
      await share('old').sync();
    }
    const down = (from, to) => Array.from({ length: from - to + 1 }, (_, index) => from - index);
    const expectListed = (card, numbers) =>
      eventually(async () => {
        const titles = await ui.find('region', card).locator('strong').allTextContents();
        expect(titles.map((title) => Number(title.split(' ')[1]))).toEqual(numbers);
      }, 20_000);
    await ui.open('/shares/old/tables/items');
    await expectListed('Versions', down(14, 3));
    await expectListed('Schema changes', down(14, 7));
    await ui.pressByKeyboard('Earlier versions');
    await expectListed('Versions', [2, 1]);
    expect(await ui.find('button', 'Earlier versions').isDisabled()).toBe(true);
    await ui.pressByKeyboard('Earlier schema changes');
    await expectListed('Schema changes', down(6, 2));
    await ui.expectAccessible();
    await ui.pressByKeyboard('Later versions');
    await expectListed('Versions', down(14, 3));
  });

  test("a removed share's open page says so, and offers nothing", async () => {
    await share('old').pause();
    await ui.open('/shares/old');
    await ui.find('button', 'Resume').waitFor();
    await share('old').remove();
    await ui.see('No share named "old" is running');
    await eventually(async () =>
      expect(await ui.page.locator('main').locator('button, .state').allTextContents()).toEqual([
        'Try again',
      ]),
    );
  });
});
