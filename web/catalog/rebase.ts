// Putting a person's edits on top of what someone else has saved meanwhile.
import { sameSettings } from '../../src/settings/changes.ts';
import { isIncludedTable } from '../../src/settings/included-tables.ts';
import { needsOf } from '../../src/settings/needed-settings.ts';
import { applyPatch } from '../../src/settings/patch.ts';
import type { Share } from '../../src/settings/share.ts';
import { applyEdits, tableStates, type TableState } from '../../src/settings/table-edits.ts';
import { patchBetween, type Edits, type TableEdit } from './edits.ts';

export interface Rebased {
  readonly edits: Edits;
  /** A sentence for each edit that is dropped, and for each of theirs that is replaced. */
  readonly notes: readonly string[];
}

type Setting = keyof TableState;

/** The settings of a group make sense only together, so each group is taken whole from one person. */
const groups: Record<string, readonly Setting[]> = {
  'choice to share': ['shared'],
  'load strategy': ['method', 'key', 'cursor', 'deleteFlag', 'deleteValues', 'merge', 'keepOnlyLatestBatch'],
  history: ['history'],
  'tie to tenants': ['tenantColumn', 'tenantVia', 'everyTenant'],
};

export function rebased(base: Share, edits: Edits, running: Share): Rebased {
  const [was, mine, theirs] = [tableStates(base), tableStates(applyEdits(base, edits)), tableStates(running)];
  const results = [...edits].map(([name, edit]) => {
    const result = isIncludedTable(running, name)
      ? dropped(name, 'is now shared by "include"')
      : sameSettings(was.get(name), theirs.get(name))
        ? { edit, notes: [] }
        : merged(name, was.get(name), mine.get(name), theirs.get(name));
    return { name, ...result };
  });
  return {
    edits: new Map(results.flatMap(({ name, edit }) => (edit === undefined ? [] : [[name, edit]]))),
    notes: results.flatMap(({ notes }) => notes),
  };
}

interface Result {
  readonly edit?: TableEdit;
  readonly notes: readonly string[];
}

function dropped(name: string, reason: string): Result {
  return { notes: [`"${name}" ${reason}, so your edit of it is dropped.`] };
}

function merged(name: string, was?: TableState, mine?: TableState, theirs?: TableState): Result {
  // To put it back would be to share it without its filters and masks.
  if (!theirs) return dropped(name, 'was taken out of the share');
  if (!mine) return dropped(name, 'has other settings than those that you chose to forget');
  if ((mine.from ?? name) !== (theirs.from ?? name))
    return dropped(name, `now reads "${theirs.from ?? name}"`);

  const differ = (a: TableState | undefined, b: TableState, settings: readonly Setting[]): boolean =>
    !a || settings.some((setting) => !sameSettings(a[setting], b[setting]));
  const chosen = Object.entries(groups).filter(([, settings]) => differ(was, mine, settings));
  // A key or a cursor that is not needed was not shown, and so was not chosen.
  const unseen = (['key', 'cursor'] as const).filter((need) => !needsOf(mine).includes(need));
  const taken = chosen
    .flatMap(([, settings]) => settings)
    .filter((setting) => !unseen.some((need) => need === setting));
  const wanted = applyPatch(
    theirs,
    Object.fromEntries(taken.map((setting) => [setting, mine[setting] ?? null])),
  );

  const edit = patchBetween(theirs, wanted);
  if (!edit) return { notes: [`"${name}" is already as you wanted it.`] };
  const notes = chosen
    .filter(([, settings]) => differ(was, theirs, settings) && differ(wanted, theirs, settings))
    .map(([title]) => `Your ${title} for "${name}" replaces theirs.`);
  if (mine.shared && !wanted.shared)
    notes.push(`"${name}" was switched off, and stays so. Your settings wait for when it is switched on.`);
  return { edit, notes };
}
