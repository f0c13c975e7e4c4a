import type { Column } from '../../../core/column.ts';
import { identifier } from '../../../engine/sql.ts';
import type { Window } from '../../source.ts';
import { byBytes, floatText, literal } from '../sql.ts';
import { parseType, mappingOf, mappingOfType, typesOf } from './unload-mappings.ts';

/** Text formats for the types whose plain cast to text follows the session's settings, or drops digits. */
const exactFormats: Readonly<Record<string, string>> = {
  DATE: 'YYYY-MM-DD',
  TIME: 'HH24:MI:SS.FF9',
  TIMESTAMP_NTZ: 'YYYY-MM-DD HH24:MI:SS.FF9',
  TIMESTAMP_LTZ: 'YYYY-MM-DD HH24:MI:SS.FF9TZH:TZM',
  TIMESTAMP_TZ: 'YYYY-MM-DD HH24:MI:SS.FF9TZH:TZM',
};

/** A column of the rows named `t`, after any `cast`. */
function valueOf(column: Column): string {
  const { stored, read } = typesOf(column);
  const from = parseType(stored).name;
  const value = `t.${identifier(column.name)}`;
  if (read === stored) return value;
  // Otherwise the session's time zone would decide the day and the hour.
  const inUtc = from === 'TIMESTAMP_LTZ' || (from === 'TIMESTAMP_TZ' && read !== 'VARCHAR');
  const source = inUtc ? `CONVERT_TIMEZONE('UTC', ${value})` : value;
  if (read !== 'VARCHAR') return `CAST(${source} AS ${read === 'FLOAT' ? 'DOUBLE' : read})`;
  if (exactFormats[from]) return `TO_CHAR(${source}, '${exactFormats[from]}')`;
  if (from === 'FLOAT') return floatText(value);
  const { type, convert } = mappingOfType(stored);
  return type.kind === 'json' && convert ? convert(value) : `TO_VARCHAR(${value})`;
}

/** The value that is unloaded, but for a last cast that loses nothing. */
export function converted(column: Column): string {
  return mappingOf(column).convert?.(valueOf(column)) ?? valueOf(column);
}

/** What is written to the file for a column. It is the outermost cast that picks the Parquet type. */
export function unloaded(column: Column): string {
  const { unloadAs } = mappingOf(column);
  const value = nullable(converted(column));
  // A cast would cut these to their default length.
  return unloadAs === 'VARCHAR' || unloadAs === 'BINARY' ? value : `CAST(${value} AS ${unloadAs})`;
}

/** The same value, which Snowflake cannot declare as required in a file. */
export function nullable(value: string): string {
  return `IFF(TRUE, ${value}, NULL)`;
}

/** A column as readers of the files compare it: text by its bytes, whatever its collation. */
export function comparable(column: Column): string {
  return mappingOf(column).unloadAs === 'VARCHAR' ? byBytes(converted(column)) : valueOf(column);
}

/** DuckDB's text for a value of the column, in UTC, as something to compare with `comparable`. */
export function bound(column: Column, text: string): string {
  const { type, unloadAs } = mappingOf(column);
  const { name, digits } = parseType(typesOf(column).read);
  const fraction = digits > 6 ? 9 : 6;
  if (name === 'TIMESTAMP_LTZ') {
    return `CAST(${literal(`${text.replace(/\+00$/, '')} +00:00`)} AS TIMESTAMP_LTZ(${fraction}))`;
  }
  if (name === 'TIMESTAMP_NTZ') return `CAST(${literal(text)} AS TIMESTAMP_NTZ(${fraction}))`;
  if (type.kind === 'time') return literal(text.includes('.') ? text.padEnd(15, '0') : `${text}.000000`);
  return unloadAs === 'VARCHAR' ? literal(text) : `CAST(${literal(text)} AS ${unloadAs})`;
}

/** A value from `comparable`, as text that DuckDB casts exactly. */
export function exactText(column: Column, value: string): string {
  const { name, digits } = parseType(typesOf(column).read);
  const format = `'YYYY-MM-DD HH24:MI:SS.FF${digits > 6 ? 9 : 6}'`;
  if (name === 'DATE') return `TO_CHAR(${value}, 'YYYY-MM-DD')`;
  if (name === 'TIMESTAMP_NTZ') return `TO_CHAR(${value}, ${format})`;
  if (name === 'FLOAT') return floatText(value);
  if (name !== 'TIMESTAMP_LTZ') return `TO_VARCHAR(${value})`;
  const utc = `TO_CHAR(CONVERT_TIMEZONE('UTC', ${value}), ${format})`;
  return column.type.kind === 'timestamptz' ? `${utc} || '+00'` : utc;
}

export function inWindow({ column, low }: Window): string | undefined {
  if (low === undefined) return undefined;
  return `(${comparable(column)} >= ${bound(column, low)} OR ${valueOf(column)} IS NULL)`;
}
