// A destination is compared as far as it has got, so a table's verification waits until its copies have caught up.
import type { VerifyRequest } from '../core/verification.ts';
import type { Destination } from '../settings/shared-table.ts';
import { destinationOf } from '../settings/shared-table.ts';
import { mergeVerifyRequests } from './maintenance.ts';
import { requestOfRecipients } from './recipients.ts';
import { contributesTo, type Scope } from './scope.ts';
import type { ShareScheduler } from './share-scheduler.ts';

/** Gives the request's ticket. */
export function requestVerification(scheduler: ShareScheduler, scope: Scope, request: VerifyRequest): number {
  const { table, destination } = scope;
  const ticket = ++scheduler.clock;
  const tables = table === undefined ? Object.keys(scheduler.share.tables) : [table];
  catchUp(scheduler, tables, ticket, destination);
  for (const name of tables) queueVerification(scheduler, name, ticket, { ...request, destination });
  return ticket;
}

/**
 * Queues the probes that bring destinations up to date before they are compared. Tables with no destination need
 * none, as a verification syncs by itself. With `only`, the source is not probed.
 */
export function catchUp(
  scheduler: ShareScheduler,
  names: readonly string[],
  ticket: number,
  only?: string,
): void {
  const destinations = only === undefined ? Object.keys(scheduler.share.destinations) : [only];
  const followed = names.filter((table) =>
    destinations.some((destination) => scheduler.mayRun({ table, destination })),
  );
  if (followed.length === 0) return;
  const tables = followed.length < Object.keys(scheduler.share.tables).length ? followed : undefined;
  if (only === undefined) scheduler.queueProbe({ ticket, tables });
  for (const destination of destinations) scheduler.queueProbe({ destination, ticket, tables });
}

export function queueVerification(
  scheduler: ShareScheduler,
  table: string,
  ticket: number,
  request: VerifyRequest,
): void {
  requestOfRecipients(scheduler, { table, destination: request.destination }, ticket, { verify: request });
  const queued = scheduler.toVerify.get(table);
  scheduler.toVerify.set(table, {
    ticket: Math.min(ticket, queued?.ticket ?? ticket),
    request: queued ? mergeVerifyRequests(queued.request, request) : request,
  });
}

/** The tables whose verifications have nothing left to wait for. */
export function readyToVerify({ toVerify, lanes, probes, probing }: ShareScheduler): string[] {
  if (toVerify.size === 0) return [];
  const holdsUp = (table: string, { destination }: Scope, work?: { ticket: number }): boolean => {
    const queued = work && toVerify.get(table);
    if (!queued || work.ticket > queued.ticket) return false;
    return contributesTo({ destination }, { destination: queued.request.destination });
  };
  const busy = new Set<string>();
  for (const lane of lanes)
    if (holdsUp(lane.table, lane, lane.ask) || holdsUp(lane.table, lane, lane.run)) busy.add(lane.table);
  const asking = [...probes.values(), ...probing.values()];
  return [...toVerify.keys()].filter(
    (table) => !busy.has(table) && !asking.some((probe) => holdsUp(table, probe, probe)),
  );
}

export function startVerifications(scheduler: ShareScheduler): void {
  const ready = new Set(readyToVerify(scheduler));
  for (const [table, { ticket, request }] of scheduler.toVerify) {
    if (!ready.has(table)) continue;
    scheduler.toVerify.delete(table);
    scheduler.requestMaintenance({ table, destination: request.destination }, { verify: request }, ticket);
  }
}

/** The destinations that a verification reports on. These fields are part of the input of `tendTable`. */
export interface DestinationsToVerify {
  /** Those to compare. */
  readonly destinations: readonly Destination[];
  readonly paused?: readonly Destination[];
  /** The names of those to compare that have failed to catch up. */
  readonly stuck?: readonly string[];
}

export function destinationsToVerify(
  scheduler: ShareScheduler,
  table: string,
  request: VerifyRequest | undefined,
): DestinationsToVerify {
  const all = Object.keys(request ? scheduler.share.destinations : {})
    .filter((name) => (request?.destination ?? name) === name && scheduler.has({ table, destination: name }))
    .map((name) => destinationOf(scheduler.share, name, table));
  const isPaused = ({ name }: Destination): boolean => scheduler.isPaused({ table, destination: name });
  const isStuck = ({ name }: Destination): boolean => {
    const lane = scheduler.lanes.find({ table, destination: name });
    return (
      lane?.behindSince !== undefined && (lane.failure ?? scheduler.destination(name).failure) !== undefined
    );
  };
  return {
    destinations: all.filter((destination) => !isPaused(destination)),
    paused: all.filter(isPaused),
    stuck: all.filter(isStuck).map(({ name }) => name),
  };
}
