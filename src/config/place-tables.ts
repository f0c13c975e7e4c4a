// Works out from foreign keys how each table's rows are tied to their tenants.
import type { ForeignKey } from '../connectors/foreign-key.ts';
import { includesName } from '../settings/filter.ts';
import type { StarterTable } from './starter-tables.ts';

type NamedTable = Pick<StarterTable, 'name' | 'table'>;

/** A foreign key between two tables of the share, by their delivered names. */
export interface Link extends Pick<ForeignKey, 'columns' | 'referenced' | 'isRequired'> {
  readonly child: string;
  readonly parent: string;
}

/** A table with neither `column` nor `via` could not be placed. */
export interface Placement {
  /** Its own column that holds the tenant. */
  readonly column?: string;
  /** The key that it was placed by. */
  readonly via?: Link;
  /** Its other keys that lead to a tenant. */
  readonly rivals: readonly Link[];
}

/** A table that a share has already, and whose tenants its settings give. */
export interface PlacedTable extends NamedTable, Pick<Placement, 'column'> {}

type Placed = Map<string, Omit<Placement, 'rivals'>>;

export function placeTables(
  tables: readonly NamedTable[],
  keys: readonly ForeignKey[],
  tenantColumn: string,
  parents: readonly PlacedTable[] = [],
): Map<string, Placement> {
  const links = linksAmong([...tables, ...parents], keys);
  const placed = withTenantColumn(tables, links, tenantColumn);
  for (const { name, column } of parents) placed.set(name, { column });
  const leadingOn = (child: string): Link[] =>
    (links.get(child) ?? []).filter(({ parent }) => parent !== child && placed.has(parent));

  // Each round goes one key further, so a path is a shortest one. Keys that may be NULL wait until no other will do.
  for (;;) {
    const open = tables.filter(({ name }) => !placed.has(name));
    const sure = open.flatMap((child) => requiredLink(child, leadingOn(child.name)) ?? []);
    const only = open.map(({ name }) => leadingOn(name)).filter((own) => own.length === 1);
    const next = sure.length > 0 ? sure : only.flat();
    if (next.length === 0) break;
    for (const via of next) {
      const column = via.columns[via.referenced.indexOf(placed.get(via.parent)?.column ?? '')];
      placed.set(via.child, { via, column });
    }
  }
  return new Map(
    tables.map(({ name }) => {
      const { column, via } = placed.get(name) ?? {};
      const rivals = column !== undefined && !via ? [] : leadingOn(name).filter((link) => link !== via);
      return [name, { column, via, rivals }];
    }),
  );
}

/** By child. A key of a table or column that is not shared leads nowhere. */
function linksAmong(tables: readonly NamedTable[], keys: readonly ForeignKey[]): Map<string, Link[]> {
  const byPath = new Map(tables.map((named) => [JSON.stringify(named.table.path), named]));
  const having = (path: readonly string[], wanted: readonly string[]): string | undefined => {
    const { name, table } = byPath.get(JSON.stringify(path)) ?? {};
    const names = table?.columns.map((column) => column.name) ?? [];
    return wanted.every((column) => includesName(names, column)) ? name : undefined;
  };
  const links = new Map<string, Link[]>();
  // A database lets the same key be declared twice.
  for (const key of new Map(keys.map((each) => [JSON.stringify(each), each])).values()) {
    const { columns, referenced, isRequired } = key;
    const [child, parent] = [having(key.table, columns), having(key.parent, referenced)];
    if (child === undefined || parent === undefined) continue;
    links.set(child, [...(links.get(child) ?? []), { child, parent, columns, referenced, isRequired }]);
  }
  return links;
}

/** The tables that have the column, and those that it refers to, such as the table of tenants. */
function withTenantColumn(tables: readonly NamedTable[], links: Map<string, Link[]>, wanted: string): Placed {
  const isIt = (name: string): boolean => includesName([wanted], name);
  const placed: Placed = new Map();
  for (const { name, table } of tables) {
    const column = table.columns.find((each) => isIt(each.name));
    if (column) placed.set(name, { column: column.name });
  }
  for (const { parent, columns, referenced } of [...links.values()].flat()) {
    const column = referenced[columns.findIndex(isIt)];
    if (column !== undefined && (columns.length === 1 || !placed.has(parent))) placed.set(parent, { column });
  }
  return placed;
}

/** Two keys to one parent, such as a sender and a receiver, leave it open whose the row is. */
function requiredLink({ name, table }: NamedTable, links: readonly Link[]): Link | undefined {
  const required = links.filter(({ isRequired }) => isRequired);
  const sole = required.filter((link) =>
    required.every((other) => other === link || other.parent !== link.parent),
  );
  return (
    sole.find(({ parent }) => name.toLowerCase().startsWith(parent.toLowerCase().replace(/(ie)?s$/, ''))) ??
    sole.find(({ columns }) => includesName(columns, table.primaryKey[0] ?? '')) ??
    sole[0]
  );
}
