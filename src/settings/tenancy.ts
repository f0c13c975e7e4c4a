// How each table's rows are tied to their tenants.
import type { TenancySettings, TenantSetting } from './tenancy-fields.ts';

/** UUIDs are the one kind of tenant whose letter case does not count. */
export const uuidPattern = '^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$';

/** A destination's tenants, in order, as the text that a row's tenant is compared with. */
export function tenantsIn(setting: TenantSetting): string[] {
  const uuid = new RegExp(uuidPattern);
  const texts = [setting].flat().map(String);
  return [...new Set(texts.map((text) => (uuid.test(text) ? text.toLowerCase() : text)))].sort();
}

/** A child's columns, and those of its parent that they refer to, in the same order. */
export interface ParentLink {
  readonly parent: string;
  readonly columns: readonly string[];
  readonly referenced: readonly string[];
}

/** What this file needs of a share's settings. */
interface Tenancy {
  readonly tenantColumn?: string;
  readonly included?: Readonly<Record<string, string>>;
  readonly tables: Readonly<Record<string, TenancySettings>>;
}

/** The table and column in `orders.id`. Either may have a dot, so the longest name of a shared table counts. */
export function parseReference(
  { tables }: Tenancy,
  text: string,
): { parent: string; column: string } | undefined {
  for (let dot = text.lastIndexOf('.'); dot > 0; dot = text.lastIndexOf('.', dot - 1)) {
    const parent = text.slice(0, dot);
    if (Object.hasOwn(tables, parent) && dot < text.length - 1)
      return { parent, column: text.slice(dot + 1) };
  }
  return undefined;
}

/** The entries of `tenantVia` that name the same parent are one composite key. */
export function parentLinks(share: Tenancy, table: string): ParentLink[] {
  const links = new Map<string, ParentLink>();
  for (const [own, text] of Object.entries(share.tables[table]?.tenantVia ?? {})) {
    const { parent, column } = parseReference(share, text) ?? {};
    if (parent === undefined || column === undefined) continue;
    const { columns = [], referenced = [] } = links.get(parent) ?? {};
    links.set(parent, { parent, columns: [...columns, own], referenced: [...referenced, column] });
  }
  return [...links.values()];
}

/** A table's parents, their parents, and so on. Among them is the table itself, if they form a circle. */
export function ancestorsOf(share: Tenancy, table: string): string[] {
  const parentsOf = (child: string): string[] => parentLinks(share, child).map(({ parent }) => parent);
  const found = new Set(parentsOf(table));
  for (const ancestor of found) parentsOf(ancestor).forEach((parent) => found.add(parent));
  return [...found];
}

/** The columns of a table that its children refer to. */
export function referencedColumns(share: Tenancy, table: string): string[] {
  const links = Object.keys(share.tables).flatMap((child) => parentLinks(share, child));
  return [...new Set(links.flatMap(({ parent, referenced }) => (parent === table ? referenced : [])))].sort();
}

/** The column that holds a row's tenant, in a table that has one. */
export function tenantColumnOf(share: Tenancy, table: string): string | undefined {
  const { tenantColumn = share.tenantColumn, tenantVia, everyTenant } = share.tables[table] ?? {};
  return tenantVia || everyTenant ? undefined : tenantColumn;
}

/** The tables whose rows are split among tenants, each after its parents. No tenant gets an included one. */
export function splitTables(share: Tenancy): string[] {
  if (share.tenantColumn === undefined) return [];
  return Object.keys(share.tables)
    .filter((table) => !share.tables[table]?.everyTenant && !Object.hasOwn(share.included ?? {}, table))
    .map((table) => ({ table, depth: ancestorsOf(share, table).length }))
    .sort((a, b) => a.depth - b.depth)
    .map(({ table }) => table);
}
