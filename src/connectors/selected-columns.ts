import { LugeError } from '../core/errors.ts';
import { matchName } from '../core/names.ts';
import { describeNeed, neededColumns, selectingSetting } from '../settings/column-selection.ts';
import { includesName } from '../settings/filter.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import type { PlacedColumn, SourceTable } from './read-plan.ts';

const hints = {
  columns: 'If it was renamed, list its new name. If it was dropped, take it off the list.',
  exclude:
    'If it was renamed, list its new name, or its values would be delivered. If it was dropped, take it off the list.',
};

/** The table as if it had only the columns that `columns` and `exclude` let through, in the source's order. */
export function withSelectedColumns<Table extends SourceTable>(table: Table, settings: SharedTable): Table {
  const setting = selectingSetting(settings);
  if (!setting || table.problem) return table;
  const { columns, columnIds, primaryKey, looseText, ungranted = [] } = table;
  const all = [
    ...columns.map(({ name }, place) => ({ name, place, number: columnIds?.numbers[place] })),
    ...ungranted,
  ];
  const listed = (settings[setting] ?? []).map((name) =>
    matchName<PlacedColumn>(name, {
      among: all,
      spellings: (column) => [column.name],
      code: 'column-not-found',
      missing: `"${setting}" lists a column that "${settings.from}" does not have:`,
      hint: hints[setting],
    }),
  );
  const leftOut = all.filter((column) => listed.includes(column) === (setting === 'exclude'));
  if (setting === 'columns') requireGranted(listed, table, settings);

  const isKept = (name: string): boolean => !leftOut.some((column) => column.name === name);
  const kept = columns.filter(({ name }) => isKept(name));
  requireNeeded(kept, leftOut, settings);
  return {
    ...table,
    columns: kept,
    columnIds: columnIds && {
      ...columnIds,
      numbers: columnIds.numbers.filter((_, place) => isKept(columns[place]!.name)),
    },
    primaryKey: primaryKey.every(isKept) ? primaryKey : [],
    looseText: looseText?.filter(isKept),
    ungranted: ungranted.filter(({ name }) => isKept(name)),
    leftOut,
  };
}

function requireGranted(listed: readonly PlacedColumn[], table: SourceTable, { from }: SharedTable): void {
  const refused = table.ungranted?.find((column) => listed.includes(column));
  if (!refused) return;
  throw new LugeError(
    'access-denied',
    `The connection's user may not read the column "${refused.name}" of "${from}".`,
    'Grant it SELECT on that column, or take it out of "columns".',
  );
}

type Named = readonly { readonly name: string }[];

/** Finds what the settings alone could not show: one column under two spellings. */
function requireNeeded(kept: Named, leftOut: Named, settings: SharedTable): void {
  const has = (columns: Named, wanted: string): boolean =>
    includesName(
      columns.map(({ name }) => name),
      wanted,
    );
  const lost = neededColumns(settings).find(({ name }) => has(leftOut, name) && !has(kept, name));
  if (!lost) return;
  throw new LugeError(
    'config-invalid',
    `"${selectingSetting(settings)}" of "${settings.name}" ${describeNeed(lost)}.`,
    'Keep the column, or change that setting.',
  );
}
