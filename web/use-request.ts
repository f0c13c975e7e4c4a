import { useState } from 'react';
import { toFailure, type Failure } from '../src/core/errors.ts';

export interface Request<Answer> {
  readonly answer?: Answer;
  readonly failure?: Failure;
  readonly isLoading: boolean;
  readonly send: (asking: () => Promise<Answer>) => void;
  /** Forgets its result, also one that is still to come. */
  readonly reset: () => void;
}

/** A call that a person asks for. Its result is shown only while `about` is what it was when they asked. */
export function useRequest<Answer>(about = ''): Request<Answer> {
  const [state, setState] = useState<
    Omit<Request<Answer>, 'send' | 'reset'> & { about: string; id: object }
  >();
  const shown = state?.about === about ? state : { isLoading: false };
  return {
    ...shown,
    reset: () => setState(undefined),
    send(asking) {
      if (shown.isLoading) return;
      const id = {};
      const end = (result: { answer: Answer } | { failure: Failure }): void =>
        setState((last) => (last?.id === id ? { ...last, ...result, isLoading: false } : last));
      setState({ about, id, isLoading: true });
      asking().then(
        (answer) => end({ answer }),
        (error: unknown) => end({ failure: toFailure(error) }),
      );
    },
  };
}
