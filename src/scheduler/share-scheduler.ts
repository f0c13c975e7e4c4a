import { type NewEvent, type ShareEvent } from '../core/events.ts';
import type { VerifyRequest } from '../core/verification.ts';
import { sameSettings } from '../settings/changes.ts';
import { receives } from '../settings/destination.ts';
import { isPausedInSettings } from '../settings/paused.ts';
import { withoutRecipients } from '../settings/recipients.ts';
import { nextTick } from '../settings/schedule.ts';
import type { Share } from '../settings/share.ts';
import { Lanes } from './lanes.ts';
import type { Maintenance } from './maintenance.ts';
import { markOf, type OverridesMark } from './overrides-mark.ts';
import { unpackLanes } from './packed-lanes.ts';
import type { RecipientsState } from './recipient-work.ts';
import { contributesTo, covers, type LaneName, type Scope } from './scope.ts';
import type {
  WorkRequest,
  CarriedState,
  StoredClocksState,
  DestinationRecord,
  InclusionState,
  Lane,
  Probe,
  QueuedVerification,
  DeadlineCheck,
  WalWatch,
} from './state.ts';

/**
 * The state of a running share. It decides what is to be done, and the workflow does it. The fields that it shares
 * with `CarriedState` are explained there.
 */
export class ShareScheduler {
  /** The settings, without the destinations that are served as recipients: those have no lanes. */
  share: Share;
  /** Absent until the share is known to have any. */
  recipients?: RecipientsState;
  revision: number;
  applied?: Share;
  recorded?: number;
  clock: number;
  nextTickAt?: number;
  refusal?: string;
  wal?: WalWatch;
  /** Only with `include`. */
  inclusion?: InclusionState;
  pauses: readonly Scope[];
  /** The pauses and edits that the store is known to have. */
  kept?: OverridesMark;
  readonly lanes: Lanes;
  /** The probes that are queued, and those that are running. By destination, with `undefined` for the source. */
  readonly probes = new Map<string | undefined, Probe>();
  readonly probing = new Map<string | undefined, Probe>();
  /** The tables whose old versions are to be removed, each with its ticket. */
  readonly removals: Map<string, number>;
  /** By table: the verifications that wait for its copies to catch up. */
  readonly toVerify: Map<string, QueuedVerification>;
  deadlineChecks: readonly DeadlineCheck[];
  deadlineClocks: StoredClocksState;
  /** Events for webhooks. They move to `outbox` once the workflow has given them an id and a time. */
  readonly newEvents: NewEvent[] = [];
  outbox: readonly ShareEvent[];
  readonly destinations: Map<string, DestinationRecord>;

  constructor(
    public settings: Share,
    now: number,
    carried?: CarriedState,
    /** False while it replays a history from before the patch `health-rule`, whose decisions it must repeat. */
    readonly hasHealthRule: () => boolean = () => true,
  ) {
    const share = (this.share = withoutRecipients(settings));
    this.recipients = carried?.recipients;
    this.revision = carried?.revision ?? 1;
    this.applied = carried?.applied;
    this.recorded = carried?.recorded;
    this.clock = carried?.clock ?? 0;
    this.nextTickAt = carried?.nextTickAt;
    this.refusal = carried?.refusal;
    this.wal = carried?.wal;
    this.inclusion = carried?.inclusion;
    this.pauses = carried?.pauses ?? [];
    if (carried?.isKept ?? (this.pauses.length === 0 && !this.applied)) this.kept = markOf(this);
    this.removals = new Map(carried?.removals);
    this.toVerify = new Map(
      carried?.toVerify?.flatMap(([tables, queued]) => tables.map((name) => [name, queued])),
    );
    this.deadlineChecks = carried?.reviews ?? [];
    this.deadlineClocks = carried?.clocks ?? {};
    this.outbox = carried?.outbox ?? [];
    this.lanes = new Lanes([...(carried?.lanes ?? []), ...unpackLanes(share, carried)]);
    this.destinations = new Map(carried?.destinations.map((record) => [record.name, record]));
    carried?.probes.forEach((probe) => this.queueProbe(probe));
    if (!carried) this.tickSoon(now);
  }

  destination(name: string): DestinationRecord {
    const record = this.destinations.get(name) ?? { name, rows: 0 };
    this.destinations.set(name, record);
    return record;
  }

  /** Whether the settings have such a table, destination, or table in a destination. */
  has({ table, destination }: Scope): boolean {
    const { tables, destinations } = this.share;
    if (table !== undefined && !Object.hasOwn(tables, table)) return false;
    if (destination === undefined) return true;
    const settings = Object.hasOwn(destinations, destination) ? destinations[destination] : undefined;
    return settings !== undefined && (table === undefined || receives(settings, table, this.share));
  }

  isPaused(scope: Scope): boolean {
    return this.pauses.some((pause) => covers(pause, scope)) || isPausedInSettings(this.settings, scope);
  }

  mayRun(lane: LaneName): boolean {
    return this.has(lane) && !this.isPaused(lane);
  }

  /** Gives the request's ticket, as do `resume`, `sync`, `backfill`, `verify` and `requestMaintenance`. */
  pause(scope: Scope): number {
    if (!this.pauses.some((pause) => sameSettings(pause, scope))) this.pauses = [...this.pauses, scope];
    this.stopWhere((lane) => covers(scope, lane));
    this.replan();
    return this.clock;
  }

  resume(scope: Scope, now: number): number {
    this.pauses = this.pauses.filter((pause) => !sameSettings(pause, scope));
    this.tickSoon(now);
    this.replan();
    return ++this.clock;
  }

