// What became of a request.
import { truncateToFit } from '../core/payload.ts';
import { CopyHealth } from './copy-health.ts';
import { combinedHealth } from './health.ts';
import { inclusionStatus } from './inclusion.ts';
import { isDiverted } from './lanes.ts';
import { recipientsStatus } from './recipients-status.ts';
import { knownPart } from './recipients.ts';
import { covers, type Scope } from './scope.ts';
import type { ShareScheduler } from './share-scheduler.ts';
import { listedPerDestination, heldBackWarnings, tablesIn } from './share-status.ts';
import type { DestinationReport, Report, TableReport } from './status.ts';

/** What a request needs to be waited for and reported on, also by a later run of the workflow. */
export interface Receipt {
  readonly ticket: number;
  readonly scope: Scope;
  /** Each destination's count of rows when the request was made. */
  readonly rows: readonly (readonly [destination: string, rows: number])[];
}

export function receipt(scheduler: ShareScheduler, ticket: number, scope: Scope): Receipt {
  const rows = Object.keys(scheduler.share.destinations).map(
    (name) => [name, scheduler.destination(name).rows] as const,
  );
  return { ticket, scope, rows };
}

export function report(scheduler: ShareScheduler, { ticket, scope, rows }: Receipt, now: number): Report {
  const copies = new CopyHealth(scheduler, now);
  const tables = tablesIn(scheduler, knownPart(scheduler, scope)).map((name) =>
    tableReport(scheduler, copies, name, ticket),
  );
  const destinations = rows
    .filter(
      ([destination]) => covers(scope, { ...scope, destination }) && scheduler.has({ ...scope, destination }),
    )
    .map(([destination, before]) => destinationReport(scheduler, copies, { ...scope, destination }, before));
  const inclusion = scope.table === undefined ? inclusionStatus(scheduler) : undefined;
  return truncateToFit({ tables, destinations, inclusion, recipients: recipientsStatus(scheduler, now) });
}

function tableReport(
  scheduler: ShareScheduler,
  copies: CopyHealth,
  name: string,
  ticket: number,
): TableReport {
  const lane = scheduler.lanes.ensure({ table: name });
  const { state, delivered, deliveredClock = 0, tendedClock = 0, warnings = [], removalProblem } = lane;
  const [hasDelivered, isMaintained] = [deliveredClock > ticket, tendedClock > ticket];
  const isVerified = (lane.verifiedClock ?? 0) > ticket;
  return {
    name,
    ...state,
    health: copies.ofTable(name),
    delivered: hasDelivered ? delivered : undefined,
    bytesBilled: (lane.endedClock ?? 0) > ticket ? lane.billedForNothing : undefined,
    verification: isVerified ? lane.verification : undefined,
    warnings: [...(hasDelivered ? warnings : []), ...(removalProblem ? [removalProblem] : [])],
    // Maintenance that does not read the source can succeed while the last sync's failure stands, which is not this
    // request's.
    failure: isMaintained && tendedClock === lane.endedClock ? undefined : lane.failure,
    paused: scheduler.isPaused({ table: name }),
  };
}

function destinationReport(
  scheduler: ShareScheduler,
  copies: CopyHealth,
  scope: Scope & { destination: string },
  before: number,
): DestinationReport {
  const { name, rows, failure } = scheduler.destination(scope.destination);
  const tables = tablesIn(scheduler, scope);
  const lanes = tables.flatMap((table) => scheduler.lanes.find({ table, destination: name }) ?? []);
  const failures = lanes.flatMap((lane) =>
    lane.failure && !scheduler.isPaused(lane) ? { table: lane.table, failure: lane.failure } : [],
  );
  return {
    name,
    health: combinedHealth(tables.map((table) => copies.inDestination(table, name))),
    rows: rows - before,
    paused: scheduler.isPaused(scope),
    diverted: lanes.filter(isDiverted).length,
    failures: [...(failure ? [{ failure }] : []), ...failures].slice(0, listedPerDestination(scheduler)),
    warnings: lanes
      .flatMap((lane) => [
        ...(lane.warnings ?? []),
        ...heldBackWarnings(lane).map((text) => `${lane.table}: ${text}`),
      ])
      .slice(0, listedPerDestination(scheduler)),
  };
}
