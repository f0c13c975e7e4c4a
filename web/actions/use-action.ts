import { toFailure, type Failure } from '../../src/core/errors.ts';
import { call } from '../api.ts';
import { toast } from '../parts/toasts.tsx';
import { refreshLiveAnswers } from '../use-answer.ts';
import { useRequest } from '../use-request.ts';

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
  /** While one is under way, no other is sent. */
  readonly send: (request: ActionRequest) => void;
  readonly dismiss: () => void;
}

/** `onDone` is called where there is nothing to read. */
export function useAction(onDone?: () => void): Action {
  const { answer, isLoading, send, reset } = useRequest<Setback | undefined>();
  async function act(request: ActionRequest): Promise<Setback | undefined> {
    const setback = await setbackOf(request);
    refreshLiveAnswers();
    if (setback) return setback;
    toast(request.done);
    onDone?.();
    return undefined;
  }
  return {
    isBusy: isLoading,
    setback: answer,
    send: (request) => send(() => act(request)),
    dismiss: reset,
  };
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