  sync(scope: Scope): number {
    const ticket = ++this.clock;
    this.probeAll(scope, ticket);
    // A run under way may have read the source before this request, so another follows it. Queued work takes this
    // ticket.
    for (const lane of this.lanes) {
      if ((lane.run ?? lane.ask) && contributesTo(lane, scope) && this.mayRun(lane))
        this.lanes.enqueue(lane, { ticket });
    }
    return ticket;
  }

  /** Without a destination it reads the source afresh, and with one it rebuilds that from the files. */
  backfill({ table, destination }: Scope, id: string): number {
    const ticket = ++this.clock;
    const isReceived = this.share.store === undefined && destination === undefined;
    for (const name of table === undefined ? Object.keys(this.share.tables) : [table]) {
      for (const target of isReceived ? Object.keys(this.share.destinations) : [destination]) {
        const lane = { table: name, destination: target };
        if (this.mayRun(lane)) this.lanes.enqueue(this.lanes.ensure(lane), { ticket, backfill: id });
      }
    }
    return ticket;
  }

  /**
   * Only for replaying histories from before `health-rule`. Unlike `requestVerification`, it does not wait for
   * destinations.
   */
  verify(scope: Scope, request: VerifyRequest): number {
    const ticket = this.requestMaintenance(scope, { verify: { ...request, destination: scope.destination } });
    this.probeDestinations(scope, ticket);
    return ticket;
  }

  /** Queues maintenance in the tables' own lanes. Only a verification of the whole table reads the source. */
  requestMaintenance({ table, destination }: Scope, chores: Maintenance, ticket = ++this.clock): number {
    const filesOnly = !chores.verify || destination !== undefined || this.share.store === undefined;
    for (const name of table === undefined ? Object.keys(this.share.tables) : [table]) {
      if (this.mayRun({ table: name, destination }))
        this.lanes.enqueue(this.lanes.ensure({ table: name }), { ticket, chores: { ...chores, filesOnly } });
    }
    return ticket;
  }

  tick(now: number): void {
    this.nextTickAt = nextTick(this.share.schedule, now);
    this.probeAll({}, ++this.clock);
  }

  /** Something has happened that may concern the recipients. */
  replan(): void {
    if (this.recipients) this.recipients.isDue = true;
  }

  /** Brings the next tick forward, unless the schedule is manual. */
  tickSoon(now: number): void {
    this.nextTickAt = this.share.schedule === 'manual' ? undefined : now;
  }

  /** Whether all the work that a request caused or waits for has ended. */
  isDone(ticket: number, scope: Scope): boolean {
    const probes = [...this.probes.values(), ...this.probing.values()];
    if (
      probes.some((probe) => probe.ticket <= ticket && contributesTo({ ...probe, table: scope.table }, scope))
    )
      return false;
    for (const [table, asked] of this.removals)
      if (asked <= ticket && contributesTo({ table }, scope)) return false;
    for (const [table, queued] of this.toVerify)
      if (queued.ticket <= ticket && contributesTo({ table }, scope)) return false;
    // This runs often over every lane, and in a workflow's sandbox a global such as Math is slow to reach.
    const isAwaited = (work?: WorkRequest): boolean => work !== undefined && work.ticket <= ticket;
    for (const lane of this.lanes)
      if ((isAwaited(lane.ask) || isAwaited(lane.run)) && contributesTo(lane, scope)) return false;
    return true;
  }

  /** Stops the work of these lanes, and forgets those that the settings no longer have. */
  stopWhere(matches: (lane: Lane) => boolean): void {
    for (const lane of this.lanes) {
      if (!matches(lane)) continue;
      this.lanes.dequeue(lane);
      lane.lockedOut = undefined;
      if (lane.run) lane.run = { stopping: 'due', ...lane.run };
      if (!this.has(lane)) this.lanes.drop(lane);
    }
  }

  /** Dequeues a probe, and gives the tables to ask about. A table with work queued or running needs no probe. */
  takeProbe({ destination, ticket, tables = Object.keys(this.share.tables) }: Probe): string[] {
    this.probes.delete(destination);
    return tables.filter((table) => {
      const name = { table, destination };
      if (!this.mayRun(name)) return false;
      // A run that is being stopped will not bring the table up to date, so another follows it.
      const lane = this.lanes.find(name);
      if (lane?.run?.stopping && this.hasHealthRule()) this.lanes.enqueue(lane, { ticket });
      return !this.lanes.join(name, ticket);
    });
  }

  private probeAll(scope: Scope, ticket: number): void {
    this.queueProbe({ ticket, tables: scope.table === undefined ? undefined : [scope.table] });
    this.probeDestinations(scope, ticket);
  }

  private probeDestinations(scope: Scope, ticket: number): void {
    const tables = scope.table === undefined ? undefined : [scope.table];
    const destinations = Object.keys(this.share.destinations).filter(
      (name) => (scope.destination ?? name) === name,
    );
    for (const destination of destinations) this.queueProbe({ destination, ticket, tables });
  }

  /** Probes that are queued for the same source or destination become one. */
  queueProbe({ destination, ticket, tables }: Probe): void {
    const waiting = this.probes.get(destination) ?? { ticket, tables: [] };
    this.probes.set(destination, {
      destination,
      ticket: Math.min(ticket, waiting.ticket),
      tables: tables && waiting.tables && [...new Set([...waiting.tables, ...tables])],
    });
  }
}
