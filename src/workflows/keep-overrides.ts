import { isCancellation, patched } from '@temporalio/workflow';
import { isAtMark, markOf, type OverridesMark } from '../scheduler/overrides-mark.ts';
import type { ShareScheduler } from '../scheduler/share-scheduler.ts';
import { activities } from './activities.ts';
import { whenDue } from './when-due.ts';

/** A paused share has no ticks to try again with. */
const retryAfter = 300_000;

/** Has the pauses and edits written to the store whenever they have changed. */
export function keepOverrides(scheduler: ShareScheduler): Promise<void> {
  let failed: { readonly mark: OverridesMark; readonly retryAt: number } | undefined;
  return whenDue({
    dueAt() {
      if (isAtMark(scheduler, scheduler.kept) || !patched('kept-overrides')) return undefined;
      return failed && isAtMark(scheduler, failed.mark) ? failed.retryAt : 0;
    },
    needsLongRunningWorker: false,
    async act() {
      const mark = markOf(scheduler);
      try {
        await activities.keepOverrides({ share: scheduler.share.name });
        scheduler.kept = mark;
      } catch (error) {
        if (isCancellation(error)) throw error;
        failed = { mark, retryAt: Date.now() + retryAfter };
      }
    },
  });
}
