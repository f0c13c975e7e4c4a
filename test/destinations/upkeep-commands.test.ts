import { expect, jest, test } from '@jest/globals';
import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { duckdbFile } from '../support/duckdb.ts';
import { everythingIn } from '../support/everything-in.ts';
import { project } from '../support/project.ts';
import { filesUnder } from '../support/test-share.ts';

jest.setTimeout(300_000);

const local = (path) => ({ type: 'local', path });
const lake = { format: { type: 'lake' } };
const inInbox = (prefix, settings = {}) => ({ connection: 'inbox', prefix, ...settings });

/** The share "app" under `luge up`. Of its ten users, the odd ones are tenant 17's and the even ones 18's. */
async function app(share) {
  const [shop, mart] = [duckdbFile(), duckdbFile()];
  await shop.query(`CREATE TABLE plans AS SELECT 1 AS id, 'gold-plan' AS name;
    CREATE TABLE users AS SELECT range::INT AS id, 18 - (range % 2)::INT AS org, 'user' || range || '@mail' AS email,
      0 AS visits FROM range(1, 11)`);
  const luge = project();
  const everyTenant = share.tenantColumn && true;
  const configure = (changes = {}) =>
    luge.write({
      connections: { shop: shop.connection, mart: mart.connection, out: local('out'), inbox: local('inbox') },
      shares: {
        app: {
          source: 'shop',
          store: 'out',
          schedule: 'manual',
          tables: { users: { method: 'diff', key: 'id' }, plans: { everyTenant } },
          ...share,
          ...changes,
        },
      },
    });
  configure();
  const [, url] = await luge.start('up', '--port', '0').printed(/Console +(\S+)[^]*Luge is running/);
  const client = await luge.client();
  const path = (...parts) => join(luge.directory, ...parts);
  await client.share('app').sync();
  return {
    ...luge,
    client,
    mart,
    configure,
    path,
    command(words: string, answer = '') {
      const { child, ended } = luge.start(...words.split(' '));
      child.stdin.end(answer);
      return ended;
    },
    versions: (folder) => readdirSync(path(folder)).map((name) => Number(name.replace('version=', ''))),
    tablesIn: async (schema) =>
      (await mart.query(`SELECT table_name FROM information_schema.tables WHERE table_schema = '${schema}'`))
        .map(({ table_name }) => table_name)
        .sort(),
    async visit(where) {
      await shop.query(`UPDATE users SET visits = visits + 1 WHERE ${where}`);
      return client.share('app').sync();
    },
    async post(route, body = {}) {
      const json = { headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
      const reply = await fetch(`${url}/api/shares/app/${route}`, { method: 'POST', ...json });
      return { status: reply.status, json: (await reply.json()) as any };
    },
  };
}

test('folders are compacted when asked or by compactAfter, and keep as many versions as each says', async () => {
  const destinations = {
    plain: inInbox('plain', { allTenants: true }),
    blind: inInbox('blind', { allTenants: true, writeOnly: true, compactAfter: 2 }),
    globex: inInbox('globex', { tenant: 17 }),
    lake: inInbox('lake', { tenant: 17, ...lake }),
  };
  const luge = await app({
    tenantColumn: 'org',
    compactAfter: 3,
    tenantDefaults: { compactAfter: 2, keepVersions: 1 },
    destinations,
  });
  const versions = () =>
    ['out/app', 'inbox/plain', 'inbox/blind', 'inbox/globex'].map((root) => luge.versions(`${root}/users`));

  for (const id of [1, 3]) await luge.visit(`id = ${id}`);
  expect(versions()).toEqual([[1], [1], [1], [1]]);
  await luge.visit('id = 5');
  expect(versions()).toEqual([[1], [1], [1, 2], [2]]);
  await luge.visit('id = 2');
  expect(versions()).toEqual([[1, 2], [1], [1, 2], [2]]);
  // Two increments, but of more rows than the snapshot has.
  for (const where of ['true', 'id = 1']) await luge.visit(where);
  expect(versions()).toEqual([[1, 2, 3], [1], [1, 2, 3], [3]]);

  expect(await luge.luge('compact', 'app', '--destination', 'plain')).toBe(
    'app/users → plain was compacted.\n',
  );
  expect((await luge.post('destinations/plain/compact')).json.compacted).toEqual([]);
  expect(versions().slice(0, 2)).toEqual([
    [1, 2, 3],
    [1, 2],
  ]);
  luge.configure({ destinations: { ...destinations, plain: { ...destinations.plain, keepVersions: 1 } } });
  await luge.luge('sync');
  expect(luge.versions('inbox/plain/users')).toEqual([2]);
  await luge.luge('verify', '--share', 'app');

  expect(await luge.command('compact app -d lake')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no increments to compact'),
  });
  expect((await luge.post('compact', { destination: 'plain' })).status).toBe(400);
});

