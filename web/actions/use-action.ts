import { useRef, useState } from 'react';
import { toFailure, type Failure } from '../../src/core/errors.ts';
import { call } from '../api.ts';
import { toast } from '../parts/toasts.tsx';
import { refreshLiveAnswers } from '../use-answer.ts';

export interface ActionRequest {
  readonly path: string;
  readonly body: object;
  /** What to say once it is done. */
  readonly done: string;
}

/** What the person must read before going on. */
export type Setback =
  { readonly failure: Failure } | { readonly done: string; readonly warnings: readonly string[] };

export interface Action {
  readonly isBusy: boolean;
  readonly setback?: Setback;
  /** True if it was done, and there is nothing to read. While one is under way, no other is sent. */
  readonly send: (request: ActionRequest) => Promise<boolean>;
  readonly dismiss: () => void;
}

export function useAction(): Action {
  const isSending = useRef(false);
  const [state, setState] = useState<Pick<Action, 'isBusy' | 'setback'>>({ isBusy: false });
  async function send(request: ActionRequest): Promise<boolean> {
    if (isSending.current) return false;
    isSending.current = true;
    setState({ isBusy: true });
    const setback = await setbackOf(request);
    isSending.current = false;
    setState({ isBusy: false, setback });
    if (!setback) toast(request.done);
    refreshLiveAnswers();
    return !setback;
  }
  return { ...state, send, dismiss: () => setState({ isBusy: false }) };
}

async function setbackOf({ path, body, done }: ActionRequest): Promise<Setback | undefined> {
  try {
    const { warning, unrecorded } = await call<{ warning?: string; unrecorded?: Failure }>(
      'POST',
      path,
      body,
    );
    const warnings = [
      warning,
      unrecorded && `It is not in the record of actions yet: ${unrecorded.message}`,
    ].filter((text) => text !== undefined);
    return warnings.length > 0 ? { done, warnings } : undefined;
  } catch (error) {
    return { failure: toFailure(error) };
  }
}
