import { describe, expect, test } from '@jest/globals';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { acceptRemoval } from '../../src/client/accept-removal.ts';
import { withJob } from '../../src/engine/scratch.ts';
import { Attempt } from '../../src/log/attempt.ts';
import { readHold, writeHold } from '../../src/log/held-removal.ts';
import { planner } from '../../src/sync/plan-read.ts';
import { runSync } from '../../src/sync/sync-table.ts';
import { duckdbFile } from '../support/duckdb.ts';
import { eventually } from '../support/eventually.ts';
import { project } from '../support/project.ts';
import { testShare } from '../support/test-share.ts';
import { dataFiles, flipByte, keyed, same, withUpkeep } from '../verify/upkeep.ts';

const flagged = { ...keyed, deleteFlag: 'gone' };
const insert = (from, to) => `INSERT INTO t SELECT n, n, false FROM range(${from}, ${to + 1}) AS numbers(n)`;
const create = `CREATE TABLE t (id INT, "at" INT, gone BOOLEAN); ${insert(1, 100)}`;
const flag = (where) => `UPDATE t SET gone = true, "at" = (SELECT max("at") + 1 FROM t) WHERE ${where}`;

const held = (counts) => ({ code: 'removal-held', message: expect.stringContaining(counts) });
const nothingHeld = { code: 'usage', message: 'No removal is held for acme/t.' };

/** A table of the ids 1 to 100, synced once, in a share with `maxRemoved: 20%`. */
async function hundred(table: object = {}, share: object = {}) {
  const source = duckdbFile();
  await source.query(create);
  const settings = { maxRemoved: '20%', tables: { t: table }, ...share };
  const acme = withUpkeep(testShare({ source: source.connection }, settings));
  await acme.sync();
  return Object.assign(acme, {
    source,
    change: (sql) => source.query(sql).then(() => acme.sync()),
    accept: () => acceptRemoval(acme.connections, acme.table()),
    count: async () => (await acme.read()).length,
    hold: async () => readHold(await acme.folder()),
    snapshotFile: () => dataFiles(join(acme.root, 't'))[0],
  });
}

describe('the setting', () => {
  test.each([20, 0.2, '20', '101%', '-1%', '%', 'a fifth'])('cannot be %p', (maxRemoved) => {
    expect(() => testShare({}, { tables: { t: { maxRemoved } } })).toThrow('such as 20% or 0.5%');
  });

  test("is a table's own before its share's, and changing it starts no version", async () => {
    const acme = await hundred({ maxRemoved: '29%' });
    await acme.change('DELETE FROM t WHERE id <= 29');
    acme.configure({ tables: { t: { maxRemoved: '0.5%' } } });
    expect((await acme.attempt()).state.version).toBe(2);
    await expect(acme.change('DELETE FROM t WHERE id = 30')).rejects.toMatchObject(
      held('1 of 71 rows (1.41%)'),
    );
    acme.configure({ maxRemoved: undefined, tables: { t: {} } });
    await acme.sync();
    expect(await acme.count()).toBe(70);
  });
});

