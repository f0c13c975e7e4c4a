import { afterEach, describe, expect, jest, test } from '@jest/globals';
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { interceptWrites } from '../../log/shop.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';
import { orders } from '../sharing.ts';
import { sharingLake } from './sharing-lake.ts';

afterEach(() => void jest.restoreAllMocks());

/** Follows the table, with a worker that dies after this many writes. False if it needed no more. */
async function crashes(it, lastWrite) {
  let writes = 0;
  const dying = async (_method, _args, write) => {
    const turn = ++writes;
    const result = turn <= lastWrite ? await write() : undefined;
    if (turn >= lastWrite) throw new Error('The worker died.');
    return result;
  };
  const restore = await interceptWrites(it.acme, dying, 'inbox');
  return it.lake
    .follow()
    .then(
      () => false,
      () => true,
    )
    .finally(restore);
}

const moments = {
  'the first write': async () => {},
  'an increment': async (it) => {
    await it.change();
    await it.deliver('UPDATE t SET cost = 0 WHERE id = 1; INSERT INTO t (id) VALUES (4)');
  },
  'an expiry': async (it) => {
    await it.change();
    await it.change('UPDATE t SET cost = 0');
    await it.change('UPDATE t SET cost = 1');
    await it.deliver('UPDATE t SET cost = 2');
    const later = Date.now() + 8 * 86_400_000;
    jest.spyOn(Date, 'now').mockReturnValue(later);
  },
};

test.each(Object.keys(moments))(
  'a crash after any write of %s shows no half version, and is finished with nothing left over',
  async (moment) => {
    const it = await sharingLake(orders);
    await moments[moment](it);
    const saved = temporaryFolder();
    const before = await it.rowsOf(await it.reader.delta());
    if (before) cpSync(it.path(), saved, { recursive: true });
    const states = [before, await it.inSource()];
    const outcomes = new Set();
    let lastWrite = 0;
    for (let hasCrashed = true; hasCrashed;) {
      rmSync(it.path(), { recursive: true, force: true });
      cpSync(saved, it.path(), { recursive: true });
      hasCrashed = await crashes(it, ++lastWrite);
      expect(states).toContainEqual(await it.rowsOf(await it.reader.delta()));
      expect(states).toContainEqual(await it.rowsOf(await it.reader.iceberg()));

      if (await it.lake.isBehind()) expect(await it.lake.follow()).toMatchObject({ warnings: [] });
      expect(await it.read()).toEqual(states[1]);
      outcomes.add(
        it
          .files('')
          .map((name) => name.replace(/[\da-f-]{36}.*/, ''))
          .join(),
      );
    }
    expect(lastWrite).toBeGreaterThan(6);
    expect([...outcomes]).toHaveLength(1);
  },
);

describe('attempts that overlap', () => {
  /** Starts an attempt that stops just before its commit, and gives what lets it finish. */
  async function frozenAttempt(it) {
    let thaw;
    const frozen = new Promise((resolve) => {
      const freezing = async (method, [path], write) => {
        if (method === 'putIfAbsent' && path.includes('_delta_log') && !thaw)
          await new Promise((release) => resolve((thaw = release)));
        return write();
      };
      void interceptWrites(it.acme, freezing, 'inbox');
    });
    const late = it.lake.follow();
    await frozen;
    return () => (thaw(), late);
  }

  test('one that thaws after its retry has committed adds no row', async () => {
    const it = await sharingLake(orders, { method: 'append', cursor: 'id' });
    await it.change();
    await it.deliver('INSERT INTO t (id) VALUES (4)');
    const finish = await frozenAttempt(it);
    await it.change('INSERT INTO t (id) VALUES (5)');
    expect(await finish()).toMatchObject({ deliveries: 0 });
    expect(await it.read()).toEqual(await it.inSource());
    expect(it.files('data')).toHaveLength(3);
  });

  test('one that thaws after its version has expired changes nothing that is read', async () => {
    const it = await sharingLake(orders);
    await it.change();
    await it.deliver('UPDATE t SET cost = 1');
    const finish = await frozenAttempt(it);
    await it.change('UPDATE t SET cost = 2');
    await it.change('UPDATE t SET cost = 3');
    jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 8 * 86_400_000);
    await it.change();
    expect((await it.reader.versions())[0]).toBe(3);
    await finish();
    expect(await it.read()).toEqual(await it.inSource());
    expect(await it.lake.isBehind()).toBe(false);
  });

  test.each([
    ['a change of rows', 0, 'UPDATE t SET cost = 1'],
    ['new keys', 0, 'INSERT INTO t (id) VALUES (4)'],
    ['a join of small files', 14, 'INSERT INTO t (id) VALUES (4)'],
  ])(
    'one that is cut off in the upload of %s, after its retry, takes its files back',
    async (_, small, sql) => {
      const it = await sharingLake(orders);
      await it.change();
      for (let id = 100; id < 100 + small; id++) await it.change(`INSERT INTO t (id) VALUES (${id})`);
      await it.deliver(sql);
      const folder = `data/${String(small ? small + 2 : 1).padStart(12, '0')}`;
      const overtaken = async (method, [path], write) => {
        if (method !== 'upload' || !path.includes(folder)) return write();
        restore();
        await it.lake.follow();
        await write();
        throw new Error('The attempt was cancelled.');
      };
      const restore = await interceptWrites(it.acme, overtaken, 'inbox');
      await expect(it.lake.follow()).rejects.toThrow('cancelled');
      expect(it.files(folder)).toHaveLength(1);
      expect(await it.read()).toEqual(await it.inSource());
    },
  );

  test('an upload that lands after its retry has committed is never read, and goes when that version expires', async () => {
    const it = await sharingLake(orders);
    await it.change();
    await it.deliver('UPDATE t SET cost = 1');
    const [store, held] = [await it.acme.connections.open('store', 'inbox'), []];
    const stalling = async (method, [path, file], write) => {
      if (method !== 'upload') return write();
      held.push([path, readFileSync(file)]);
      throw new Error('The upload timed out.');
    };
    const restore = await interceptWrites(it.acme, stalling, 'inbox');
    await expect(it.lake.follow().finally(restore)).rejects.toThrow('timed out');
    await it.change('UPDATE t SET cost = 2');
    await store.put(...held[0]);
    expect(it.files('data/000000000001')).toHaveLength(2);
    expect(await it.read()).toEqual(await it.inSource());

    await it.change('UPDATE t SET cost = 3');
    jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 8 * 86_400_000);
    await it.change();
    expect(it.files('data').map((name) => `data/${name}`)).toEqual((await it.reader.delta()).files);
  });

  test('a commit whose reply was lost is known as our own', async () => {
    const it = await sharingLake(orders);
    const losing = async (method, _args, write) => (
      await write(),
      method === 'putIfAbsent' ? false : undefined
    );
    await interceptWrites(it.acme, losing, 'inbox');
    expect(await it.lake.follow()).toMatchObject({ deliveries: 1, rows: 3 });
    expect(await it.read()).toEqual(await it.inSource());
  });
});
