import { describe, expect, test } from '@jest/globals';
import { servedProject } from '../support/served-project.ts';
import { consolePage } from './console-page.ts';

const incremental = { method: 'update-append', key: 'id', cursor: 'updated_at' };

describe('edits in the catalog', () => {
  const create = (name) => `
    CREATE TABLE ${name} AS SELECT n::INT AS id, 'eu' AS region, 'a@b.c' AS email, n = 2 AS is_deleted,
      TIMESTAMP '2024-01-01' AS password_changed_at, TIMESTAMP '2024-01-01' AS updated_at FROM range(1, 4) r(n);`;
  const plain = { tables: { orders: {}, users: {} } };
  const served = servedProject(
    `CREATE SCHEMA sales; CREATE TABLE notes (body TEXT); ${['orders', 'users', 'stock', 'sales.orders'].map(create).join('')}`,
    {
      kept: {
        tables: {
          orders: { from: 'sales.orders', ...incremental, deleteFlag: 'is_deleted', lookback: '1h' },
        },
        destinations: { globex: { connection: 'inbox', tables: { orders: { mask: ['email'] } } } },
      },
      rivals: { tables: { users: incremental, stock: {} } },
      slow: plain,
      lost: plain,
      filtered: {
        tables: {
          orders: { ...incremental, cursor: ['updated_at', 'id'] },
          users: { method: 'diff', key: 'id' },
        },
        destinations: {
          globex: { connection: 'inbox', where: `region = 'eu'` },
          initech: { connection: 'inbox', prefix: 'initech', tables: { users: { exclude: ['email'] } } },
        },
      },
    },
  );
  const ui = consolePage(served);
  const settings = async (share) => (await served.running.share(share).settings()).share;

  async function open(share) {
    await ui.open(`/shares/${share}/catalog`);
    await ui.see('Not shared ·');
  }

  /** Lets `answer` stand between the page and its next save. */
  const onSave = (answer) =>
    ui.page.route('**/settings', (route) =>
      route.request().method() === 'PATCH' ? answer(route) : route.fallback(),
    );

  test('a table that is switched off keeps its name, source, settings and masks, until it is forgotten', async () => {
    const before = await settings('kept');
    await served.running.share('kept').sync();
    await open('kept');
    await ui.pressByKeyboard('Share orders', 'switch');
    expect(await ui.review()).toContain('It keeps its name, settings, filters and masks');
    await ui.save();

    await served.luge('apply');
    expect(await served.luge('export', 'kept')).toMatch(/switchedOff:\s+orders:\s+from: sales.orders/);
    await ui.page.reload();
    await ui.see('Not shared ·');
    expect(await ui.page.getByRole('row').nth(1).textContent()).toMatch(/^orderssales\.ordersSwitched off/);
    await ui.find('switch', 'Share orders_2').waitFor();
    await ui.pressByKeyboard('Forget the settings of orders');
    expect(await ui.review()).toContain('It is taken off the list of globex, along with any filter or mask');
    await ui.press('Cancel');
    await ui.expectAccessible();

    await served.shop.query(`ALTER TABLE sales.orders ADD COLUMN salary INT DEFAULT 7`);
    await ui.find('switch', 'Share orders').check();
    expect(await ui.review()).toMatch(/Is shared again: orders.*globex \(masking email\)/);
    await ui.save();
    expect(await settings('kept')).toEqual(before);
    await served.running.share('kept').sync();
    const rows = await served.read('inbox/kept', 'orders');
    expect(rows.map(({ id }) => id).sort()).toEqual([1, 3]);
    expect(JSON.stringify(rows)).not.toMatch(/a@b\.c|salary/);
  });

  test('"Add mine on top" keeps what was chosen, or says why not', async () => {
    await ui.page.setViewportSize({ width: 390, height: 800 });
    await open('rivals');
    await ui.find('switch', 'Share orders').check();
    await ui.pick('Delete flag of users', 'is_deleted');
    await ui.pick('Load strategy of stock', 'Incremental');
    const rival = served.running.share('rivals');
    const { share, revision } = await rival.settings();
    await rival.configure({ ...share, tables: { orders: incremental, users: {} } }, revision);

    await ui.see('Someone else changed this share');
    await ui.see('"stock" was taken out of the share, so your edit of it is dropped.');
    await ui.expectAccessible();
    await ui.pressByKeyboard('Add mine on top');
    await ui.see('What became of your edits');
    await ui.see('Your load strategy for "orders" replaces theirs.');
    expect(await ui.review()).toMatch(/orders › methodupdate-append\s+full/);
    await ui.save();
    await ui.see('Saved 2 tables');
    expect((await settings('rivals')).tables).toEqual({
      orders: expect.objectContaining({ method: 'full' }),
      users: expect.objectContaining({ method: 'update-append', deleteFlag: 'is_deleted' }),
    });
  });

  test('an edit that is made while a save is slow outlasts it', async () => {
    await open('slow');
    const held = new Promise<any>((resolve) => void onSave(resolve));
    await ui.pick('Load strategy of orders', 'Incremental');
    await ui.review();
    await ui.press('Save');
    const route = await held;
    await ui.pressByKeyboard('Close');
    await ui.pick('Load strategy of users', 'Incremental');
    await route.continue();
    await ui.see('Saved 1 table');
    await ui.see('1 table edited');
    await ui.page.unrouteAll();

    expect(await ui.review()).not.toContain('orders');
    await ui.save();
    const saved = { method: 'update-append', cursor: ['updated_at'] };
    expect((await settings('slow')).tables).toMatchObject({ orders: saved, users: saved });
  });

  test("a save whose answer is lost, and that is tried again, is nobody else's change", async () => {
    await open('lost');
    await ui.pick('Load strategy of orders', 'Incremental');
    await ui.review();
    // The page must learn of the save from the retry, and not by asking how the share stands.
    await ui.page.route('**/api/shares/lost', (route) => route.abort());
    await onSave(async (route) => route.fetch().then(() => route.abort()));
    await ui.press('Save');
    await ui.page.getByRole('dialog').getByText('Luge does not answer').waitFor();
    await ui.page.unroute('**/settings');
    await ui.save();
    expect(await ui.page.getByText(/Someone else|edited$/).count()).toBe(0);
    expect((await served.running.share('lost').settings()).revision).toBe(2);
  });

  test('the review says where "luge check" would fail, and waits for a yes', async () => {
    await open('filtered');
    await ui.find('switch', 'Share notes').check();
    const review = await ui.review();
    expect(review).toMatch(/The check fails: destination globex.*has no column "region"/);
    expect(review).not.toContain('go on to globex');
    expect(await ui.find('button', 'Save').isDisabled()).toBe(true);
    await ui.expectAccessible();
    await ui.pressByKeyboard('Save although the check fails', 'checkbox');
    expect(await ui.find('button', 'Save').isDisabled()).toBe(false);
  });

  test('the columns on offer suit their setting, and a refusal says where in words', async () => {
    await open('filtered');
    expect(await ui.options('Delete flag of orders')).toEqual([
      'None',
      'is_deleted Suggested boolean',
      'password_changed_at timestamp',
    ]);
    const cursor = ui.find('combobox', 'Cursor of orders');
    await ui.pick('Cursor of orders', 'updated_at Suggested');
    expect(await cursor.textContent()).toBe('updated_at');
    await ui.pick('Cursor of orders', 'updated_at, id');
    expect([await cursor.textContent(), await ui.find('button', 'Discard').count()]).toEqual([
      'updated_at, id',
      0,
    ]);

    await ui.pick('Delete flag of users', 'updated_at');
    await ui.pick('Load strategy of users', 'Incremental');
    await ui.see('Choose another delete flag for 1 table.');
    await ui.pick('Delete flag of users', 'None');
    await ui.pick('Key of users', 'email');
    await ui.page.keyboard.press('Escape');
    await ui.press('Review and save');
    await ui.see('In the table "users" of the destination "initech", "exclude" leaves out the key "email"');
  });
});
