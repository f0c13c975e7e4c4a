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
  path = [],
}: {
  columns: readonly Column[];
  primaryKey: readonly string[];
  path?: readonly string[];
}): Suggestions {
  const named = (pattern: RegExp, among: readonly Column[]): string | undefined =>
    among.find(({ name }) => pattern.test(name))?.name;
  const times = columns.filter(({ type }) => isTime(type));
  const stamp = (verb: string): string | undefined => rowStamp(verb, times, path.at(-1) ?? '');
  const id = named(/^id$/i, columns);
  return {
    method: primaryKey.length > 0 ? 'diff' : undefined,
    key: primaryKey.length > 0 ? primaryKey : id === undefined ? undefined : [id],
    updatedAt: stamp('updated?|mod(ified|ification|ify)?|changed?'),
    createdAt: stamp('creat(ed?|ion)|insert(ed|ion)?|loaded'),
    deleteFlag: named(
      /^_?(is_?)?deleted(_?(at|on))?$/i,
      columns.filter(({ type }) => type.kind !== 'text'),
    ),
  };
}

/** Words that name no one thing within a row. */
const general =
  'row|record|last|sys|system|db|etl|dw|meta|src|source|at|on|when|date|time|stamp|ts|tstamp|dt|dttm|utc';

/**
 * The time at which something happened to the whole row, as `updated_at` or `order_updated_at` in `orders`. As a
 * cursor, `password_changed_at` would miss every other change, so it is never suggested.
 */
function rowStamp(verb: string, times: readonly Column[], table: string): string | undefined {
  const letters = (name: string): string => name.toLowerCase().replace(/[^a-z]/g, '');
  const own = letters(table).replace(/(ie|e)?s$/, '');
  const patterns = ['', `${own}(y|ies|e|es|s)?`].map(
    (prefix) => new RegExp(`^${prefix}(${general})*(${verb})(${general})*$`),
  );
  return patterns.flatMap((pattern) => times.filter(({ name }) => pattern.test(letters(name))))[0]?.name;
}
