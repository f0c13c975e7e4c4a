// https://docs.snowflake.com/en/sql-reference/sql/create-iceberg-table-iceberg-files
// https://docs.snowflake.com/en/sql-reference/sql/alter-iceberg-table-refresh
import { isPlainName, literal, snowflakeUrl } from '../../../../connectors/snowflake/sql.ts';
import { LugeError } from '../../../../core/errors.ts';
import { identifier } from '../../../../engine/sql.ts';
import type { Lake, QueryEngine, StoreKind } from '../query-engine.ts';

const catalog = 'luge_iceberg_files';

const providers: Partial<Record<StoreKind, string>> = {
  s3: "STORAGE_PROVIDER = 'S3' STORAGE_AWS_ROLE_ARN = '<a role that may read the bucket>'",
  gs: "STORAGE_PROVIDER = 'GCS'",
  azure: "STORAGE_PROVIDER = 'AZURE' AZURE_TENANT_ID = '<the tenant of the storage account>'",
};

export const snowflake: QueryEngine = {
  title: 'Snowflake',
  stores: Object.keys(providers) as StoreKind[],
  // In upper case, a plain name needs no quotes in the recipient's queries.
  allowedName: (name) => (isPlainName(name) ? name.toUpperCase() : name),
  identifier,
  // Its Delta reader, which could refresh by itself, does not support Parquet files that have field ids.
  needsIceberg: () => true,
  repeat: `Snowflake stays at the versions named here, until they expire and its queries fail.
To see new versions, run "luge ddl" again, and then all that it prints.`,

  prepare(lake) {
    if (/^s3:\/\/[^/]*\./.test(lake.root.url))
      throw new LugeError(
        'unsupported',
        `Snowflake cannot reach ${lake.root.url}, as its bucket has a dot in its name.`,
        'Ask the sender to deliver to a bucket that has none.',
      );
    return [{ comment: onceOnly(lake) }, `CREATE SCHEMA IF NOT EXISTS ${lake.schema}`];
  },

  open({ name, metadata }, { root, id }) {
    const path = literal(root.relative(metadata!.path));
    // Replacing the table would lose its grants.
    return [
      `CREATE ICEBERG TABLE IF NOT EXISTS ${name}
  EXTERNAL_VOLUME = '${id}' CATALOG = '${catalog}' METADATA_FILE_PATH = ${path}`,
      `ALTER ICEBERG TABLE ${name} REFRESH ${path}`,
    ];
  },
};

function onceOnly({ root, kind, id }: Lake): string {
  return `First, once, as an administrator. DESCRIBE names the identity that needs read access to the bucket.
  CREATE EXTERNAL VOLUME ${id} STORAGE_LOCATIONS = ((
    NAME = 'lake' STORAGE_BASE_URL = ${literal(`${snowflakeUrl(root.store, root.path)}/`)}
    ${providers[kind]}
  )) ALLOW_WRITES = FALSE;
  DESCRIBE EXTERNAL VOLUME ${id};
  CREATE CATALOG INTEGRATION IF NOT EXISTS ${catalog}
    CATALOG_SOURCE = OBJECT_STORE TABLE_FORMAT = ICEBERG ENABLED = TRUE;
Run the rest in a database of your choice, with USAGE on both.`;
}
