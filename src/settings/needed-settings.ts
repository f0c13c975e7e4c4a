import { methods } from '../core/method.ts';
import { includesName } from './filter.ts';
import { strategies } from './merges.ts';
import type { TableSettings } from './table.ts';

export type Need = 'key' | 'cursor';

/** Which of the two a table that is read from a database cannot do without. */
export function needsOf({ method, merge, shred }: TableSettings): Need[] {
  return [
    ...methods[method].needs,
    ...(merge === 'auto' ? [] : strategies[merge].needs),
    ...(shred ? (['key'] as const) : []),
  ];
}

/** Why a delete flag would mark nearly every row. Shares that were running with one must go on, so the file may have it. */
export function flagClash(table: TableSettings): string | undefined {
  const { deleteFlag } = table;
  if (deleteFlag === undefined) return undefined;
  const need = needsOf(table).find((each) => includesName(table[each] ?? [], deleteFlag));
  return (
    need &&
    `"${deleteFlag}" is both the ${need} and the delete flag, so every row in which it is set would count as deleted.`
  );
}
