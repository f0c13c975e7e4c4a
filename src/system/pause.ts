import { setTimeout } from 'node:timers/promises';

/** An abort ends it, with the signal's own reason. */
export function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  return setTimeout(milliseconds, undefined, { signal }).catch(() => signal.throwIfAborted());
}
