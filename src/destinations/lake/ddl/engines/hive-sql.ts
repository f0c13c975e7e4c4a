// The SQL that Spark, Databricks and Athena's DDL have from Hive.

// They read BigQuery's escapes. Those cover "{" too, so that "${…}" in a path is not taken for a variable.
export { literal } from '../../../../connectors/bigquery/sql.ts';

/** A name takes no escapes, so it must be one that `allowedName` gave. */
export function identifier(name: string): string {
  return `\`${name}\``;
}
