import type { EngineName } from './engine-names.ts';
import { athena } from './engines/athena.ts';
import { bigquery } from './engines/bigquery.ts';
import { duckdb } from './engines/duckdb.ts';
import { snowflake } from './engines/snowflake.ts';
import { databricks, spark } from './engines/spark.ts';
import type { QueryEngine } from './query-engine.ts';

export const engines: Readonly<Record<EngineName, QueryEngine>> = {
  snowflake,
  bigquery,
  databricks,
  athena,
  spark,
  duckdb,
};
