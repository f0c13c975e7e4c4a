import { describe, expect, test } from '@jest/globals';
import type { Locator } from 'playwright-core';
import { servedProject } from '../support/served-project.ts';
import { consolePage } from './console-page.ts';

describe('a catalog of 206 tables', () => {
  const long = ['customers', 'invoices'].map((name) => `analytics_production.${name}`);
  const numbered = Array.from({ length: 204 }, (_, n) => `t${String(n).padStart(3, '0')}`);
  const columns = '(id INT PRIMARY KEY, is_deleted BOOLEAN, updated_at TIMESTAMP)';
  const tables = Object.fromEntries([...long, 't000', 't001'].map((name) => [name, {}]));
  const served = servedProject(
    `CREATE SCHEMA analytics_production; ${[...long, ...numbered].map((name) => `CREATE TABLE ${name} ${columns};`).join('')}`,
    { acme: { tables, paused: true }, ticked: { tables, paused: true } },
  );
  const ui = consolePage(served);
  const search = (text) => ui.find('searchbox', 'Search tables').fill(text);
  const focused = () =>
    ui.page.evaluate('document.activeElement.ariaLabel ?? document.activeElement.textContent');

  async function open(path) {
    await ui.open(`/shares/${path}`);
    await ui.see('Not shared ·');
  }

  /** Whether all of its width is on the screen, uncut and uncovered. */
  const isInSight = (part: Locator) =>
    part.evaluate((element) => {
      const { left, right, top, bottom } = element.getBoundingClientRect();
      const isOnTop = (x) => element.contains(element.ownerDocument.elementFromPoint(x, (top + bottom) / 2));
      return isOnTop(left + 2) && isOnTop(right - 2) && element.scrollWidth <= element.clientWidth;
    });

  test('ticks outlast a search and not a save, and the bar says which tables it leaves alone', async () => {
    await open('ticked/catalog/t00');
    expect(await ui.find('searchbox', 'Search tables').inputValue()).toBe('t00');
    await ui.pressByKeyboard('Select all', 'checkbox');
    await ui.see('10 selected');
    await ui.see('8 not shared, and so skipped by the strategies.');
    await search('nothing');
    await ui.see('No table matches');
    await ui.see('10 more hidden by the search or filter');
    await search('t001');
    await ui.see('9 more hidden by the search or filter');
    await ui.tabTo(ui.find('button', 'Skip to bulk edit'));
    await ui.page.keyboard.press('Enter');
    expect(await focused()).toBe('Share');
    await ui.pick('Load strategy of the selected tables', 'Incremental');
    await ui.expectAccessible();
    await ui.review();
    await ui.save();
    await ui.see('Saved 1 table');
    await search('');
    expect(await ui.find('group', 'Bulk edit').count()).toBe(0);
  });

  test('the review lists every change, and every table of each effect', async () => {
    await open('acme/catalog/t');
    await ui.find('checkbox', 'Select all').check();
    await ui.press('Share');
    await ui.review();
    const changes = ui.find('list', 'Changed settings').getByRole('listitem');
    expect([await changes.count(), await changes.last().textContent()]).toEqual([
      202,
      expect.stringMatching(/^t203/),
    ]);
    await ui.page.getByText('All 202 tables').click();
    await ui.page
      .getByRole('dialog')
      .getByText(/t202, t203$/)
      .waitFor();
  });

  test('saving is a few presses from an edited row, and the focus goes back there', async () => {
    const { keyboard } = ui.page;
    await open('acme/catalog');
    await ui.pressByKeyboard('Load strategy of t000', 'combobox');
    for (const key of ['End', 'Enter', 'Tab', 'Tab', 'Tab', 'Enter']) await keyboard.press(key);
    expect(await focused()).toBe('Review and save');
    await keyboard.press('Enter');
    await ui.pressByKeyboard('Save');
    await ui.see('Saved 1 table');
    await ui.page.locator('table :focus').waitFor();
    expect(await focused()).toBe('Delete flag of t000');
  });

  test('names can be told apart, and stay in sight with the lists and tooltips on a narrow screen', async () => {
    await open('acme/catalog');
    await ui.find('switch', 'Advanced options').check();
    const ending = (name) => ui.find('link', name).getByText(name.split('.')[1]);
    for (const name of long) expect(await isInSight(ending(name))).toBe(true);
    await ui.expectAccessible();

    for (const width of [600, 390]) {
      await ui.page.setViewportSize({ width, height: 700 });
      const picker = ui.find('combobox', `Merge strategy of ${long[0]}`);
      await picker.click();
      await ui.page.getByRole('option', { name: 'Direct merge' }).hover();
      await ui.page.getByRole('tooltip').getByText('Takes each incoming row').waitFor();
      const [list, tip] = await Promise.all(
        ['listbox', 'tooltip'].map((role: any) => ui.page.getByRole(role).boundingBox()),
      );
      for (const box of [list, tip]) {
        expect(
          Math.min(box.x, box.y, width - box.x - box.width, 700 - box.y - box.height),
        ).toBeGreaterThanOrEqual(0);
      }
      const isApart = (start, size) =>
        tip[start] >= list[start] + list[size] || list[start] >= tip[start] + tip[size];
      expect(isApart('x', 'width') || isApart('y', 'height')).toBe(true);
      if (width === 390) await ui.expectAccessible();
      await ui.page.keyboard.press('Escape');
      await ui.page.locator('.long-table').evaluate((table) => table.scrollTo(2000, 0));
      expect(await isInSight(ending(long[1]))).toBe(true);
    }
  });
});
