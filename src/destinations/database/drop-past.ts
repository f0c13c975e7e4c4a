import { rowHashColumn } from '../../connectors/target-table.ts';
import { LugeError } from '../../core/errors.ts';
import type { Job } from '../../core/job.ts';
import type { Purged } from '../../core/outcomes.ts';
import { deletion } from './deletion.ts';
import { borrowedLeft, deleteEntities } from './iglu/delete-entities.ts';
import type { LoadState } from './load-state.ts';
import { loadTable } from './load-table.ts';
import {
  liveHistory,
  placeOf,
  withLoadedTable,
  type LoadedTable,
  type TableInTarget,
} from './loaded-table.ts';
import { isCurrent } from './merge/histories/type2.ts';
import { field } from './merge/merge.ts';
import { requireOurs } from './ownership.ts';
import { presentColumns } from './schema/fit.ts';

const noDiversions = { diverted: undefined, resumedAt: undefined, resumedUnrecorded: undefined };

/**
 * Leaves a loaded table with the latest state alone: no history, no recovery table, and no value in a column that is
 * no longer delivered. Where its current rows may hold more than that state, it is emptied and loaded again.
 */
export async function dropPast(request: TableInTarget, job: Job): Promise<Purged> {
  const { purged, reload } = await withLoadedTable(request, 'write', job, async (loaded) => {
    const { settings, position } = loaded;
    requireOurs(loaded);
    const { reached, diverted, recoveries, backfill = 'purge' } = position.state;
    const startsOver = diverted === true || settings.merge !== 'auto' || !reached;
    const isLoaded = loaded.live.size > 0;
    const removed = isLoaded ? await (startsOver ? empty(loaded) : keepCurrentRows(loaded)) : {};
    for (const { name } of recoveries) await loaded.session.run([`DROP TABLE ${loaded.session.table(name)}`]);
    return {
      purged: {
        place: placeOf(loaded),
        removed: { ...removed, table: recoveries.length },
        unreached: await borrowedLeft(loaded),
      },
      reload: isLoaded && startsOver ? backfill : undefined,
    };
  });
  if (reload === undefined) return purged;
  const outcome = await loadTable({ ...request, options: { backfill: reload } }, job);
  if (outcome.kind === 'followed') return purged;
  throw new LugeError(
    'load-failed',
    `${purged.place} was emptied, and its latest state does not fit: ${outcome.reasons.join('; ')}.`,
    'Run "luge sync", which loads it into a recovery table.',
  );
}

async function keepCurrentRows(loaded: LoadedTable): Promise<Purged['removed']> {
  const { session, settings, position, rowsTables } = loaded;
  const { dialect } = session;
  const history = liveHistory(loaded);
  const ended = history === 'type2' ? `NOT ${field(dialect, undefined, isCurrent)}` : 'TRUE';
  const past = loaded.live.get(rowsTables.type2)?.kind === 'table' ? [rowsTables.type2] : [];
  const { rows, statements } = await deletion(loaded, past, ended);

  const { delivered } = position.state;
  const dropped = presentColumns(loaded).filter(({ name }) => delivered && !delivered.includes(name));
  if (history && dropped.length > 0) {
    // The hash would confirm a guess at those values. Merges have compared values since the columns were dropped.
    const blanks = [...dropped, rowHashColumn].map(({ name }) => `${dialect.quote(name)} = NULL`);
    const hasValue = dropped.map((column) => `${field(dialect, 't', column)} IS NOT NULL`).join(' OR ');
    statements.push(
      `UPDATE ${session.table(rowsTables[history])} AS t SET ${blanks.join(', ')} WHERE ${hasValue}`,
    );
  }
  await commitWithoutRecoveries(loaded, {}, statements);
  // Under "shred", entities follow the current rows by themselves.
  const entities = settings.shred ? 0 : await deleteEntities(loaded);
  return { row: rows + entities, column: dropped.length };
}

async function empty(loaded: LoadedTable): Promise<Purged['removed']> {
  const { position, rowsTables, live } = loaded;
  // If this is cut off, the next load merges the latest state in full, and so puts the entities back.
  await position.commit({ settings: undefined });
  const entities = await deleteEntities(loaded);
  const tables = Object.values(rowsTables).filter((name) => live.get(name)?.kind === 'table');
  const { rows, statements } = await deletion(loaded, tables, 'TRUE');
  const unloaded = { reached: undefined, delivered: undefined, backfill: undefined, casts: undefined };
  await commitWithoutRecoveries(loaded, unloaded, statements);
  return { row: rows + entities };
}

/** Recovery tables are emptied with the rest, so that no fold brings their rows back before they are dropped. */
function commitWithoutRecoveries(
  { session, position }: LoadedTable,
  changes: Partial<LoadState>,
  statements: readonly string[],
): Promise<void> {
  const recoveries = position.state.recoveries.map((table) => ({ ...table, rows: 0, emptiedAt: [] }));
  return position.commit({ ...changes, ...noDiversions, recoveries }, [
    ...statements,
    ...recoveries.map(({ name }) => `DELETE FROM ${session.table(name)} WHERE TRUE`),
  ]);
}
