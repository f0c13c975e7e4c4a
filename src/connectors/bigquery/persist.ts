import { setTimeout } from 'node:timers/promises';
import { unlessAborted } from '../../programs/unless-aborted.ts';
import { apiError, BigQueryError, failedFor } from './errors.ts';

const tries = 4;

/** A table takes five changes in ten seconds, so these tries must span more than that. */
const triesWhenThrottled = 6;

export async function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  await setTimeout(milliseconds, undefined, { signal }).catch(() => signal?.throwIfAborted());
}

/** Waits before the next try. Throws where none can help, or after a few: the activity's own retry comes next. */
export async function backOff(error: unknown, failures: number, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  const failure = apiError(error);
  const passing = failure instanceof BigQueryError && failure.code === 'unavailable';
  const limit = failedFor(failure, 'rateLimitExceeded', 'jobRateLimitExceeded') ? triesWhenThrottled : tries;
  if (!passing || failure.reason === 'sessionExpired' || failures >= limit) throw failure;
  await pause(100 * 3 ** (failures - 1) * (1 + Math.random()), signal);
}

/** Makes a call that is safe to repeat. The SDKs themselves take no signal. */
export async function persist<T>(call: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  for (let failures = 1; ; failures++) {
    signal?.throwIfAborted();
    try {
      return await unlessAborted(call(), signal);
    } catch (error) {
      await backOff(error, failures, signal);
    }
  }
}
