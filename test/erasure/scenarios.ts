import { describe, expect, test } from '@jest/globals';
import { join } from 'node:path';
import { Engine } from '../../src/engine/engine.ts';
import { withJob } from '../../src/engine/scratch.ts';
import { cleanVersion } from '../../src/erasure/clean-version.ts';
import { clearDestinations } from '../../src/erasure/clear-destinations.ts';
import { clearStore } from '../../src/erasure/clear-store.ts';
import { Erasure } from '../../src/erasure/erasure.ts';
import { planErasure } from '../../src/erasure/plan-erasure.ts';
import { Roster } from '../../src/recipients/roster.ts';
import { loading, table, type NewTarget } from '../connectors/targets/loading.ts';
import { put, shredding, thing, things } from '../connectors/targets/shred-scenarios.ts';
import { methodSettings } from '../connectors/sources/selection-scenarios.ts';
import { everythingIn } from '../support/everything-in.ts';
import { testShare } from '../support/test-share.ts';

export const keys = (columns, ...rows) => ({
  table: 't',
  columns: [columns].flat(),
  keys: rows.map((row) => [row].flat()),
});

/** The workflow's steps on a test share, without Temporal. `follow` stands for its destinations' lanes. */
export async function erase(acme, selection, follow = async () => {}) {
  const { connections, share } = acme;
  const erasure = await Erasure.create(connections, share, selection);
  const roster = await Roster.read(connections, share);
  const names = Object.keys(share.tables);
  for (const name of names) await acme.sync(name);
  return withJob({}, async (job) => {
    await Engine.use(job, async (engine) =>
      erasure.savePlan(engine, (await planErasure({ connections, engine, share, selection })).plan),
    );
    for (const name of names) await cleanVersion(connections, acme.table(name), erasure.id, job);
    await follow();
    await clearStore({ connections, roster, erasure, job });
    const receipt = await clearDestinations({ connections, roster, erasure, job }, () => false);
    await erasure.end();
    return receipt;
  });
}

export function sourceErasure(source) {
  const { integer, text } = source.types;
  const methods = Object.keys(methodSettings).filter((name) => name !== 'change-tracking' || source.tracking);

  test.each(methods)(
    'under %s, a row is erased only once it is gone, and the table goes on',
    async (method) => {
      const { connection, query } = await source.create();
      await query(`CREATE TABLE t (id ${integer}, v ${text}, seq ${integer})`);
      if (method === 'change-tracking') await query(source.tracking);
      await query(`INSERT INTO t VALUES (1, 'a', 1), (2, 'PLANTED', 2), (3, 'c', 3)`);
      const acme = testShare(
        { source: connection },
        { tables: { t: { method, ...methodSettings[method] } } },
      );
      await expect(erase(acme, keys('id', '2'))).rejects.toMatchObject({ code: 'not-deleted' });
      await query('DELETE FROM t WHERE id = 2');
      expect((await erase(acme, keys('id', '2'))).left).toEqual([]);
      expect(await everythingIn(join(acme.directory, 'out'))).not.toContain('PLANTED');
      await query(`INSERT INTO t VALUES (2, 'new', 4)`);
      await acme.sync();
      expect(await acme.read()).toEqual(table('1 a 1', '2 new 4', '3 c 3'));
    },
  );
}

