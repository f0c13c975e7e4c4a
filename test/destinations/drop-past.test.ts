import { expect, test } from '@jest/globals';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { duckdbFile } from '../support/duckdb.ts';
import { everythingIn } from '../support/everything-in.ts';
import { filesUnder } from '../support/test-share.ts';
import { sharingLake } from './lake/sharing-lake.ts';
import { keyed, orders, sharing } from './sharing.ts';

const moveAway = "UPDATE t SET tenant = 'initech', seen = 4 WHERE id = 1";
const globex = { where: "tenant = 'globex'" };
const versionsIn = (root) => readdirSync(join(root, 't')).sort();

test.each([{}, { format: { type: 'csv' } }, { writeOnly: true }])(
  'a folder with %j is compacted to what it has, and goes on by increments',
  async (settings) => {
    const shared = await sharing(orders, keyed, { globex: { ...globex, ...settings } });
    const theirs = shared.to('globex');
    await shared.change();
    expect(await theirs.compact()).toBe(false);
    await shared.change(moveAway);
    await shared.change("INSERT INTO t VALUES (5, 5, 'initech', 'e@initech', 50)");
    const { entry } = await theirs.last();

    expect(await theirs.compact()).toBe(true);
    expect(await theirs.last()).toMatchObject({
      version: { number: 2, restates: entry },
      delivery: { kind: 'snapshot', rows: 1 },
    });
    expect(await theirs.isBehind()).toBe(false);
    expect(await everythingIn(join(theirs.root, 't', 'version=2'))).not.toMatch(/a@globex|initech/);

    await shared.change("INSERT INTO t VALUES (6, 6, 'globex', 'f@globex', 60)");
    expect(await theirs.last()).toMatchObject({
      version: { number: 2 },
      delivery: { kind: 'increment', rows: 1 },
    });
  },
);

test("a folder's past goes, but not a file that its owner put there", async () => {
  const shared = await sharing(orders, keyed, { globex });
  const theirs = shared.to('globex');
  await shared.change();
  await shared.change(moveAway);
  writeFileSync(join(theirs.root, 't', 'version=1', 'notes.txt'), 'ours');

  expect(await theirs.dropPast()).toMatchObject({ removed: { version: 1 }, unreached: [] });
  expect(await everythingIn(theirs.root)).not.toContain('a@globex');
  expect(filesUnder(join(theirs.root, 't', 'version=1'))).toEqual(['notes.txt']);
  expect(await theirs.read()).toEqual([['3', '3', 'globex', null, '30']]);
  expect((await theirs.verify()).verdict.kind).toBe('same');
  expect(await theirs.dropPast()).toMatchObject({ removed: { version: 0 }, unreached: [] });
});

test("a write-only folder's past is named as out of reach", async () => {
  const shared = await sharing(orders, keyed, { globex: { ...globex, writeOnly: true } });
  const theirs = shared.to('globex');
  await shared.change();
  expect((await theirs.dropPast()).unreached).toEqual([]);
  await shared.change(moveAway);
  expect((await theirs.dropPast()).unreached).toEqual([expect.stringMatching(/write-only.*version 1\.$/)]);
  expect(versionsIn(theirs.root)).toEqual(['version=1', 'version=2']);
});

test("a lake table's past expires at once, and it goes on", async () => {
  const { lake, change, read, inSource } = await sharingLake(orders);
  await change();
  await change('DELETE FROM t WHERE id = 1');
  expect(await everythingIn(lake.root)).toContain('a@globex');

  expect(await lake.dropPast()).toMatchObject({ removed: { version: 1 }, unreached: [] });
  expect(await everythingIn(lake.root)).not.toContain('a@globex');
  expect(await read()).toEqual(await inSource());
  expect(await lake.isBehind()).toBe(false);
  expect(await lake.dropPast()).toMatchObject({ removed: { version: 0 } });
  await change('UPDATE t SET cost = 0');
  expect(await read()).toEqual(await inSource());
});

async function inMart(table) {
  const mart = duckdbFile();
  const own = { connection: 'mart', prefix: undefined };
  const shared = await sharing(orders, table, { mart: own }, { connections: { mart: mart.connection } });
  await shared.change();
  const theirs = shared.to('mart');
  return {
    ...shared,
    theirs,
    query: mart.query,
    async tighten(settings) {
      shared.set({ mart: { ...own, ...settings } });
      const outcome = await theirs.follow({ backfill: 'b' });
      if (outcome.kind === 'needs-recovery')
        await theirs.follow({ backfill: 'b', divertTo: [outcome.table] });
    },
  };
}

test.each([{}, { merge: 'append' }, { merge: 'incremental' }])(
  'a loaded table with %j keeps only the rows and columns that it gets now',
  async (settings) => {
    const { theirs, query, tighten, change } = await inMart({ ...keyed, ...settings });
    await change('UPDATE t SET cost = 11, seen = 4 WHERE id = 1');
    await tighten({ ...globex, tables: { t: { exclude: ['email'] } } });

    expect((await theirs.dropPast()).unreached).toEqual([]);
    expect(await query('SELECT id, email, cost FROM t_history ORDER BY id')).toEqual([
      { id: 1, email: null, cost: 11 },
      { id: 3, email: null, cost: 30 },
    ]);
    expect(await theirs.isBehind()).toBe(false);
    await change("INSERT INTO t VALUES (6, 6, 'globex', 'f@globex', 60)");
    expect(await query('SELECT id FROM t_history ORDER BY id')).toEqual([{ id: 1 }, { id: 3 }, { id: 6 }]);
    if (!('merge' in settings)) expect((await theirs.verify()).verdict.kind).toBe('same');
  },
);

test('a mask that turns a number into text replaces the table, which a diversion had left unmasked', async () => {
  const { theirs, query, tighten } = await inMart(keyed);
  await tighten({ tables: { t: { mask: ['cost'] } } });
  expect(await query('SELECT cost FROM t WHERE id = 1')).toEqual([{ cost: 10 }]);

  expect((await theirs.dropPast()).removed).toMatchObject({ row: 3, table: 1 });
  expect(await query('SELECT cost FROM t_history')).toEqual(
    Array(3).fill({ cost: expect.stringMatching(/^[\da-f]{64}$/) }),
  );
  expect(await query("SELECT name FROM (SHOW TABLES) WHERE name LIKE '%recovered%'")).toEqual([]);
  expect((await theirs.verify()).verdict.kind).toBe('same');
});
