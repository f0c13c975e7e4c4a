// Gathers what the scheduler knows of each copy, for health.ts to judge.
import type { Failure } from '../core/errors.ts';
import { earliest } from './earliest.ts';
import { healthOf, type CopyFacts, type Health } from './health.ts';
import { isDiverted } from './lanes.ts';
import { recipientsBehindSince } from './recipients-status.ts';
import type { LaneName, Scope } from './scope.ts';
import type { ShareScheduler } from './share-scheduler.ts';
import type { WorkRequest, Lane } from './state.ts';
import { hasFailedVerification } from './verifications.ts';

/** An activity between its tries, which only Temporal knows of. Without a table, it is a probe. */
export interface Retry extends Scope {
  readonly failure: Failure;
}

/** The health of a share's copies at one moment. */
export class CopyHealth {
  private readonly folders = new Map<string, Health>();
  /** By destination, and then by table. */
  private readonly retries = new Map<string | undefined, Map<string | undefined, Failure>>();

  constructor(
    private readonly scheduler: ShareScheduler,
    private readonly now: number,
    retries: readonly Retry[] = [],
  ) {
    for (const { table, destination, failure } of retries) {
      const own = this.retries.get(destination) ?? new Map<string | undefined, Failure>();
      this.retries.set(destination, own.set(table, failure));
    }
  }

  /** The health of the table's folder, except that it is late or failing verification if any of its copies is. */
  ofTable(table: string): Health {
    const lastCorrectAt = allLastCorrectAt(this.scheduler, table);
    const hasFailed = hasFailedVerification(this.scheduler.lanes.find({ table }), 'anywhere');
    return healthOf(
      { ...this.folderFacts(table), lastCorrectAt, 'verification-failed': hasFailed },
      this.now,
    );
  }

  inDestination(table: string, destination: string): Health {
    const { scheduler } = this;
    const name = { table, destination };
    const [lane, record] = [scheduler.lanes.find(name), scheduler.destination(destination)];
    const facts = {
      failed: (lane?.failure ?? record.failure) !== undefined,
      retrying: this.retrying(name) !== undefined,
      'verification-failed': hasFailedVerification(scheduler.lanes.find({ table }), name),
      diverted: lane && isDiverted(lane),
      paused: scheduler.isPaused(name),
      'never-delivered': record.checkedAt === undefined,
      behind: lane && hasWorkLeft(lane),
      behindSince: lane?.behindSince,
      lastCorrectAt: lastCorrectAt(scheduler, name),
      freshness: scheduler.share.tables[table]?.freshness,
      source: this.ofFolder(table),
    };
    return healthOf(facts, this.now);
  }

  /** Why the last try failed, of work that is being tried again. */
  retrying({ table, destination }: Scope): Failure | undefined {
    const own = this.retries.get(destination);
    const probe = own?.get(undefined);
    if (table === undefined) return probe;
    if (probe && (this.scheduler.probing.get(destination)?.tables?.includes(table) ?? true)) return probe;
    return own?.get(table) ?? this.scheduler.lanes.find({ table, destination })?.lockedOut?.failure;
  }

  ofFolder(table: string): Health {
    const health = this.folders.get(table) ?? healthOf(this.folderFacts(table), this.now);
    this.folders.set(table, health);
    return health;
  }

  private folderFacts(table: string): CopyFacts {
    const { scheduler } = this;
    const lane = scheduler.lanes.find({ table }) ?? { table };
    // An empty source rightly delivers nothing. For a received folder, only the sender's log can show that it is
    // empty.
    const isKnownEmpty =
      lane.checkedAt !== undefined && (scheduler.share.store ?? lane.state?.neverHadRows) !== undefined;
    const isNew = lane.state?.deliveredAt === undefined && !isKnownEmpty;
    return {
      failed: lane.failure !== undefined,
      retrying: this.retrying({ table }) !== undefined,
      'verification-failed': hasFailedVerification(lane, {}),
      paused: scheduler.isPaused({ table }),
      'never-delivered': isNew,
      behind: !isNew && (lane.checkedAt === undefined || hasWorkLeft(lane)),
      lastCorrectAt: lastCorrectAt(scheduler, { table }),
      freshness: scheduler.share.tables[table]?.freshness,
    };
  }
}

/** When a table's folder and all its destinations were last known to equal the source. */
export function allLastCorrectAt(scheduler: ShareScheduler, table: string): number | undefined {
  return earliest([lastCorrectAt(scheduler, { table }), firstFellBehind(scheduler, table)]);
}

/** Since when one of a table's destinations has not been known to equal its folder. */
export function firstFellBehind(scheduler: ShareScheduler, table: string): number | undefined {
  const destinations = Object.keys(scheduler.share.destinations);
  return earliest([
    recipientsBehindSince(scheduler, table),
    ...destinations.map((destination) => fellBehind(scheduler, table, destination)),
  ]);
}

function lastCorrectAt(scheduler: ShareScheduler, { table, destination }: LaneName): number | undefined {
  const own = scheduler.lanes.find({ table });
  const folder = own?.checkedAt ?? own?.watchedSince;
  return destination === undefined ? folder : earliest([folder, fellBehind(scheduler, table, destination)]);
}

function fellBehind(scheduler: ShareScheduler, table: string, destination: string): number | undefined {
  const behindSince = scheduler.lanes.find({ table, destination })?.behindSince;
  const { failure, checkedAt } = scheduler.destination(destination);
  return failure && scheduler.has({ table, destination }) ? earliest([behindSince, checkedAt]) : behindSince;
}

function hasWorkLeft({ behindSince, owes, ask, run }: Lane): boolean {
  const isSync = (work?: WorkRequest): boolean =>
    work !== undefined && (!work.chores || work.backfill !== undefined);
  return behindSince !== undefined || owes !== undefined || isSync(ask) || isSync(run);
}
