import { rowHashColumn } from '../../connectors/target-table.ts';
import type { Rows } from '../../connectors/target.ts';
import { deleteMark, typeName, type Field } from '../../core/column.ts';
import { LugeError } from '../../core/errors.ts';
import { methods } from '../../core/method.ts';
import { holds } from '../../core/widening.ts';
import type { Engine } from '../../engine/engine.ts';
import { rowHash } from '../../engine/row-hash.ts';
import { castList, identifier, sqlType } from '../../engine/sql.ts';
import type { BatchShape, LoadState, ReachedDelivery } from './load-state.ts';
import type { ColumnRoute } from './schema/fit.ts';

/** The rows of one load: a delivery's increment, or the whole table as it stood at a delivery. */
export interface Batch {
  readonly engine: Engine;
  readonly query: string;
  readonly shape: BatchShape;
  readonly whole: boolean;
  readonly mostRows?: number;
  /** Set for a backfill, which must find rows that were edited by hand, and so cannot go by their hashes. */
  readonly distrustsHashes: boolean;
  /** What the position records once the batch is in. */
  readonly progress: Pick<
    LoadState,
    'owner' | 'settings' | 'maskedWith' | 'source' | 'sourceAccepted' | 'heldBack' | 'backfill'
  > & {
    readonly reached: ReachedDelivery;
  };
}

/** What staging needs of a batch. */
export type BatchRows = Pick<Batch, 'engine' | 'query' | 'shape' | 'whole' | 'mostRows'>;

export function marksDeletes({ shape, whole }: Pick<Batch, 'shape' | 'whole'>): boolean {
  return !whole && methods[shape.method].keyed;
}

/**
 * A batch's rows under the table's names and types, followed by the row hash and any delete mark.
 * A column with a `cast` keeps its type, as casts are the target's SQL.
 */
export async function hashedRows(batch: BatchRows, routes: readonly ColumnRoute[]): Promise<Rows> {
  const { engine } = batch;
  const forced = routes.filter(({ from, to, cast }) => !cast && !holds(to.type, from.type));
  await requireLossless(batch, forced);

  const hashed = routes.map((route): Field => ({
    name: route.to.name,
    type: route[forced.includes(route) ? 'to' : 'from'].type,
  }));
  const renamed = routes.map((route) => {
    const { from, to } = route;
    return `${identifier(from.name)}${forced.includes(route) ? `::${sqlType(to.type)}` : ''} AS ${identifier(to.name)}`;
  });
  const columns = routes.map(({ from, to, cast }) => (cast ? { ...to, type: from.type } : to));
  const mark = marksDeletes(batch) ? [deleteMark] : [];
  const marks = mark.map(({ name }) => identifier(name));
  const hash = `(${rowHash(hashed)})::UUID AS ${identifier(rowHashColumn.name)}`;
  const query = `SELECT ${[castList(columns), hash, ...marks].join(', ')}
    FROM (SELECT ${[...renamed, ...marks].join(', ')} FROM (${batch.query}))`;
  return { engine, query, columns: [...columns, rowHashColumn, ...mark], mostRows: batch.mostRows };
}

/** Under `disableRecovery` a value goes to a column of another type only if it would come back the same. */
async function requireLossless({ engine, query }: BatchRows, routes: readonly ColumnRoute[]): Promise<void> {
  for (const { from, to } of routes) {
    const value = identifier(from.name);
    const thereAndBack = `TRY_CAST(TRY_CAST(${value} AS ${sqlType(to.type)}) AS ${sqlType(from.type)})`;
    const lost = await engine.count(
      `SELECT 1 FROM (${query}) WHERE ${thereAndBack} IS DISTINCT FROM ${value}`,
    );
    if (lost === 0) continue;
    throw new LugeError(
      'load-failed',
      `Column "${to.name}" is ${typeName(to.type)} in the table, which cannot hold ${lost} of the delivery's ${typeName(from.type)} values.`,
      'Change the column\'s type in the table, or turn "disableRecovery" off.',
    );
  }
}
