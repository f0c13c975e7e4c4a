// https://docs.cloud.google.com/bigquery/docs/create-delta-lake-table
// https://docs.cloud.google.com/bigquery/docs/iceberg-external-tables
import { identifier, literal } from '../../../../connectors/bigquery/sql.ts';
import { LugeError } from '../../../../core/errors.ts';
import type { QueryEngine } from '../query-engine.ts';

export const bigquery: QueryEngine = {
  title: 'BigQuery',
  stores: ['gs', 's3', 'azure'],
  hasConnections: true,
  allowedName: (name) => name.replace(/[^\p{L}\p{M}\p{N}\p{Pc}\p{Pd}\p{Zs}]/gu, '_'),
  identifier,
  // Its Delta reader has no timestamp without a zone.
  needsIceberg: ({ hasHadLocalTimes }) => hasHadLocalTimes === true,
  repeat: `A DELTA_LAKE table shows new rows by itself, but not new columns.
An ICEBERG table stays at the version named here, until that expires and its queries fail.
To bring either up to date, run "luge ddl" again, and then all that it prints.`,

  prepare({ root, kind, schema, connection }) {
    if (kind !== 'gs' && connection === undefined)
      throw new LugeError(
        'usage',
        `BigQuery reaches ${root.url} only through a connection of BigQuery Omni.`,
        "Make one in the bucket's region, and add --connection PROJECT.REGION.NAME.",
      );
    const comment = `First, once, give ${connection ? 'the' : "the project's default"} connection read access to the bucket, and make the dataset:
  CREATE SCHEMA ${schema} OPTIONS (location = '<the location of the bucket>');`;
    return [{ comment }];
  },

  open: ({ name, folder, metadata }, { connection }) => [
    `CREATE OR REPLACE EXTERNAL TABLE ${name}
  WITH CONNECTION ${connection ? identifier(connection) : 'DEFAULT'}
  OPTIONS (format = '${metadata ? 'ICEBERG' : 'DELTA_LAKE'}', uris = [${literal((metadata ?? folder).url)}])`,
  ],
};
