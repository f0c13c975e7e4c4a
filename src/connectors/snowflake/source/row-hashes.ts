// Snowflake's own hash of each row, over the values as they are unloaded. HASH() would not do: it holds some different values equal.
import { hashColumn, type Column } from '../../../core/column.ts';
import type { ExtractRequest, ReadPlan, SourceHashing } from '../../source.ts';
import { converted } from './expressions.ts';
import { mappingOf } from './unload-mappings.ts';

/** What an unload holds: rows, the keys and hashes of rows, or rows with their hashes. */
export type Contents = 'rows' | 'hashes' | 'both';

export const hashField: Column = {
  name: hashColumn,
  type: { kind: 'integer', bits: 64 },
  sourceType: 'BIGINT',
};

/** A change to the SQL of a hash needs a new name. Some accounts take no more expressions in one list. */
const hashing: SourceHashing = { name: 'snowflake rows 1', mostListed: 16_384 };

/** A digest keeps a row's text short, and free of separators. Collations that differ could not be joined. */
const digest = (text: string): string => `SHA2(COLLATE(${text}, ''))`;

/** The text of these would follow the session's formats. */
const milliseconds = (time: string): string =>
  `TO_VARCHAR(DATE_PART(EPOCH_MILLISECOND, CAST(${time} AS TIMESTAMP_NTZ(3))))`;

/** By the type that is unloaded. The rest are booleans and fixed-point numbers, whose plain text is exact. */
const texts: Readonly<Record<string, (value: string) => string>> = {
  VARCHAR: digest,
  BINARY: (value) => digest(`HEX_ENCODE(${value})`),
  DATE: milliseconds,
  'TIMESTAMP_NTZ(3)': milliseconds,
};

/** Snowflake documents no text for a float that tells every two apart, such as 0 and -0. */
export function unhashableColumn({ table }: ReadPlan): Column | undefined {
  return table.columns.find((column) => mappingOf(column).type.kind === 'float');
}

export function hashingFor(plan: ReadPlan): SourceHashing | undefined {
  return unhashableColumn(plan) ? undefined : hashing;
}

export function contentsOf({ plan, rows, wantsHashes }: ExtractRequest): Contents {
  if (rows.kind === 'hashes') return 'hashes';
  return wantsHashes && hashingFor(plan) ? 'both' : 'rows';
}

/** An extraction's `hashing`. */
export function hashingOf(request: ExtractRequest): string | undefined {
  return contentsOf(request) === 'rows' ? undefined : hashingFor(request.plan)?.name;
}

/** The hash of a row of `t`, moved into the range of a signed 64-bit integer. Only a NULL has an empty text. */
export function rowHash({ table }: ReadPlan): string {
  const values = table.columns.map((column) => {
    const value = converted(column);
    return `COALESCE(${texts[mappingOf(column).unloadAs]?.(value) ?? `TO_VARCHAR(${value})`}, '')`;
  });
  return `CAST(MD5_NUMBER_LOWER64(CONCAT_WS(',', ${values.join(', ')})) - ${2n ** 63n} AS BIGINT)`;
}

export function hasHash(plan: ReadPlan, hashes: readonly string[]): string {
  return `${rowHash(plan)} IN (${hashes.map((hash) => BigInt(hash)).join(', ')})`;
}
