// What `luge init --update` adds to a share of the file.
import type { PlacedTable } from '../config/place-tables.ts';
import { tableAsWritten } from '../config/shares-to-yaml.ts';
import type { SettledTable } from '../config/starter-settings.ts';
import { starterTables } from '../config/starter-tables.ts';
import type { Connections } from '../connectors/connections.ts';
import { withSelectedColumns } from '../connectors/selected-columns.ts';
import type { SourceTable } from '../connectors/source.ts';
import { limits } from '../core/limits.ts';
import { qualifiedName } from '../settings/include.ts';
import { includedIn, withIncluded } from '../settings/included-tables.ts';
import type { Share } from '../settings/share.ts';
import { sharedTables } from '../settings/shared-table.ts';
import { tenantColumnOf } from '../settings/tenancy.ts';
import { checkStarterTables, describeTables } from './check-starter-tables.ts';
import { listTables, newTables } from './new-tables.ts';
import { presentTables, readRecord } from './table-record.ts';
import { unlistedTables } from './unlisted-tables.ts';

export interface TablesToAdd {
  readonly tables: readonly SettledTable[];
  /** False for a share that has delivered nothing, to which every table is new. */
  readonly hasBegun: boolean;
}

/** The new tables, and those that were included, which keep their names and settings. */
export async function tablesToAdd(connections: Connections, share: Share): Promise<TablesToAdd> {
  const all = await listTables(connections, share);
  const appeared = await newTables(connections, share, all);
  const record = await readRecord(connections, share);
  const running = Object.entries(includedIn(withIncluded(share, presentTables(record))));
  const included = new Map(
    running.map(([name, { source, settings }]) => [source, { name, settings: tableAsWritten(settings) }]),
  );
  const fresh = new Set(appeared?.map(qualifiedName));
  const wanted = unlistedTables(share, all).filter(
    (table) =>
      included.has(qualifiedName(table)) ||
      (appeared ? fresh.has(qualifiedName(table)) : !table.isAmongLoaded),
  );

  const taken = new Set(
    Object.keys({ ...share.tables, ...share.switchedOff, ...record.included }).map((name) =>
      name.toLowerCase(),
    ),
  );
  const described = await describeTables(connections, share, wanted);
  const starters = starterTables(described, (name) => taken.has(name.toLowerCase())).map((starter) => ({
    ...starter,
    ...included.get(qualifiedName(starter.table)),
  }));
  const parents = starters.length > 0 ? await parentsIn(connections, share) : [];
  const settled = await checkStarterTables(connections, share, starters, parents);

  let room = limits.tablesPerShare - Object.keys(share.tables).length - included.size;
  const tables = settled.map((table) => {
    const takesRoom = !included.has(qualifiedName(table.table)) && !table.obstacle && !table.unplaced;
    return takesRoom && room-- <= 0
      ? { ...table, obstacle: `A share holds ${limits.tablesPerShare} tables. Split it.` }
      : table;
  });
  return { tables, hasBegun: appeared !== undefined };
}

/** The share's tables whose rows are some tenant's, as its settings have it. */
async function parentsIn(connections: Connections, share: Share): Promise<PlacedTable[]> {
  if (share.tenantColumn === undefined) return [];
  const tables = sharedTables(share).filter(({ everyTenant }) => !everyTenant);
  const source = await connections.open('source', share.source);
  const catalog = await source.catalog(tables.map(({ from }) => from));
  const named = (matches: (name: string) => boolean): SourceTable | undefined =>
    catalog.find(({ names }) => names.some(matches));
  return tables.flatMap((settings) => {
    const { name, from } = settings;
    const found =
      named((each) => each === from) ?? named((each) => each.toLowerCase() === from.toLowerCase());
    return found
      ? { name, table: withSelectedColumns(found, settings), column: tenantColumnOf(share, name) }
      : [];
  });
}
