// Updates the scheduler with the result of a run or a probe, and queues the work that follows from it.
import type { Failure } from '../core/errors.ts';
import {
  followWarnings,
  unlessEmpty,
  type Followed,
  type Synced,
  type TableProbe,
  type TableState,
} from '../core/outcomes.ts';
import { verificationOf } from '../core/verification.ts';
import { updateLateness } from './deadlines.ts';
import { emitFollowEvents, emitSyncEvents, setFailure } from './emit-events.ts';
import { isDiverted } from './lanes.ts';
import { retryLocked } from './lock-retries.ts';
import { logEntryOf, sameEntry } from './log-entry.ts';
import type { MaintenanceResult } from './maintenance.ts';
import { markBehind, markUnprobedBehind, stayBehindIfMarkedDuringRun } from './mark-behind.ts';
import { discoverRecipients } from './recipients.ts';
import { considerRemoval, reconsiderRemoval } from './removals.ts';
import { recordCheck } from './settle.ts';
import type { ShareScheduler } from './share-scheduler.ts';
import type { Lane, Probe } from './state.ts';
import { recordVerification } from './verifications.ts';
import { forgetMissingSlot, recordWal } from './wal-watch.ts';

export type RunResult =
  | Synced
  | Followed
  | MaintenanceResult
  | { readonly kind: 'failed'; readonly failure: Failure }
  | { readonly kind: 'stopped' };

export function recordRun(scheduler: ShareScheduler, lane: Lane, result: RunResult, now: number): void {
  const { run } = lane;
  const { ticket = scheduler.clock, backfill, chores, startedAt } = run ?? {};
  const destination = chores?.verify?.destination;
  scheduler.lanes.end(lane);
  lane.endedClock = ++scheduler.clock;
  if (lane.destination === undefined) scheduler.replan();
  lane.billedForNothing = result.kind === 'synced' && !result.delivered ? result.bytesBilled : undefined;
  if (!scheduler.has(lane)) return scheduler.lanes.drop(lane);
  if (result.kind !== 'failed' || result.failure.code !== 'locked') lane.lockedOut = undefined;
  else if (run && !run.stopping && retryLocked(scheduler, lane, run, result.failure, now)) return;

  if (result.kind === 'synced') recordSync(scheduler, lane, result, ticket, now, startedAt);
  else if (result.kind === 'tended') {
    if (result.synced) recordSync(scheduler, lane, result.synced, ticket, now, startedAt);
    recordMaintenance(scheduler, lane, result, ticket, now);
    if (result.verification) recordVerification(scheduler, lane, result.verification, destination);
  } else if (result.kind === 'followed') recordFollow(scheduler, lane, result, now, startedAt);
  else {
    if (result.kind === 'failed') setFailure(scheduler, lane, result.failure);
    // Record it as a failed verification too. The next probe clears the lane's failure, and an older pass would then
    // show as the latest.
    if (result.kind === 'failed' && chores?.verify)
      recordVerification(
        scheduler,
        lane,
        verificationOf([{ ...result, destination }], undefined, now),
        destination,
      );
    lane.owes ??= backfill;
    if (lane.ask) scheduler.lanes.enqueue(lane, lane.ask);
    return;
  }
  stayBehindIfMarkedDuringRun(scheduler, lane, run);
  const own = scheduler.lanes.find({ table: lane.table });
  if (own?.late) updateLateness(scheduler, own, now);
  reconsiderRemoval(scheduler, lane.table, ticket);
}

function recordMaintenance(
  scheduler: ShareScheduler,
  lane: Lane,
  result: MaintenanceResult,
  ticket: number,
  now: number,
): void {
  const { compacted, rebuild } = result;
  const { table } = lane;
  lane.tendedClock = scheduler.clock;
  if (compacted) {
    // It has the rows of the entry before it, so what was known of that holds for it.
    if (lane.checked && sameEntry(lane.checked, lane.state))
      lane.checked = { ...lane.checked, ...logEntryOf(compacted.state) };
    // The request's report must still have the warnings of its sync.
    const notices = (lane.deliveredClock ?? 0) > ticket ? (lane.warnings ?? []) : compacted.notices;
    recordDelivery(scheduler, lane, { ...compacted, notices }, ticket, now);
  }

  for (const destination of rebuild?.destinations ?? []) {
    if (scheduler.mayRun({ table, destination }))
      scheduler.lanes.enqueue(scheduler.lanes.ensure({ table, destination }), {
        ticket,
        backfill: rebuild?.id,
      });
  }
}

function recordSync(
  scheduler: ShareScheduler,
  lane: Lane,
  synced: Synced,
  ticket: number,
  now: number,
  startedAt = now,
): void {
  recordDelivery(scheduler, lane, synced, ticket, now);
  markCurrent(scheduler, lane, synced.state, now, startedAt);
  recordCheck(scheduler, lane, { asOf: startedAt, readBy: now, ticket });
  forgetMissingSlot(scheduler, lane.table);
  if (synced.isCompactionDue) scheduler.requestMaintenance({ table: lane.table }, { compact: true }, ticket);
}

function recordDelivery(
  scheduler: ShareScheduler,
  lane: Lane,
  synced: Synced,
  ticket: number,
  now: number,
): void {
  const { state, delivered, notices } = synced;
  emitSyncEvents(scheduler, lane, synced);
  if (delivered) Object.assign(lane, { delivered, deliveredClock: scheduler.clock });
  if (delivered || notices.length > 0) lane.warnings = notices;
  // A retry that finds its own earlier commit delivers nothing, yet the destinations are behind.
  // A table that has never had a row delivers nothing either, yet targets must have it.
  if (delivered || state.deliveredAt !== lane.state?.deliveredAt || state.neverHadRows) {
    for (const destination of Object.keys(scheduler.share.destinations))
      requestFollow(scheduler, lane.table, destination, ticket, now);
  }
  lane.state = state;
}