export function targetErasure(newTarget: NewTarget) {
  const keyed = { method: 'diff', key: ['a', 'b'] };

  describe('erasing', () => {
    test('takes every state of a key from history and recovery tables, masked or not, and no other', async () => {
      const t = await loading(newTarget, 'a TEXT, b DECIMAL(5,2), v INT', keyed);
      await t.change(`INSERT INTO t VALUES ('x', 1.5, 1), ('x', 2, 2), ('y', 1.5, 3)`);
      const mart = { ...t.acme.share.destinations.mart, tables: { t: { mask: ['a'] } } };
      t.acme.configure({ destinations: { mart } });
      await t.change('UPDATE t SET v = v + 10');
      const { recoveries } = await t.change('ALTER TABLE t ALTER v TYPE TEXT');
      await t.source.query(`DELETE FROM t WHERE v = '11'`);

      const { erased, left } = await erase(t.acme, keys(['b', 'a'], ['1.50', 'x']), t.load);
      expect([erased.map(({ rows }) => rows), left]).toEqual([[4, 2, 2], []]);
      expect(await t.history('v')).toEqual(table('2 closed', '3 closed', '12 current', '13 current'));
      expect(await t.rows('v', recoveries[0].table)).toEqual(table('12', '13'));
    });

    test('takes a row and its entities from a table that keeps what the source deletes', async () => {
      const t = await shredding(newTarget, { merge: 'append', history: 'type1' });
      await t.change(put(1, 1, thing(10)) + put(2, 2, thing(20)));
      await t.source.query('DELETE FROM t WHERE id = 1');
      expect((await erase(t.acme, keys('id', '1'), t.load)).left).toEqual([]);
      await t.load();
      expect([await t.rows('id'), await t.rows('a', things)]).toEqual([table('2'), table('20')]);
    });

    test("finds a row's other states in a history that reaches further back than the share's folder", async () => {
      const t = await loading(newTarget, 'id INT, email TEXT', { method: 'diff', key: 'id' });
      await t.change(`INSERT INTO t VALUES (1, 'ann'), (2, 'ann'), (3, 'cy'), (4, 'di')`);
      await t.change(`UPDATE t SET email = 'new' WHERE id < 3`);
      await t.change('DELETE FROM t WHERE id IN (1, 4)');
      await erase(t.acme, keys('id', '4'), t.load);

      expect((await erase(t.acme, keys('email', 'ann'))).left).toEqual([]);
      expect(await t.history('id, email')).toEqual(table('2 new current', '3 cy current'));
    });

    test("names a history that has states from before its key's column was renamed", async () => {
      const t = await loading(newTarget, 'id INT, v INT', { method: 'diff', key: 'id' });
      await t.change('INSERT INTO t VALUES (1, 10), (2, 20)');
      t.set({ key: 'num' });
      await t.change('ALTER TABLE t RENAME id TO num');
      await t.change('DELETE FROM t WHERE num = 1');
      const { left } = await erase(t.acme, keys('num', '1'), t.load);
      expect(left).toMatchObject([{ failure: { message: expect.stringContaining('t_history') } }]);
      expect(await t.history('num, v')).toEqual(table('- 10 closed', '- 20 closed', '2 20 current'));
    });

    test("finds a tenant's children by their parents' history", async () => {
      const t = await loading(newTarget, 'id INT, tenant INT', { method: 'diff', key: 'id' });
      const tables = { ...t.acme.share.tables, lines: { tenantVia: { t_id: 't.id' } } };
      const mart = { ...t.acme.share.destinations.mart, allTenants: true };
      t.acme.configure({ tenantColumn: 'tenant', tables, destinations: { mart } });
      const change = async (sql) => {
        await t.change(sql);
        await t.acme.sync('lines');
        await t.load({}, 'lines');
      };
      await change(`INSERT INTO t VALUES (1, 17), (2, 17), (3, 18);
        CREATE TABLE lines (t_id BIGINT, n INT); INSERT INTO lines VALUES (1, 10), (2, 20), (3, 30)`);
      await change('DELETE FROM t WHERE id = 1; DELETE FROM lines WHERE n = 10; UPDATE t SET tenant = 18');
      // This leaves the share's folder with nothing of row 1, or of row 2 as it was.
      t.acme.configure({ destinations: {} });
      await erase(t.acme, { tenant: '17' });
      t.acme.configure({ destinations: { mart } });

      expect((await erase(t.acme, { tenant: '17' })).left).toEqual([]);
      expect(await t.history('id, tenant')).toEqual(table('2 18 current', '3 18 current'));
      expect(await t.history('n', 'lines')).toEqual(table('20 current', '30 current'));
    });
  });
}
