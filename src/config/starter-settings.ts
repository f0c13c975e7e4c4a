// What `luge init` sets on each table: whose its rows are, and which columns stay in the source.
import type { ForeignKey } from '../connectors/foreign-key.ts';
import { LugeError } from '../core/errors.ts';
import { nearest } from '../core/names.ts';
import { tenancyColumns } from '../settings/column-selection.ts';
import { includesName } from '../settings/filter.ts';
import { tableSettings, type TableSettings } from '../settings/table.ts';
import { likelySecrets } from './likely-secrets.ts';
import { placeTables, type Link, type PlacedTable, type Placement } from './place-tables.ts';
import type { StarterTable } from './starter-tables.ts';

export interface SettledTable extends StarterTable {
  readonly settings: Partial<TableSettings>;
  /** What a person should confirm, as sentences. */
  readonly remarks: readonly string[];
  /** Why there is no telling whose its rows are, and a setting that would say. It is then not shared. */
  readonly unplaced?: { readonly reason: string; readonly example: Partial<TableSettings> };
}

export interface StarterTenancy {
  readonly column: string;
  readonly keys: readonly ForeignKey[];
  /** Given where the tables are added to a share. */
  readonly parents?: readonly PlacedTable[];
}

export function settleTables(starters: readonly StarterTable[], tenancy?: StarterTenancy): SettledTable[] {
  const readable = starters.filter(({ obstacle }) => obstacle === undefined);
  if (tenancy && !tenancy.parents && readable.length > 0) requireColumn(readable, tenancy.column);
  const placements = tenancy && placeTables(readable, tenancy.keys, tenancy.column, tenancy.parents);
  const placed = starters.map((starter): SettledTable => {
    const { name, from } = starter;
    const table = { ...starter, settings: starter.settings ?? (name === from ? {} : { from }), remarks: [] };
    const placement = placements?.get(name);
    return tenancy && placement ? withPlacement(table, placement, tenancy.column) : table;
  });
  const share = {
    tenantColumn: tenancy?.column,
    tables: Object.fromEntries([
      ...(tenancy?.parents ?? []).map(({ name }) => [name, tableSettings.parse({})] as const),
      ...placed.map(({ name, settings }) => [name, tableSettings.parse(settings)] as const),
    ]),
  };
  return placed.map((table) =>
    table.obstacle === undefined ? withoutSecrets(table, () => tenancyColumns(share, table.name)) : table,
  );
}

function requireColumn(tables: readonly StarterTable[], column: string): void {
  const names = [...new Set(tables.flatMap(({ table }) => table.columns.map(({ name }) => name)))];
  if (includesName(names, column)) return;
  const close = nearest(column, names);
  throw new LugeError(
    'column-not-found',
    `No table that Luge can read has a column "${column}".`,
    close
      ? `Did you mean "${close}"?`
      : 'Give --tenant-column the column that says which customer a row belongs to.',
  );
}

function withPlacement(
  table: SettledTable,
  { column, via, rivals }: Placement,
  shared: string,
): SettledTable {
  const others = rivals.map(describeLink).join(' or ');
  if (column === undefined && !via) {
    const unplaced = rivals[0]
      ? {
          reason: `Its rows could belong to ${others}. Choose one with "tenantVia".`,
          example: tiedBy(rivals[0]),
        }
      : {
          reason: `It has no ${shared}, and no foreign key that leads to one. Give it "tenantColumn" or "tenantVia", or "everyTenant" if every tenant may see all its rows.`,
          example: { everyTenant: true },
        };
    return { ...table, unplaced };
  }
  const own = column === undefined || includesName([shared], column) ? {} : { tenantColumn: column };
  const tie = column === undefined && via ? tiedBy(via) : own;
  const remarks = [
    via && others && `Placed by ${describeLink(via)}, though its rows could also belong to ${others}.`,
    via && !via.isRequired && `A row whose ${via.columns.join(' or ')} is NULL goes to no tenant.`,
  ].flatMap((remark) => remark || []);
  return { ...table, settings: { ...table.settings, ...tie }, remarks };
}

function tiedBy({ parent, columns, referenced }: Link): Pick<TableSettings, 'tenantVia'> {
  return {
    tenantVia: Object.fromEntries(columns.map((name, index) => [name, `${parent}.${referenced[index]}`])),
  };
}

function describeLink({ parent, columns }: Link): string {
  return `${parent} (${columns.join(', ')})`;
}

function withoutSecrets(starter: SettledTable, tenancy: () => readonly { name: string }[]): SettledTable {
  const { columns, primaryKey } = starter.table;
  const secrets = likelySecrets(columns);
  if (secrets.length === 0) return starter;
  const keys = [...primaryKey, ...tenancy().map(({ name }) => name)];
  const kept = secrets.filter((name) => includesName(keys, name));
  const exclude = secrets.filter((name) => !kept.includes(name));
  if (exclude.length === columns.length)
    return { ...starter, obstacle: 'All its columns look like secrets.' };
  const remarks = [
    exclude.length > 0 && `Likely secrets, which "exclude" keeps in the source: ${exclude.join(', ')}.`,
    kept.length > 0 && `Likely secrets that ARE shared, as they are keys: ${kept.join(', ')}.`,
  ].filter((remark) => remark !== false);
  const settings = { ...starter.settings, ...(exclude.length > 0 && { exclude }) };
  return { ...starter, settings, remarks: [...starter.remarks, ...remarks] };
}
