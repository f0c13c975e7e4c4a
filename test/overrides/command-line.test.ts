import { expect, test } from '@jest/globals';
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { duckdbFile } from '../support/duckdb.ts';
import { eventually } from '../support/eventually.ts';
import { everythingIn } from '../support/everything-in.ts';
import { project } from '../support/project.ts';
import { startTemporal } from '../support/temporal.ts';

const minutes = 60_000;
const users = { method: 'update-append', key: 'id', cursor: 'id' };
const folder = (prefix: string, more = {}) => ({ connection: 'inbox', prefix, ...more });
const masked = folder('b', { where: `email <> 'planted-filter'`, tables: { users: { mask: ['email'] } } });

async function shop(settings = {}, env = {}) {
  const source = duckdbFile();
  await source.query(`CREATE TABLE users AS SELECT 1 AS id, 'ann@example.com' AS email`);
  const local = (path) => ({ type: 'local', path });
  const configOf = (changes) => ({
    connections: { shop: source.connection, out: local('out'), inbox: local('inbox') },
    shares: { acme: { source: 'shop', store: 'out', tables: { users }, ...settings, ...changes } },
  });
  const luge = project(configOf({}), env);
  const at = (...path: string[]) => join(luge.directory, ...path);
  return {
    ...luge,
    at,
    query: source.query,
    record: at('out/acme/_luge/.overrides/acme'),
    addUser: (id: number) => source.query(`INSERT INTO users VALUES (${id}, 'user${id}@example.com')`),
    editFile: (changes) => luge.write(configOf(changes)),
    ids: async (root: string) => (await luge.read(root, 'users')).map(({ id }) => id).sort(),

    loseDatabase() {
      for (const name of readdirSync(at('.luge')))
        if (name.startsWith('temporal.db')) rmSync(at('.luge', name));
    },

    /** Under a console that runs alone, so that no worker could write the edit down. */
    async editElsewhere(changes) {
      const served = luge.start('console', '--port', '0');
      await served.printed(/The console is running/);
      const client = await luge.client();
      const { share, revision } = await client.share('acme').settings();
      await client.share('acme').configure({ ...share, ...changes }, revision);
      await client.close();
      await served.stop();
    },
  };
}

test(
  'pauses come back before any work, with no key, and a resume or a removal is as lasting',
  async () => {
    const luge = await shop({ destinations: { globex: folder('a'), hooli: folder('b') } });
    await luge.luge('sync');
    expect(existsSync(luge.record)).toBe(false);
    await luge.luge('destination', 'add', 'acme', 'initech', '--connection', 'inbox', '--prefix', 'c');
    await luge.luge('sync');
    await luge.luge('pause', 'acme', '--destination', 'globex');
    await luge.luge('pause', 'acme/users', '--destination', 'initech');
    expect(await everythingIn(luge.record)).not.toMatch(/globex|initech|users/);

    rmSync(luge.at('.luge'), { recursive: true });
    await luge.addUser(2);
    expect(await luge.luge('apply')).toMatch(
      /acme → globex stays paused\s+acme\/users → initech stays paused/,
    );
    luge.editFile({ concurrency: 2 });
    await luge.run('sync');
    const copies = () => Promise.all(['inbox/a', 'inbox/b', 'inbox/c'].map(luge.ids));
    expect(await copies()).toEqual([[1], [1, 2], [1]]);

    await luge.luge('resume', 'acme', '--destination', 'globex');
    luge.loseDatabase();
    await luge.run('sync', '--force');
    expect(await copies()).toEqual([[1, 2], [1, 2], [1]]);

    await luge.luge('remove', 'acme');
    await luge.luge('sync');
    expect(await luge.ids('inbox/c')).toEqual([1, 2]);
  },
  8 * minutes,
);

test(
  'a mask that the file lacks comes back, shows nowhere in the store, and is never dropped unasked',
  async () => {
    const luge = await shop({ destinations: { hooli: folder('b') } });
    await luge.luge('apply');
    await luge.editElsewhere({ destinations: { hooli: masked } });
    expect(await everythingIn(luge.at('out'))).not.toMatch(/hooli|planted-filter|mask|email/);
    const refusal = (words: RegExp) => ({ code: 1, stderr: expect.stringMatching(words) });

    luge.loseDatabase();
    renameSync(luge.at('.luge/credentials-key'), luge.at('key'));
    expect(await luge.run('sync')).toMatchObject(refusal(/for its destinations[^]*LUGE_CREDENTIALS_KEY/));
    renameSync(luge.at('key'), luge.at('.luge/credentials-key'));
    luge.editFile({ concurrency: 2 });
    expect(await luge.run('sync')).toMatchObject(refusal(/concurrency: 4 → 2[^]*hooli\.where/));
    expect(existsSync(luge.at('inbox/b'))).toBe(false);

    luge.editFile({});
    expect(await luge.luge('sync')).toContain('edited elsewhere: + destinations.hooli.where');
    expect(await luge.ids('inbox/b')).toEqual([1]);
    expect(await everythingIn(luge.at('inbox'))).not.toContain('ann@');
    expect(await luge.luge('apply')).toContain('edits made elsewhere');

    luge.loseDatabase();
    await luge.luge('sync', '--force');
    luge.loseDatabase();
    await luge.luge('apply');
    expect((await luge.json('export'))[0].destinations.hooli.where).toBeUndefined();
  },
  8 * minutes,
);