test('backfill --purge takes back what a tighter filter no longer allows, from every kind of destination', async () => {
  const destinations = (own) => ({
    folder: inInbox('folder', { allTenants: true, ...own }),
    blind: inInbox('blind', { allTenants: true, writeOnly: true, ...own }),
    lake: inInbox('lake', { tenant: 17, ...lake, ...own }),
    mart: { connection: 'mart', schema: 'theirs', tenant: 17, ...own },
    other: inInbox('other', { tenant: 17 }),
  });
  const luge = await app({ tenantColumn: 'org', destinations: destinations({}) });
  await luge.visit('id < 4');
  const others = filesUnder(luge.path('inbox/other'));
  const tighter = destinations({ where: 'id > 1', tables: { users: { mask: ['email', 'visits'] } } });
  luge.configure({ destinations: tighter });

  expect(await luge.command('backfill app -d folder --purge', 'no\n')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/history, and the tables that it no longer gets\?.*Nothing was deleted/),
  });
  await luge.luge('pause', 'app/users', '-d', 'folder');
  expect((await luge.command('backfill app -d folder --purge --yes')).stderr).toContain('is paused');
  expect(await everythingIn(luge.path('inbox/folder'))).toContain('user3@mail');
  await luge.luge('resume', 'app/users', '-d', 'folder');

  for (const name of ['folder', 'lake']) {
    expect(await luge.luge('backfill', 'app', '-d', name, '--purge', '--yes')).toMatch(
      /users +deleted \d version/,
    );
    expect(await everythingIn(luge.path('inbox', name))).not.toMatch(/@mail|gold-plan/);
  }
  expect(await luge.read('inbox/folder', 'users')).toHaveLength(9);

  expect((await luge.post('destinations/mart/take-back')).json.failures).toEqual([]);
  expect(await luge.tablesIn('theirs')).toEqual(['_luge_loads', 'users', 'users_history']);
  expect(
    await luge.mart.query('SELECT id, length(email)::INT AS email FROM theirs.users_history ORDER BY id'),
  ).toEqual([3, 5, 7, 9].map((id) => ({ id, email: 64 })));
  expect((await luge.client.share('app').status({ destination: 'mart' })).health.reasons).toEqual([]);

  expect(await luge.command('backfill app/users -d blind --purge --yes')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(
      /Not deleted: .*blind.users is write-only: ask its owner to delete versions? 1/,
    ),
  });
  expect(filesUnder(luge.path('inbox/other'))).toEqual(others);

  luge.configure({ destinations: { ...tighter, other: inInbox('other', { tenant: 18 }) } });
  await luge.luge('backfill', 'app', '-d', 'other', '--purge', '--yes');
  const emails = (await everythingIn(luge.path('inbox/other'))).match(/user\d+@mail/g);
  expect(new Set(emails)).toEqual(new Set([2, 4, 6, 8, 10].map((id) => `user${id}@mail`)));
  await luge.visit('id = 3');
  await luge.luge('verify', '--share', 'app');
});

