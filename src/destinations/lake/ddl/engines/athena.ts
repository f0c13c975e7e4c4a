// https://docs.aws.amazon.com/athena/latest/ug/delta-lake-tables.html
// https://docs.aws.amazon.com/athena/latest/ug/delta-lake-tables-syncing-metadata.html
import { plainName } from '../names.ts';
import type { QueryEngine } from '../query-engine.ts';
import { identifier, literal } from './hive-sql.ts';

export const athena: QueryEngine = {
  title: 'Athena',
  stores: ['s3'],
  allowedName: plainName,
  identifier,
  repeat: `New versions show by themselves. For a table that is added later, run its statement alone.
Views and Lake Formation go by the columns in Glue: when those of a table change, drop it and make it again.`,

  prepare: ({ schema }) => [
    { comment: 'Run one statement at a time, in a workgroup with engine version 3.' },
    `CREATE DATABASE IF NOT EXISTS ${schema}`,
  ],

  open({ name, folder, position }) {
    const location = literal(`${folder.url}/`);
    if (!position.hasHadLocalTimes)
      return [`CREATE EXTERNAL TABLE ${name} LOCATION ${location} TBLPROPERTIES ('table_type' = 'DELTA')`];
    // Athena's queries read Delta's reader version 3, but its DDL stops at 1. So the table is entered as Spark would.
    return [
      {
        comment: 'This table has had a timestamp without a zone. Queries see its columns, and Glue does not.',
      },
      `CREATE EXTERNAL TABLE ${name} (col array<string>)
  ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe'
  WITH SERDEPROPERTIES ('path' = ${location})
  LOCATION ${location}
  TBLPROPERTIES ('spark.sql.sources.provider' = 'delta')`,
    ];
  },
};
