import type { TableName } from '../connectors/source.ts';
import { loadsTableName } from '../connectors/target.ts';
import { isLeftOut, qualifiedName } from '../settings/include.ts';
import { listedSources } from '../settings/included-tables.ts';
import type { Share } from '../settings/share.ts';

/** Its working tables, and the samples of `luge check --deep`. */
const ownName = /^(_luge_|luge_check_[0-9a-f]{8})/i;

export interface UnlistedTable extends TableName {
  /** Whether Luge loads into its schema. To share it could then send rows round in a circle. */
  readonly isAmongLoaded: boolean;
}

/** The source's tables that a share neither lists nor leaves out by a pattern, and that are not named as Luge's own. */
export function unlistedTables(share: Share, all: readonly TableName[]): UnlistedTable[] {
  const schemaOf = ({ path }: TableName): string => JSON.stringify(path.slice(0, -1));
  const loaded = new Set(
    all.filter(({ path }) => path.at(-1)?.toLowerCase() === loadsTableName).map(schemaOf),
  );
  const spelled = new Set(all.flatMap(({ names }) => names));
  // As a table is looked up: exactly first, and otherwise in any letter case.
  const exact = new Set(listedSources(share));
  const loose = new Set([...exact].filter((from) => !spelled.has(from)).map((from) => from.toLowerCase()));
  return all
    .filter(({ names }) => !names.some((name) => exact.has(name) || loose.has(name.toLowerCase())))
    .filter(
      (table) => !ownName.test(table.path.at(-1) ?? '') && !isLeftOut(share.include, qualifiedName(table)),
    )
    .map((table) => ({ ...table, isAmongLoaded: loaded.has(schemaOf(table)) }));
}
