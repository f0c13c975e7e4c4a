import type { Connections } from '../../connectors/connections.ts';
import type { LiveTable, TargetSession } from '../../connectors/target.ts';
import type { Job } from '../../core/job.ts';
import { deliveredName } from '../../settings/destination.ts';
import { historyNames, type HistoryName } from '../../settings/merges.ts';
import type { Destination, SharedTable } from '../../settings/shared-table.ts';
import type { LoadState } from './load-state.ts';
import { loadsTable, Position, readPositions, type PositionRecord } from './position.ts';
import { rowsTablesOf, type RowsTables } from './rows-tables.ts';

/** A share's table as it stands in one destination. */
export interface LoadedTable {
  readonly session: TargetSession;
  readonly settings: SharedTable;
  readonly destination: Destination;
  /** What readers query. */
  readonly name: string;
  readonly rowsTables: RowsTables;
  readonly position: Position;
  /** Those of its tables and views that exist, by name. */
  readonly live: ReadonlyMap<string, LiveTable>;
}

/** Some of a share's tables, and a destination of theirs that is a database. */
export interface TablesInTarget {
  readonly connections: Connections;
  readonly destination: Destination;
  readonly tables: readonly SharedTable[];
}

/** Opens a session on a destination, and looks up all the tables with a few queries. */
export async function withLoadedTables<T>(
  { connections, destination, tables }: TablesInTarget,
  access: 'read' | 'write',
  job: Job,
  work: (loaded: LoadedTable[], session: TargetSession) => T | Promise<T>,
): Promise<T> {
  const target = await connections.open('target', destination.connection);
  return target.session({ schema: destination.schema, readOnly: access === 'read' }, job, async (session) =>
    work(await lookUp(session, destination, tables), session),
  );
}

export interface TableInTarget extends Omit<TablesInTarget, 'tables'> {
  readonly table: SharedTable;
}

export function withLoadedTable<T>(
  { table, ...rest }: TableInTarget,
  access: 'read' | 'write',
  job: Job,
  work: (loaded: LoadedTable) => Promise<T>,
): Promise<T> {
  return withLoadedTables({ ...rest, tables: [table] }, access, job, ([loaded]) => work(loaded!));
}

async function lookUp(
  session: TargetSession,
  destination: Destination,
  tables: readonly SharedTable[],
): Promise<LoadedTable[]> {
  const named = tables.map((settings) => ({ settings, name: deliveredName(destination, settings.name) }));
  const names = named.map(({ name }) => name);
  const hasLoads = (await session.describe([loadsTable.name])).has(loadsTable.name);
  const recorded =
    hasLoads && names.length > 0 ? await readPositions(session, names) : new Map<string, PositionRecord>();
  const stateOf = (name: string): LoadState | undefined =>
    recorded.get(session.dialect.storedName(name))?.state;
  const rowsTablesFor = (name: string): RowsTables => rowsTablesOf(name, destination, stateOf(name)?.created);
  // Looked up after the positions, or a table that another load creates in between would seem to have been dropped.
  const found = await session.describe([
    ...names.flatMap((name) => Object.values(rowsTablesFor(name))),
    ...[...recorded.values()].flatMap(({ state }) => state?.recoveries.map(({ name }) => name) ?? []),
  ]);
  return named.map(({ settings, name }) => {
    const row = recorded.get(session.dialect.storedName(name));
    const state = row?.state ?? {
      owner: ownerOf(settings, destination),
      created: [],
      columns: [],
      recoveries: [],
    };
    // `orders_history` is a table like any other, unless `orders` needs the name or has made it.
    const rowsTables = rowsTablesFor(name);
    const own = [name, rowsTables[settings.history], ...state.created];
    const live = new Map(own.flatMap((name) => (found.has(name) ? [[name, found.get(name)!] as const] : [])));
    const position = new Position(session, name, row, withoutDroppedTables(state, rowsTables, live));
    return { session, settings, destination, name, rowsTables, position, live };
  });
}

export function ownerOf({ share }: Pick<SharedTable, 'share'>, destination: Destination): string {
  return `${share}/${destination.name}`;
}

/** What is known of a loaded table from its position alone. */
export type RecordedTable = Pick<LoadedTable, 'session' | 'name' | 'position'>;

/** How a table is called in a receipt. */
export function placeOf({ session, name }: Pick<LoadedTable, 'session' | 'name'>): string {
  return `"${session.dialect.storedName(name)}" in ${session.schema}`;
}

/** The history option that the live tables are laid out for, whatever the setting is now. */
export function liveHistory({
  rowsTables,
  live,
}: Pick<LoadedTable, 'rowsTables' | 'live'>): HistoryName | undefined {
  const holdsRows = (history: HistoryName): boolean => live.get(rowsTables[history])?.kind === 'table';
  return holdsRows('type1') ? 'type1' : historyNames.find(holdsRows);
}

/** Corrects the recorded state for tables that someone has dropped. */
function withoutDroppedTables(
  state: LoadState,
  rowsTables: RowsTables,
  live: LoadedTable['live'],
): LoadState {
  const recoveries = state.recoveries.filter((recovery) => live.has(recovery.name));
  if (!liveHistory({ rowsTables, live }))
    return { ...state, recoveries, settings: undefined, columns: [], delivered: undefined, casts: undefined };
  // Rows that the main table lacks may have gone with a recovery table, so the latest state is loaded again.
  const lostRows = state.diverted && recoveries.length < state.recoveries.length;
  return { ...state, recoveries, settings: lostRows ? undefined : state.settings };
}
