import { requireValidWhere } from '../../destinations/filter/check-where.ts';
import { describeProblem, refuseSettings, type Problem } from '../../settings/parse.ts';
import type { Share } from '../../settings/share.ts';
import type { AddedList } from './added-list.ts';
import { sealedIds, type AddedDestinations } from './added-destinations.ts';
import { draftProblems } from './draft-problems.ts';
import type { Draft, Home } from './draft.ts';

/** All that can be told from the settings alone. */
export async function requireValid(
  home: Home<Share>,
  drafts: readonly Draft[],
  tolerated: readonly Problem[] = [],
): Promise<void> {
  const known = new Set(tolerated.map(describeProblem));
  const problems = drafts.flatMap((draft) => draftProblems(home, draft));
  requireNone(problems.filter((problem) => !known.has(describeProblem(problem))));
  const destinations = Object.fromEntries(drafts.map(({ name, settings }) => [name, settings]));
  await requireValidWhere({ ...home.share, destinations });
}

export function requireNone(problems: readonly Problem[]): void {
  if (problems.length > 0) refuseSettings(problems);
}

/** A command that runs where the workers' key is not set makes one of its own, which they cannot open. */
export async function keyWarnings(
  { vault }: AddedList,
  added: AddedDestinations,
  drafts: readonly Draft[],
): Promise<string[]> {
  const other = Object.values(added.destinations).flatMap(sealedIds).at(-1);
  const encrypts = drafts.some(({ fresh }) => Object.keys(fresh).length > 0);
  if (!encrypts || other === undefined || (await vault.hasKeyTo(other))) return [];
  return [
    "Other credentials of this share have a key that this process lacks. Check that its LUGE_CREDENTIALS_KEY is the workers'.",
  ];
}
