// The ways in which each of a source's tables could be tied to its tenants, worked out as `luge init` does.
import { placeTables } from '../config/place-tables.ts';
import type { ForeignKey } from '../connectors/foreign-key.ts';
import type { SourceTable } from '../connectors/source.ts';
import type { Share } from '../settings/share.ts';
import { tenantColumnOf } from '../settings/tenancy.ts';
import { hasOneSpelling } from '../tenants/tenancy-plan.ts';
import type { CatalogTies } from './schemas/catalog.ts';

/** In the order of `tables`. Nothing is suggested for a table whose rows could belong to two parents. */
export function catalogTies(
  share: Share,
  tenantColumn: string,
  tables: readonly SourceTable[],
  keys: readonly ForeignKey[],
): CatalogTies[] {
  const named = tables.map((table) => ({ name: table.names[0] ?? '', table }));
  const bySpelling = new Map(
    named.flatMap((each) => each.table.names.map((name) => [name.toLowerCase(), each])),
  );
  const shared = Object.entries(share.tables).flatMap(([name, { from = name, everyTenant }]) => {
    const found = bySpelling.get(from.toLowerCase());
    return found && !everyTenant ? { ...found, column: tenantColumnOf(share, name) } : [];
  });
  const placements = placeTables(named, keys, tenantColumn, shared);
  return named.map(({ name, table }) => {
    const { column, via, rivals = [] } = placements.get(name) ?? {};
    const isSure = rivals.length === 0;
    return {
      columns: table.columns.filter(hasOneSpelling).map((each) => each.name),
      suggestedColumn: isSure ? column : undefined,
      keys: [...(via ? [via] : []), ...rivals].map(({ parent, columns, referenced }) => ({
        parent,
        columns,
        referenced,
        isSuggested: isSure && column === undefined,
      })),
    };
  });
}
