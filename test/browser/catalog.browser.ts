import { describe, expect, test } from '@jest/globals';
import { autoPicks, histories, strategies } from '../../src/settings/merges.ts';
import { servedProject } from '../support/served-project.ts';
import { consolePage } from './console-page.ts';

const loaded = [
  'basic',
  'full_full',
  'full_append',
  'inc_inc',
  'inc_direct',
  'inc_append',
  'overwritten',
  'latest',
];
const orders = { method: 'update-append', key: 'id', cursor: 'updated_at' };

describe('the catalog', () => {
  const create = (name) => `
    CREATE TABLE ${name} AS SELECT n::INT AS id, 'old' AS state, false AS is_deleted, TIMESTAMP '2024-01-01 10:00' AS updated_at
    FROM range(1, 4) r(n);`;
  const loading = (...names) => ({
    tables: Object.fromEntries(names.map((name) => [name, {}])),
    destinations: { analytics: { connection: 'mart' } },
  });
  const served = servedProject(
    [...loaded, 'orders'].map(create).join('') +
      'CREATE TABLE notes (body TEXT); CREATE TABLE stock (sku TEXT PRIMARY KEY, amount INT)',
    {
      basic: loading('basic'),
      advanced: loading(...loaded.slice(1, -1)),
      latest: loading('latest'),
      hidden: {
        tables: { orders: { ...orders, merge: 'direct', history: 'type1', lookback: '1h' } },
        destinations: {
          globex: { connection: 'inbox', where: 'id > 1', tables: { orders: { mask: ['state'] } } },
        },
      },
      rivals: { tables: { orders: {}, basic: {} } },
      keyed: { tables: { stock: {} } },
      bulk: { tables: {} },
    },
  );
  const ui = consolePage(served);
  const settings = async (share) => (await served.running.share(share).settings()).share;
  const rows = async (table) =>
    (await served.mart.query(`SELECT id || ':' || state AS row FROM ${table} ORDER BY 1`))
      .map(({ row }) => row)
      .join(' ');

  async function sync(share) {
    const { tables, destinations } = await served.running.share(share).sync();
    expect(
      [...tables, ...destinations.flatMap(({ failures }) => failures)].filter(({ failure }) => failure),
    ).toEqual([]);
  }

  /** Row 1 changes, row 2 changes under an earlier stamp, row 3 vanishes and row 4 arrives. */
  const change = (table) =>
    served.shop.query(`
      UPDATE ${table} SET state = 'new', updated_at = updated_at + to_minutes(CASE id WHEN 1 THEN 1 ELSE -1 END) WHERE id < 3;
      DELETE FROM ${table} WHERE id = 3;
      INSERT INTO ${table} VALUES (4, 'new', false, '2024-01-01 10:01')`);

  async function openAdvanced(share) {
    await ui.open(`/shares/${share}/catalog`);
    await ui.find('switch', 'Advanced options').check();
  }

  test('with Advanced options off, a table goes from Full to Incremental, and the next load follows', async () => {
    await sync('basic');
    await ui.open('/');
    await ui.find('region', 'basic').getByRole('link', { name: 'Catalog' }).click();
    expect(await ui.options('Load strategy of basic')).toEqual(['Full default', 'Incremental']);
    expect(await ui.page.getByRole('combobox').count()).toBe(1);

    await ui.pick('Load strategy of basic', 'Incremental');
    expect(await ui.options('Cursor of basic')).toEqual([
      'updated_at Suggested timestamp',
      'id integer',
      'state varchar',
    ]);
    await ui.pick('Delete flag of basic', 'is_deleted');
    expect(await ui.review()).toContain('Backfill: basic');
    expect((await settings('basic')).tables.basic.method).toBe('full');
    await ui.save();

    await sync('basic');
    await change('basic');
    await served.shop.query(`UPDATE basic SET is_deleted = true WHERE id = 2`);
    await sync('basic');
    // A full load would have removed row 3 and kept row 2.
    expect(await rows('basic')).toBe('1:new 3:old 4:new');
    await ui.find('link', 'basic').last().click();
    await ui.page.getByRole('row').filter({ hasText: 'Increment' }).first().waitFor();
    await ui.see('Version 2');
  });

  test('with Advanced options off, a table with a primary key is offered Diff, and gets its key', async () => {
    await ui.open('/shares/keyed/catalog');
    await ui.see(/^Not shared/);
    expect(await ui.options('Load strategy of stock')).toEqual([
      'Full default',
      'Incremental',
      'Diff Suggested',
    ]);
    await ui.pick('Load strategy of stock', 'Diff');
    await ui.review();
    await ui.save();
    expect((await settings('keyed')).tables.stock).toMatchObject({
      method: 'diff',
      key: ['sku'],
      merge: 'auto',
    });
  });

  test('with Advanced options on, every combination and both histories reach the target', async () => {
    await sync('advanced');
    await openAdvanced('advanced');
    const combinations = {
      full_full: ['Full', 'Full merge', '1:new 2:new 4:new'],
      full_append: ['Full', 'Append merge', '1:new 1:old 2:new 2:old 3:old 4:new'],
      inc_inc: ['Incremental', 'Incremental merge', '1:new 2:old 3:old 4:new'],
      inc_direct: ['Incremental', 'Direct merge', '1:new 2:new 3:old 4:new'],
      inc_append: ['Incremental', 'Append merge', '1:new 1:old 2:new 2:old 3:old 4:new'],
    };
    for (const [table, [load, merge]] of Object.entries(combinations)) {
      await ui.pick(`Load strategy of ${table}`, load);
      await ui.pick(`Merge strategy of ${table}`, merge);
    }
    await ui.pick('History of overwritten', 'Overwrite');
    expect(await ui.review()).toContain('Overwrite (type 1) is experimental: overwritten');
    await ui.save();

    await sync('advanced');
    for (const table of loaded.slice(1, -1)) await change(table);
    await sync('advanced');
    for (const [table, [, , expected]] of Object.entries(combinations))
      expect([table, await rows(table)]).toEqual([table, expected]);
    expect(await rows('full_full_history')).toBe('1:new 1:old 2:new 2:old 3:old 4:new');
    expect(await rows('overwritten')).toBe('1:new 2:new 4:new');
    const kind = `SELECT table_type FROM information_schema.tables WHERE table_name = 'overwritten'`;
    expect(await served.mart.query(kind)).toEqual([{ table_type: 'BASE TABLE' }]);
  });

  test("each option explains itself in the engine's words", async () => {
    await openAdvanced('hidden');
    for (const { title, explanation } of Object.values(strategies))
      expect(await ui.tooltip('Merge strategy of orders', title)).toContain(explanation);
    expect(await ui.tooltip('Merge strategy of orders', 'Auto')).toContain(autoPicks['update-append'].why);
    expect(await ui.tooltip('History of orders', 'Overwrite')).toContain('experimental');
    expect(await ui.tooltip('History of orders', 'History')).toBe(histories.type2.explanation);
  });

  test('an incremental load with a full merge says what it removes, and waits for a yes', async () => {
    await openAdvanced('latest');
    await ui.pick('Load strategy of latest', 'Incremental');
    await ui.pick('Merge strategy of latest', 'Full merge');
    expect(await ui.review()).toContain(
      'into analytics will remove every row that is not in the latest increment',
    );
    expect(await ui.find('button', 'Save').isDisabled()).toBe(true);
    await ui.page.getByRole('dialog').getByRole('checkbox').check();
    await ui.save();
    await sync('latest');
    await served.shop.query(`INSERT INTO latest VALUES (4, 'new', false, '2024-01-02')`);
    await sync('latest');
    expect(await rows('latest')).toBe('4:new');
  });

  test('turning Advanced options off changes nothing, and a save keeps what is not shown', async () => {
    const before = await settings('hidden');
    await openAdvanced('hidden');
    await ui.find('switch', 'Advanced options').uncheck();
    await ui.see(/^Advanced$/);
    expect(await ui.find('button', 'Review and save').count()).toBe(0);
    await ui.pick('Delete flag of orders', 'is_deleted');
    await ui.review();
    await ui.save();
    expect(await settings('hidden')).toEqual({
      ...before,
      tables: { orders: { ...before.tables.orders, deleteFlag: 'is_deleted' } },
    });
  });

  test("someone else's edit is shown, and not overwritten", async () => {
    const rival = served.running.share('rivals');
    await ui.open('/shares/rivals/catalog');
    await ui.pick('Load strategy of orders', 'Incremental');
    await ui.review();
    const { share, revision } = await rival.settings();
    await rival.configure(
      { ...share, tables: { orders: { history: 'type1' }, basic: { merge: 'append' } } },
      revision,
    );
    await ui.press('Save');
    await ui.see('Someone else changed this share');
    const theirs = await ui.find('list', 'Changed settings').textContent();
    expect(theirs).toMatch(/orders › historytype2\s+type1basic › mergeauto\s+append/);
    expect((await settings('rivals')).tables.orders.method).toBe('full');

    await ui.press('Add mine on top');
    await ui.review();
    await ui.save();
    expect((await settings('rivals')).tables).toMatchObject({
      orders: { method: 'update-append', history: 'type1' },
      basic: { merge: 'append' },
    });
  });

  test('a bulk edit reaches the tables that a search shows, and waits for missing columns', async () => {
    await ui.open('/shares/bulk/catalog');
    await ui.find('checkbox', 'Select all').check();
    await ui.find('searchbox', 'Search tables').fill('INC_');
    await ui.press('Share');
    await ui.pick('Load strategy of the selected tables', 'Incremental');
    await ui.find('searchbox', 'Search tables').fill('notes');
    await ui.find('switch', 'Share notes').check();
    await ui.pick('Load strategy of notes', 'Incremental');
    await ui.see('Choose a key or a cursor for 1 table');
    expect(await ui.find('button', 'Review and save').isDisabled()).toBe(true);
    await ui.find('switch', 'Share notes').uncheck();
    await ui.review();
    await ui.save();
    const incremental = {
      method: 'update-append',
      key: ['id'],
      cursor: ['updated_at'],
      merge: 'auto',
      history: 'type2',
    };
    expect((await settings('bulk')).tables).toEqual({
      inc_append: incremental,
      inc_direct: incremental,
      inc_inc: incremental,
    });
  });

  test('an edit can be made and saved by keyboard alone', async () => {
    const { keyboard } = ui.page;
    async function tabTo(role, name) {
      const isThere = () => ui.find(role, name).evaluate((element) => element.matches(':focus'));
      for (let presses = 0; !(await isThere()); presses++) {
        expect(presses).toBeLessThan(60);
        await keyboard.press('Tab');
      }
    }
    await ui.open('/shares/rivals/catalog');
    await ui.see('Not shared ·');
    await tabTo('combobox', 'Load strategy of basic');
    for (const key of ['Enter', 'ArrowDown']) await keyboard.press(key);
    await ui.page.getByRole('tooltip').getByText('Needs a key and a cursor').waitFor();
    await keyboard.press('Enter');
    await tabTo('button', 'Review and save');
    await keyboard.press('Enter');
    await ui.see('Backfill: basic');
    await tabTo('button', 'Save');
    await keyboard.press('Enter');
    await ui.see('Saved 1 table');
    expect((await settings('rivals')).tables.basic).toMatchObject({ method: 'update-append', merge: 'auto' });
  });
});
