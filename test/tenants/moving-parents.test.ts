import { expect, test } from '@jest/globals';
import { everythingIn } from '../support/everything-in.ts';
import { running, two } from './shop.ts';

const move = 'DELETE FROM items WHERE id = 11; UPDATE orders SET tenant_id = 18 WHERE id = 1';

async function withSecret() {
  const app = await running(two);
  await app.change(`INSERT INTO items VALUES (11, 1, 'secret')`);
  return app;
}

test('a sync of the parent alone takes along the children that it has now, and none that it had', async () => {
  const app = await withSecret();
  await app.source.query(move);
  await app.share.sync({ table: 'orders' });
  expect([await app.ids('globex', 'items'), await app.ids('initech', 'items')]).toEqual([[], [10, 20]]);
  expect(await everythingIn(app.path('inbox/initech'))).not.toContain('secret');
});

test('the rows of a child that is paused stay where they are until it is read again', async () => {
  const app = await withSecret();
  await app.share.pause({ table: 'items' });
  expect((await app.change(move)).recipients.health.upToDate).toBe(false);
  expect(await app.ids('initech', 'orders')).toEqual([1, 2]);
  await app.share.resume({ table: 'items' });
  expect((await app.share.sync()).recipients.health.upToDate).toBe(true);
  expect([await app.ids('globex', 'items'), await app.ids('initech', 'items')]).toEqual([[], [10, 20]]);
  expect(await everythingIn(app.path('inbox/initech'))).not.toContain('secret');
});

test('so do those of a child that fails', async () => {
  const app = await withSecret();
  const { recipients } = await app.change(`${move}; ALTER TABLE items RENAME TO away`);
  expect(recipients.health.upToDate).toBe(false);
  await app.change('ALTER TABLE away RENAME TO items');
  expect([await app.ids('globex', 'items'), await app.ids('initech', 'items')]).toEqual([[], [10, 20]]);
  expect(await everythingIn(app.path('inbox/initech'))).not.toContain('secret');
});
