import { expect, test } from '@jest/globals';
import { useBigQuery } from '../bigquery/dataset.ts';
import { bigQuerySource } from './bigquery-source.ts';
import { describeSource } from './conformance.ts';
import { expectEachColumnToCount } from './diff-scenarios.ts';
import { everyBigQueryType } from './every-type/bigquery.ts';

const server = useBigQuery();
const source = bigQuerySource(
  () => server.createDataset(),
  (sql) => server.sql(sql),
);

/** A read session that names no fields gives them all. */
const requests = () => [
  ...server.statements(),
  ...server.sessions.opened
    .filter(({ readSession }) => readSession.table.endsWith('/tables/t'))
    .map(
      ({ readSession: { readOptions } }) =>
        `SELECT ${readOptions.selectedFields ?? '*'} ${readOptions.rowRestriction}`,
    ),
];

describeSource('BigQuery', { ...source, requests });

test.each([
  ['read from the table', false],
  ['read through a query, for an INTERVAL', true],
])('every BigQuery type arrives exactly, in every format, %s', async (_, withIntervals) => {
  const { t, rows } = await everyBigQueryType(source, withIntervals);
  expect((await t.sync()).rows).toBe(2);
  await t.expectFiles(rows);
});

test('diff sees a change in a column of any BigQuery type', async () =>
  expectEachColumnToCount(await everyBigQueryType(source, true), 'INT64'));
