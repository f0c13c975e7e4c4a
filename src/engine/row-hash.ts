import { isNested, type ColumnType, type Field } from '../core/column.ts';
import { exactType } from '../core/exact-type.ts';
import { identifier, literal } from './sql.ts';

/**
 * SQL for a row's hash: 32 hex digits. Stored in folders and tables, so its value must never change.
 * Columns count by name and NULLs are left out, so it survives reordering, an added NULL column and widening.
 */
export function rowHash(columns: readonly Field[]): string {
  return `left(sha256(${fieldsText(columns, identifier)}), 32)`;
}

/**
 * The columns as they must be hashed for a change in how a number is written, as from 1.5 to 1.500, to count.
 * `rowHash` goes by a number's value, but one of any size travels as its exact text.
 */
export function withExactNumerics(columns: readonly Field[]): Field[] {
  return columns.map(({ name, type }) => ({ name, type: exactType(type) }));
}

/** An aggregate over a column of `rowHash` that changes whenever the multiset of rows does, and can be stored. */
export function digestOf(hash: string): string {
  const sum = (half: string): string => `coalesce(sum(('0x' || ${half}(${hash}, 16))::UBIGINT), 0)`;
  return `${sum('left')} || ':' || ${sum('right')}`;
}

/** Text that equal values share, whatever the width of their type, and no other value has. NULL for NULL. */
export function canonicalText(value: string, type: ColumnType): string {
  switch (type.kind) {
    case 'float':
      return `CASE WHEN isnan(${value}) THEN 'nan' ELSE ${value}::DOUBLE::VARCHAR END`;
    case 'decimal': {
      if (type.scale === 0) return `${value}::VARCHAR`;
      const text = decimalText(value, type);
      // Trimming takes twice as long as writing the number again.
      return `CASE WHEN suffix(${text}, '0') THEN rtrim(rtrim(${text}, '0'), '.') ELSE ${text} END`;
    }
    case 'numeric':
      return `CASE WHEN contains(${value}, '.') AND NOT contains(lower(${value}), 'e') THEN rtrim(rtrim(${value}, '0'), '.') ELSE ${value} END`;
    case 'binary':
      return `hex(${value})`;
    case 'list':
      return `array_to_string(list_transform(${value}, lambda item: coalesce(${delimited('item', type.element)}, '~')), ',') || ';'`;
    case 'struct': {
      const fields = fieldsText(type.fields, (name) => `struct_extract(${value}, ${literal(name)})`);
      return `CASE WHEN ${value} IS NOT NULL THEN ${fields} END`;
    }
    case 'map':
      return canonicalText(`map_entries(${value})`, entryList(type));
    default:
      return `${value}::VARCHAR`;
  }
}

/** DuckDB leaves out the zero of `0.5` where the type has no whole digits. */
export function decimalText(value: string, type: { precision: number; scale: number }): string {
  return type.precision > type.scale ? `${value}::VARCHAR` : `replace(${value}::VARCHAR, '.', '0.')`;
}

/** The type of a map's entries. */
export function entryList({ key, value }: { key: ColumnType; value: ColumnType }): ColumnType {
  const fields = [
    { name: 'key', type: key },
    { name: 'value', type: value },
  ];
  return { kind: 'list', element: { kind: 'struct', fields } };
}

function fieldsText(fields: readonly Field[], access: (name: string) => string): string {
  const parts = fields
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .map(({ name, type }) => {
      const label = `|${/^\w+$/.test(name) ? name : identifier(name)}=`;
      const value = access(name);
      if (isNested(type)) return `${literal(label)} || ${delimited(value, type)}`;
      // The same text in parts, as each `||` would copy the value.
      const unlessNull = (text: string): string => `CASE WHEN ${value} IS NOT NULL THEN ${literal(text)} END`;
      if (!anyText.has(type.kind)) return `${unlessNull(label)}, ${delimited(value, type)}`;
      return `${unlessNull(`${label}"`)}, replace(${value}::VARCHAR, '"', '""'), ${unlessNull('"')}`;
    });
  return `concat(${parts.join(', ')})`;
}

const anyText = new Set<ColumnType['kind']>(['text', 'json', 'list', 'struct', 'map']);

/** Text that could hold a separator is quoted, so that no value can pass for two. */
function delimited(value: string, type: ColumnType): string {
  const text = canonicalText(value, type);
  // Shorter to hash than a time's text, and needs no calendar. An infinite time has no such number.
  if (type.kind === 'timestamptz') return `coalesce('@' || epoch_us(${value}), ${text})`;
  return anyText.has(type.kind) ? `('"' || replace(${text}, '"', '""') || '"')` : `(${text})`;
}
