// A row that is lost on its way into a target would pass for one that the source has deleted.
import { expect, test } from '@jest/globals';
import { verifyLoaded } from '../../../src/destinations/database/verify-loaded.ts';
import { withJob } from '../../../src/engine/scratch.ts';
import { loading, table } from '../../connectors/targets/loading.ts';
import { duckdbTarget } from '../../connectors/targets/real-targets.ts';
import { put, shredding, thing, things } from '../../connectors/targets/shred-scenarios.ts';

/** Expects `work` to fail while the target takes `by` rows more than it is sent of those that have `column`. */
async function failsWhenOff(t, by, column, work) {
  const target = await t.acme.connections.open('target', 'target');
  const { session: open } = target;
  target.session = (options, job, use) =>
    open.call(target, options, job, (session) => {
      const stage = session.stage.bind(session);
      session.stage = async (rows) => {
        const staged = await stage(rows);
        const isOff = rows.columns.some(({ name }) => name === column);
        return { ...staged, arrived: staged.arrived + (isOff ? by : 0) };
      };
      return use(session);
    });
  await expect(work()).rejects.toMatchObject({
    code: 'unavailable',
    message: expect.stringMatching(/took \d+ rows where \d+ were sent/),
  });
  target.session = open;
}

test.each([-1, 1])('a load that is off by %i rows changes nothing, and its retry loads', async (by) => {
  const t = await loading(duckdbTarget, 'id INT');
  await t.change('INSERT INTO t VALUES (1), (2)');
  await failsWhenOff(t, by, 'id', () => t.change('UPDATE t SET id = 3 WHERE id = 2'));
  expect(await t.history('id')).toEqual(table('1 current', '2 current'));
  await t.load();
  expect(await t.history('id')).toEqual(table('1 current', '2 closed', '3 current'));
});

test('a short load of entities changes neither their table nor the main one', async () => {
  const t = await shredding(duckdbTarget);
  await t.change(put(1, 1, thing(1)));
  await failsWhenOff(t, -1, 'a', () => t.change(put(2, 2, thing(2))));
  expect([await t.rows('id'), await t.rows('a', things)]).toEqual([table('1'), table('1')]);
});

test('a short load of a recovery table diverts nothing', async () => {
  const t = await loading(duckdbTarget, 'id INT, v INT');
  await t.change('INSERT INTO t VALUES (1, 1)');
  await failsWhenOff(t, -1, 'v', () => t.change(`ALTER TABLE t ALTER v TYPE DATE USING DATE '2024-03-01'`));
  expect(await t.standing()).toMatchObject({ behind: true });
  await t.load();
  expect((await t.standing()).recoveries).toMatchObject([{ rows: 1 }]);
});

test('a short load is not taken for a difference by verify', async () => {
  const t = await loading(duckdbTarget, 'id INT');
  await t.change('INSERT INTO t VALUES (1), (2)');
  // Rows go to the target only once it is known to differ.
  await t.run('UPDATE {t_history} SET id = 3 WHERE id = 2');
  await failsWhenOff(t, -1, 'id', () => withJob({}, (job) => verifyLoaded(t.request(), job)));
});
