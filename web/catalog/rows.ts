import { limits } from '../../src/core/limits.ts';
import type { CatalogTable } from '../../src/server/schemas/catalog.ts';
import { isIncludedTable } from '../../src/settings/included-tables.ts';
import type { Share } from '../../src/settings/share.ts';
import type { TableEdits } from '../../src/settings/table-edits.ts';
import type { TableSettings } from '../../src/settings/table.ts';
import { tiesOf, type Tie } from './ties.ts';

/** A line of the catalog: a table of the share, or one of the source's that could be. */
export interface Row {
  /** The name that it is, or would be, delivered under. */
  readonly name: string;
  readonly from: string;
  /** Of a table that is shared or switched off. */
  readonly saved?: TableSettings;
  readonly isShared?: boolean;
  /** `include` shares it, so it has no settings to edit. */
  readonly isIncluded?: boolean;
  /** Absent until the source has been read, and where the source has no such table. */
  readonly source?: CatalogTable;
  /** The ways to say whose its rows are. Only in a share with tenants. */
  readonly ties?: readonly Tie[];
}

/** The shared tables, those that are switched off, and then the rest. Every edit has a row, whatever has changed since. */
export function catalogRows(
  share: Share,
  tables: readonly CatalogTable[],
  edits: TableEdits = new Map(),
): Row[] {
  const spellings = tables.flatMap((table) => table.names.map((name) => [name, table] as const));
  const exact = new Map(spellings);
  const folded = new Map(spellings.map(([name, table]) => [name.toLowerCase(), table]));
  const located = (name: string, from: string): Row => ({
    name,
    from,
    source: exact.get(from) ?? folded.get(from.toLowerCase()),
  });
  const listed = Object.entries({ ...share.tables, ...share.switchedOff }).map(([name, saved]) => ({
    ...located(name, saved.from ?? name),
    saved,
    isShared: Object.hasOwn(share.tables, name),
    isIncluded: isIncludedTable(share, name),
  }));
  const used = new Set(listed.map(({ source }) => source));
  const taken = new Set(listed.map(({ name }) => name.toLowerCase()));
  const others = tables
    .filter((source) => !used.has(source))
    .map((source) => {
      const [from = ''] = source.names;
      return { name: takeName(from, taken), from, source };
    });
  const names = new Set([...listed, ...others].map(({ name }) => name));
  const strays = [...edits].flatMap(([name, edit]) =>
    names.has(name) ? [] : located(name, edit?.from ?? name),
  );
  return withTies(share, [...listed, ...strays, ...others]);
}

function withTies({ tenantColumn }: Share, rows: Row[]): Row[] {
  if (tenantColumn === undefined) return rows;
  const names = new Map(rows.toReversed().map(({ source, name }) => [source?.names[0], name]));
  return rows.map((row) => ({ ...row, ties: tiesOf(row, tenantColumn, names) }));
}

/** A name that can be a folder, and that no other table has in any letter case. */
function takeName(from: string, taken: Set<string>): string {
  const plain = from
    .slice(0, limits.nameLength - 8)
    .replace(/^[.\s]|[.\s]$|[/\\\p{Cc}]/gu, '_')
    .replace(/^(_luge|__proto__)$/i, '$1_');
  let name = plain;
  for (let count = 2; taken.has(name.toLowerCase()); count++) name = `${plain}_${count}`;
  taken.add(name.toLowerCase());
  return name;
}
