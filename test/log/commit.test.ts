import { describe, expect, test } from '@jest/globals';
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readWithoutLuge } from '../support/recipient.ts';
import { ids, interceptWrites, sharedTable, threeEvents } from './shop.ts';

const leftovers = (share) => share.files('_luge/t/staging');

describe('a crash', () => {
  test.each(['parquet', 'csv', 'json'])(
    'after any write loses and repeats no %s row, and shows no half delivery',
    async (type) => {
      const roots = [];
      for (let lastWrite = 1, hasCrashed = true; hasCrashed; lastWrite++) {
        const share = await threeEvents({ format: { type, targetFileSize: 1 } });
        let writes = 0;
        const restore = await interceptWrites(share, async (_method, _args, write) => {
          const turn = ++writes;
          const result = turn <= lastWrite ? await write() : undefined;
          if (turn >= lastWrite) throw new Error('The worker died.');
          return result;
        });
        hasCrashed = await share.attempt().then(
          () => false,
          () => true,
        );
        restore();
        expect([[], [1, 2, 3]]).toContainEqual(ids(await share.read().catch(() => [])));
        if (share.files('t').some((path) => path.endsWith('_SUCCESS')))
          expect(share.files('t')).toHaveLength(4);
        expect(share.files('_luge').filter((path) => /\.(parquet|gz)$/.test(path))).toEqual([]);

        await share.sync();
        await share.query('INSERT INTO t VALUES (4)');
        expect((await share.sync()).state.version).toBe(1);
        expect(leftovers(share)).toEqual([]);
        roots.push([share.root, 't']);
      }
      expect(roots.length).toBeGreaterThan(10);
      expect((await readWithoutLuge(...roots)).map(ids)).toEqual(roots.map(() => [1, 2, 3, 4]));
    },
  );

  test('that left files in staging is fenced and cleared, even with nothing new to deliver', async () => {
    const share = await threeEvents();
    await share.sync();
    const orphan = join(share.root, '_luge/t/staging/000000000002/dead/0');
    mkdirSync(dirname(orphan), { recursive: true });
    writeFileSync(orphan, 'half a file');
    expect(await share.attempt()).toMatchObject({ delivered: undefined, state: { entry: 2 } });
    expect(leftovers(share)).toEqual([]);
  });
});

describe('attempts that overlap', () => {
  test('one that thaws after its retry has committed adds no row', async () => {
    const share = await threeEvents();
    let thaw;
    const frozen = new Promise((resolve) => {
      void interceptWrites(share, async (method, [path], write) => {
        if (method === 'putIfAbsent' && path.includes('/log/') && !thaw)
          await new Promise((release) => resolve((thaw = release)));
        return write();
      });
    });
    const late = share.attempt();
    await frozen;
    await share.query('INSERT INTO t VALUES (4)');
    await share.attempt();
    thaw();
    expect((await late).delivered).toBeUndefined();
    expect(ids(await share.read())).toEqual([1, 2, 3, 4]);
    expect(share.files('t')).toHaveLength(5);
    expect(leftovers(share)).toEqual([]);
  });

  test('a commit whose reply was lost is recognised as our own', async () => {
    const share = await threeEvents();
    await interceptWrites(share, async (method, _args, write) =>
      method === 'putIfAbsent' ? (await write()) && write() : write(),
    );
    expect((await share.attempt()).delivered.rows).toBe(3);
    expect((await share.last()).entry).toBe(1);
  });

  test('one that is reading its staged files when the winner clears them goes on from that entry', async () => {
    const share = await threeEvents();
    await share.sync();
    const request = { id: 'once', reason: { kind: 'requested', message: 'Asked for.' } };
    const store = await share.connections.open('store', 'out');
    const download = store.download.bind(store);
    let winner;
    store.download = async (path, file, options) => {
      await download(path, file, options);
      if (!path.includes('/staging/') || winner) return;
      winner = share.attempt('t', request);
      await winner;
    };
    expect((await share.attempt('t', request)).delivered).toBeUndefined();
    expect((await winner).state.version).toBe(2);
    expect(ids(await share.read())).toEqual([1, 2, 3]);
  });

  test('the retry of a backfill begins no second version', async () => {
    const share = await threeEvents();
    await share.sync();
    const request = { id: 'once', reason: { kind: 'requested', message: 'Asked for.' } };
    await Promise.all([share.attempt('t', request), share.attempt('t', request)]);
    expect((await share.attempt('t', request)).state.version).toBe(2);
  });
});

