import { expect, test } from '@jest/globals';
import { eventually } from '../../support/eventually.ts';
import { hundredRows, keyedShops } from './keyed-shop.ts';

const shop = keyedShops('change-tracking');

test("a second attempt at a table's first sync leaves the first with no need to catch up", async () => {
  const { share, connect, change } = await shop(`${hundredRows}; CREATE TABLE u (id int PRIMARY KEY)`, {
    t: {},
    u: {},
  });
  await share.sync('u');
  const slow = await connect();
  await slow.query('BEGIN; DELETE FROM t WHERE id = 1');
  async function attemptThatWaits(signal = new AbortController().signal) {
    const steps = [];
    const outcome = share.attempt('t', undefined, { signal, report: ({ step }) => steps.push(step) });
    await eventually(() => expect(steps.join()).toContain('waiting for pid'));
    return { outcome };
  }

  const cancel = new AbortController();
  const [first, second] = [await attemptThatWaits(), await attemptThatWaits(cancel.signal)];
  cancel.abort();
  await expect(second.outcome).rejects.toBeDefined();
  await slow.query('COMMIT');
  expect((await first.outcome).delivered.rows).toBe(99);
  expect(await change('DELETE FROM t WHERE id = 2')).toMatchObject({ rows: 1, notices: [] });
});
