// The patterns of `include`, and which of a source's tables they mean.
import { z } from 'zod';
import { limits } from '../core/limits.ts';

/** What could match nothing is refused, as a pattern that fails to leave a table out would share it. */
const pattern = z
  .string()
  .max(2 * limits.nameLength)
  .regex(/^!?(?!\s)[^.!?%[\]{}"`,]+(\.[^.!?%[\]{}"`,]+)?(?<!\s)$/, {
    error:
      "must be SCHEMA.TABLE or TABLE, with * as its only wildcard, and in quotes, as in 'public.*' or '!tmp_*'",
  });

export const includeSetting = z
  .array(pattern)
  .min(1)
  .max(limits.includePatterns)
  .describe("Shares the source's tables that match, such as 'public.*', but for those of '!public.tmp_*'");

/** What patterns are matched against: `schema.table`. */
export function qualifiedName({ path }: { readonly path: readonly string[] }): string {
  return path.slice(-2).join('.');
}

export function isLeftOut(include: readonly string[] | undefined, qualified: string): boolean {
  return include?.some((each) => each.startsWith('!') && matches(each.slice(1), qualified)) ?? false;
}

export function isIncluded(include: readonly string[] | undefined, qualified: string): boolean {
  const isWanted = include?.some((each) => !each.startsWith('!') && matches(each, qualified)) ?? false;
  return isWanted && !isLeftOut(include, qualified);
}

function matches(written: string, qualified: string): boolean {
  const [first = '', ...rest] = (written.includes('.') ? written : `*.${written}`).toLowerCase().split('*');
  const [name, last] = [qualified.toLowerCase(), rest.pop()];
  if (last === undefined) return name === first;
  let end = first.length;
  for (const part of rest) {
    const at = name.indexOf(part, end);
    if (at < 0) return false;
    end = at + part.length;
  }
  return name.startsWith(first) && name.slice(end).endsWith(last);
}
