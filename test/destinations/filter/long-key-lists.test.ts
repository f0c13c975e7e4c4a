import { expect, test } from '@jest/globals';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { withJob } from '../../../src/engine/scratch.ts';
import { compactTable } from '../../../src/retention/compact.ts';
import { filesUnder } from '../../support/test-share.ts';
import { keyed, sharing } from '../sharing.ts';

const table = `CREATE TABLE t AS SELECT md5(range::TEXT) AS id, range AS n, range AS seen,
  if(n % 2 = 0, 'globex', 'initech') AS tenant, 0 AS cost FROM range(20000)`;

async function longList(settings = {}) {
  const it = await sharing(table, keyed, { globex: { where: "tenant = 'globex'", ...settings } });
  await it.change();
  const folder = join(it.acme.root, '_luge', '.destinations', 'holdings');
  const files = () => filesUnder(folder).map((path) => join(folder, path));
  const isPatch = (file) => /\.\w{32}-\w{64}$/.test(file);
  let seen = 1e6;
  const deliver = (set, where) => it.deliver(`UPDATE t SET ${set}, seen = ${++seen} WHERE ${where}`);
  return {
    ...it,
    files,
    deliver,
    whole: () => files().find((file) => !isPatch(file)),
    patch: () => files().find(isPatch),
    /** Gives how many rows the recipient was sent. */
    async update(set, where) {
      await deliver(set, where);
      const { rows } = await it.to('globex').follow();
      expect(await it.to('globex').verify()).toMatchObject({ verdict: { kind: 'same' } });
      return rows;
    },
  };
}

test.each([{}, { tables: { t: { exclude: 'cost' } } }, { tables: { t: { mask: 'id' } } }])(
  'a long list of keys is not rewritten as rows come and go, and no key of another is named: %j',
  async (settings) => {
    const { update, whole, files } = await longList(settings);
    expect(await update(`tenant = 'initech'`, 'n IN (0, 1)')).toBe(1);
    const first = whole();
    expect(await update('cost = 1', 'n IN (0, 1)')).toBe(0);
    expect(await update(`tenant = 'globex'`, 'n IN (0, 1)')).toBe(2);
    expect(await update(`tenant = 'initech'`, 'n IN (1, 2, 3)')).toBe(2);
    expect(await update(`tenant = 'initech'`, 'n < 4')).toBe(1);
    expect(whole()).toBe(first);
    expect(files()).toHaveLength(2);
  },
);

test('the list of a large snapshot is made with it, and serves the first increment', async () => {
  const { update, whole } = await longList();
  const first = whole();
  expect(first).toBeDefined();
  expect(await update(`tenant = 'initech'`, 'n < 4')).toBe(2);
  expect(whole()).toBe(first);
});

test('a key that was deleted before a compaction does not outlast it in the list', async () => {
  const { acme, update, deliver, files } = await longList();
  await update(`tenant = 'initech'`, 'n = 0');
  await deliver(`tenant = 'initech'`, 'n = 2');
  await withJob({}, (job) => compactTable(acme.connections, acme.table(), job));
  expect(await update(`tenant = 'initech'`, 'n < 6')).toBe(2);
  expect(files()).toHaveLength(1);
});

test('a patch that has grown large is folded into its list', async () => {
  const { update, patch, files } = await longList();
  expect(await update(`tenant = 'initech'`, 'n < 6000')).toBe(3000);
  expect(patch()).toBeDefined();
  expect(await update(`tenant = 'initech'`, 'n BETWEEN 5990 AND 6001')).toBe(1);
  expect(files()).toHaveLength(1);
  expect(await update(`tenant = 'initech'`, 'n BETWEEN 5990 AND 6003')).toBe(1);
});

test.each([
  ['whole', 'lost'],
  ['whole', 'altered'],
  ['patch', 'lost'],
  ['patch', 'altered'],
])('a list is rebuilt if its %s file is %s', async (which, fault) => {
  const it = await longList();
  await it.update(`tenant = 'initech'`, 'n = 0');
  if (fault === 'lost') rmSync(it[which]());
  else writeFileSync(it[which](), 'keys');
  expect(await it.update(`tenant = 'initech'`, 'n < 4')).toBe(1);
  expect(it.files()).toHaveLength(2);
});

test('a backfill leaves neither the list nor its patch', async () => {
  const { acme, update, change, files } = await longList();
  await update(`tenant = 'initech'`, 'n = 0');
  await acme.backfill();
  await change();
  expect(files()).toEqual([]);
});
