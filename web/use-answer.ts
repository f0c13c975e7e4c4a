import { useEffect, useState } from 'react';
import { toFailure, type Failure } from '../src/core/errors.ts';
import { call } from './api.ts';

/** The last answer stays while the next is on its way, and beside a failure. */
export interface RequestState<Answer> {
  readonly answer?: Answer;
  readonly failure?: Failure;
  readonly isLoading: boolean;
  readonly retry: () => void;
}

interface Options {
  /** Asks again every few seconds, and after each action. */
  readonly isLive?: boolean;
  /** How long a live answer stands, in milliseconds. */
  readonly interval?: number;
  /** Asks again whenever this changes. */
  readonly stamp?: unknown;
  /** For a question that is sent by POST, such as a preview. The answer to another body is not kept. */
  readonly body?: object;
  /** Drops the last answer once what it was about is not found. */
  readonly dropsWhenGone?: boolean;
  /** False asks nothing yet. */
  readonly isWanted?: boolean;
}

const actions = new EventTarget();

export function refreshLiveAnswers(): void {
  actions.dispatchEvent(new Event('done'));
}

export function useAnswer<Answer>(
  path: string,
  { isLive = false, interval = 2000, stamp, body, dropsWhenGone = false, isWanted = true }: Options = {},
): RequestState<Answer> {
  const [state, setState] = useState<Omit<RequestState<Answer>, 'retry'> & { json?: string }>({
    isLoading: true,
  });
  const json = body && JSON.stringify(body);
  const [round, setRound] = useState(0);

  useEffect(() => {
    if (!isWanted) return undefined;
    const ended = new AbortController();
    const { signal } = ended;
    const askAgain = (): void => setRound(round + 1);
    const began = performance.now();
    void call<Answer>(json ? 'POST' : 'GET', path, json ? (JSON.parse(json) as object) : undefined)
      .then((answer) => ({ answer, failure: undefined }))
      .catch((error: unknown) => ({ failure: toFailure(error) }))
      .then((result) => {
        if (signal.aborted) return;
        const isGone = dropsWhenGone && result.failure?.code === 'not-found';
        setState((last) => ({ ...(isGone || json ? {} : last), ...result, json, isLoading: false }));
        if (!isLive) return;
        // A share that is slow to answer is asked less often, and a hidden page asks nothing.
        const timer = setTimeout(
          () =>
            document.hidden
              ? document.addEventListener('visibilitychange', askAgain, { signal })
              : askAgain(),
          Math.max(interval, 3 * (performance.now() - began)),
        );
        signal.addEventListener('abort', () => clearTimeout(timer));
      });
    if (isLive) actions.addEventListener('done', askAgain, { signal });
    return () => ended.abort();
  }, [path, isLive, interval, stamp, json, dropsWhenGone, isWanted, round]);

  return {
    ...(state.json === json ? state : { isLoading: true }),
    retry() {
      setState((last) => ({ ...last, isLoading: true }));
      setRound((last) => last + 1);
    },
  };
}