test(
  'a table that "include" added stays paused, beside an edit',
  async () => {
    const luge = await shop({ include: ['main.*'] });
    await luge.query('CREATE TABLE notes AS SELECT 1 AS id');
    await luge.luge('sync');
    await luge.luge('pause', 'acme/notes');
    await luge.editElsewhere({ concurrency: 3 });
    luge.loseDatabase();
    await luge.query('INSERT INTO notes VALUES (2)');
    expect((await luge.run('sync')).stdout).toMatch(/concurrency: 4 → 3\s+acme\/notes stays paused/);
    expect(await luge.read('out/acme', 'notes')).toHaveLength(1);
  },
  8 * minutes,
);

test(
  'edits follow a change of the key',
  async () => {
    const [old, next] = ['a', 'b'].map((letter) => letter.repeat(32));
    const luge = await shop();
    const useKeys = (...keys: string[]) => writeFileSync(luge.at('.luge/credentials-key'), keys.join('\n'));
    await luge.luge('apply');
    useKeys(old);
    await luge.editElsewhere({ concurrency: 3 });
    useKeys(next, old);
    const folder = luge.at('out/acme/_luge/.overrides');
    const sealingKeys = () =>
      readdirSync(folder, { recursive: true, encoding: 'utf8' })
        .filter((path) => path.endsWith('.json'))
        .flatMap((path) => /"key":\s*"(\w+)"/.exec(readFileSync(join(folder, path), 'utf8'))?.[1] ?? []);
    const [oldId] = sealingKeys();
    await luge.luge('destination', 'rekey', 'acme');
    expect([oldId, sealingKeys()]).toEqual([expect.any(String), expect.not.arrayContaining([oldId])]);
    useKeys(next);
    luge.loseDatabase();
    expect(await luge.luge('apply')).toContain('concurrency: 4 → 3');
  },
  8 * minutes,
);

test(
  "a pause by Temporal's own signal is kept by a worker, and holds under a schedule on a new server",
  async () => {
    const temporal = await startTemporal();
    try {
      const luge = await shop({ destinations: { globex: folder('a'), hooli: folder('b') } }, temporal.env);
      const up = luge.start('up', '--port', '0');
      await up.printed(/Luge is running/);
      await luge.luge('sync');
      const pause = ['--name', 'pause', '--input', '{"destination": "globex"}'];
      await temporal.cli('workflow', 'signal', '--workflow-id', 'share/acme', ...pause);
      await eventually(async () => expect(await everythingIn(luge.record)).toContain('destination'));
      await up.stop();

      await temporal.stop();
      await temporal.start();
      await luge.addUser(2);
      await luge.start('up', '--port', '0').printed(/globex stays paused[^]*Luge is running/);
      await luge.run('sync');
      expect([await luge.ids('inbox/a'), await luge.ids('inbox/b')]).toEqual([[1], [1, 2]]);
    } finally {
      await temporal.stop();
    }
  },
  8 * minutes,
);

test(
  'a pause that the store cannot take holds with a warning, and a damaged record stops a start',
  async () => {
    const luge = await shop();
    await luge.luge('sync');
    const blocker = luge.at('out/acme/_luge/.overrides');
    writeFileSync(blocker, '');
    expect(await luge.run('pause', 'acme')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('is paused'),
      stderr: expect.stringContaining('not in its store yet'),
    });
    rmSync(blocker);
    expect(await luge.run('apply')).toMatchObject({ code: 0, stderr: '' });

    luge.loseDatabase();
    writeFileSync(join(luge.record, readdirSync(luge.record)[0]), '{"pau');
    expect(await luge.run('sync')).toMatchObject({ code: 1, stderr: expect.stringContaining('is damaged') });
    await luge.luge('apply', '--force');
    luge.loseDatabase();
    await luge.luge('sync');
  },
  8 * minutes,
);
