import type { z } from 'zod';
import { mapConcurrently } from '../../core/concurrency.ts';
import { LugeError } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import type { newDestinations } from '../../settings/added-destination.ts';
import { entryOf, requireNotInFile, type AddedDestinations } from './added-destinations.ts';
import type { AddedList } from './added-list.ts';
import { keyWarnings, requireNone, requireValid } from './check-drafts.ts';
import { draftOf, type Draft } from './draft.ts';
import { placeProblems } from './place-problems.ts';
import { testDrafts } from './test-drafts.ts';

/** The names that a call changed, and those that were as it asked already. */
export interface Outcome {
  readonly changed: readonly string[];
  readonly unchanged: readonly string[];
  readonly warnings: readonly string[];
}

/** Adds all of them, or none. A dry run does all but store them. */
export async function addDestinations(
  list: AddedList,
  given: z.output<typeof newDestinations>,
  dryRun = false,
): Promise<Outcome> {
  const { home } = list;
  const names = Object.keys(given);
  for (const name of names) requireNotInFile(home.share, name);
  const added = await list.document.read();
  requireRoom(list, added, names);
  const drafts = await mapConcurrently(names, 16, (name) => draftOf(home, name, given[name]!));
  await requireValid(home, drafts);

  const missing = await admitted(list, added, drafts);
  const warnings = [...(await testDrafts(home, missing)), ...(await keyWarnings(list, added, missing))];
  const changed = new Set(missing.map(({ name }) => name));
  if (missing.length > 0 && !dryRun)
    await list.save(missing, (latest, pending) => admitted(list, latest, pending));
  return { changed: [...changed], unchanged: names.filter((name) => !changed.has(name)), warnings };
}

/** The drafts that the list lacks. It throws unless there is a place for each, and the rest are there as drafted. */
async function admitted(
  list: AddedList,
  added: AddedDestinations,
  drafts: readonly Draft[],
): Promise<Draft[]> {
  await mapConcurrently(drafts, 16, async (draft) => {
    const entry = entryOf(added, draft.name);
    if (!entry || (await list.holds(draft, entry))) return;
    const message = `Destination "${draft.name}" is there already, with other settings.`;
    throw new LugeError('conflict', message, 'Change it with "luge destination update".');
  });
  const missing = drafts.filter(({ name }) => !entryOf(added, name));
  requireRoom(
    list,
    added,
    missing.map(({ name }) => name),
  );
  requireNone(placeProblems(list.home, added, missing));
  return missing;
}

function requireRoom(
  { home: { share } }: AddedList,
  added: AddedDestinations,
  names: readonly string[],
): void {
  const { size } = new Set([
    ...Object.keys(share.destinations),
    ...Object.keys(added.destinations),
    ...names,
  ]);
  if (size <= limits.destinationsPerShare) return;
  throw new LugeError(
    'limit-exceeded',
    `Share "${share.name}" would have ${size} destinations, and the limit is ${limits.destinationsPerShare}.`,
    'Remove some, or add these to another share.',
  );
}
