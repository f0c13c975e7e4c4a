import { rowHashColumn } from '../../../connectors/target-table.ts';
import type { Filling } from '../../../connectors/target.ts';
import { deleteMark } from '../../../core/column.ts';
import { methods } from '../../../core/method.ts';
import { hashedRows, marksDeletes, type Batch, type BatchRows } from '../batch.ts';
import type { BatchShape, LoadState } from '../load-state.ts';
import type { LoadedTable } from '../loaded-table.ts';
import { castLosses, routedRows } from '../schema/casts.ts';
import type { Fit, NoFit } from '../schema/fit.ts';
import { columnsNamed, isPrepared, mainDefinition, prepareTable } from '../schema/main-table.ts';
import { refusingUnfit, stageRows } from '../stage.ts';
import { stageDifferingRows } from './differing-rows.ts';
import { firstRows } from './first-rows.ts';
import { keepsHistory, type Merge } from './merge.ts';
import { onlyAddsRows, planMerge, reduces, replacesAllRows } from './plan-merge.ts';
import { runPlan } from './planning.ts';
import { historyPlans } from './plans.ts';

/**
 * Merges a batch into the main table, in one transaction that ends with `alongside`.
 * Changes nothing if a remembered cast would lose a value.
 */
export async function mergeBatch(
  loaded: LoadedTable,
  batch: Batch,
  fit: Fit,
  alongside: readonly string[] = [],
): Promise<NoFit | undefined> {
  const { session, settings, position } = loaded;
  const { shape, whole, progress } = batch;
  const base = { ...mergeInto(loaded, fit, shape), time: progress.reached.time };
  const context = {
    merge: settings.merge,
    method: shape.method,
    whole,
    tableIsEmpty: !position.state.delivered,
    deliveredBefore: position.state.delivered ?? [],
  };
  const goesAsDelivered = base.dropped.length === 0 && !fit.routes.some(({ cast }) => cast);
  // Preparing the table can make its hashes lapse.
  const comparesValues = (): boolean => position.state.comparesValues || !goesAsDelivered;
  const commit = (statements: readonly string[], filling?: Filling): Promise<void> =>
    position.commit(
      {
        ...progress,
        migrating: undefined,
        delivered: base.columns.map(({ name }) => name),
        comparesValues: comparesValues(),
        diverted: undefined,
        ...(position.state.diverted && resumption(position.state, base)),
      },
      [...statements, ...alongside],
      filling,
    );

  if (session.canFill && goesAsDelivered && onlyAddsRows(base, context)) {
    const filling = firstRows(base, await hashedRows(batch, fit.routes));
    await prepareTable(loaded, fit.columns, shape);
    await refusingUnfit(session.dialect, filling, (query) => commit([], { ...filling, query }));
  } else {
    const goesByHashes = !comparesValues() && !batch.distrustsHashes && isPrepared(loaded, fit.columns);
    const onlyDiffering = goesByHashes && replacesAllRows(context) && !reduces(base, context);
    const staged = await stageForMerge(loaded, batch, fit, onlyDiffering);
    if ('fits' in staged) return staged;
    await prepareTable(loaded, fit.columns, shape);
    const merge: Merge = {
      ...base,
      ...staged,
      marksDeletes: marksDeletes(batch),
      comparesValues: comparesValues() || batch.distrustsHashes,
    };
    await commit(await runPlan(session, planMerge(merge, context)));
  }
  await session.tune?.(mainDefinition(loaded, fit.columns, shape), base.history.current(session.dialect)[0]);
}

/** Stages the batch, or where hashes tell which rows the table has already, the rest of it. */
async function stageForMerge(
  loaded: LoadedTable,
  batch: Batch,
  fit: Fit,
  onlyDiffering: boolean,
): Promise<Pick<Merge, 'batch' | 'scope'> | NoFit> {
  if (onlyDiffering)
    return stageDifferingRows(
      loaded.session,
      mergeInto(loaded, fit, batch.shape),
      await hashedRows(batch, fit.routes),
    );
  const staged = await stageAndCast(loaded, batch, fit);
  return typeof staged === 'string' ? { batch: staged } : staged;
}

function resumption(
  { resumedAt = [], resumedUnrecorded }: LoadState,
  { history, time }: Pick<Merge, 'history' | 'time'>,
): Partial<LoadState> {
  return {
    resumedAt: [...resumedAt, time],
    resumedUnrecorded: resumedUnrecorded ?? (keepsHistory(history) ? undefined : time),
  };
}

/** The side of a merge that does not depend on the batch's rows. */
export function mergeInto(
  { session, settings, name, rowsTables }: LoadedTable,
  fit: Pick<Fit, 'columns' | 'routes'>,
  shape: BatchShape,
): Omit<Merge, 'batch' | 'marksDeletes' | 'comparesValues' | 'time'> {
  const columns = fit.routes.map(({ to }) => to);
  const delivered = new Set(columns.map((column) => column.name));
  return {
    dialect: session.dialect,
    history: historyPlans[settings.history],
    name,
    table: session.table(rowsTables[settings.history]),
    oneRowPerKey: methods[shape.method].keyed,
    columns,
    dropped: fit.columns.filter((column) => !delivered.has(column.name)),
    key: columnsNamed(columns, shape.key),
    cursor: columnsNamed(columns, shape.cursor),
    createdAt: columnsNamed(columns, shape.createdAt ? [shape.createdAt] : [])[0],
  };
}

/** Gives the SQL for a temporary table that holds the rows as the main table would. */
export async function stageAndCast(
  { session }: LoadedTable,
  batch: BatchRows,
  { routes }: Fit,
): Promise<string | NoFit> {
  const staged = await stageRows(session, await hashedRows(batch, routes));
  if (!routes.some(({ cast }) => cast)) return staged;
  const left = routes.map(({ from, to, cast }) => ({
    from: cast ? { ...to, type: from.type } : to,
    to,
    cast,
  }));
  const reasons = await castLosses(session, staged, left);
  if (reasons.length > 0) return { fits: false, reasons };
  return session.derive(
    routedRows(session.dialect, staged, left, [rowHashColumn, ...(marksDeletes(batch) ? [deleteMark] : [])]),
  );
}
