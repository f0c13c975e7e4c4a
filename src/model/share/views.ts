// The ledger as people see it.
import { sharedTable } from '../settings/shared-table.ts';
import { describeVerdict, hasPassed, isFault } from '../verification.ts';
import { covers, laneWorkflowId, type Scope } from './addresses.ts';
import type { Ledger } from './ledger.ts';
import { fitted } from './payload.ts';
import type { Lane } from './state.ts';
import type {
  DestinationReport,
  DestinationStatus,
  LaneState,
  LaneStatus,
  Report,
  ShareStatus,
  TableReport,
  TableStatus,
} from './status.ts';
import { standingVerification } from './verifications.ts';

/** The most tables that a status or a report lists for all destinations together. Failures come first. */
const listedFollowers = 1000;

function followersEach({ share }: Ledger): number {
  return Math.floor(listedFollowers / Object.keys(share.destinations).length);
}

export function shareStatus(ledger: Ledger): ShareStatus {
  const { name, schedule, tables, destinations } = ledger.share;
  const paused = ledger.isPaused({});
  return fitted({
    name,
    revision: ledger.revision,
    paused,
    schedule,
    nextTickAt: paused ? undefined : isoTime(ledger.nextTickAt),
    refusal: ledger.refusal,
    tables: Object.keys(tables).map((table) => tableStatus(ledger, table)),
    destinations: Object.keys(destinations).map((destination) => destinationStatus(ledger, destination)),
  });
}

function tableStatus(ledger: Ledger, name: string): TableStatus {
  const lane = ledger.lanes.find({ table: name }) ?? { table: name };
  return {
    name,
    method: sharedTable(ledger.share, name).method,
    ...laneStatus(ledger, lane),
    ...lane.state,
    checkedAt: isoTime(lane.checkedAt),
    lastDelivery: lane.delivered,
    verification: standingVerification(lane),
    late: lane.late,
  };
}

function destinationStatus(ledger: Ledger, name: string): DestinationStatus {
  const { failure, checkedAt } = ledger.destination(name);
  const tables = [...followers(ledger, { destination: name }), ...pausedAtRest(ledger, name)]
    .sort((a, b) => Number(!a.failure) - Number(!b.failure))
    .map((lane) => ({
      name: lane.table,
      ...laneStatus(ledger, lane),
      behindSince: isoTime(lane.behindSince),
      recoveries: lane.recoveries ?? [],
    }));
  const states = new Set([...tables.map(({ state }) => state), failure && 'failed']);
  const busiest = (['running', 'failed', 'queued'] as const).find((state) => states.has(state)) ?? 'idle';
  const state = ledger.isPaused({ destination: name }) && busiest !== 'running' ? 'paused' : busiest;
  return {
    name,
    state,
    failure,
    checkedAt: isoTime(checkedAt),
    tablesBehind: tables.filter(({ behindSince }) => behindSince).length,
    tables: tables.slice(0, followersEach(ledger)),
  };
}

function laneStatus(ledger: Ledger, lane: Lane): LaneStatus {
  const hasWorkflow = lane.run ?? (lane.failure && lane.endedClock);
  return {
    state: laneState(ledger, lane),
    failure: lane.failure,
    warnings: [...(lane.warnings ?? []), ...upkeepWarnings(lane)],
    workflowId: hasWorkflow ? laneWorkflowId(ledger.share.name, lane) : undefined,
  };
}

function upkeepWarnings(lane: Lane): string[] {
  const verification = standingVerification(lane);
  const fault = verification?.details.find(isFault);
  const where = fault ? `, in ${fault.destination ?? 'the folder'}: ${describeVerdict(fault)}` : '.';
  return [
    lane.late && 'It is later than its "freshness".',
    verification && !hasPassed(verification) && `Its last verification failed${where}`,
    lane.removalProblem,
  ].filter((warning) => typeof warning === 'string');
}