describe('a new version', () => {
  test('that removes too much is held until it is accepted, once', async () => {
    const acme = await hundred();
    const before = acme.files();
    await expect(acme.accept()).rejects.toMatchObject(nothingHeld);
    await expect(acme.change('DELETE FROM t WHERE id <= 30')).rejects.toMatchObject({
      code: 'removal-held',
      message: 'A sync of "t" would remove 30 of 100 rows (30%), and maxRemoved is 20%.',
      hint: expect.stringContaining('"luge accept acme/t"'),
    });
    expect(acme.files()).toEqual([...before, '_luge/t/held.json'].sort());
    expect((await acme.checkFolder()).faults).toEqual([]);

    expect(await acme.accept()).toEqual({ work: 'sync', removed: 30, rows: 100 });
    await acme.sync();
    expect([await acme.count(), await acme.hold()]).toEqual([70, undefined]);
    await expect(acme.accept()).rejects.toMatchObject(nothingHeld);
    await expect(acme.change('DELETE FROM t WHERE id <= 60')).rejects.toMatchObject(held('30 of 70'));
  });

  test('of a table that became empty is held', async () => {
    const acme = await hundred();
    await expect(acme.change('DELETE FROM t')).rejects.toMatchObject(held('100 of 100 rows (100%)'));
    await acme.accept();
    await acme.sync();
    expect(await acme.count()).toBe(0);
    await acme.change(insert(1, 5));
    expect(await acme.count()).toBe(5);
  });

  test.each(['parquet', 'csv', 'json'])('in %s goes by the key, also one that was widened', async (type) => {
    const acme = await hundred({ key: 'id' }, { format: { type } });
    const swap = 'ALTER TABLE t ALTER id TYPE DECIMAL(20, 2); UPDATE t SET id = id + 100 WHERE id <= 40';
    await expect(acme.change(swap)).rejects.toMatchObject(held('40 of 100'));
  });

  test('goes by the count where there is no key, or the key was retyped', async () => {
    const keyless = await hundred();
    expect((await keyless.change('UPDATE t SET id = id + 100')).state.version).toBe(2);
    const retyped = await hundred(keyed);
    const toText = `ALTER TABLE t ALTER id TYPE TEXT; UPDATE t SET id = 'k' || id`;
    await expect(retyped.change(`${toText}; DELETE FROM t WHERE "at" <= 21`)).rejects.toMatchObject(
      held('21 of'),
    );
    expect((await retyped.change(insert(1, 1))).state.version).toBe(2);
  });

  test.each([keyed, { method: 'append', cursor: 'at' }])(
    'that was requested under $method is held',
    async (table) => {
      const acme = await hundred(table);
      await acme.change(`${insert(101, 110)}; DELETE FROM t WHERE id <= 30`);
      await expect(acme.backfill()).rejects.toMatchObject(held('30 of 110'));
      await acme.accept();
      await acme.backfill();
      expect(await acme.count()).toBe(80);
    },
  );

  test('that is held leaves nothing of a checkpoint for the next sync to resume', async () => {
    const acme = await hundred();
    const [folder, last] = [await acme.folder(), await acme.last()];
    await withJob({}, (job) => new Attempt(folder, last, job).saveProgress({}));
    await expect(acme.change('DELETE FROM t WHERE id <= 30')).rejects.toMatchObject(held('30 of 100'));
    expect([acme.files('_luge/t/staging'), (await acme.last()).latest]).toEqual([[], last.latest]);
    await acme.accept();
    await acme.sync();
    expect(await acme.count()).toBe(70);
  });
});

describe('an increment', () => {
  test('is held for its delete flags, and then delivered whole', async () => {
    const acme = await hundred(flagged);
    const before = acme.files();
    await expect(acme.change(`${flag('id <= 21')}; ${insert(200, 204)}`)).rejects.toMatchObject(
      held('21 of 100'),
    );
    expect(acme.files()).toEqual([...before, '_luge/t/held.json'].sort());
    await acme.accept();
    expect((await acme.sync()).delivered).toMatchObject({ kind: 'increment', rows: 26 });
    expect(await acme.count()).toBe(84);
  });

  test('is not held for updates, or for deletes of keys that the copy never had', async () => {
    const acme = await hundred(flagged);
    await acme.change('UPDATE t SET "at" = 101');
    await acme.change(`${insert(200, 299)}; ${flag('id >= 200 OR id <= 20')}`);
    expect(await acme.count()).toBe(80);
  });

  test('of a few deletes does not read the copy', async () => {
    const acme = await hundred(flagged);
    await acme.change(insert(101, 101));
    const [file, bytes] = [acme.snapshotFile(), readFileSync(acme.snapshotFile())];
    flipByte(file);
    await acme.source.query(flag('id <= 3'));
    const { connections } = acme;
    const [source, folder] = [await connections.open('source', 'source'), await acme.folder()];
    const outcome = await withJob({}, async (job) => {
      const plan = (await planner(source, [acme.table()], job))(acme.table());
      // `isVerifying` leaves out the audit, which reads the copy for reasons of its own.
      return runSync(
        { source, address: connections.address('source'), plan, folder, isVerifying: true },
        job,
      );
    });
    expect(outcome).toMatchObject({ delivered: { rows: 3 } });
    writeFileSync(file, bytes);
    expect(await acme.count()).toBe(98);
  });

  test('is measured against what a repair, a compaction and a time without the setting have left', async () => {
    const acme = await hundred(flagged);
    await acme.source.query('DELETE FROM t WHERE id <= 20');
    await acme.verify({ repair: true });
    await expect(acme.change(flag('id <= 37'))).rejects.toMatchObject(held('17 of 80'));
    await acme.compact();
    await expect(acme.sync()).rejects.toMatchObject(held('17 of 80'));
    acme.configure({ maxRemoved: undefined });
    await acme.sync();
    acme.configure({ maxRemoved: '20%' });
    await expect(acme.change(flag('id BETWEEN 38 AND 50'))).rejects.toMatchObject(held('13 of 63'));
  });
});

