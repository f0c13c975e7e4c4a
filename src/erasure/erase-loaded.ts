// Deletes an erasure's rows from a database: from current, history, recovery and shredded tables.
import type { Field } from '../core/column.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { rootIdOf } from '../destinations/database/iglu/roots.ts';
import { countSetAside, isFromRoot } from '../destinations/database/iglu/shredded-tables.ts';
import type { LoadState } from '../destinations/database/load-state.ts';
import { liveHistory, placeOf, type LoadedTable } from '../destinations/database/loaded-table.ts';
import { historyPlans } from '../destinations/database/merge/plans.ts';
import { looksOurs } from '../destinations/database/ownership.ts';
import { liveColumn } from '../destinations/database/schema/migrate.ts';
import type { Engine } from '../engine/engine.ts';
import { includesName } from '../settings/filter.ts';
import { historyNames } from '../settings/merges.ts';
import {
  countMatching,
  deleteMatching,
  hasUntoldRows,
  keysMatch,
  orphanMatches,
  stageMatches,
  type TableToErase,
} from './target-match.ts';
import { tellsAll, usableOn, valueName, type ValueSet } from './value-set.ts';

export interface LoadedToErase {
  readonly loaded: LoadedTable;
  readonly sets: readonly ValueSet[];
  /** Those of its parents, by their names in the share. */
  readonly parents: ReadonlyMap<string, readonly TableToErase[]>;
}

const always = (): string[] => [];

/** The tables with a shared table's rows. It must be called for all children before a parent's row is deleted. */
export async function tablesToErase(engine: Engine, task: LoadedToErase): Promise<TableToErase[]> {
  const { loaded, sets, parents } = task;
  const { session, position, live, rowsTables } = loaded;
  const { dialect } = session;
  const { state } = position;
  const isAsDelivered = (table: string, column: Field): boolean =>
    liveColumn(dialect, live.get(table)!, column.name)?.type === dialect.typeName(column.type) &&
    !isRewritten(state, column);
  const main = historyNames
    .filter((history) => isOwnTable(loaded, rowsTables[history]))
    .map((history) => ({
      name: rowsTables[history],
      columns: state.columns.filter((column) => isAsDelivered(rowsTables[history], column)),
      current: (row: string) =>
        history === liveHistory(loaded) ? historyPlans[history].current(dialect, row) : ['1 = 0'],
    }));
  const recoveries = state.recoveries.map(({ name, shape }) => ({
    name,
    columns: shape.columns,
    current: always,
  }));
  const tables = await mapConcurrently([...main, ...recoveries], 1, async (table) => {
    const own = await stageMatches(session, engine, sets, table.columns);
    const inherited = await orphanMatches(session, sets, table.columns, parents);
    const isSearchable = tellsAll(sets, table.columns);
    const found = { ...table, matches: [...own, ...inherited], isSearchable, only: always };
    return table.name === rowsTables.type2 ? withWholeHistory(task, found) : found;
  });
  return [...tables, ...(await entityTables(engine, task))];
}

/** A name that Luge would use may be that of someone else's table. */
function isOwnTable({ session, position, live }: LoadedTable, name: string): boolean {
  const found = live.get(name);
  return found?.kind === 'table' && position.state.created.includes(name) && looksOurs(session, found);
}

/** A history can reach further back than the share's folder: to rows whose keys that has lost, or to the key's earlier name. */
async function withWholeHistory({ loaded, sets }: LoadedToErase, table: TableToErase): Promise<TableToErase> {
  const { session, position } = loaded;
  const key = usableOn(sets, table.columns).find(({ set }) => set.keys);
  if (!key) return table;
  const { columns, delivered } = position.state;
  const hasFormerColumns = delivered !== undefined && columns.some(({ name }) => !delivered.includes(name));
  const isSearchable = table.isSearchable && !(hasFormerColumns && (await hasUntoldRows(session, table)));
  const others = key.set.keys === 'some' ? [await keysMatch(session, table, key.fields)] : [];
  return { ...table, matches: [...table.matches, ...others], isSearchable };
}

/** Gives `note` each table's count before it deletes. */
export async function eraseLoaded(
  loaded: LoadedTable,
  tables: readonly TableToErase[],
  note: (table: string, rows: number) => Promise<void>,
): Promise<void> {
  const { session, position } = loaded;
  for (const table of tables.filter(({ matches }) => matches.length > 0)) {
    const rows = await countMatching(session, table, table.only('t'));
    if (rows === 0) continue;
    await note(placeOf({ session, name: table.name }), rows);
    const current = await countMatching(session, table, [...table.only('t'), ...table.current('t')]);
    const recoveries = position.state.recoveries.map((recovery) =>
      recovery.name === table.name ? { ...recovery, rows: Math.max(0, recovery.rows - rows) } : recovery,
    );
    // A current row may be a new one under the same key. A merge in full brings that back.
    await position.commit(
      { recoveries, ...(current > 0 && { settings: undefined }) },
      deleteMatching(session, table),
    );
  }
  await countSetAside(loaded);
}

/** Whether a column's values go through a cast in the user's own SQL. */
function isRewritten({ casts = [] }: LoadState, { name }: Field): boolean {
  return casts.some(({ column, sql }) => sql !== undefined && includesName([column], name));
}

async function entityTables(engine: Engine, { loaded, sets }: LoadedToErase): Promise<TableToErase[]> {
  const { session, position, settings } = loaded;
  const recorded = (position.state.shredded ?? []).map(({ name }) => name);
  if (recorded.length === 0) return [];
  const key = settings.key ?? [];
  const roots = sets.flatMap((set): ValueSet[] => {
    if (set.columns.length === 0) return [set];
    const places = key.map((name) => set.columns.findIndex((own) => includesName([own], name)));
    if (set.columns.length !== key.length || places.includes(-1)) return [];
    const values = `SELECT ${rootIdOf(places.map(valueName))} AS ${valueName(0)} FROM (${set.values})`;
    return [{ columns: ['root_id'], values }];
  });
  const columns = [{ name: 'root_id', type: { kind: 'text' } }] as const;
  const matches = await stageMatches(session, engine, roots, columns);
  const only = (row: string): string[] => [isFromRoot(loaded, row)];
  return [...(await session.describe(recorded)).keys()].map((name) => ({
    name,
    columns,
    matches,
    isSearchable: matches.length > 0,
    only,
    current: always,
  }));
}
