import { useCallback, useLayoutEffect, useSyncExternalStore } from 'react';
import type { RunningShare } from '../../src/server/schemas/edit.ts';
import { follow, onChange, stateOf, update, type DraftState } from './draft-store.ts';
import type { Draft } from './draft.ts';
import { choose, type Choice, type Edits } from './edits.ts';
import { rebased } from './rebase.ts';
import type { Row } from './rows.ts';

export interface EditableDraft extends Draft, Omit<DraftState, 'draft' | 'answer'> {
  readonly running: RunningShare;
  /** Whether someone else has saved since the edits were begun. */
  readonly isOutdated: boolean;
  readonly apply: (rows: readonly Row[], choice: Choice) => void;
  /** Keeps the edits, on top of what someone else has saved. */
  readonly rebase: () => void;
  readonly discard: () => void;
}

const noEdits: Edits = new Map();

export function useDraft(fetched: RunningShare): EditableDraft {
  const { name } = fetched.share;
  const { draft, answer, ...state } = useSyncExternalStore(onChange, () => stateOf(name));
  const running = answer && answer.revision > fetched.revision ? answer : fetched;
  const { base = running, edits = noEdits } = draft ?? {};

  useLayoutEffect(() => {
    if (running === fetched) update(name, { answer: undefined });
    follow(name, running);
  }, [running, state.isSaving]);

  const apply = useCallback<EditableDraft['apply']>(
    (rows, choice) => {
      const latest = stateOf(name).draft;
      const next = new Map(latest?.edits);
      for (const row of rows) {
        const edit = choose(row, next.get(row.name), choice);
        if (edit === undefined) next.delete(row.name);
        else next.set(row.name, edit);
      }
      update(name, { draft: { base: running, ...latest, edits: next } });
    },
    [running],
  );

  function rebase(): void {
    const { edits: kept, notes } = rebased(base.share, edits, running.share);
    update(name, { draft: { base: running, edits: kept }, notes, failure: undefined });
  }

  const isOutdated = running.revision !== base.revision && !state.isSaving;
  const discard = (): void => update(name, { draft: undefined, notes: undefined });
  return { ...state, base, edits, running, isOutdated, apply, rebase, discard };
}
