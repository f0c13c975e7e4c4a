// Builds the answer to the `status` query.
import type { Failure } from '../core/errors.ts';
import { truncateToFit } from '../core/payload.ts';
import { describeVerdict, hasPassed, isFault, outcomeOf } from '../core/verification.ts';
import { sharedTable, trackedTables } from '../settings/shared-table.ts';
import { CopyHealth, type Retry } from './copy-health.ts';
import { combinedHealth, type Health } from './health.ts';
import { inclusionStatus } from './inclusion.ts';
import { isDiverted } from './lanes.ts';
import { recipientsStatus, unweighedSince } from './recipients-status.ts';
import type { Scope } from './scope.ts';
import type { ShareScheduler } from './share-scheduler.ts';
import type { Lane } from './state.ts';
import type {
  DestinationStatus,
  LaneState,
  LaneStatus,
  ShareStatus,
  TableStatus,
  WalStatus,
} from './status.ts';
import { effectiveVerification } from './verifications.ts';
import { laneWorkflowId } from './workflow-ids.ts';

export interface StatusScope extends Scope {
  /** Lists one destination's tables even where they have nothing to report. */
  readonly everyTable?: boolean;
}

/** The input of the `status` query. */
export interface StatusRequest extends StatusScope {
  readonly retries?: readonly Retry[];
}

/** The most tables that a status or a report lists for all destinations together. */
export const maxListedTables = 1000;

export function listedPerDestination({ share }: ShareScheduler): number {
  return Math.floor(maxListedTables / Object.keys(share.destinations).length);
}

export function tablesIn(scheduler: ShareScheduler, { table, destination }: Scope): string[] {
  const names = table === undefined ? Object.keys(scheduler.share.tables) : [table];
  return names.filter((name) => scheduler.has({ table: name, destination }));
}

export function shareStatus(
  scheduler: ShareScheduler,
  now: number,
  request: StatusRequest = {},
): ShareStatus {
  const { name, schedule } = scheduler.share;
  const { table, retries, everyTable } = request;
  const paused = scheduler.isPaused({});
  const copies = new CopyHealth(scheduler, now, retries);
  const tables = tablesIn(scheduler, { table }).map((each) => tableStatus(scheduler, copies, each));
  const destinations = Object.keys(scheduler.share.destinations)
    .filter((each) => (request.destination ?? each) === each && scheduler.has({ table, destination: each }))
    .map((destination) => destinationStatus(scheduler, copies, { table, destination, everyTable }));
  const recipients = recipientsStatus(scheduler, now);
  const parts = [
    ...tables,
    ...destinations,
    ...(recipients && request.destination === undefined ? [recipients] : []),
  ];
  return truncateToFit({
    name,
    health: combinedHealth(parts.map(({ health }) => health)),
    revision: scheduler.revision,
    paused,
    schedule,
    nextTickAt: paused ? undefined : isoTime(scheduler.nextTickAt),
    refusal: scheduler.refusal,
    wal: walStatus(scheduler),
    inclusion: inclusionStatus(scheduler),
    tables,
    destinations,
    recipients,
  });
}

function walStatus({ wal, share, revision }: ShareScheduler): WalStatus | undefined {
  // An edit that ends all tracking also drops the slot.
  if (wal?.revision !== revision && trackedTables(share).length === 0) return undefined;
  const { held, at, failure } = wal ?? {};
  return (
    (held ?? failure) && { heldBytes: held?.bytes, limitBytes: held?.limit, checkedAt: isoTime(at), failure }
  );
}

function tableStatus(scheduler: ShareScheduler, copies: CopyHealth, name: string): TableStatus {
  const lane = scheduler.lanes.find({ table: name }) ?? { table: name };
  const health = copies.ofTable(name);
  const late = health.reasons.includes('late');
  const status = laneStatus(scheduler, copies, lane, health);
  return {
    name,
    method: sharedTable(scheduler.share, name).method,
    ...status,
    warnings: [...status.warnings, ...upkeepWarnings(lane, late)],
    ...lane.state,
    checkedAt: isoTime(lane.checkedAt),
    lastDelivery: lane.delivered,
    verification: effectiveVerification(lane),
    late: late || undefined,
    folder: scheduler.recipients && {
      health: copies.ofFolder(name),
      unweighedSince: isoTime(unweighedSince(scheduler, name)),
    },
  };
}

