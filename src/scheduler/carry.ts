// What a share hands to its next run when it continues as new. It must fit in one payload.
import { newestThatFit } from '../core/events.ts';
import { limits } from '../core/limits.ts';
import { truncateToFit, jsonBytes, maxPayloadBytes } from '../core/payload.ts';
import { isAtMark } from './overrides-mark.ts';
import { packLanes } from './packed-lanes.ts';
import type { ShareScheduler } from './share-scheduler.ts';
import type { CarriedState, QueuedVerification } from './state.ts';

/** It alters the scheduler: running probes, and queued work that is left out, are queued again as probes. */
export function stateToCarry(scheduler: ShareScheduler): CarriedState {
  const { carried, leftOut } = scheduler.lanes.splitForCarry();
  for (const { destination, ask } of leftOut)
    if (ask && !ask.backfill) scheduler.queueProbe({ destination, ticket: ask.ticket });
  for (const probe of scheduler.probing.values()) scheduler.queueProbe(probe);
  const { revision, applied, recorded, pauses, clock, nextTickAt, refusal } = scheduler;
  const [probes, destinations] = [[...scheduler.probes.values()], [...scheduler.destinations.values()]];
  const kept = {
    revision,
    applied,
    recorded,
    pauses,
    isKept: isAtMark(scheduler, scheduler.kept),
    clock,
    nextTickAt,
    refusal,
    probes,
    removals: [...scheduler.removals],
    toVerify: groupByRequest(scheduler.toVerify),
    reviews: scheduler.deadlineChecks,
    clocks: scheduler.deadlineClocks,
    wal: scheduler.wal,
    inclusion: scheduler.inclusion,
    recipients: scheduler.recipients,
    ...packLanes(scheduler.share, leftOut, clock),
  };
  const room = maxPayloadBytes - jsonBytes([scheduler.settings, kept]);
  const reports = truncateToFit({ lanes: carried, destinations }, room);
  const outboxRoom = Math.min(limits.unsentEventBytes / 4, room - jsonBytes(reports));
  return { ...kept, ...reports, outbox: newestThatFit(scheduler.outbox, outboxRoom) };
}

/** One request can be of thousands of tables, and is carried once for them all. */
function groupByRequest(toVerify: ReadonlyMap<string, QueuedVerification>): CarriedState['toVerify'] {
  const groups = new Map<string, [string[], QueuedVerification]>();
  for (const [table, queued] of toVerify) {
    const key = JSON.stringify(queued);
    if (!groups.get(key)?.[0].push(table)) groups.set(key, [[table], queued]);
  }
  return [...groups.values()];
}
