import { duckdbDialect } from '../../../connectors/duckdb/dialect.ts';
import { carrierType } from '../../../connectors/target-table.ts';
import type { Filling, Rows } from '../../../connectors/target.ts';
import { identifier } from '../../../engine/sql.ts';
import type { Merge } from './merge.ts';

/** Rows for an empty table, which need no merge: the engine adds the history option's columns itself. */
export function firstRows(
  { table, history, time }: Pick<Merge, 'table' | 'history' | 'time'>,
  rows: Rows,
): Filling {
  const added = history.columns.map(({ name, type }) => ({ name, type: carrierType(type) }));
  const values = history
    .valuesForNewRow(duckdbDialect, time)
    .map((value, index) => `, ${value} AS ${identifier(added[index]!.name)}`);
  const query = `SELECT *${values.join('')} FROM (${rows.query})`;
  return { ...rows, table, query, columns: [...rows.columns, ...added] };
}
