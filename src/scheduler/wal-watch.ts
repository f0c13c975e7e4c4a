// When to look at the WAL that a share's replication slot holds. Ticks do, and this covers long gaps and pauses.
import type { Failure } from '../core/errors.ts';
import type { HeldWal } from '../core/outcomes.ts';
import { parseDuration } from '../core/quantities.ts';
import { trackedTables } from '../settings/shared-table.ts';
import type { ShareScheduler } from './share-scheduler.ts';

const longestGap = 60_000;

/** Whether the settings may call for a slot that no look has told of. */
export function needsFirstLook({ wal, share, revision }: ShareScheduler): boolean {
  return wal?.revision !== revision && trackedTables(share).length > 0;
}

export function isTrackingPaused(scheduler: ShareScheduler): boolean {
  return trackedTables(scheduler.share).every((table) => scheduler.isPaused({ table }));
}

/** Without `held`, the share has no slot and will make none. */
export function recordWal(
  scheduler: ShareScheduler,
  held: HeldWal | undefined,
  now: number,
  revision = scheduler.revision,
): void {
  scheduler.wal = { revision, ...(held && { held, at: now, nextAt: nextLook(scheduler, now) }) };
}

/** A tracked table's sync makes the slot, so a look that found none no longer holds. */
export function forgetMissingSlot(scheduler: ShareScheduler, syncedTable: string): void {
  const { wal, share } = scheduler;
  if (wal?.held && wal.held.bytes === undefined && trackedTables(share).includes(syncedTable))
    scheduler.wal = { ...wal, held: undefined, at: undefined };
}

export function recordWalFailure(scheduler: ShareScheduler, failure: Failure, now: number): void {
  scheduler.wal = {
    revision: scheduler.revision,
    ...scheduler.wal,
    failure,
    nextAt: nextLook(scheduler, now),
  };
}

/** A share that ticks more often than this needs no other look, until it is paused. */
function nextLook({ share }: ShareScheduler, now: number): number {
  return now + Math.min(longestGap, 2 * parseDuration(share.schedule) || longestGap);
}
