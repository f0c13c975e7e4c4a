import { expect, test } from '@jest/globals';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { folder } from '../tenants/shop.ts';
import { runningApp } from './added-share.ts';

test('a destination is added, served, changed and removed with no restart, and apply leaves it alone', async () => {
  const app = await runningApp(
    {},
    { destinations: { analytics: folder('analytics', { allTenants: true }) } },
  );
  const add = 'add app globex --connection inbox --prefix globex --tenant 17';
  expect(await app.destination(add)).toMatchObject({ code: 0, stdout: 'Added globex.\n' });
  await app.luge('sync');
  expect(await app.ids('inbox/globex', 'items')).toEqual([10]);

  const again = await app.api('POST', '', { destinations: { globex: folder('globex', { tenant: 17 }) } });
  expect(again.json).toEqual({ changed: [], unchanged: ['globex'], warnings: [] });
  expect((await app.destination('list app')).stdout.replace(/ +/g, ' ')).toContain(
    'analytics file (all) inbox (local) analytics\nglobex added 17 inbox (local) globex\n',
  );

  const moved = await app.destination('update app globex --tenant 18');
  expect(moved.stdout).toContain('globex no longer gets the rows of tenant 17');
  await app.luge('sync');
  expect(await app.ids('inbox/globex', 'items')).toEqual([20]);

  expect((await app.destination('remove app globex')).stdout).toContain('Removed globex.');
  expect((await app.api('DELETE', '/globex')).json.unchanged).toEqual(['globex']);
  await app.source.query(`INSERT INTO items VALUES (21, 2, 'e')`);
  await app.luge('sync');
  expect(await app.ids('inbox/globex', 'items')).toEqual([20]);
});

test('what cannot work is refused with its cause, and nothing is stored', async () => {
  const app = await runningApp(
    {},
    { destinations: { analytics: folder('analytics', { allTenants: true }) } },
    { alias: { type: 'local', path: 'inbox/globex' }, mart: { type: 'duckdb', path: 'mart.duckdb' } },
  );
  await app.luge('sync');
  const client = (await app.client()).destinations('app');
  const tenant = (prefix, more = {}) => folder(prefix, { tenant: 18, ...more });
  await client.addAll({
    globex: tenant('globex'),
    hooli: { connection: 'mart', schema: 'hooli', tenant: 17 },
  });

  const refusals: [string, object, number, string][] = [
    ['analytics', tenant('x'), 409, "one of the config file's"],
    ['globex', tenant('other'), 409, 'there already, with other settings'],
    ['../x', tenant('x'), 400, 'cannot be used as a name'],
    ['x', folder('x', {}), 400, 'allTenants'],
    ['x', tenant('x', { connection: 'inbx' }), 400, 'did you mean "inbox"'],
    ['x', tenant('x', { connection: 'postgres://u:test-only@db/d' }), 400, 'x.connection is a URL, and must'],
    ['x', tenant('x', { schema: 's' }), 400, 'x.schema applies only to a database'],
    ['x', tenant('x', { tables: { order: {} } }), 400, 'did you mean "orders"'],
    ['x', tenant('x', { where: 'id IN (SELECT 1)' }), 400, 'The "where" of destination "x"'],
    ['x', tenant('x', { tables: { orders: { mask: 'notes' } } }), 400, 'notes'],
    ['x', tenant('x', { webhooks: { inbox: {} } }), 400, 'must be of type webhook'],
    ['x', tenant('globex'), 400, 'share a folder with destination "globex"'],
    ['x', tenant('globex/inner'), 400, 'share a folder with destination "globex"'],
    ['x', tenant('', { connection: 'alias' }), 400, 'share a folder with destination "globex"'],
    ['x', tenant('analytics'), 400, 'share a folder with destination "analytics"'],
    ['x', tenant('', { connection: 'out' }), 400, 'share a folder with the share itself'],
    ['x', tenant('app/x', { connection: 'out' }), 400, 'share a folder with the share itself'],
    ['x', tenant('fine'), 400, 'share a folder with destination "fine"'],
    [
      'x',
      { connection: 'mart', schema: 'HOOLI', tenant: 18 },
      400,
      'share a schema with destination "hooli"',
    ],
    ['x', tenant('x', { connection: { type: 'local', path: 'x' } }), 400, 'x.connection.type must be one of'],
    [
      'x',
      { connection: { type: 'postgres', url: 'postgres://u:test-only@127.0.0.1:1/d' }, tenant: 18 },
      400,
      'not at a public address',
    ],
  ];
  for (const [name, settings, status, words] of refusals)
    expect(
      await app.api('POST', '', { destinations: { fine: tenant('fine'), [name]: settings } }),
    ).toMatchObject({
      status,
      json: { error: { message: expect.stringContaining(words) } },
    });
  expect((await client.list()).destinations.map(({ name }) => name)).toEqual([
    'analytics',
    'globex',
    'hooli',
  ]);
  expect(existsSync(join(app.directory, 'out/app/_luge/.recipients/app/credentials'))).toBe(false);

  expect((await app.api('PATCH', '/nobody', { paused: true })).status).toBe(404);
  expect((await app.api('PATCH', '/globex', { tenant: null })).status).toBe(400);
  expect((await app.api('PATCH', '/globex', { prefix: 'analytics' })).status).toBe(400);
  expect((await app.api('DELETE', '/analytics')).status).toBe(409);
  expect(
    (await fetch(`${app.url}/api/shares/app/destinations`, { headers: { origin: 'http://other.test' } }))
      .status,
  ).toBe(403);
  const tooMany = Object.fromEntries(Array.from({ length: 4998 }, (_, n) => [`t${n}`, tenant(`t${n}`)]));
  await expect(client.addAll(tooMany)).rejects.toThrow('would have 5001 destinations');
  expect((await app.destination('list other')).stderr).toContain('No share named "other" is running');
});

test('many are added in one call, callers that race lose nothing, and the list is paged and searched', async () => {
  const app = await runningApp({}, { paused: true });
  const many = Object.fromEntries(
    Array.from({ length: 25 }, (_, n) => [`t${n + 10}`, { prefix: `t${n}`, tenant: n + 100 }]),
  );
  expect((await app.destination('add app --connection inbox', many)).stdout).toBe('Added 25 destinations.\n');

  const client = (await app.client()).destinations('app');
  const racers = await Promise.all(
    ['a', 'b', 'c', 'd'].map((name, index) =>
      index % 2
        ? client.add(name, folder('contested', { tenant: 1 })).then(
            () => true,
            () => false,
          )
        : app
            .api('POST', '', {
              destinations: { [name]: folder(name === 'a' ? 'a' : 'contested', { tenant: 1 }) },
            })
            .then(({ status }) => status === 200),
    ),
  );
  expect([racers[0], racers.filter(Boolean).length]).toEqual([true, 2]);

  const first = (await app.api('GET', '?limit=20&search=T')).json;
  const second = await client.list({ search: 'T', after: first.next });
  expect([first.total, second.next]).toEqual([25, undefined]);
  expect([...first.destinations, ...second.destinations].map(({ name }) => name)).toEqual(Object.keys(many));
  expect((await client.list({ search: '103' })).destinations).toMatchObject([{ name: 't13' }]);
  expect((await client.list()).total).toBe(27);
});
