import { LugeError } from '../core/errors.ts';
import { isTracked } from '../core/method.ts';
import { parseSize } from '../core/quantities.ts';
import { deliveredName, receives, type DestinationSettings } from './destination.ts';
import type { FormatSettings } from './format.ts';
import { isIncludedTable } from './included-tables.ts';
import { rowsTableName } from './load.ts';
import type { Share } from './share.ts';
import { inheritShred } from './shred.ts';
import type { TableSettings } from './table.ts';

/** All that work on one table needs to know, with what it inherits from its share filled in. */
export interface SharedTable extends TableSettings {
  readonly share: string;
  readonly name: string;
  readonly source: string;
  readonly from: string;
  /** The connection that holds the table's delivery folder: the store, or the source where that is one. */
  readonly store: string;
  /** The path of ROOT within `store`, with no slash at either end; may be empty. */
  readonly root: string;
  /** The table's folder under ROOT. */
  readonly folder: string;
  /** True where someone else delivers the folder, and Luge only reads it. */
  readonly received: boolean;
  /** Set where `include` found it. */
  readonly isIncluded?: true;
  readonly schedule: string;
  readonly format: FormatSettings;
  readonly maxRetainedWal?: Share['maxRetainedWal'];
  readonly onSchemaChange: Share['onSchemaChange'];
}

/** A destination, with its name. */
export interface Destination extends DestinationSettings {
  readonly name: string;
  /** Its tables whose history table would have another table's name: `orders`, if it also gets `orders_history`. */
  readonly historyTaken?: readonly string[];
}

export function sharedTable(share: Share, name: string): SharedTable {
  const table = Object.hasOwn(share.tables, name) ? share.tables[name] : undefined;
  if (!table) {
    throw new LugeError(
      'usage',
      `Share "${share.name}" has no table "${name}".`,
      'Run "luge status" to list its tables.',
    );
  }
  const from = table.from ?? name;
  const received = share.store === undefined;
  return {
    ...table,
    share: share.name,
    name,
    source: share.source,
    from,
    store: share.store ?? share.source,
    root: rootOf(share),
    folder: received ? from : name,
    received,
    ...(isIncludedTable(share, name) && { isIncluded: true }),
    schedule: share.schedule,
    format: share.format,
    maxRetainedWal: share.maxRetainedWal,
    onSchemaChange: table.onSchemaChange ?? share.onSchemaChange,
    maxAutoBackfillBytes: table.maxAutoBackfillBytes ?? share.maxAutoBackfillBytes,
    maxRemoved: table.maxRemoved ?? share.maxRemoved,
    keepVersions: table.keepVersions ?? share.keepVersions,
    compactAfter: table.compactAfter ?? share.compactAfter,
    adopt: table.adopt ?? share.adopt,
    shred: inheritShred(share, table),
  };
}

/** A received folder starts at its connection's own root, as the sender chose its name. */
export function rootOf(share: Pick<Share, 'name' | 'store' | 'prefix'>): string {
  return trimSlashes(share.prefix ?? (share.store === undefined ? '' : share.name));
}

export function maxRetainedWal(settings: Pick<Share, 'maxRetainedWal'>): number {
  return parseSize(settings.maxRetainedWal ?? '10GB');
}

/** The names of the tables that the share reads by change tracking. */
export function trackedTables({ store, tables }: Share): string[] {
  return Object.keys(tables).filter((name) => store !== undefined && isTracked(tables[name]!));
}

/** The path of ROOT within a destination that is a store. */
export function destinationRoot({ prefix }: DestinationSettings, share: string): string {
  return trimSlashes(prefix ?? share);
}

function trimSlashes(path: string): string {
  return path.split('/').filter(Boolean).join('/');
}

/** Given a table, the other tables' settings are left out, to keep payloads small. */
export function destinationOf(share: Share, name: string, table?: string): Destination {
  const settings = Object.hasOwn(share.destinations, name) ? share.destinations[name] : undefined;
  const own = table === undefined ? undefined : settings?.tables?.[table];
  if (settings) {
    const tables = own && table ? { [table]: own } : settings.tables;
    return { ...settings, name, tables, ...historyTaken(share, settings, table) };
  }
  throw new LugeError(
    'usage',
    `Share "${share.name}" has no destination "${name}".`,
    'Run "luge status" to list them.',
  );
}

function historyTaken(share: Share, settings: DestinationSettings, only?: string): Partial<Destination> {
  const delivered = (tables: string[]): string[] =>
    tables.filter((table) => receives(settings, table, share)).map((table) => deliveredName(settings, table));
  const all = delivered(Object.keys(share.tables));
  const folded = new Set(all.map((name) => name.toLowerCase()));
  const taken = (only === undefined ? all : delivered([only])).filter((name) =>
    folded.has(rowsTableName(name, 'type2').toLowerCase()),
  );
  return taken.length > 0 ? { historyTaken: taken } : {};
}

/** These tables of a share, or all of them. */
export function sharedTables(
  share: Share,
  names: readonly string[] = Object.keys(share.tables),
): SharedTable[] {
  return names.map((name) => sharedTable(share, name));
}

/** The share's tables that a destination gets. */
export function receivedTables(share: Share, destination: DestinationSettings): SharedTable[] {
  return sharedTables(share).filter(({ name }) => receives(destination, name, share));
}

/** The names under which it gets them. */
export function deliveredNames(share: Share, destination: DestinationSettings): string[] {
  return receivedTables(share, destination).map(({ name }) => deliveredName(destination, name));
}
