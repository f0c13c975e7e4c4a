import { expect, test } from '@jest/globals';
import { ids, sharedDataset, upTo, useBigQuery } from './dataset.ts';

const server = useBigQuery();

const naming = (column) => server.statements().filter((sql) => sql.includes(`\`${column}\``));

test("a view's query leaves an excluded column out", async () => {
  const t = await sharedDataset(server, `CREATE VIEW t AS SELECT 1 AS id, 'hunter2' AS pass`, {
    exclude: 'pass',
  });
  await t.sync();
  expect(await t.read()).toEqual([['1']]);
  expect(naming('pass')).toEqual([]);
});

test('a large table is not sliced by a clustering column that is excluded', async () => {
  const t = await sharedDataset(
    server,
    `CREATE TABLE t CLUSTER BY pin AS SELECT id * 7 AS pin, id FROM ${ids(40)}`,
    { exclude: 'pin' },
    { connection: { sessionSize: 200 } },
  );
  await t.sync();
  expect(await t.readIds()).toEqual(upTo(40));
  expect(server.statements().join()).toContain('APPROX_QUANTILES');
  expect(naming('pin')).toEqual([]);
});

test('the column of a required partition filter cannot be excluded', async () => {
  const t = await sharedDataset(
    server,
    'CREATE TABLE t (id INT64, born DATE) PARTITION BY born OPTIONS (require_partition_filter = true)',
    { exclude: 'born' },
  );
  await expect(t.sync()).rejects.toThrow('requires a filter on its partition column');
  expect(naming('born')).toEqual([]);
});