test('remove --purge deletes what Luge delivered to a destination, and nothing else', async () => {
  const destinations = {
    folder: inInbox('shared', { allTenants: true, tables: { users: { as: 'people' }, plans: {} } }),
    neighbour: inInbox('shared', { allTenants: true, tables: { users: {} } }),
    blind: inInbox('blind', { tenant: 17, writeOnly: true }),
    lake: inInbox('lake', { tenant: 17, ...lake }),
    mart: { connection: 'mart', schema: 'theirs', allTenants: true },
    beside: { connection: 'mart', schema: 'theirs', allTenants: true, tables: { users: { as: 'kept' } } },
  };
  const luge = await app({ tenantColumn: 'org', destinations });
  await luge.client.destinations('app').add('added', inInbox('added', { tenant: 17 }));
  await luge.visit('true');
  // It no longer gets the table that it has as "people".
  luge.configure({
    destinations: { ...destinations, folder: { ...destinations.folder, tables: { plans: {} } } },
  });
  await luge.luge('apply');
  const neighbours = filesUnder(luge.path('inbox/shared')).filter((path) => /\busers\b/.test(path));
  const theirOwn = ['lake/notes/todo.txt', 'lake/users/README', 'shared/people/version=1/notes.txt'];
  mkdirSync(luge.path('inbox/lake/notes'));
  for (const path of theirOwn) writeFileSync(luge.path('inbox', path), 'theirs');
  await luge.mart.query('CREATE TABLE theirs.own AS SELECT 1 AS id');

  expect((await luge.command('remove app --purge --yes')).stderr).toContain('--destination');
  expect((await luge.command('remove app -d folder --purge')).stderr).toContain('Nothing was deleted');
  expect((await luge.command('remove app -d foldr --purge --yes')).stderr).toContain(
    'Did you mean "folder"?',
  );
  expect(await luge.luge('remove', 'app', '-d', 'folder', '--purge', '--yes')).toMatch(
    /people +deleted 1 version\n.*plans +deleted 1 version\napp → folder is removed. Take it out of the file/,
  );
  expect((await luge.post('destinations/lake/purge')).json).toMatchObject({ failures: [], purged: [{}, {}] });
  expect(await luge.luge('destination', 'remove', 'app', 'added', '--purge', '--yes')).toContain(
    'is removed.\n',
  );
  expect(await luge.command('remove app -d blind --purge', 'y\n')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/write-only: ask its owner to delete version 1[^]*is removed/),
  });

  // A database that cannot be opened is kept, and finished by a repeat.
  renameSync(luge.mart.path, `${luge.mart.path}.away`);
  writeFileSync(luge.mart.path, 'no database');
  expect(await luge.command('remove app -d mart --purge --yes')).toMatchObject({
    code: 2,
    stdout: expect.stringContaining('is paused, and not yet removed'),
  });
  rmSync(luge.mart.path);
  renameSync(`${luge.mart.path}.away`, luge.mart.path);
  expect(await luge.luge('remove', 'app', '-d', 'mart', '--purge', '--yes')).toMatch(
    /"users".*1 table and 20 rows/,
  );

  const inInboxNow = () => filesUnder(luge.path('inbox')).filter((path) => !path.startsWith('blind/'));
  expect(inInboxNow()).toEqual([...theirOwn, ...neighbours.map((path) => `shared/${path}`)].sort());
  await luge.visit('id = 1');
  await luge.luge('verify', '--share', 'app');
  expect(inInboxNow().filter((path) => !/^shared\/(_luge\/)?users\//.test(path))).toEqual(theirOwn);
  expect(await luge.tablesIn('theirs')).toEqual(['_luge_loads', 'kept', 'kept_history', 'own']);
  expect(await luge.mart.query('SELECT table_name FROM theirs._luge_loads')).toEqual([
    { table_name: 'kept' },
  ]);
  // The file catches up, along with another edit.
  luge.configure({
    concurrency: 2,
    destinations: { neighbour: destinations.neighbour, beside: destinations.beside },
  });
  await luge.luge('apply');
  const { destinations: left } = await luge.client.destinations('app').list();
  expect(left.map(({ name }) => name)).toEqual(['beside', 'neighbour']);
});
