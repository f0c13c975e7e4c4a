import type { TableField } from '@google-cloud/bigquery';
import { LugeError } from '../../core/errors.ts';
import { matchColumn } from '../../core/names.ts';
import type { Window } from '../source.ts';
import type { Table } from './api.ts';
import { allOf, identifier, literal, tableName } from './sql.ts';
import { baseType, elementOf, holdsType, repeats } from './types.ts';

/** The types that can bound a range of rows. */
const orderedTypes = ['INT64', 'FLOAT64', 'NUMERIC', 'BIGNUMERIC', 'STRING', 'DATE', 'DATETIME', 'TIMESTAMP'];

export function isOrdered(field: TableField): boolean {
  return !repeats(field) && orderedTypes.includes(baseType(field));
}

export function fieldOf(table: Table, name: string): TableField {
  return matchColumn(name, table.fields as (TableField & { name: string })[], table.path[2]);
}

export function partitionColumn(table: Table): string | undefined {
  return table.timePartitioning?.field ?? table.rangePartitioning?.field;
}

export function requiresPartitionFilter(table: Table): boolean {
  return Boolean(table.requirePartitionFilter ?? table.timePartitioning?.requirePartitionFilter);
}

/** The columns by which BigQuery can skip data. */
export function pruningColumns(table: Table): string[] {
  return [partitionColumn(table), table.clustering?.fields?.[0]].filter((name) => name !== undefined);
}

/** No shared column starts with `_luge_`. Under its own name, a table would hide a column of that name. */
const alias = '_luge_rows';

/** How a column is written: `qualified` in a query, and as a plain `identifier` for the Read API, which has no alias. */
type ColumnSpelling = (name: string) => string;

const qualified: ColumnSpelling = (name) => `${alias}.${identifier(name)}`;

/** The column itself wherever it can be, as BigQuery prunes only then. A collation would not compare bytes. */
export function compared({ name = '', collation }: TableField, naming = qualified): string {
  return collation ? `COLLATE(${naming(name)}, '')` : naming(name);
}

/** A constant, never a subquery, for the same reason. */
export function constant(field: TableField, text: string): string {
  return baseType(field) === 'STRING' ? literal(text) : `CAST(${literal(text)} AS ${baseType(field)})`;
}

/** A plain cast of a float is documented as approximate. */
export function asText(field: TableField, value: string): string {
  return baseType(field) === 'FLOAT64' ? `FORMAT('%.17g', ${value})` : `CAST(${value} AS STRING)`;
}

export function cursorField(table: Table, { column }: Window): TableField {
  const field = fieldOf(table, column.name);
  if (isOrdered(field)) return field;
  throw new LugeError(
    'config-invalid',
    `Column "${column.name}" is of type ${column.sourceType}, which cannot be a cursor.`,
    'Choose a time, number or text column.',
  );
}

/** The low mark as a constant; none where a lookback has taken it before the year 1, where BigQuery's times start. */
function lowMark(field: TableField, low: string | undefined): string | undefined {
  if (low === undefined || (baseType(field) !== 'STRING' && low.includes('(BC)'))) return undefined;
  return constant(field, low);
}

/** Undefined where the window holds every row. */
function inWindow(table: Table, window: Window, naming: ColumnSpelling): string | undefined {
  const field = cursorField(table, window);
  const [column, low] = [compared(field, naming), lowMark(field, window.low)];
  // DuckDB, which places the window, sorts NaN above every number. In BigQuery it fails every comparison.
  const nan = baseType(field) === 'FLOAT64' ? ` OR ${column} != ${column}` : '';
  return low && `${column} >= ${low} OR ${column} IS NULL${nan}`;
}

/** The rest of the rows. Undefined where there are none. */
export function belowWindow(table: Table, window: Window): string | undefined {
  const field = cursorField(table, window);
  const low = lowMark(field, window.low);
  return low && `${compared(field)} < ${low}`;
}

/** A table that requires a partition filter gets one that every row passes. */
function everyPartition(table: Table, naming: ColumnSpelling): string | undefined {
  if (!requiresPartitionFilter(table)) return undefined;
  const name = partitionColumn(table);
  const field = name ? fieldOf(table, name) : { type: 'TIMESTAMP' };
  const column = naming(name ?? '_PARTITIONTIME');
  const floor = constant(field, baseType(field) === 'INT64' ? '-9223372036854775808' : '0001-01-01');
  return `${column} >= ${floor} OR ${column} IS NULL`;
}

/** Some of a table's rows, now or at an instant. */
export interface Rows {
  readonly table: Table;
  /** With its zone, or BigQuery would read it as Los Angeles time. */
  readonly instant?: string;
  readonly window?: Window;
  readonly conditions?: readonly (string | undefined)[];
}

export function rowFilter(
  { table, window, conditions = [] }: Rows,
  naming: ColumnSpelling,
): string | undefined {
  return allOf([window && inWindow(table, window, naming), ...conditions, everyPartition(table, naming)]);
}

export function select(list: string, rows: Rows): string {
  const filter = rowFilter(rows, qualified);
  const asOf = rows.instant ? ` FOR SYSTEM_TIME AS OF TIMESTAMP ${literal(rows.instant)}` : '';
  return `SELECT ${list} FROM ${tableName(rows.table.path)} AS ${alias}${asOf}${filter ? ` WHERE ${filter}` : ''}`;
}

/** Every row, with all the columns that may be read. */
export function selectAll(table: Table): string {
  return select(table.isPartial ? selectList(table.fields, []) : '*', { table });
}

/** Each column under its own name, with the values of these types, at any depth, as their text. */
export function selectList(fields: readonly TableField[], textTypes: readonly string[]): string {
  const value = (field: TableField, sql: string, depth: number): string => {
    if (!textTypes.some((type) => holdsType(field, type))) return sql;
    if (repeats(field)) {
      const [element, position] = [`_luge_element_${depth}`, `_luge_position_${depth}`];
      const mapped = value(elementOf(field), element, depth + 1);
      return `ARRAY(SELECT ${mapped} FROM UNNEST(${sql}) AS ${element} WITH OFFSET AS ${position} ORDER BY ${position})`;
    }
    if (!field.fields) return asText(field, sql);
    return `IF(${sql} IS NULL, NULL, STRUCT(${named(field.fields, `${sql}.`, depth)}))`;
  };
  const named = (list: readonly TableField[], parent: string, depth: number): string =>
    list
      .map((field) => ({ field, name: identifier(field.name ?? '') }))
      .map(({ field, name }) => `${value(field, parent + name, depth)} AS ${name}`)
      .join(', ');
  return named(fields, `${alias}.`, 0);
}
