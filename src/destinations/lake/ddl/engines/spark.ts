// https://docs.delta.io/delta-batch/#control-data-location
// https://docs.databricks.com/aws/en/sql/language-manual/sql-ref-names
import { lakeLocation } from '../../iceberg/location.ts';
import { plainName } from '../names.ts';
import type { QueryEngine, Step } from '../query-engine.ts';
import { identifier, literal } from './hive-sql.ts';

const repeat = 'New versions show by themselves. For a table that is added later, run its statement alone.';
const readOnly = 'Read access is enough. Never write to these tables, nor OPTIMIZE or VACUUM them.';

export const spark: QueryEngine = {
  title: 'Spark',
  stores: ['local', 's3', 'gs', 'azure'],
  allowedName: plainName,
  identifier,
  repeat,
  prepare: ({ schema }) =>
    prepare("The session needs Delta Lake's extension and catalog, and a way to reach the store.", schema),
  // Hadoop's connector for S3 goes by a scheme of its own.
  open: ({ name, folder }) => [createTable(name, lakeLocation(folder).replace(/^s3:/, 's3a:'))],
};

export const databricks: QueryEngine = {
  title: 'Databricks',
  stores: ['s3', 'gs', 'azure'],
  allowedName: (name) => name.replace(/[^\p{L}\p{M}\p{N}_-]/gu, '_').toLowerCase(),
  identifier,
  repeat,
  prepare: ({ schema }) =>
    prepare('You need CREATE EXTERNAL TABLE on an external location that covers these paths.', schema),
  open: ({ name, folder }) => [createTable(name, lakeLocation(folder))],
};

function prepare(needs: string, schema: string): Step[] {
  return [{ comment: `${needs}\n${readOnly}` }, `CREATE SCHEMA IF NOT EXISTS ${schema}`];
}

/** IF NOT EXISTS would leave another table of that name to be taken for this one, and OR REPLACE would write to it. */
function createTable(name: string, location: string): string {
  return `CREATE TABLE ${name} USING DELTA LOCATION ${literal(location)}`;
}