function laneState(ledger: Ledger, lane: Lane): LaneState {
  if (lane.run) return 'running';
  if (ledger.isPaused(lane)) return 'paused';
  if (lane.ask) return 'queued';
  return lane.failure ? 'failed' : 'idle';
}

/** What a request needs to be waited for and reported on, also by a later run of the workflow. */
export interface Receipt {
  readonly ticket: number;
  readonly scope: Scope;
  /** Each destination's count of rows when the request was made. */
  readonly rows: readonly (readonly [destination: string, rows: number])[];
}

export function receipt(ledger: Ledger, ticket: number, scope: Scope): Receipt {
  const rows = Object.keys(ledger.share.destinations).map(
    (name) => [name, ledger.destination(name).rows] as const,
  );
  return { ticket, scope, rows };
}

export function report(ledger: Ledger, { ticket, scope, rows }: Receipt): Report {
  const tables = Object.keys(ledger.share.tables)
    .filter((name) => (scope.table ?? name) === name && ledger.has({ ...scope, table: name }))
    .map((name) => tableReport(ledger, name, ticket));
  const destinations = rows
    .filter(
      ([destination]) => covers(scope, { ...scope, destination }) && ledger.has({ ...scope, destination }),
    )
    .map(([destination, before]) => destinationReport(ledger, { ...scope, destination }, before));
  return fitted({ tables, destinations });
}

function tableReport(ledger: Ledger, name: string, ticket: number): TableReport {
  const lane = ledger.lanes.of({ table: name });
  const { state, delivered, deliveredClock = 0, tendedClock = 0, warnings = [], removalProblem } = lane;
  const [hasDelivered, isTended] = [deliveredClock > ticket, tendedClock > ticket];
  return {
    name,
    ...state,
    delivered: hasDelivered ? delivered : undefined,
    bytesBilled: (lane.endedClock ?? 0) > ticket ? lane.billedForNothing : undefined,
    verification: isTended ? lane.verification : undefined,
    warnings: [...(hasDelivered ? warnings : []), ...(removalProblem ? [removalProblem] : [])],
    // Chores that leave the source alone can succeed while its last failure stands.
    failure: isTended && tendedClock === lane.endedClock ? undefined : lane.failure,
    paused: ledger.isPaused({ table: name }),
  };
}

function destinationReport(
  ledger: Ledger,
  scope: Scope & { destination: string },
  before: number,
): DestinationReport {
  const { name, rows, failure } = ledger.destination(scope.destination);
  const lanes = followers(ledger, scope);
  const failures = lanes.flatMap((lane) =>
    lane.failure && !ledger.isPaused(lane) ? { table: lane.table, failure: lane.failure } : [],
  );
  return {
    name,
    rows: rows - before,
    paused: ledger.isPaused(scope),
    diverted: lanes.filter(({ recoveries }) => recoveries?.some(({ mainIsBehind }) => mainIsBehind)).length,
    failures: [...(failure ? [{ failure }] : []), ...failures].slice(0, followersEach(ledger)),
    warnings: lanes.flatMap((lane) => lane.warnings ?? []).slice(0, followersEach(ledger)),
  };
}

function followers(ledger: Ledger, scope: Scope): Lane[] {
  return [...ledger.lanes].filter((lane) => covers(scope, lane));
}

/** A table that is paused for this destination alone is listed, although it has no lane while it is current. */
function pausedAtRest(ledger: Ledger, destination: string): Lane[] {
  const settings = Object.entries(ledger.share.destinations[destination]?.tables ?? {});
  const tables = new Set([
    ...ledger.pauses.flatMap((pause) => (pause.destination === destination ? (pause.table ?? []) : [])),
    ...settings.flatMap(([table, { paused }]) => (paused ? table : [])),
  ]);
  return [...tables].map((table) => ({ table, destination })).filter((lane) => !ledger.lanes.find(lane));
}

function isoTime(time?: number): string | undefined {
  return time === undefined ? undefined : new Date(time).toISOString();
}
