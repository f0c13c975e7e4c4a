// A read session lasts six hours, and its offsets mean nothing in the next. So a large table is read as
// slices of one instant, a session each, and an expiry costs only the slice that it cut off.
import type { TableField } from '@google-cloud/bigquery';
import { parseSize } from '../../core/quantities.ts';
import { includesName } from '../../settings/filter.ts';
import type { Table } from './api.ts';
import type { Jobs } from './jobs.ts';
import { asText, compared, constant, isOrdered, pruningColumns, select, type Rows } from './queries.ts';
import type { BigQuerySettings } from './settings.ts';
import { identifier } from './sql.ts';
import { baseType } from './types.ts';

const maxSlices = 1000;

export function sliceCount(table: Table, { sessionSize }: BigQuerySettings): number {
  return Math.min(Math.ceil(Number(table.numBytes ?? 0) / parseSize(sessionSize)), maxSlices);
}

/** At best one that BigQuery prunes by, as otherwise each slice scans the whole table. */
export function sliceField(table: Table): TableField | undefined {
  const preferred = [...pruningColumns(table), ...(table.tableConstraints?.primaryKey?.columns ?? [])];
  const named = (wanted: string): TableField[] =>
    table.fields.filter(({ name = '' }) => includesName([wanted], name));
  return [...preferred.flatMap(named), ...table.fields].find(
    (field) => isOrdered(field) && baseType(field) !== 'FLOAT64' && !field.collation,
  );
}

/** Filters for the Read API, of which each row meets exactly one. None where one session will do, or must. */
export async function planSlices(jobs: Jobs, rows: Rows, count: number): Promise<string[]> {
  const field = sliceField(rows.table);
  if (!field || count < 2) return [];
  const quantiles = select(`APPROX_QUANTILES(${compared(field)}, ${count})`, rows);
  const found = await jobs.rows(
    `SELECT ${asText(field, 'bound')} FROM UNNEST((${quantiles})) AS bound WITH OFFSET AS place ORDER BY place`,
  );
  const inner = new Set(found.slice(1, -1).flatMap(([bound]) => bound ?? []));
  const bounds = [...inner].map((bound) => constant(field, bound));
  if (bounds.length === 0) return [];
  const column = compared(field, identifier);
  const from = (bound: string, index: number): string =>
    `${column} >= ${bound}${index + 1 < bounds.length ? ` AND ${column} < ${bounds[index + 1]}` : ''}`;
  return [`${column} < ${bounds[0]} OR ${column} IS NULL`, ...bounds.map(from)];
}
