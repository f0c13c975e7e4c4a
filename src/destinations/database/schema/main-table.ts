import type { Dialect, Retyping } from '../../../connectors/dialect.ts';
import { rowHashColumn, type TableDefinition } from '../../../connectors/target-table.ts';
import type { Field } from '../../../core/column.ts';
import { holds } from '../../../core/widening.ts';
import { strategyFor, type HistoryName } from '../../../settings/merges.ts';
import type { BatchShape, LoadState } from '../load-state.ts';
import type { LoadedTable } from '../loaded-table.ts';
import { isComparable } from '../merge/key-match.ts';
import { fieldList } from '../merge/merge.ts';
import { allOf } from '../merge/planning.ts';
import { historyPlans } from '../merge/plans.ts';
import { claim, neededNames } from '../ownership.ts';
import { byFoldedName, heldColumns } from './held-columns.ts';
import { liveColumn, migrationSteps } from './migrate.ts';
import { addedColumns } from './table-limits.ts';

/** The table that holds the rows under the present history option. */
export function mainDefinition(
  loaded: LoadedTable,
  columns: readonly Field[],
  shape: BatchShape,
): TableDefinition {
  const { rowsTables, settings } = loaded;
  const { removes } = strategyFor(settings.merge, shape.method);
  const key = columnsNamed(columns, shape.key).filter(isComparable);
  const lookups = { absent: [], replaced: key, none: settings.merge === 'auto' ? [] : [rowHashColumn] };
  return {
    name: rowsTables[settings.history],
    columns: [...columns, ...addedColumns(loaded)],
    lookup: lookups[removes].map((column) => column.name),
    createdAt: columnsNamed(columns, shape.createdAt ? [shape.createdAt] : [])[0]?.name,
  };
}

export function columnsNamed<F extends Field>(columns: readonly F[], names: readonly string[]): F[] {
  const byName = byFoldedName(columns);
  return names.flatMap((name) => byName.get(name.toLowerCase()) ?? []);
}

export function currentRows(
  { session, rowsTables }: LoadedTable,
  history: HistoryName,
  columns: readonly { name: string }[],
): string {
  const { dialect } = session;
  const table = session.table(rowsTables[history]);
  const isCurrent = allOf(historyPlans[history].current(dialect, 't'));
  return `SELECT ${fieldList(dialect, 't', columns)} FROM ${table} AS t WHERE ${isCurrent}`;
}

/** The type changes that take a live table's columns to the wanted ones. */
export function retypingsTo(dialect: Dialect, held: readonly Field[], wanted: readonly Field[]): Retyping[] {
  const types = byFoldedName(wanted);
  return held
    .map(({ name, type }) => ({ column: name, from: type, to: types.get(name.toLowerCase())?.type ?? type }))
    .filter(({ from, to }) => dialect.typeName(from) !== dialect.typeName(to));
}

/** Whether the table is there with just these columns, so that `prepareTable` will leave its rows and hashes alone. */
export function isPrepared(loaded: LoadedTable, columns: readonly Field[]): boolean {
  const { session, settings, rowsTables, position } = loaded;
  const live = loaded.live.get(rowsTables[settings.history]);
  return (
    live !== undefined &&
    isRecorded(position.state, columns) &&
    columns.every(({ name }) => liveColumn(session.dialect, live, name))
  );
}

function isRecorded(state: LoadState, columns: readonly Field[]): boolean {
  return JSON.stringify(columns) === JSON.stringify(state.columns) && !state.migrating;
}

/** Creates or migrates the table and its view. The columns are recorded first, which also makes a late attempt fail. */
export async function prepareTable(
  loaded: LoadedTable,
  columns: readonly Field[],
  shape: BatchShape,
): Promise<void> {
  const { session, settings, name, position } = loaded;
  const { dialect } = session;
  const { state } = position;
  const definition = mainDefinition(loaded, columns, shape);
  const live = loaded.live.get(definition.name);
  const view =
    definition.name === name ? undefined : { name, query: currentRows(loaded, settings.history, columns) };
  const hasView = loaded.live.get(name)?.kind === 'view';
  const retypings = retypingsTo(dialect, heldColumns(dialect, live, state.columns, columns), columns);
  const steps = migrationSteps(session, { definition, retypings, view: hasView ? view : undefined }, live);
  // A view whose table someone dropped.
  if (hasView && !live) steps.unshift([`DROP VIEW ${session.table(name)}`]);

  if (steps.length === 0 && isRecorded(state, columns) && hasView === (view !== undefined)) return;
  const wanted = byFoldedName(columns);
  const hashesLapse = state.columns.some(({ name, type }) => {
    const next = wanted.get(name.toLowerCase())?.type ?? type;
    const isMissing = live && !state.migrating && !liveColumn(dialect, live, name);
    return !holds(next, type) || next.builtIn !== type.builtIn || isMissing;
  });
  await claim(loaded, neededNames(loaded), {
    columns,
    migrating: true,
    comparesValues: state.comparesValues || hashesLapse,
  });
  for (const step of steps) await session.run(step);
  if (view) await session.run([dialect.createView(session.table(name), view.query)]);
}