describe('the folder', () => {
  test('has names in delivery order, and a manifest that describes each file', async () => {
    const share = await threeEvents();
    await share.sync();
    await share.query('INSERT INTO t VALUES (4)');
    await share.sync();
    const parts = share.files('t').filter((path) => !path.endsWith('_SUCCESS'));
    for (const path of parts)
      expect(path).toMatch(
        /^version=1\/(\d{4})\/(\d\d)\/(\d\d)\/\d\d_\d\d_\d\d\/\1\2\3_part_\d{6}\.parquet$/,
      );
    expect(new Set(parts.map(dirname)).size).toBe(2);
    expect(new Set(parts.map((path) => path.split('/').at(-1))).size).toBe(4);

    const { delivery, ...manifest } = await share.last();
    const bytes = readFileSync(join(share.root, 't', parts.at(-1)));
    expect(delivery.files).toMatchObject([
      {
        rows: 1,
        bytes: bytes.length,
        checksum: `sha256:${createHash('sha256').update(bytes).digest('hex')}`,
      },
    ]);
    expect(manifest).toMatchObject({
      formatVersion: 1,
      share: 'acme',
      cursor: ['4'],
      version: { number: 1, reason: { kind: 'first' } },
      shape: { method: 'append', columns: [{ name: 'id', sourceType: 'INTEGER' }] },
    });
  });

  test('is refused by another share', async () => {
    const share = await threeEvents();
    await share.sync();
    share.configure({ name: 'rival', prefix: 'acme' });
    await expect(share.attempt()).rejects.toMatchObject({ code: 'not-ours' });
  });

  test('of another tool is refused, unless it is adopted', async () => {
    const share = await threeEvents();
    for (const version of [9, 57]) mkdirSync(join(share.root, `t/version=${version}`), { recursive: true });
    writeFileSync(join(share.root, 't/version=57/theirs'), '');
    await expect(share.sync()).rejects.toMatchObject({
      code: 'not-ours',
      hint: expect.stringContaining('adopt: true'),
    });
    expect(share.files()).toEqual(['t/version=57/theirs']);
    share.configure({ adopt: true });
    expect((await share.sync()).state.version).toBe(58);
    expect(share.files()).toContain('t/version=57/theirs');
  });

  test('is refused on a store that ignores put-if-absent', async () => {
    const share = await threeEvents();
    await interceptWrites(share, async (method, _args, write) => (method === 'putIfAbsent' ? true : write()));
    await expect(share.sync()).rejects.toMatchObject({ code: 'store-unsafe' });
    expect(share.files()).toEqual([]);
  });

  test('goes on from its log when the hint to the last entry is gone', async () => {
    const share = await threeEvents();
    for (let id = 4; id <= 9; id++) {
      await share.query(`INSERT INTO t VALUES (${id})`);
      await share.sync();
    }
    rmSync(join(share.root, '_luge/t/head.json'));
    const { delivered, state } = await share.sync();
    expect([delivered, state.entry]).toEqual([undefined, 6]);
  });

  test('repeats no row when its record of the window is gone, and makes another', async () => {
    const share = await threeEvents();
    await share.sync();
    rmSync(join(share.root, '_luge/t/windows'), { recursive: true });
    expect(await share.attempt()).toMatchObject({ delivered: undefined, state: { version: 1 } });
    expect([(await share.read()).length, share.files('_luge/t/windows').length]).toEqual([3, 1]);
  });

  test('remembers 200,000 rows that tie, outside the state that a workflow keeps', async () => {
    const create = `CREATE TABLE t AS SELECT 'message ' || range AS msg, DATE '2024-03-02' AS day FROM range(200000)`;
    const share = await sharedTable(create, { method: 'append', cursor: 'day' });
    const outcomes = [await share.attempt(), await share.attempt(), await share.attempt()];
    expect(outcomes.map(({ delivered }) => delivered?.rows)).toEqual([200_000, undefined, undefined]);
    expect(JSON.stringify(outcomes[2]).length).toBeLessThan(300);
  });
});
