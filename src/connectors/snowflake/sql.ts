import { identifier } from '../../engine/sql.ts';
import type { Store } from '../../stores/store.ts';
import type { SnowflakeSettings } from './settings.ts';

/** Quotes text. In Snowflake a backslash starts an escape. */
export function literal(text: string): string {
  return `'${text.replaceAll('\\', '\\\\').replaceAll("'", "''")}'`;
}

export function qualified(path: readonly string[]): string {
  return path.map(identifier).join('.');
}

/** Whether SQL takes the name without quotes, and so in any letter case. */
export function isPlainName(name: string): boolean {
  return /^[a-z_][\w$]*$/i.test(name);
}

/** What a name in the settings means: as in SQL, a plain one is in upper case, and a quoted one is exact. */
export function storedName(name: string): string {
  if (isPlainName(name)) return name.toUpperCase();
  return /^".+"$/.test(name) ? name.slice(1, -1).replaceAll('""', '"') : name;
}

/** A name from the settings, such as `shop.public."my stage"`, as safe SQL. `parents` complete one that lacks them. */
export function objectName(name: string, parents: readonly string[] = []): string {
  const own = name.match(/"(?:[^"]|"")+"|[^.]+/g) ?? [];
  const parts = [...parents.slice(0, Math.max(parents.length + 1 - own.length, 0)), ...own].map(storedName);
  return parts.map((part) => (/^[A-Z_][A-Z\d_$]*$/.test(part) ? part : identifier(part))).join('.');
}

/** A path in a named stage, or else in the user's own. The session's schema need not be the connection's. */
export function stagePath(
  { database, schema }: SnowflakeSettings,
  stage: string | undefined,
  path: string,
): string {
  const name = stage === undefined ? '~' : objectName(stage.replace(/^@/, ''), [database, schema]);
  return literal(`@${name}/${path}`);
}

/** Snowflake has schemes of its own for Google's buckets, and for those in AWS's separate partitions. */
export function snowflakeUrl(store: Store, path: string): string {
  const region = store.warehouseAccess?.region ?? '';
  const s3 = region.startsWith('us-gov-') ? 's3gov:' : region.startsWith('cn-') ? 's3china:' : 's3:';
  return store.url(path).replace(/^gs:/, 'gcs:').replace(/^s3:/, s3);
}

/** A float as text that reads back the same. Its plain text, also in a result, has only about ten digits. */
export function floatText(value: string): string {
  const plain = `TO_VARCHAR(${value})`;
  return `IFF(CAST(${plain} AS DOUBLE) = ${value}, ${plain}, TO_VARCHAR(${value}, 'TME'))`;
}

/** Text that is compared by its bytes, whatever its collation. */
export function byBytes(text: string): string {
  return `COLLATE(${text}, 'utf8')`;
}

/** A local path for GET and PUT, which take forward slashes on Windows too. */
export function fileUri(path: string): string {
  return literal(`file://${process.platform === 'win32' ? path.replaceAll('\\', '/') : path}`);
}
