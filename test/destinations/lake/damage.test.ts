import { describe, expect, test } from '@jest/globals';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { orders } from '../sharing.ts';
import { byDiff, sharingLake } from './sharing-lake.ts';

const commit = (version) => `_delta_log/${String(version).padStart(20, '0')}.json`;

function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  rmSync(path, { force: true });
  writeFileSync(path, content);
}
const edit = (path, from, to) => write(path, readFileSync(path, 'utf8').replace(from, to));

async function threeVersions() {
  const it = await sharingLake(orders);
  await it.change();
  await it.change('INSERT INTO t (id) VALUES (4)');
  await it.change('INSERT INTO t (id) VALUES (5)');
  return it;
}

describe('a damaged table', () => {
  const last = (it, folder, start = '') =>
    it.path(`${folder}/${it.files(folder).findLast((name) => name.startsWith(start))}`);
  const harms = {
    'a lost data file': (it) => rmSync(last(it, 'data')),
    'a cut data file': (it) => write(last(it, 'data'), 'PAR1'),
    'a lost commit in the middle': (it) => rmSync(it.path(commit(1))),
    'a lost last commit': (it) => rmSync(it.path(commit(2))),
    'an altered bound': (it) =>
      edit(it.path(commit(1)), 'maxValues\\":{\\"id\\":4', 'maxValues\\":{\\"id\\":0'),
    'a cut commit': (it) => write(it.path(commit(2)), '{"commitInfo'),
    'a lost manifest': (it) => rmSync(last(it, 'metadata', 'manifest')),
    'lost Iceberg metadata': (it) => rmSync(it.path('metadata/v3.metadata.json')),
  };

  test.each(Object.keys(harms))('with %s fails verify, and is written anew with a warning', async (harm) => {
    const it = await threeVersions();
    harms[harm](it);
    expect(await it.lake.verify()).toMatchObject({ verdict: { kind: 'damaged' } });
    expect(await it.lake.isBehind()).toBe(true);
    expect(await it.lake.follow()).toMatchObject({ warnings: [expect.stringContaining('was damaged')] });
    expect(await it.read()).toEqual(await it.inSource());
    await it.change('DELETE FROM t WHERE id = 4');
    expect(await it.read()).toEqual(await it.inSource());
    expect(await it.lake.verify()).toMatchObject({ verdict: { kind: 'same' } });
    expect(await it.lake.isBehind()).toBe(false);
  });

  test('never has a flipped bit carried into a rewritten file', async () => {
    const it = await threeVersions();
    const file = it.path(`data/${it.files('data')[0]}`);
    write(file, Buffer.from(readFileSync(file, 'latin1').replace('b@initech', 'c@initech'), 'latin1'));
    expect(await it.lake.verify()).toMatchObject({ verdict: { kind: 'damaged' } });
    await it.deliver('UPDATE t SET cost = 0 WHERE id = 1');
    expect(await it.lake.follow()).toMatchObject({ warnings: [expect.stringContaining('has been altered')] });
    expect(await it.read()).toEqual(await it.inSource());
  });

  test('that was deleted whole is written anew', async () => {
    const it = await threeVersions();
    rmSync(it.path(), { recursive: true });
    expect(await it.lake.isBehind()).toBe(true);
    await it.change();
    expect(await it.read()).toEqual(await it.inSource());
  });
});

describe('Luge refuses, and leaves as it is,', () => {
  async function expectRefusal(it, message) {
    const before = it.lake.footprint();
    const refusal = { code: 'not-ours', message: expect.stringContaining(message) };
    expect(await it.lake.isBehind()).toBe(true);
    await expect(it.lake.follow()).rejects.toMatchObject(refusal);
    await expect(it.lake.follow({ backfill: 'asked' })).rejects.toMatchObject(refusal);
    expect(await it.lake.check()).toContainEqual(expect.objectContaining({ level: 'error' }));
    expect(it.lake.footprint()).toEqual(before);
  }

  test.each([
    [commit(0), '{"protocol":{"minReaderVersion":1}}', 'another writer'],
    ['metadata/00000-a.metadata.json', '{}', 'already holds files'],
    ['data/part-0.parquet', 'PAR1', 'already holds files'],
  ])('a folder with %s that it did not make', async (name, content, message) => {
    const it = await sharingLake(orders);
    write(it.path(name), content);
    await expectRefusal(it, message);
  });

  test.each([
    [commit(3), () => '{"commitInfo":{"operation":"DELETE"}}'],
    [
      'metadata/v4.metadata.json',
      (it) => readFileSync(it.path('metadata/v3.metadata.json'), 'utf8').replace('"main"', '"theirs"'),
    ],
  ])('a table to which another writer has added %s', async (name, content) => {
    const it = await threeVersions();
    write(it.path(name), content(it));
    await expectRefusal(it, 'another writer');
  });

  test("another destination's table, unless it is told that this one was renamed", async () => {
    const it = await threeVersions();
    const renamed = (more) =>
      it.acme.configure({ destinations: { new: { ...it.acme.share.destinations.lake, ...more } } });
    const { lake } = it.acme.share.destinations;
    renamed({});
    const refused = it.to('new').follow();
    await expect(refused).rejects.toMatchObject({ code: 'not-ours' });
    renamed({ ...lake, adopt: true });
    await it.change('DELETE FROM t WHERE id = 1');
    renamed(lake);
    await it.change('DELETE FROM t WHERE id = 2');
    expect(await it.read()).toEqual(await it.inSource());
  });

  test("another share's table, unless it is told that this one was renamed, also with no new rows", async () => {
    const it = await sharingLake(orders);
    const { lake } = it.acme.share.destinations;
    const receiveAs = (name, more = {}) => {
      const received = { source: 'out', store: undefined, prefix: 'acme', tables: { t: {} } };
      it.acme.configure({ name, ...received, destinations: { lake: { ...lake, ...more } } });
      return it.lake.follow();
    };
    await receiveAs('old');
    await expect(receiveAs('new')).rejects.toMatchObject({ code: 'not-ours' });
    await receiveAs('new', { adopt: true });
    await receiveAs('new');
    expect(await it.read()).toEqual(await it.inSource());
  });

  test.each([{ type: 'lake' }, undefined])(
    "the share's own folder as a destination of format %j, even before its first delivery",
    async (format) => {
      const it = await sharingLake(orders);
      it.acme.configure({ prefix: 'new' });
      it.set({ lake: { connection: 'out', prefix: 'new', format } });
      const refusal = { message: expect.stringContaining("is the share's own folder") };
      expect(await it.lake.check()).toContainEqual(expect.objectContaining({ level: 'error', ...refusal }));
      await it.acme.sync();
      await expect(it.lake.follow()).rejects.toMatchObject(refusal);
    },
  );

  test.each(['a#1', 'p%20q', 'a:b', '[x]'])('the path %s, which readers would misread', async (as) => {
    const it = await sharingLake(orders, byDiff, { tables: { t: { as } } });
    await expect(it.lake.follow()).rejects.toMatchObject({ hint: expect.stringContaining('"as"') });
    expect(it.lake.footprint()).toEqual([]);
  });

  test('a delivery folder, and a lake table that is to become one', async () => {
    const it = await sharingLake(orders, byDiff);
    it.set({ lake: {} });
    await it.change();
    it.set({ lake: { format: { type: 'lake' } } });
    await expectRefusal(it, 'already holds files');

    rmSync(it.lake.root, { recursive: true });
    await it.change();
    it.set({ lake: {} });
    await expect(it.lake.follow()).rejects.toMatchObject({ code: 'not-ours' });
  });
});
