// A person's unsaved edits, and what becomes of them as the running settings move on.
import type { RunningShare } from '../../src/server/schemas/edit.ts';
import { sameSettings } from '../../src/settings/changes.ts';
import { applyEdits, tableStates } from '../../src/settings/table-edits.ts';
import { patchBetween, type Edits, type TableEdit } from './edits.ts';

export interface Draft {
  /** The settings that the edits were made on. */
  readonly base: RunningShare;
  readonly edits: Edits;
  /** Those of a save that is on its way, or whose answer was lost. */
  readonly sent?: Edits;
}

/** Whether the running settings have all that was sent. */
export function hasLanded({ base, sent }: Draft, running: RunningShare): boolean {
  if (!sent || running.revision <= base.revision) return false;
  const [expected, found] = [tableStates(applyEdits(base.share, sent)), tableStates(running.share)];
  return [...sent.keys()].every((name) => sameSettings(expected.get(name), found.get(name)));
}

/** Once a save has landed, what was chosen after it was sent is left to save, also a choice that takes some of it back. */
export function afterSave({ base, edits, sent = new Map() }: Draft): Draft & { readonly notes: string[] } {
  const share = applyEdits(base.share, sent);
  const [saved, wanted] = [tableStates(share), tableStates(applyEdits(base.share, edits))];
  const notes: string[] = [];

  function remaining(name: string): TableEdit {
    const [from, to] = [saved.get(name), wanted.get(name)];
    if (!sent.has(name)) return edits.get(name);
    if (from && to) return patchBetween(from, to);
    if (from) return edits.get(name) === null ? null : { shared: false };
    if (to) notes.push(`Your save had already forgotten the settings of "${name}", so it is not shared.`);
    return undefined;
  }

  const left = [...new Set([...edits.keys(), ...sent.keys()])].flatMap((name) => {
    const edit = remaining(name);
    return edit === undefined ? [] : [[name, edit] as const];
  });
  return { base: { ...base, share }, edits: new Map(left), notes };
}

/** Moves on to the running settings where nobody needs asking: they are the same, or there is nothing to lose. */
export function caughtUp(draft: Draft, running: RunningShare): Draft {
  const { base, edits } = draft;
  if (running.revision === base.revision) return draft;
  // What was sent, and has not landed, no longer can: it names an older revision.
  return { base: edits.size === 0 || sameSettings(base.share, running.share) ? running : base, edits };
}
