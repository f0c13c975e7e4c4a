/** Apart from the engines, so that the command line can list them without loading any. */
export const engineNames = ['snowflake', 'bigquery', 'databricks', 'athena', 'spark', 'duckdb'] as const;

export type EngineName = (typeof engineNames)[number];
