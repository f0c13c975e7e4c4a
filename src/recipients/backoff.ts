// Work that keeps failing is tried less and less often.
import { errorCodes, type Failure } from '../core/errors.ts';

export interface Backoff {
  readonly failure?: Failure;
  /** Failures in a row. */
  readonly tries?: number;
  readonly retryAt?: number;
}

/** After a passing failure, a request still waits for these tries. */
const quickDelays = [1000, 3000];
const slowDelay = { first: 30_000, longest: 3_600_000 };

/** One more failure. A passing one gets the quick tries first. */
export function afterFailure(before: Backoff, failure: Failure, now: number): Required<Backoff> {
  const { tries = 0 } = before;
  const delay = errorCodes[failure.code].passing ? quickDelays[tries] : undefined;
  return delay ? { failure, tries: tries + 1, retryAt: now + delay } : afterLastTry(before, failure, now);
}

/** The delay doubles each time, up to an hour. */
export function afterLastTry({ tries = 0 }: Backoff, failure: Failure, now: number): Required<Backoff> {
  const slowTries = Math.max(0, tries - quickDelays.length);
  const delay = Math.min(slowDelay.first * 2 ** slowTries, slowDelay.longest);
  return { failure, tries: quickDelays.length + slowTries + 1, retryAt: now + delay };
}

/** Whether it has failed, but has quick tries left. */
export function isRetrying({ tries = 0 }: Backoff): boolean {
  return tries > 0 && tries <= quickDelays.length;
}

/** Whether it has failed, and has none left. */
export function hasFailed(backoff: Backoff): boolean {
  return backoff.failure !== undefined && !isRetrying(backoff);
}

export const noBackoff = { failure: undefined, tries: undefined, retryAt: undefined };
