// Tells whether two sets of rows are the same, seven times as fast as their `rowHash` would.
import type { ColumnType, Field } from '../core/column.ts';
import type { Engine } from './engine.ts';
import { canonicalText, withExactNumerics } from './row-hash.ts';
import { identifier, sqlType } from './sql.ts';

const wordKinds = new Set<ColumnType['kind']>([
  'boolean',
  'integer',
  'date',
  'time',
  'timestamp',
  'timestamptz',
]);

/** The most digits of a decimal that DuckDB holds in 64 bits. */
const wordDigits = 18;

/**
 * A query for one text that changes whenever the multiset of a query's rows does. Another version of DuckDB may give
 * another text for the same rows.
 */
export function contentDigest(query: string, columns: readonly Field[]): string {
  const parts = withExactNumerics(columns)
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap(({ name, type }) => hashedParts(`${identifier(name)}::${sqlType(type)}`, type));
  // DuckDB ends a hash of several values with a plain XOR, so it is mixed once more before it is summed.
  return `SELECT count(*) || ':' || coalesce(sum(hash(hash(${parts.join(', ')}))), 0) FROM (${query})`;
}

export async function haveSameRows(
  engine: Engine,
  [first, second]: readonly [string, string],
  columns: readonly Field[],
): Promise<boolean> {
  const digestOf = (rows: string): Promise<string | undefined> => engine.text(contentDigest(rows, columns));
  return (await digestOf(first)) === (await digestOf(second));
}

/** The digest of two sets of rows together. */
export function addDigests(a: string, b: string): string {
  const others = b.split(':');
  return a
    .split(':')
    .map((half, index) => BigInt(half) + BigInt(others[index] ?? 0))
    .join(':');
}

/**
 * DuckDB's hash keeps any two values of up to 64 bits apart, but for a zero's sign. In longer ones two changes can
 * cancel out, so they also go through MD5, whose own known collisions that hash tells apart.
 */
function hashedParts(value: string, type: ColumnType): string[] {
  if (wordKinds.has(type.kind) || (type.kind === 'decimal' && type.precision <= wordDigits)) return [value];
  if (type.kind === 'float') return [value, `${value} = 0 AND signbit(${value})`];
  const bytes = type.kind === 'binary' ? value : canonicalText(value, type);
  return [bytes, `md5_number(${bytes})`];
}
