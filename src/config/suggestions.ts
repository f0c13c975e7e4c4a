import { isTime, type Column } from '../core/column.ts';
import type { Method } from '../core/method.ts';

export interface Suggestions {
  /** Only for a declared primary key: `diff` is exact by a key that is unique, which a guessed one may not be. */
  readonly method?: Method;
  readonly key?: readonly string[];
  /** A column that moves when its row changes. */
  readonly updatedAt?: string;
  readonly createdAt?: string;
  readonly deleteFlag?: string;
}

/** Guesses from a table's primary key and its columns' names. A person must confirm them. */
export function suggestSettings({
  columns,
  primaryKey,
}: {
  columns: readonly Column[];
  primaryKey: readonly string[];
}): Suggestions {
  const named = (pattern: RegExp, among: readonly Column[]): string | undefined =>
    among.find(({ name }) => pattern.test(name))?.name;
  const times = columns.filter(({ type }) => isTime(type));
  const id = named(/^id$/i, columns);
  return {
    method: primaryKey.length > 0 ? 'diff' : undefined,
    key: primaryKey.length > 0 ? primaryKey : id === undefined ? undefined : [id],
    updatedAt: named(/update|modif|changed/i, times),
    createdAt: named(/creat|insert|loaded/i, times),
    deleteFlag: named(
      /^_?(is_?)?deleted(_?(at|on))?$/i,
      columns.filter(({ type }) => type.kind !== 'text'),
    ),
  };
}