describe('an acceptance', () => {
  async function accepted() {
    const acme = await hundred();
    await expect(acme.change('DELETE FROM t WHERE id <= 30')).rejects.toMatchObject(held('30 of 100'));
    await acme.accept();
    return acme;
  }

  test('covers the rows that were shown and the usual allowance, and no more', async () => {
    const [within, beyond] = [await accepted(), await accepted()];
    await within.change('DELETE FROM t WHERE id <= 50');
    expect(await within.count()).toBe(50);
    await expect(beyond.change('DELETE FROM t WHERE id <= 51')).rejects.toMatchObject(held('51 of 100'));
    await expect(beyond.sync()).rejects.toMatchObject(held('51 of 100'));
  });

  test('ends with its hold when the rows come back', async () => {
    const acme = await accepted();
    await acme.change(insert(1, 30));
    expect(await acme.hold()).toBeUndefined();
    await expect(acme.change('DELETE FROM t WHERE id > 70')).rejects.toMatchObject(held('30 of 100'));
  });

  test('ends even where the source looks as it did at the last sync', async () => {
    const acme = await hundred();
    await eventually(async () => {
      await acme.sync();
      expect((await acme.probe()).changed).toBe(false);
    });
    const { log, entry } = await acme.last();
    const hold = { work: 'sync', log, entry, version: 1, removed: 30, rows: 100 } as const;
    await writeHold(await acme.folder(), { ...hold, acceptedAt: Date.now() });
    await acme.sync();
    expect([await acme.hold(), (await acme.probe()).changed]).toEqual([undefined, false]);
  });

  test('that a crash left behind lets no later removal pass', async () => {
    const acme = await accepted();
    const note = await acme.hold();
    await acme.sync();
    await writeHold(await acme.folder(), note);
    await expect(acme.accept()).rejects.toMatchObject(nothingHeld);
    await expect(acme.change('DELETE FROM t WHERE id <= 60')).rejects.toMatchObject(held('30 of 70'));
  });

  test('lapses after a day', async () => {
    const acme = await accepted();
    await writeHold(await acme.folder(), { ...(await acme.hold()), acceptedAt: Date.now() - 25 * 3_600_000 });
    await expect(acme.sync()).rejects.toMatchObject(held('30 of 100'));
  });
});

