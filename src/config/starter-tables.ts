import type { SourceTable } from '../connectors/source.ts';
import { limits } from '../core/limits.ts';
import type { TableSettings } from '../settings/table.ts';

export interface StarterTable {
  readonly table: SourceTable;
  /** The name to deliver it under. */
  readonly name: string;
  readonly from: string;
  /** Those that it is delivered under already. */
  readonly settings?: Partial<TableSettings>;
  /** Why it would fail `luge check`, and what to do. */
  readonly obstacle?: string;
}

/** Gives each table a name that suits a folder, and that no other has. */
export function starterTables(
  catalog: readonly SourceTable[],
  isTaken: (name: string) => boolean = () => false,
): StarterTable[] {
  const taken = new Set<string>();
  return catalog.slice(0, limits.tablesPerShare).map((table) => {
    const from = table.names[0] ?? '';
    const plain = from.replace(/[^\p{L}\p{N}_-]+/gu, '_').slice(0, limits.nameLength - 8);
    let name = plain;
    for (
      let copy = 2;
      taken.has(name.toLowerCase()) || isTaken(name) || /^(_luge|__proto__)$/i.test(name);
      copy++
    )
      name = `${plain}_${copy}`;
    taken.add(name.toLowerCase());
    return { table, name, from };
  });
}
