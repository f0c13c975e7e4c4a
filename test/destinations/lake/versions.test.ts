import { afterEach, describe, expect, jest, test } from '@jest/globals';
import { readFileSync, statSync } from 'node:fs';
import { withJob } from '../../../src/engine/scratch.ts';
import { compactTable } from '../../../src/retention/compact.ts';
import { keyed, orders } from '../sharing.ts';
import { byDiff, numbered, sharingLake } from './sharing-lake.ts';

const insert = (id, tenant = 'globex') => `INSERT INTO t VALUES (${id}, ${id}, '${tenant}', 'new', 0)`;
const globex = { where: "tenant = 'globex'" };

afterEach(() => void jest.restoreAllMocks());

describe('a lake table', () => {
  test('has one version in both formats for each delivery, also those that it catches up on', async () => {
    const it = await sharingLake(orders);
    await it.change();
    const states = [await it.inSource()];
    for (const change of [
      insert(4),
      'UPDATE t SET cost = 0, id = 9 WHERE id = 1',
      'DELETE FROM t',
      insert(1),
    ]) {
      await it.deliver(change);
      states.push(await it.inSource());
    }
    expect(await it.lake.isBehind()).toBe(true);
    expect(await it.lake.follow()).toMatchObject({ deliveries: 4, warnings: [] });
    expect(await it.reader.versions()).toEqual([0, 1, 2, 3, 4]);
    for (const [version, state] of states.entries()) expect(await it.read(version)).toEqual(state);
    expect(await it.lake.isBehind()).toBe(false);
    expect(await it.lake.verify()).toMatchObject({ verdict: { kind: 'same' } });
  });

  test.each([{}, { key: 'id' }, keyed, byDiff])(
    "gets no version for others' rows, and loses a row that leaves its filter, by %j",
    async (table) => {
      const it = await sharingLake(orders, table, {
        ...globex,
        tables: { t: { columns: ['id', 'seen', 'tenant', 'email'] } },
      });
      await it.change();
      const before = it.lake.footprint();
      await it.change(insert(4, 'initech'));
      expect(it.lake.footprint()).toEqual(before);
      expect(await it.lake.isBehind()).toBe(false);

      await it.change(`UPDATE t SET tenant = 'initech', seen = 5 WHERE id = 1`);
      expect(await it.read()).toEqual([['3', '3', 'globex', null]]);
      expect(await it.reader.versions()).toEqual([0, 1]);
    },
  );

  test('gets no version from a compaction, and one from a backfill or a new filter', async () => {
    const it = await sharingLake(orders);
    await it.change();
    await it.change(insert(4));
    await withJob({}, (job) => compactTable(it.acme.connections, it.acme.table(), job));
    await it.change();
    expect(await it.reader.versions()).toEqual([0, 1]);

    await it.lake.follow({ backfill: 'one' });
    await it.lake.follow({ backfill: 'one' });
    it.set({ lake: { format: { type: 'lake' }, ...globex } });
    await it.change();
    expect(await it.reader.versions()).toEqual([0, 1, 2, 3]);
    expect(await it.read()).toEqual(await it.inSource(`FROM t WHERE tenant = 'globex'`));
  });

  test('takes added, widened, retyped and dropped columns at the same path', async () => {
    const it = await sharingLake(orders);
    await it.change();
    const states = [await it.inSource()];
    const changes = [
      'ADD note TEXT',
      'ALTER cost TYPE BIGINT',
      'ALTER seen TYPE TEXT',
      'DROP email',
      'ADD email INT',
    ];
    for (const [index, change] of changes.entries()) {
      await it.change(`ALTER TABLE t ${change}; INSERT INTO t (id) VALUES (${10 + index})`);
      states.push(await it.inSource());
    }
    for (const [version, state] of states.entries()) expect(await it.read(version)).toEqual(state);
  });
});

describe("a lake table's files", () => {
  const small = { format: { targetFileSize: '600KB' } };
  const filesOf = async (it) => (await it.reader.delta()).files;

  test.each(['id', 'note'])(
    'are grouped by key, so that close keys rewrite few, from rows in the order of %s',
    async (order) => {
      const it = await sharingLake(`${numbered(400_000)} ORDER BY ${order}`, byDiff, small);
      await it.change();
      const before = await filesOf(it);
      expect(before.length).toBeGreaterThan(10);
      await it.change(`UPDATE t SET note = 'new' WHERE id BETWEEN 200000 AND 200100`);
      const after = await filesOf(it);
      expect(before.filter((file) => !after.includes(file)).length).toBeLessThanOrEqual(3);
      expect(await it.lake.verify()).toMatchObject({ verdict: { kind: 'same' } });
    },
  );

  test.each([byDiff, { method: 'append', cursor: 'id' }])(
    'are not rewritten for new rows, and are joined once there are many, by %j',
    async (table) => {
      const it = await sharingLake(numbered(3), table);
      await it.change();
      for (let id = 3; id < 17; id++) await it.change(`INSERT INTO t VALUES (${id}, 'new')`);
      expect(it.files('data')).toHaveLength(15);
      expect(await filesOf(it)).toHaveLength(15);
      await it.change(`INSERT INTO t VALUES (17, 'new')`);
      expect(await filesOf(it)).toHaveLength(1);
      expect(await it.read()).toEqual(await it.inSource());
    },
  );
});

describe('old versions', () => {
  const days = 86_400_000;
  const realNow = Date.now;
  const after = (ms) => jest.spyOn(Date, 'now').mockImplementation(() => realNow() + ms);

  test('last for keepHistory from when they were superseded, and then their files go', async () => {
    const it = await sharingLake(orders);
    await it.change();
    const first = await it.inSource();
    after(30 * days);
    expect(await it.lake.isBehind()).toBe(false);
    await it.change('UPDATE t SET cost = 1');
    const second = await it.inSource();
    after(36 * days);
    await it.change('UPDATE t SET cost = 2');
    expect(await it.read(0)).toEqual(first);

    after(38 * days);
    expect(await it.lake.isBehind()).toBe(true);
    await it.change();
    expect(await it.reader.versions()).toEqual([1, 2, 3]);
    expect(await it.read(1)).toEqual(second);
    expect(it.files('data')).toHaveLength(2);

    after(50 * days);
    await it.change();
    expect(it.files('data')).toHaveLength(1);
    expect(await it.read()).toEqual(await it.inSource());
    const idle = it.lake.footprint();
    after(100 * days);
    await it.change();
    expect(it.lake.footprint()).toEqual(idle);
  });

  test("do not make Iceberg's metadata grow, and Delta gets checkpoints", async () => {
    const it = await sharingLake(numbered(1));
    for (let round = 0; round < 125; round++) await it.lake.follow({ backfill: String(round) });
    const metadata = (version) => it.path(`metadata/v${version}.metadata.json`);
    expect(statSync(metadata(125)).size).toBeLessThan(1.02 * statSync(metadata(101)).size);
    expect(JSON.parse(readFileSync(it.path('_delta_log/_last_checkpoint'), 'utf8')).version).toBe(120);
    expect(await it.read(3)).toEqual(await it.inSource());
    expect(await it.read()).toEqual(await it.inSource());
  });
});