function recordFollow(
  scheduler: ShareScheduler,
  lane: Lane,
  followed: Followed,
  now: number,
  startedAt?: number,
): void {
  const { rows, recoveries, heldBack } = followed;
  emitFollowEvents(scheduler, lane, followed);
  setFailure(scheduler, { destination: lane.destination }, undefined);
  setFailure(scheduler, lane, undefined);
  const warnings = followWarnings(lane.table, followed);
  const record = scheduler.destination(lane.destination ?? '');
  Object.assign(record, { rows: record.rows + rows, checkedAt: now });
  Object.assign(lane, { warnings, recoveries, forgotRecoveries: undefined, heldBack: unlessEmpty(heldBack) });
  // If more work is queued it is still behind, but only since this run began.
  const since = lane.behindSince === undefined ? undefined : Math.max(lane.behindSince, startedAt ?? 0);
  markFollowed(scheduler, lane, lane.ask && since, now);
}

/**
 * A destination has taken its folder's deliveries. If they went to a recovery table, its main table is still behind.
 */
function markFollowed(
  scheduler: ShareScheduler,
  lane: Lane,
  behindSince: number | undefined,
  now: number,
): void {
  if (isDiverted(lane) && scheduler.hasHealthRule()) {
    const deliveredAt = scheduler.lanes.find({ table: lane.table })?.state?.deliveredAt;
    lane.behindSince ??= deliveredAt === undefined ? now : Date.parse(deliveredAt);
  } else lane.behindSince = behindSince;
  if (lane.owes && scheduler.hasHealthRule()) return;
  if (!lane.warnings?.length && !lane.recoveries?.length && !lane.heldBack) scheduler.lanes.drop(lane);
}

/** `startedAt` is the scheduler's `clock` when the probe began. */
export function recordProbe(
  scheduler: ShareScheduler,
  { destination, ticket, edited, startedAt: askedAt = 0 }: Probe,
  answers: ReadonlyMap<string, TableProbe>,
  startedAt: number,
  now: number,
): void {
  if (destination !== undefined) {
    scheduler.destination(destination).checkedAt = now;
    setFailure(scheduler, { destination }, undefined);
  } else scheduler.replan();
  for (const [table, { changed, state, failure, recoveries = [], heldBack, wal, hasRecipients }] of answers) {
    if (hasRecipients && !scheduler.recipients) discoverRecipients(scheduler, ticket);
    if (wal) recordWal(scheduler, wal, now);
    const name = { table, destination };
    if (!scheduler.mayRun(name)) continue;
    const lane = scheduler.lanes.ensure(name);
    const isOutdated = lane.run !== undefined || (lane.endedClock ?? 0) > startedAt;
    if (lane.forgotRecoveries && !failure && !isOutdated)
      Object.assign(lane, { recoveries, forgotRecoveries: undefined });
    const hasNewRecoveries =
      !isOutdated && JSON.stringify(recoveries) !== JSON.stringify(lane.recoveries ?? []);
    if (failure) setFailure(scheduler, lane, failure);
    else if (destination !== undefined && (changed || lane.owes || hasNewRecoveries))
      requestFollow(scheduler, table, destination, ticket, now);
    else if (changed || lane.owes) {
      // It stays behind if the sync is stopped.
      markBehind(scheduler, name, now);
      scheduler.lanes.enqueue(Object.assign(lane, { state: lane.state ?? state }), { ticket });
    } else if (isOutdated || edited?.has(table)) continue;
    else if (destination === undefined) {
      if (state?.deliveredAt !== lane.state?.deliveredAt && scheduler.hasHealthRule())
        markUnprobedBehind(scheduler, table, now);
      markCurrent(scheduler, lane, state, now);
      recordCheck(scheduler, lane, { asOf: askedAt, readBy: askedAt, ticket });
      considerRemoval(scheduler, table, ticket);
    } else {
      if (lane.failure) setFailure(scheduler, lane, undefined);
      lane.heldBack = unlessEmpty(heldBack);
      markFollowed(scheduler, lane, undefined, now);
      const own = scheduler.lanes.find({ table });
      if (own?.late && scheduler.hasHealthRule()) updateLateness(scheduler, own, now);
    }
  }
}

/** The source or the destination could not be asked at all. */
export function recordProbeFailure(
  scheduler: ShareScheduler,
  { destination }: Probe,
  tables: readonly string[],
  failure: Failure,
): void {
  if (destination !== undefined) setFailure(scheduler, { destination }, failure);
  else for (const table of tables) if (scheduler.has({ table })) setFailure(scheduler, { table }, failure);
}

function markCurrent(
  scheduler: ShareScheduler,
  lane: Lane,
  state: TableState | undefined,
  now: number,
  asOf = now,
): void {
  Object.assign(lane, { state, checkedAt: asOf, behindSince: undefined });
  if (lane.failure) setFailure(scheduler, lane, undefined);
  if (lane.late) updateLateness(scheduler, lane, now);
}

function requestFollow(
  scheduler: ShareScheduler,
  table: string,
  destination: string,
  ticket: number,
  now: number,
): void {
  const name = { table, destination };
  markBehind(scheduler, name, now);
  if (scheduler.mayRun(name)) scheduler.lanes.enqueue(scheduler.lanes.ensure(name), { ticket });
}