describe('a repair', () => {
  test('is held while syncs go on, and goes through once it is accepted', async () => {
    const acme = await hundred(keyed);
    await acme.source.query('DELETE FROM t WHERE id <= 30');
    await expect(acme.verify({ repair: true })).rejects.toMatchObject(
      held('A repair of "t" would remove 30 of 100'),
    );
    await acme.change(insert(101, 101));
    expect(await acme.accept()).toEqual({ work: 'repair', removed: 30, rows: 100 });
    await acme.source.query(insert(102, 102));
    expect((await acme.verify({ repair: true })).verdict).toMatchObject({ extra: 30, repaired: true });
    expect([await acme.count(), await acme.hold()]).toEqual([72, undefined]);
  });

  test('is no longer held once the rows are back', async () => {
    const acme = await hundred(keyed);
    await acme.source.query('DELETE FROM t WHERE id <= 30');
    await expect(acme.verify({ repair: true })).rejects.toMatchObject(held('30 of 100'));
    await acme.source.query(insert(1, 30));
    expect([(await acme.verify()).verdict, await acme.hold()]).toEqual([same, undefined]);
  });
});

describe('a damaged copy', () => {
  test('is mended by a requested backfill, which says that it was not measured', async () => {
    const acme = await hundred(keyed);
    flipByte(acme.snapshotFile());
    await acme.source.query('DELETE FROM t WHERE id <= 30');
    expect((await acme.backfill()).notices).toEqual([
      expect.stringContaining('"maxRemoved" was not applied'),
    ]);
    expect(await acme.count()).toBe(70);
  });

  test("is measured by its log's counts in a refresh", async () => {
    const acme = await hundred({ key: 'id' });
    flipByte(acme.snapshotFile());
    await expect(acme.change('DELETE FROM t WHERE id <= 30')).rejects.toMatchObject(held('30 of 100'));
    await acme.change(insert(1, 30));
    expect(await acme.count()).toBe(100);
  });

  test("is measured by its log's counts in a repair", async () => {
    const acme = await hundred(keyed);
    flipByte(acme.snapshotFile());
    await acme.source.query('DELETE FROM t WHERE id <= 30');
    await expect(acme.verify({ repair: true })).rejects.toMatchObject(held('30 of 100'));
    await acme.accept();
    await acme.verify({ repair: true });
    expect([await acme.count(), await acme.hold()]).toEqual([70, undefined]);
  });
});

test('luge accept lets a held sync, backfill and repair through', async () => {
  const shop = duckdbFile();
  await shop.query(create);
  const acme = {
    source: 'shop',
    store: 'out',
    schedule: 'manual',
    maxRemoved: '20%',
    tables: { t: flagged },
  };
  const luge = project(
    { connections: { shop: shop.connection, out: { type: 'local', path: 'out' } }, shares: { acme } },
    { LUGE_METRICS_ADDRESS: '0' },
  );
  const count = async () =>
    (await luge.luge('read', 'out/acme', 't', '--format', 'csv')).trim().split('\n').length - 1;
  const failing = (code, text) => ({ code, stderr: expect.stringContaining(text) });
  await luge.worker();
  await luge.luge('sync');
  expect(await luge.run('accept', 'acme/t')).toMatchObject(failing(2, 'No removal is held'));
  expect(await luge.run('accept', 'acme')).toMatchObject(failing(2, 'SHARE/TABLE'));

  await shop.query(flag('id <= 30'));
  expect(await luge.run('sync')).toMatchObject(failing(1, 'luge accept acme/t'));
  expect(await luge.luge('accept', 'acme/t')).toContain('accepted the removal of 30 of 100 rows (30%)');
  expect(await count()).toBe(70);

  await shop.query('DELETE FROM t WHERE id BETWEEN 31 AND 60');
  expect(await luge.run('backfill', 'acme/t')).toMatchObject(failing(1, '30 of 70 rows'));
  expect(await luge.json('accept', 'acme/t')).toMatchObject({
    accepted: { work: 'sync', removed: 30, rows: 70 },
    shares: [{ name: 'acme' }],
  });
  expect(await count()).toBe(40);

  await shop.query('DELETE FROM t WHERE id BETWEEN 61 AND 90');
  expect(await luge.run('verify', '--share', 'acme', '--repair')).toMatchObject(failing(1, '30 of 40 rows'));
  await luge.luge('accept', 'acme/t');
  expect(await count()).toBe(10);
}, 120_000);
