// A table that has never had a row has a log with its columns, and no delivery. Targets have it all the same.
import type { Manifest } from '../../../log/manifest.ts';
import type { BatchReader } from '../batch-reader.ts';
import type { BatchShape } from '../load-state.ts';
import { liveHistory, type LoadedTable } from '../loaded-table.ts';
import { allOf } from '../merge/planning.ts';
import { historyPlans } from '../merge/plans.ts';
import { fitTable, liveRows } from './fit.ts';
import { currentRows, mainDefinition, prepareTable } from './main-table.ts';
import { withGrantsKept } from './migrate.ts';

/** Creates the table, or brings its columns up to date. Says `prepared` if there is more to do. */
export async function prepareEmptyTable(
  loaded: LoadedTable,
  shape: BatchShape,
): Promise<'idle' | 'prepared'> {
  if (await remakeIfOutgrown(loaded, shape)) return 'prepared';
  const fit = fitTable(loaded, shape.columns);
  if (fit.fits) await prepareTable(loaded, fit.columns, shape);
  // A load would clear `migrating`, but none follows.
  if (loaded.position.state.migrating) await loaded.position.commit({ migrating: undefined });
  return 'idle';
}

export function lacksColumns(loaded: LoadedTable, reader: BatchReader, head: Manifest): boolean {
  const fit = fitTable(loaded, reader.shape(head.shape, loaded.session.dialect).columns);
  return !fit.fits || fit.migrations.length > 0;
}

/**
 * A table that nothing was ever loaded into has nothing to recover, so it takes new types by being made again.
 * So does one that was made for a first load that failed, and has columns that are no longer delivered.
 */
export async function remakeIfOutgrown(loaded: LoadedTable, shape: BatchShape): Promise<boolean> {
  const { session, settings, name, position } = loaded;
  const { columns } = shape;
  if (position.state.reached || !liveRows(loaded)) return false;
  const fit = fitTable(loaded, columns);
  const hasFailed = position.state.migrating && !settings.disableRecovery;
  if (fit.fits && !(hasFailed && fit.columns.length > columns.length)) return false;
  if ((await countRows(loaded, 'all')) > 0) return false;

  const definition = mainDefinition(loaded, columns, shape);
  const [table, view] = [session.table(definition.name), session.table(name)];
  const anew = withGrantsKept(session, definition.name, [
    `DROP TABLE ${table}`,
    ...session.dialect.createTable(table, definition),
  ]);
  const viewAgain = session.dialect.createView(view, currentRows(loaded, settings.history, columns));
  const hasView = loaded.live.get(name)?.kind === 'view';
  // Fails if another attempt has loaded rows meanwhile.
  await position.commit({});
  await session.run(
    hasView ? withGrantsKept(session, name, [`DROP VIEW ${view}`, ...anew, viewAgain]) : anew,
  );
  await position.commit({ columns });
  return true;
}

/** Counts the rows of a table that exists. */
export async function countRows(loaded: LoadedTable, which: 'current' | 'all'): Promise<number> {
  const { session, settings, rowsTables } = loaded;
  const history = liveHistory(loaded) ?? settings.history;
  const conditions = which === 'current' ? historyPlans[history].current(session.dialect, 't') : [];
  const [[count] = []] = await session.query(
    `SELECT COUNT(*) FROM ${session.table(rowsTables[history])} AS t WHERE ${allOf(conditions)}`,
  );
  return Number(count);
}
