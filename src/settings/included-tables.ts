// A running share has the tables that `include` found among its `tables`, and names them in `included`.
// Its settings as their author wrote them have neither.
import { isIncluded } from './include.ts';
import type { Share } from './share.ts';
import type { TableSettings } from './table.ts';

export interface IncludedTable {
  /** As `qualifiedName` gives it. */
  readonly source: string;
  readonly settings: TableSettings;
}

/** By delivered name. */
export type IncludedTables = Readonly<Record<string, IncludedTable>>;

export function isIncludedTable({ included }: Pick<Share, 'included'>, table: string): boolean {
  return included !== undefined && Object.hasOwn(included, table);
}

export function includedIn(share: Share): IncludedTables {
  return Object.fromEntries(
    Object.entries(share.tables).flatMap(([name, settings]) =>
      isIncludedTable(share, name) ? [[name, { source: share.included![name]!, settings }]] : [],
    ),
  );
}

export function withoutIncluded(share: Share): Share {
  const { included, ...written } = share;
  if (!included) return share;
  const tables = Object.entries(share.tables).filter(([name]) => !isIncludedTable(share, name));
  return { ...written, tables: Object.fromEntries(tables) };
}

/** The tables that a share lists. One that is switched off still holds its name and its source. */
export function listedTables(share: Share): Share['tables'] {
  return { ...withoutIncluded(share).tables, ...share.switchedOff };
}

/** How they are written in its source. */
export function listedSources(share: Share): string[] {
  return Object.entries(listedTables(share)).map(([name, { from }]) => from ?? name);
}

/** Adds those of the tables that still match, and whose name and source the share does not list itself. */
export function withIncluded(share: Share, found: IncludedTables = {}): Share {
  const written = withoutIncluded(share);
  if (!written.include) return written;
  const names = new Set(Object.keys(listedTables(written)).map((name) => name.toLowerCase()));
  const sources = new Set(listedSources(written).map((from) => from.toLowerCase()));
  const kept = Object.entries(found).filter(
    ([name, { source, settings }]) =>
      isIncluded(written.include, source) &&
      !names.has(name.toLowerCase()) &&
      ![source, settings.from ?? name].some((from) => sources.has(from.toLowerCase())),
  );
  return {
    ...written,
    tables: { ...written.tables, ...Object.fromEntries(kept.map(([name, each]) => [name, each.settings])) },
    included: Object.fromEntries(kept.map(([name, { source }]) => [name, source])),
  };
}
