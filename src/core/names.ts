import { distance } from 'fastest-levenshtein';
import { LugeError, type ErrorCode } from './errors.ts';

/** The known name that a mistyped one most likely meant, if any is close. */
export function nearest(name: string, known: readonly string[]): string | undefined {
  const [best] = known
    .map((candidate) => ({ candidate, edits: distance(name.toLowerCase(), candidate.toLowerCase()) }))
    .sort((a, b) => a.edits - b.edits);
  return best && best.edits <= Math.max(2, name.length / 2) ? best.candidate : undefined;
}

/** Such as "a, b, c and 4997 more". */
export function firstNames(names: readonly string[], most = 3): string {
  return `${names.slice(0, most).join(', ')}${names.length > most ? ` and ${names.length - most} more` : ''}`;
}

export interface Lookup<T> {
  readonly among: readonly T[];
  readonly spellings: (item: T) => readonly string[];
  readonly code: ErrorCode;
  /** The start of the message for no match, such as `orders has no column`. */
  readonly missing: string;
  readonly hint: string;
}

/** Matches exactly first, then ignoring case where that is unambiguous. */
export function matchName<T>(name: string, { among, spellings, code, missing, hint }: Lookup<T>): T {
  const exact = among.find((item) => spellings(item).includes(name));
  if (exact) return exact;
  const folded = name.toLowerCase();
  const [match, ...rivals] = among.filter((item) => spellings(item).some((s) => s.toLowerCase() === folded));
  if (match && rivals.length === 0) return match;
  if (match) {
    const options = [match, ...rivals].map((item) => `"${spellings(item)[0]}"`).join(' or ');
    throw new LugeError(code, `"${name}" could be ${options}.`, 'Write the name in its exact letter case.');
  }
  const close = nearest(name, among.flatMap(spellings));
  throw new LugeError(code, `${missing} "${name}".`, close ? `Did you mean "${close}"?` : hint);
}

export function matchColumn<T extends { name: string }>(
  name: string,
  columns: readonly T[],
  table: string,
): T {
  return matchName(name, {
    among: columns,
    spellings: (column) => [column.name],
    code: 'column-not-found',
    missing: `Table "${table}" has no column`,
    hint: `Its columns include ${columns
      .slice(0, 20)
      .map((column) => column.name)
      .join(', ')}.`,
  });
}
