import { mergeMaintenance } from './maintenance.ts';
import type { LaneName } from './scope.ts';
import type { WorkRequest, Lane, LockedOut } from './state.ts';

/** How many destination lanes that are not running are carried over in full, for each `reasonToCarry`. */
const carriedInFull = 500;

/** The ticket of work that no request waits for. */
export const unawaitedTicket = Number.MAX_SAFE_INTEGER;

/**
 * A share's lanes and their queues. A destination has a lane for a table only while there is work to do or something
 * to report.
 */
export class Lanes {
  private readonly all = new Map<string, Lane>();
  /** By destination, with `undefined` for the source. First in, first out. */
  private readonly queues = new Map<string | undefined, Set<Lane>>();
  readonly running = new Set<Lane>();
  /** Those that are queued, but wait out a delay after meeting a lock. */
  readonly delayed = new Set<Lane>();

  constructor(carried: readonly Lane[]) {
    for (const { ask, run, ...rest } of carried) {
      const lane = Object.assign(this.ensure(rest), rest);
      if (ask) this.enqueue(lane, ask);
      if (ask && lane.lockedOut?.until !== undefined) this.delayed.add(lane);
      if (run) this.running.add(Object.assign(lane, { run: { ...run, adopted: true } }));
    }
  }

  [Symbol.iterator](): Iterator<Lane> {
    return this.all.values();
  }

  find(name: LaneName): Lane | undefined {
    return this.all.get(keyOf(name));
  }

  /** Finds the lane, or creates it. */
  ensure(name: LaneName): Lane {
    const lane = this.find(name) ?? { table: name.table, destination: name.destination };
    this.all.set(keyOf(name), lane);
    return lane;
  }

  /**
   * A request is merged into the one that is queued already, so one run serves both. A sync takes up a pending
   * backfill.
   */
  enqueue(lane: Lane, { ticket, backfill, chores }: WorkRequest): void {
    if (lane.ask?.ticket === unawaitedTicket && ticket < unawaitedTicket) this.endDelay(lane);
    const wanted = lane.ask ? mergeMaintenance(lane.ask.chores, chores) : chores;
    lane.ask = {
      ticket: Math.min(ticket, lane.ask?.ticket ?? ticket),
      backfill: backfill ?? lane.ask?.backfill ?? (wanted?.filesOnly ? undefined : lane.owes),
      chores: wanted,
    };
    if (!wanted?.filesOnly) lane.owes = undefined;
    const queue = this.queues.get(lane.destination) ?? new Set();
    this.queues.set(lane.destination, queue.add(lane));
  }

  /** Makes a request wait for the sync or load that a lane has already. False if it has none. */
  join(name: LaneName, ticket: number): boolean {
    const lane = this.find(name);
    const [ask, run] = [lane?.ask, lane?.run].map((work) => (work?.chores?.filesOnly ? undefined : work));
    if (lane && ask) this.enqueue(lane, { ticket });
    else if (lane && run) lane.run = { ...run, ticket: Math.min(ticket, run.ticket) };
    return (ask ?? run) !== undefined;
  }

  delay(lane: Lane, lockedOut: LockedOut): void {
    lane.lockedOut = lockedOut;
    this.delayed.add(lane);
  }

  endDelay(lane: Lane): void {
    lane.lockedOut &&= { ...lane.lockedOut, until: undefined };
    this.delayed.delete(lane);
  }

  /** Takes a lane out of its queue. Its backfill, if any, stays pending. */
  dequeue(lane: Lane): void {
    lane.owes = lane.ask?.backfill ?? lane.owes;
    lane.ask = undefined;
    this.endDelay(lane);
    this.queues.get(lane.destination)?.delete(lane);
  }

  /** The lanes that can start now. `limit` applies to the source and to each destination separately. */
  startable(limit: (destination?: string) => number, mustWait?: (lane: Lane) => boolean): Lane[] {
    const busy = new Map<string | undefined, number>();
    for (const { destination } of this.running) busy.set(destination, (busy.get(destination) ?? 0) + 1);
    return [...this.queues].flatMap(([destination, queue]) => {
      const free = limit(destination) - (busy.get(destination) ?? 0);
      const chosen: Lane[] = [];
      for (const lane of queue) {
        if (chosen.length >= free) break;
        if (!lane.run && !this.delayed.has(lane) && !mustWait?.(lane)) chosen.push(lane);
      }
      return chosen;
    });
  }

  start(lane: Lane, startedAt?: number): void {
    lane.run = lane.ask && { ...lane.ask, startedAt };
    this.dequeue(lane);
    if (lane.run?.backfill) lane.owes = undefined;
    this.running.add(lane);
  }

  end(lane: Lane): void {
    lane.run = undefined;
    this.running.delete(lane);
  }

  /** Forgets a lane once it is neither running nor waiting to. */
  drop(lane: Lane): void {
    if (!lane.run && !lane.ask) this.all.delete(keyOf(lane));
  }

  /** The lanes to carry to the next run in full, and the rest, which are packed or found again by a probe. */
  splitForCarry(): { carried: Lane[]; leftOut: Lane[] } {
    const carried: Lane[] = [];
    const leftOut: Lane[] = [];
    const counts = { backfill: 0, recoveries: 0, report: 0 };
    for (const lane of this) {
      const reason = reasonToCarry(lane);
      if (lane.destination === undefined || lane.run || (reason && counts[reason]++ < carriedInFull))
        carried.push(lane);
      else leftOut.push(lane);
    }
    return { carried, leftOut };
  }
}

/** Whether its deliveries go to a recovery table, so that its main table is behind. */
export function isDiverted({ recoveries, forgotRecoveries }: Lane): boolean {
  return forgotRecoveries === 'diverted' || recoveries?.some(({ mainIsBehind }) => mainIsBehind) === true;
}

function reasonToCarry(lane: Lane): 'backfill' | 'recoveries' | 'report' | undefined {
  if (lane.owes ?? lane.ask?.backfill) return 'backfill';
  if (lane.recoveries?.length || lane.heldBack) return 'recoveries';
  return lane.failure || lane.lockedOut || lane.warnings?.length ? 'report' : undefined;
}

function keyOf({ table, destination }: LaneName): string {
  return `${table}/${destination ?? ''}`;
}
