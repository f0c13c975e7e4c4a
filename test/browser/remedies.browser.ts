import { beforeAll, describe, expect, test } from '@jest/globals';
import { execFile } from 'node:child_process';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { eventually } from '../support/eventually.ts';
import { servedProject } from '../support/served-project.ts';
import { consolePage } from './console-page.ts';

describe('acting where the trouble shows', () => {
  const into = (schema) => ({ analytics: { connection: 'mart', schema } });
  const served = servedProject(
    `CREATE TABLE orders AS SELECT n::INT AS id, 'secret-' || n AS note FROM range(5) r(n);
     CREATE TABLE "it's priced" AS SELECT 1 AS id, 5 AS total;
     CREATE TABLE users AS SELECT 1 AS id, 'a@b.c' AS email;
     CREATE TABLE stock AS SELECT n::INT AS id FROM range(10) r(n)`,
    {
      checked: { tables: { orders: { key: 'id' } }, destinations: into('checked') },
      folded: { tables: { "it's priced": {} }, destinations: into('folded') },
      masked: {
        tables: { users: {} },
        destinations: {
          globex: { connection: 'inbox', prefix: 'globex', tables: { users: { mask: ['email'] } } },
        },
      },
      held: { tables: { stock: { maxRemoved: '20%' } }, destinations: into('held') },
    },
  );
  const ui = consolePage(served);
  const sync = (share) => served.running.share(share).sync();
  const badge = (title) => ui.page.locator('.page-header .badge').getByText(title, { exact: true }).waitFor();
  const recorded = (text) =>
    ui.find('region', 'Actions').getByRole('listitem').filter({ hasText: text }).waitFor();
  const count = async (table) => (await served.mart.query(`SELECT COUNT(*)::INT AS n FROM ${table}`))[0].n;

  /** Runs the command that the page shows, as a shell would. */
  async function paste(start) {
    const shown = await ui.page.locator('code', { hasText: start }).first().textContent();
    const line = shown.replace(/^luge/, `"${process.execPath}" "${resolve('bin/luge.cjs')}"`);
    return (await promisify(execFile)('sh', ['-c', line], { cwd: served.directory })).stdout;
  }

  beforeAll(async () => {
    for (const share of ['checked', 'folded', 'masked', 'held']) await sync(share);
  });

  test('verify finds a copy that differs, shows only counts, and repair asks before it deletes', async () => {
    await ui.open('/shares/checked/tables/orders');
    expect(await paste('luge verify')).toContain('2 of 2 copies found right');
    await served.mart.query(`UPDATE checked.orders_history SET id = 77 WHERE id = 1`);
    await ui.pressByKeyboard('Verify');
    await ui.pressByKeyboard('Start verification');
    await badge('Failing verification');
    await ui
      .find('region', 'What the last verification found')
      .getByText('1 row missing, 1 row extra')
      .waitFor();
    expect(await ui.page.locator('main').textContent()).not.toMatch(/secret-|id=/);
    await ui.expectAccessible();

    await ui.pressByKeyboard('Repair checked/orders');
    await ui.see('extra ones are deleted');
    await ui.expectAccessible();
    expect(await count('checked.orders WHERE id = 77')).toBe(1);
    await ui.pressByKeyboard('Start repair');
    await badge('Up to date');
    await ui.see(/^Repaired$/);
    expect([await count('checked.orders WHERE id = 77'), await count('checked.orders')]).toEqual([0, 5]);
    for (const action of ['Ask for a verification', 'Ask for a repair']) await recorded(action);
  });

  test('a fold starts only once its dry run has passed, and the share is then healthy', async () => {
    await served.shop.query(`ALTER TABLE "it's priced" ALTER total TYPE TEXT USING 'five'`);
    await sync('folded');
    await ui.open(`/shares/folded/tables/it's priced`);
    expect(await paste('luge recovery fold').catch(({ stderr }) => stderr)).toContain('Column "total" is');

    await ui.page.setViewportSize({ width: 390, height: 800 });
    await ui.open('/shares/folded');
    await badge('Needs attention');
    await ui.pressByKeyboard(`Fold folded/it's priced → analytics`);
    await ui.pressByKeyboard("Cast the delivered values to the table's type", 'radio');
    await ui.see(/Casting column "total" from .* Nothing was changed/);
    expect(await ui.page.getByRole('dialog').textContent()).not.toContain('five');
    expect(await ui.find('button', 'Fold').isDisabled()).toBe(true);
    await ui.expectAccessible();
    await ui.page.keyboard.press('ArrowDown');
    await ui.see('Dry run: would fold 1 row of one delivery');
    await ui.expectAccessible();
    const totals = () => served.mart.query(`SELECT total FROM folded."it's priced"`);
    expect(await totals()).toEqual([{ total: 5 }]);

    await ui.pressByKeyboard('Fold');
    await badge('Healthy');
    expect(await totals()).toEqual([{ total: 'five' }]);
    await recorded("it's priced → analytics: retype total");
    expect(await ui.page.getByText(/recovery table .* holds/).count()).toBe(0);
  });

  test('a held column is sent once it is ticked, and the other stays held', async () => {
    await served.shop.query(
      `ALTER TABLE users ADD city TEXT DEFAULT 'Oslo'; ALTER TABLE users ADD ssn INT DEFAULT 7`,
    );
    await sync('masked');
    await ui.open('/shares/masked');
    await ui.pressByKeyboard('Allow masked/users → globex');
    await ui.find('checkbox', 'city').waitFor();
    expect(await ui.find('button', 'Allow').isDisabled()).toBe(true);
    await ui.pressByKeyboard('city', 'checkbox');
    await ui.expectAccessible();
    await ui.pressByKeyboard('Allow');
    await ui.see('New columns are held back: ssn.');
    await badge('Healthy');
    expect(await served.read(join('inbox', 'globex'), 'users')).toEqual([
      { id: 1, email: expect.not.stringContaining('@'), city: 'Oslo' },
    ]);
    await recorded('users → globex: city');
  });

  test('a held removal goes through only for the count that was shown', async () => {
    await served.shop.query('DELETE FROM stock WHERE id < 4');
    await sync('held');
    await ui.open('/');
    await ui.pressByKeyboard('Accept held/stock');
    await ui.see('The source no longer has 4 of 10 rows (40%)');
    await ui.expectAccessible();
    await served.shop.query('DELETE FROM stock WHERE id < 9');
    await sync('held');
    await ui.pressByKeyboard('Remove the rows');
    await ui.see('The held removal is now of 9 of 10 rows');
    await ui.pressByKeyboard('Close');
    expect(await count('held.stock')).toBe(10);

    await ui.open('/shares/held/tables/stock');
    await ui.pressByKeyboard('Accept held/stock');
    await ui.pressByKeyboard('Remove the rows');
    await badge('Up to date');
    expect(await count('held.stock')).toBe(1);
    await recorded(/Failed: conflict.*stock: 4 rows/);
    await recorded(/^Accept a removal (?!Failed).*stock: 9 rows/);
    await ui.expectAccessible();
  });

  test('a new table of the source leads to the catalog, where it is found and shared', async () => {
    await served.shop.query('CREATE TABLE refunds AS SELECT 1 AS id');
    await ui.open('/shares/held');
    await ui.see('New in the source, and not shared: main.refunds');
    await ui.expectAccessible();
    await ui.pressByKeyboard('Share in the catalog', 'link');
    await ui.pressByKeyboard('Share refunds', 'switch');
    expect(await ui.find('table', 'Catalog').getByRole('switch').count()).toBe(1);
    await ui.review();
    await ui.save();
    await ui.pressByKeyboard('Overview', 'link');
    await recorded(/Change settings.*refunds/);
    await eventually(async () => expect(await ui.page.getByText('New in the source').count()).toBe(0));
    await ui.open('/shares/held/tables/refunds');
    await recorded('Change settings');
    expect(await ui.find('region', 'Actions').getByRole('listitem').count()).toBe(1);
  });
});
