// https://duckdb.org/docs/stable/core_extensions/delta
import { pathToFileURL } from 'node:url';
import { identifier, literal } from '../../../../engine/sql.ts';
import type { StorePath } from '../../../../log/store-path.ts';
import type { Lake, QueryEngine, Step, StoreKind } from '../query-engine.ts';

/** Each is held to the root, so that the recipient's other files are read as before. */
const logins: Readonly<Record<StoreKind, (lake: Lake) => Step[]>> = {
  local: () => [],
  s3: (lake) => [secret(lake, 'TYPE s3, PROVIDER credential_chain')],
  gs: (lake) => [
    {
      comment: `First, in each session, with an HMAC key that may read the bucket:
  ${secret(lake, "TYPE gcs, KEY_ID '<its id>', SECRET '<its secret>'")};`,
    },
  ],
  azure: (lake) => {
    const [account = ''] = new URL(lake.root.url).host.split('.');
    return [secret(lake, `TYPE azure, PROVIDER credential_chain, ACCOUNT_NAME ${literal(account)}`)];
  },
};

export const duckdb: QueryEngine = {
  title: 'DuckDB',
  stores: Object.keys(logins) as StoreKind[],
  allowedName: (name) => name,
  identifier,
  repeat: 'New versions show by themselves. Run this in each session, and again when columns change.',
  prepare: (lake) => [
    'INSTALL delta',
    'LOAD delta',
    ...logins[lake.kind](lake),
    `CREATE SCHEMA IF NOT EXISTS ${lake.schema}`,
  ],
  open: ({ name, folder }) => [
    `CREATE OR REPLACE VIEW ${name} AS SELECT * FROM delta_scan(${literal(urlOf(folder))})`,
  ],
};

function secret({ id, root }: Lake, options: string): string {
  return `CREATE OR REPLACE SECRET ${id} (${options}, SCOPE ${literal(`${urlOf(root)}/`)})`;
}

/** Delta's kernel parses a location as a URL, in which "#" or "?" would end the path. */
function urlOf({ url, store }: StorePath): string {
  if (store.isLocal) return pathToFileURL(url).href;
  return url.replace(/^azure:\/\/[^/]+\//, 'az://').replace(/[%#?]/g, encodeURIComponent);
}
