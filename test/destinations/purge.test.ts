import { expect, test } from '@jest/globals';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LugeError } from '../../src/core/errors.ts';
import { withJob } from '../../src/engine/scratch.ts';
import { tendDestination } from '../../src/recipients/tend-destination.ts';
import { interrupting } from '../connectors/targets/interrupting.ts';
import { table } from '../connectors/targets/loading.ts';
import { duckdbTarget } from '../connectors/targets/real-targets.ts';
import { put, shredding, thing, things } from '../connectors/targets/shred-scenarios.ts';
import { everythingIn } from '../support/everything-in.ts';
import { filesUnder } from '../support/test-share.ts';
import { keyed, orders, sharing } from './sharing.ts';

const died = new LugeError('access-denied', 'The worker died.', '');

/** Repeats `work` until it ends by itself, letting each try delete only one object that is there. Gives the tries. */
async function cutOffAtEachDelete({ acme }, work) {
  const store = await acme.connections.open('store', 'inbox');
  const remove = store.delete.bind(store);
  for (let tries = 1; ; tries++) {
    let deleted = 0;
    store.delete = async (paths) => {
      for (const path of paths) {
        if ((await store.get(path)) && deleted++ > 0) throw died;
        await remove([path]);
      }
    };
    const error = await work().then(
      () => undefined,
      (error) => error,
    );
    store.delete = remove;
    if (!error) return tries;
    expect(error).toBe(died);
  }
}

const kinds = [
  ['folder', {}],
  ['lake', { format: { type: 'lake' } }],
] as const;

async function withPast(settings) {
  const shared = await sharing(orders, { method: 'diff', key: 'id' }, { globex: settings });
  await shared.change();
  await shared.change('DELETE FROM t WHERE id = 1');
  return { ...shared, theirs: shared.to('globex') };
}

test.each(kinds)(
  'a purge of a %s that is cut off at any file is finished by a repeat',
  async (_, settings) => {
    const shared = await withPast(settings);
    expect(await cutOffAtEachDelete(shared, shared.theirs.purge)).toBeGreaterThan(5);
    expect(filesUnder(shared.theirs.root)).toEqual([]);

    await shared.change();
    expect((await shared.theirs.verify()).verdict.kind).toBe('same');
  },
);

test.each(kinds)("so is dropping a %s's past", async (_, settings) => {
  const shared = await withPast(settings);
  expect(await cutOffAtEachDelete(shared, shared.theirs.dropPast)).toBeGreaterThan(2);
  expect(await everythingIn(shared.theirs.root)).not.toContain('a@globex');
  expect((await shared.theirs.verify()).verdict.kind).toBe('same');
});

test.each(kinds)('a %s that was filled for another destination stays, and is named', async (_, settings) => {
  const { theirs, acme, to } = await withPast(settings);
  const before = theirs.footprint();
  acme.configure({ destinations: { initech: acme.share.destinations.globex } });
  expect(await to('initech').purge()).toMatchObject([
    { unreached: [expect.stringContaining('so it stays')] },
  ]);
  expect(theirs.footprint()).toEqual(before);
});

test.each(kinds)("staging's share does not purge the %s that production's filled", async (_, settings) => {
  const { theirs, acme } = await withPast(settings);
  const before = theirs.footprint();
  const inbox = { type: 'local', path: join(acme.directory, 'inbox') };
  const staging = (await sharing(orders, keyed, { globex: settings }, { connections: { inbox } })).acme;
  const input = { share: staging.share, destination: 'globex', work: 'purge' } as const;
  expect(await withJob({}, (job) => tendDestination(staging.connections, input, job))).toMatchObject({
    purged: [],
    failures: [{ failure: { code: 'other-source' } }],
  });
  expect(theirs.footprint()).toEqual(before);
});

test.each(kinds)('nor does it purge that %s before its own first delivery', async (_, settings) => {
  const { theirs, acme } = await withPast(settings);
  const before = theirs.footprint();
  const inbox = { type: 'local', path: join(acme.directory, 'inbox') };
  const staging = (await sharing(orders, keyed, { globex: settings }, { connections: { inbox } })).acme;
  const purgeWithNoLog = ({ root, share, connections }) => {
    rmSync(root, { recursive: true });
    return withJob({}, (job) =>
      tendDestination(connections, { share, destination: 'globex', work: 'purge' }, job),
    );
  };
  expect(await purgeWithNoLog(staging)).toMatchObject({
    purged: [],
    failures: [{ failure: { code: 'other-source' } }],
  });
  expect(theirs.footprint()).toEqual(before);

  expect((await purgeWithNoLog(acme)).failures).toEqual([]);
  expect(filesUnder(theirs.root)).toEqual([]);
});

