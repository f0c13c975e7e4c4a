// How an erasure knows its rows. Values are canonical text, which stays the same as a column is retyped, and is what a
// mask is made from.
import type { ColumnType, Field } from '../core/column.ts';
import { columnsNamed } from '../destinations/database/schema/main-table.ts';
import type { Mask } from '../destinations/filter/mask.ts';
import { canonicalText } from '../engine/row-hash.ts';
import { identifier, sqlType } from '../engine/sql.ts';
import type { ParentLink } from '../settings/tenancy.ts';

/** A row is to go if these columns have one of these rows of values. With no columns, every row is. */
export interface ValueSet {
  readonly columns: readonly string[];
  /** A query for distinct rows, whose columns are named by `valueName`. */
  readonly values: string;
  /** Set where they are the keys of a parent's rows that are to go. */
  readonly link?: ParentLink;
  /** Set where they are the rows' own keys: all of them, or only some. */
  readonly keys?: 'all' | 'some';
}

export const everyRow: ValueSet = { columns: [], values: 'SELECT 1' };

export function valueName(index: number): string {
  return `_luge_value_${index}`;
}

/** SQL for text as a value of a type, or NULL. */
export function fromText(text: string, type: ColumnType): string {
  return type.kind === 'binary' ? `TRY(unhex(${text}))` : `TRY_CAST(${text} AS ${sqlType(type)})`;
}

/** The distinct values that rows have in some columns, less those that are NULL throughout. */
export function valuesIn(rows: string, columns: readonly Field[]): string {
  const texts = columns.map(({ name, type }) => canonicalText(identifier(name), type));
  return `SELECT DISTINCT ${texts.map((text, index) => `${text} AS ${valueName(index)}`).join(', ')}
    FROM (${rows}) WHERE coalesce(${texts.join(', ')}) IS NOT NULL`;
}

/** Also each value as a destination's mask makes it. Its history may have both, whatever is masked now. */
export function withMasked(set: ValueSet, mask: Mask): ValueSet {
  const values = set.columns.reduce((rows, _, index) => {
    const name = valueName(index);
    return `SELECT * REPLACE (unnest([${name}, ${mask.sql(name, { kind: 'text' })}]) AS ${name}) FROM (${rows})`;
  }, set.values);
  return { ...set, values: `SELECT DISTINCT * FROM (${values})` };
}

/** Those of the sets that rows with these columns can be told by, each with its columns. */
export function usableOn(
  sets: readonly ValueSet[],
  columns: readonly Field[],
): { set: ValueSet; fields: Field[] }[] {
  return sets
    .map((set) => ({ set, fields: columnsNamed(columns, set.columns) }))
    .filter(({ set, fields }) => fields.length === set.columns.length);
}

/** Whether rows with these columns show every one that is to go. */
export function tellsAll(sets: readonly ValueSet[], columns: readonly Field[]): boolean {
  return usableOn(sets, columns).some(({ set }) => set.keys !== 'some');
}

/** A condition on a row with these columns. Undefined where they do not tell whether it is to go. */
export function isAmong(sets: readonly ValueSet[], columns: readonly Field[]): string | undefined {
  const conditions = usableOn(sets, columns).map(({ set, fields }) => {
    if (fields.length === 0) return `EXISTS (${set.values})`;
    // A subquery that named the row would be run for each distinct value in the table.
    const neverNull = (texts: string[]): string =>
      texts.map((text) => `coalesce('=' || ${text}, '')`).join(', ');
    const own = neverNull(fields.map(({ name, type }) => canonicalText(identifier(name), type)));
    return `(${own}) IN (SELECT ${neverNull(fields.map((_, index) => valueName(index)))} FROM (${set.values}))`;
  });
  return conditions.length > 0 ? `(${conditions.join(' OR ')})` : undefined;
}
