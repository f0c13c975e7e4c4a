// Each share's draft lasts while a person looks at other pages, and a save goes on without them.
import { isLugeError, toFailure, type Failure } from '../../src/core/errors.ts';
import { formatCount } from '../../src/core/quantities.ts';
import type { Edit, RunningShare } from '../../src/server/schemas/edit.ts';
import { call, sharePath } from '../api.ts';
import { toast } from '../parts/toasts.tsx';
import { refreshLiveAnswers } from '../use-answer.ts';
import { afterSave, caughtUp, hasLanded, type Draft } from './draft.ts';

export interface DraftState {
  readonly draft?: Draft;
  readonly isSaving?: boolean;
  /** Why the last save failed. */
  readonly failure?: Failure;
  /** What became of edits that could not stay as they were. */
  readonly notes?: readonly string[];
  /** The answer to the last save, until the page has fetched settings that are as new. */
  readonly answer?: RunningShare;
  /** How many saves have landed. */
  readonly saves: number;
}

const states = new Map<string, DraftState>();
const untouched: DraftState = { saves: 0 };
const changes = new EventTarget();

addEventListener('beforeunload', (event) => {
  if ([...states.values()].some(({ draft }) => draft?.edits.size)) event.preventDefault();
});

export function stateOf(share: string): DraftState {
  return states.get(share) ?? untouched;
}

export function onChange(listener: () => void): () => void {
  changes.addEventListener('change', listener);
  return () => changes.removeEventListener('change', listener);
}

export function update(share: string, change: Partial<DraftState>): void {
  const state = { ...stateOf(share), ...change };
  const isKept = state.draft && (state.draft.edits.size > 0 || state.draft.sent);
  states.set(share, isKept ? state : { ...state, draft: undefined, failure: undefined });
  changes.dispatchEvent(new Event('change'));
}

export function requestOf({ base, edits }: Draft): Edit {
  return { revision: base.revision, tables: Object.fromEntries(edits) };
}

/** Takes in the running settings. They tell of a save whose answer was lost, which is then no one else's change. */
export function follow(share: string, running: RunningShare): void {
  const { draft, isSaving } = stateOf(share);
  if (!draft) return;
  if (hasLanded(draft, running)) land(share, draft, running);
  else if (!isSaving) update(share, { draft: caughtUp(draft, running) });
}

/** Resolves to whether the settings had moved on. */
export async function save(share: string, draft: Draft): Promise<boolean> {
  const sent = new Map(draft.edits);
  const waiting = (): Draft | undefined => [stateOf(share).draft].find((own) => own?.sent === sent);
  update(share, { draft: { ...draft, sent }, isSaving: true, failure: undefined });
  try {
    const answer = await call<RunningShare>('PATCH', `${sharePath(share)}/settings`, requestOf(draft));
    const own = waiting();
    update(share, { answer });
    if (own) land(share, own, answer);
    return false;
  } catch (error) {
    const isConflict = isLugeError(error, 'conflict');
    if (waiting()) update(share, { isSaving: false, failure: isConflict ? undefined : toFailure(error) });
    return isConflict;
  }
}

function land(share: string, before: Draft, running: RunningShare): void {
  const { notes, ...draft } = afterSave(before);
  const saves = stateOf(share).saves + 1;
  update(share, { draft: caughtUp(draft, running), isSaving: false, failure: undefined, notes, saves });
  toast(`Saved ${formatCount(before.sent?.size ?? 0, 'table')}`);
  refreshLiveAnswers();
}