function destinationStatus(
  scheduler: ShareScheduler,
  copies: CopyHealth,
  scope: StatusScope & { destination: string },
): DestinationStatus {
  const { destination } = scope;
  const { failure, checkedAt } = scheduler.destination(destination);
  const all = tablesIn(scheduler, scope).map((table) => ({
    lane: scheduler.lanes.find({ table, destination }) ?? { table, destination },
    health: copies.inDestination(table, destination),
  }));
  // Those that run come first, as the client asks Temporal which of them are being retried.
  const urgency = ({ lane }: { lane: Lane }): number =>
    lane.run ? 3 : (lane.failure ?? lane.lockedOut) ? 2 : Number(isDiverted(lane));
  const listed = all
    .filter(({ lane }) => scope.table !== undefined || scope.everyTable || isWorthListing(scheduler, lane))
    .sort((a, b) => urgency(b) - urgency(a));
  const states = listed.map(({ lane }) => laneState(scheduler, lane));
  return {
    name: destination,
    health: combinedHealth(all.map(({ health }) => health)),
    state: busiestState(states, failure, scheduler.isPaused({ destination })),
    failure,
    retrying: copies.retrying({ destination }),
    checkedAt: isoTime(checkedAt),
    tablesBehind: all.filter(({ lane }) => lane.behindSince !== undefined || isDiverted(lane)).length,
    tablesDiverted: all.filter(({ lane }) => isDiverted(lane)).length,
    tables: listed
      .slice(0, scope.everyTable ? maxListedTables : listedPerDestination(scheduler))
      .map(({ lane, health }) => ({
        name: lane.table,
        ...laneStatus(scheduler, copies, lane, health),
        behindSince: isoTime(lane.behindSince),
        recoveries: lane.recoveries ?? [],
        heldBack: lane.heldBack,
      })),
  };
}

/** A destination's state, from those of its tables and its own failure and pause. */
export function busiestState(
  tables: readonly LaneState[],
  failure: Failure | undefined,
  isPaused: boolean,
): LaneState {
  const states = new Set([...tables, failure && 'failed']);
  if (states.has('running')) return 'running';
  return isPaused ? 'paused' : ((['failed', 'queued'] as const).find((state) => states.has(state)) ?? 'idle');
}

/** A table that is paused for this destination alone is listed too, although it has no lane while it is current. */
function isWorthListing(scheduler: ShareScheduler, lane: Lane): boolean {
  if (scheduler.lanes.find(lane)) return true;
  const { table, destination } = lane;
  return scheduler.isPaused(lane) && !scheduler.isPaused({ table }) && !scheduler.isPaused({ destination });
}

function laneStatus(scheduler: ShareScheduler, copies: CopyHealth, lane: Lane, health: Health): LaneStatus {
  const hasWorkflow = lane.run ?? ((lane.failure ?? lane.lockedOut) && lane.endedClock);
  return {
    health,
    state: laneState(scheduler, lane),
    failure: lane.failure,
    retrying: copies.retrying(lane),
    warnings: [...(lane.warnings ?? []), ...heldBackWarnings(lane)],
    workflowId: hasWorkflow ? laneWorkflowId(scheduler.share.name, lane) : undefined,
  };
}

/** How the warnings begin that the console has a remedy for. */
export const warningOpenings = {
  heldBack: 'New columns are held back',
  verification: 'Its last verification',
};

export function heldBackWarnings({ heldBack }: Pick<Lane, 'heldBack'>): string[] {
  const hint = 'List them under "allow", "mask" or "exclude", or set "newColumns: send".';
  return heldBack ? [`${warningOpenings.heldBack}: ${heldBack.join(', ')}. ${hint}`] : [];
}

function upkeepWarnings(lane: Lane, late: boolean): string[] {
  const verification = effectiveVerification(lane);
  const fault = verification?.details.find(isFault);
  const where = fault ? `, in ${fault.destination ?? 'the folder'}: ${describeVerdict(fault)}` : '.';
  const outcome = verification && (outcomeOf(verification) === 'failed' ? 'failed' : 'was incomplete');
  return [
    late && 'It is later than its "freshness".',
    verification && !hasPassed(verification) && `${warningOpenings.verification} ${outcome}${where}`,
    lane.removalProblem,
  ].filter((warning) => typeof warning === 'string');
}

function laneState(scheduler: ShareScheduler, lane: Lane): LaneState {
  if (lane.run) return 'running';
  if (scheduler.isPaused(lane)) return 'paused';
  if (lane.ask && !(lane.failure && lane.lockedOut)) return 'queued';
  return lane.failure ? 'failed' : 'idle';
}

export function isoTime(time?: number): string | undefined {
  return time === undefined ? undefined : new Date(time).toISOString();
}