test.each([
  ['_delta_log/00000000000000000002.json', () => '{"commitInfo":{"operation":"OPTIMIZE"}}'],
  [
    'metadata/v3.metadata.json',
    (lake) => readFileSync(join(lake, 'metadata/v2.metadata.json'), 'utf8').replace('"main"', '"theirs"'),
  ],
])('a lake table that has left the share, and has %s of another writer, is named', async (name, content) => {
  const { theirs, acme, to } = await withPast({ format: { type: 'lake' } });
  writeFileSync(join(theirs.root, 't', name), content(join(theirs.root, 't')));
  acme.configure({ tables: { u: { from: 't' } } });
  const before = theirs.footprint();
  expect((await theirs.purge()).flatMap(({ unreached }) => unreached)).toEqual([
    expect.stringMatching(/globex\/t has been changed by another writer, so it stays/),
  ]);
  expect(theirs.footprint()).toEqual(before);

  acme.configure({ destinations: { initech: acme.share.destinations.globex } });
  expect((await to('initech').purge()).flatMap(({ unreached }) => unreached)).toEqual([]);
});

test.each(kinds)(
  "a %s's past is not dropped until a table's new exclude has been synced",
  async (_, settings) => {
    const shared = await withPast(settings);
    const { theirs, acme } = shared;
    acme.configure({ tables: { t: { method: 'diff', key: 'id', exclude: ['email'] } } });
    const input = { share: acme.share, destination: 'globex', work: 'drop-past' } as const;
    const takeBack = () => withJob({}, (job) => tendDestination(acme.connections, input, job));
    expect(await takeBack()).toMatchObject({
      purged: [],
      failures: [{ table: 't', failure: { code: 'backfill-held' } }],
    });

    await acme.sync();
    await theirs.follow({ backfill: 'again' });
    expect((await takeBack()).failures).toEqual([]);
    expect(await everythingIn(theirs.root)).not.toContain('b@initech');
  },
);

test('the versions of a tool whose folder was adopted stay, under keepVersions and in a purge', async () => {
  const shared = await sharing(orders, keyed, { globex: { adopt: true, keepVersions: 1 } });
  const theirs = shared.to('globex');
  const delivery = 'version=4/2020/01/01/00_00_00';
  mkdirSync(join(theirs.root, 't', delivery), { recursive: true });
  writeFileSync(join(theirs.root, 't', delivery, '_SUCCESS'), '');
  await shared.change();
  expect(await theirs.isBehind()).toBe(false);
  await theirs.follow({ backfill: 'again' });
  expect(readdirSync(join(theirs.root, 't'))).toEqual(['version=4', 'version=6']);
  await theirs.purge();
  expect(filesUnder(theirs.root)).toEqual([`t/${delivery}/_SUCCESS`]);
});

test('a compaction that is asked for is followed by keepVersions', async () => {
  const { theirs } = await withPast({ keepVersions: 1 });
  await theirs.compact();
  expect(readdirSync(join(theirs.root, 't'))).toEqual(['version=2']);
});

test('a folder whose old versions cannot be removed still gets its delivery, with a warning', async () => {
  const { theirs, acme } = await withPast({ keepVersions: 1 });
  const store = await acme.connections.open('store', 'inbox');
  const remove = store.delete.bind(store);
  store.delete = (paths) =>
    paths.some((path) => path.includes('version=')) ? Promise.reject(died) : remove(paths);
  expect(await theirs.follow({ backfill: 'again' })).toMatchObject({
    deliveries: 1,
    warnings: [expect.stringContaining('Old versions could not be removed')],
  });
  store.delete = remove;
  expect(await theirs.isBehind()).toBe(true);
  expect((await theirs.follow()).warnings).toEqual([]);
  expect(readdirSync(join(theirs.root, 't'))).toEqual(['version=2']);
  expect(await theirs.isBehind()).toBe(false);
});

test("a purge of a database that is cut off is finished by a repeat, and spares another table's entities", async () => {
  const mart = await shredding(duckdbTarget);
  const { t } = mart.acme.share.tables;
  mart.acme.configure({ tables: { t, u: { ...t, from: 't' } } });
  await mart.change(put(1, 0, thing(1)));
  await mart.acme.sync('u');
  await mart.load({}, 'u');

  const target = await mart.acme.connections.open('target', 'target');
  const dropsTable = ([statement]) => statement.startsWith('DROP TABLE');
  const crash = () => Promise.reject(died);
  await expect(interrupting(target, 'run', crash, () => mart.purge(['u']), dropsTable)).rejects.toBe(died);
  await mart.purge(['u']);
  expect(await mart.columns('t_history')).toBeUndefined();
  expect(await mart.rows('ref_root, a', things)).toEqual(table('u 1'));
  expect(await mart.rows('id', 'u')).toEqual(table('1'));
});

test.each([
  [{ format: { type: 'lake' }, keepVersions: 2 }, 'keepHistory'],
  [{ format: { type: 'lake' }, compactAfter: 2 }, 'keepHistory'],
  [{ writeOnly: true, keepVersions: 2 }, 'may delete nothing there'],
])('%j is refused', async (settings, words) => {
  await expect(sharing(orders, keyed, { globex: settings })).rejects.toThrow(words);
});
