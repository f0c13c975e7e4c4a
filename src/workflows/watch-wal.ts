import { isCancellation, patched } from '@temporalio/workflow';
import type { ShareScheduler } from '../scheduler/share-scheduler.ts';
import { isTrackingPaused, needsFirstLook, recordWal, recordWalFailure } from '../scheduler/wal-watch.ts';
import { oneTryActivities } from './activities.ts';
import { failureIn } from './failures.ts';
import { whenDue } from './when-due.ts';

/** Keeps the share's replication slot within `maxRetainedWal`, whether or not the share is paused. */
export function watchWal(scheduler: ShareScheduler): Promise<void> {
  return whenDue({
    dueAt: () => scheduler.wal?.nextAt ?? (needsFirstLook(scheduler) && patched('wal-watch') ? 0 : undefined),
    needsLongRunningWorker: true,
    async act() {
      const { share, revision } = scheduler;
      try {
        const input = { share: { ...share, destinations: {} }, isPaused: isTrackingPaused(scheduler) };
        recordWal(scheduler, (await oneTryActivities.watchSlot(input)) ?? undefined, Date.now(), revision);
      } catch (error) {
        if (isCancellation(error)) throw error;
        recordWalFailure(scheduler, failureIn(error), Date.now());
      }
    },
  });
}
