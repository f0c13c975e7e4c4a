import { expect, test } from '@jest/globals';
import { folder, shop } from './shop.ts';

test('each tenant gets its own rows, and children follow their parents by the end of the sync', async () => {
  const app = await shop({
    globex: folder('globex', { tenant: 17 }),
    both: folder('both', { tenant: [17, '18'] }),
    analytics: folder('analytics', { allTenants: true }),
  });
  await app.worker();
  await app.luge('sync');
  expect(await app.ids('globex', 'orders')).toEqual([1]);
  expect(await app.ids('globex', 'items')).toEqual([10]);
  expect(await app.ids('both', 'items')).toEqual([10, 20]);
  expect(await app.ids('analytics', 'items')).toEqual([10, 20, 30, 40]);
  expect(await app.read('inbox/globex', 'countries')).toEqual([{ code: 'NZ' }]);

  await app.source
    .query(`UPDATE orders SET tenant_id = 18 WHERE id = 1; INSERT INTO orders VALUES (4, 17, 'd');
    DELETE FROM orders WHERE id = 2`);
  await app.luge('sync');
  expect(await app.ids('globex', 'items')).toEqual([40]);
  expect(await app.ids('both', 'items')).toEqual([10, 40]);
  expect((await app.json('status')).shares[0]).toMatchObject({
    health: { upToDate: true },
    recipients: { count: 2 },
  });
});
