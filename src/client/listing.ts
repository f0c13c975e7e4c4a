// Lists that come a page at a time.
import { z } from 'zod';
import { LugeError } from '../core/errors.ts';
import { limits } from '../core/limits.ts';
import { reasonNames, type Health } from '../scheduler/health.ts';
import type { Page } from '../scheduler/status.ts';

export const listing = z.strictObject({
  limit: z.coerce
    .number()
    .int()
    .min(0)
    .max(limits.destinationsPerShare)
    .optional()
    .describe('The most to list'),
  cursor: z.string().optional().describe('The "next" of the page before'),
  search: z.string().optional().describe('Only names that have this text, in any letter case'),
  only: z
    .enum(['not-up-to-date', ...reasonNames])
    .optional()
    .describe('Only those that are not up to date, or are not for this reason'),
});

export type Listing = z.output<typeof listing>;

interface Entry {
  readonly name: string;
  readonly health: Health;
}

export function isWhole(wanted: Listing): boolean {
  return Object.values(wanted).every((value) => value === undefined);
}

export function matchesSearch(name: string, { search = '' }: Listing): boolean {
  return name.toLowerCase().includes(search.toLowerCase());
}

export function matchesFilter({ upToDate, reasons }: Health, { only }: Listing): boolean {
  return only === undefined || (only === 'not-up-to-date' ? !upToDate : reasons.includes(only));
}

/** The gravest first, and then by name. A cursor is a place in that order, so it outlasts the entry that it names. */
export function pageOf<T extends Entry>(all: readonly T[], wanted: Listing): { listed: T[]; page: Page } {
  const matching = gravestFirst(
    all.filter(({ name, health }) => matchesSearch(name, wanted) && matchesFilter(health, wanted)),
  );
  const { limit, cursor = '' } = wanted;
  if (!/^$|^[a-z]:./.test(cursor))
    throw new LugeError('usage', `"${cursor}" is not a cursor.`, 'Give the "next" of the page before.');
  const left = matching.filter((entry) => placeOf(entry) > cursor);
  const listed = left.slice(0, limit);
  const last = listed.length < left.length ? listed.at(-1) : undefined;
  const notUpToDate = matching.filter(({ health }) => !health.upToDate).length;
  return { listed, page: { total: matching.length, notUpToDate, next: last && placeOf(last) } };
}

export function gravestFirst<T extends Entry>(all: readonly T[]): T[] {
  return all
    .map((entry) => ({ entry, place: placeOf(entry) }))
    .sort((a, b) => (a.place < b.place ? -1 : 1))
    .map(({ entry }) => entry);
}

function placeOf({ name, health: { reasons } }: Entry): string {
  const rank = reasons[0] === undefined ? reasonNames.length : reasonNames.indexOf(reasons[0]);
  return `${String.fromCharCode(97 + rank)}:${name}`;
}
