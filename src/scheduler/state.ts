// A share's state. It is stored in workflow histories and carried across continue-as-new, so no field may be renamed.
import type { ErrorCode, Failure } from '../core/errors.ts';
import type { ShareEvent } from '../core/events.ts';
import type { Delivered, HeldWal, Recovery, TableState } from '../core/outcomes.ts';
import type { Verification, VerifyRequest } from '../core/verification.ts';
import type { Share } from '../settings/share.ts';
import type { LogEntry } from './log-entry.ts';
import type { Maintenance } from './maintenance.ts';
import type { RecipientsState } from './recipient-work.ts';
import type { LaneName, Scope } from './scope.ts';

/**
 * Work that waits to be run. Each request takes the next number from the share's `clock` as its ticket, and all work
 * that it causes inherits that ticket. So a request is done when no work with its ticket or a lower one is left.
 */
export interface WorkRequest {
  readonly ticket: number;
  /** The id of a backfill. */
  readonly backfill?: string;
  /** Verifying or compacting. Without it, the work is a sync, or for a destination a load or relay. */
  readonly chores?: Maintenance;
}

/** Work that a child workflow is doing. */
export interface Run extends WorkRequest {
  /** A run that succeeds proves its copy current as of this time, however long it takes. */
  readonly startedAt?: number;
  /**
   * When its copy was first marked behind during the run, as by an edit. The run's success does not clear that mark.
   */
  readonly doubtedAt?: number;
  /** Started by an earlier run of the workflow, so that its end has to be watched for. */
  readonly adopted?: boolean;
  /** `due` while its child workflow has yet to be cancelled, and then `cancelled`. */
  readonly stopping?: 'due' | 'cancelled';
}

/** The last run met someone else's lock, and the lane is to try again. */
export interface LockedOut {
  readonly failure: Failure;
  readonly tries: number;
  /** When the next try may start. */
  readonly until?: number;
}

/** A table's folder was found current. */
export interface Check extends LogEntry {
  /** The entry has all that the source had at this time. */
  readonly asOf: number;
  /** It has nothing that the source got after this time. */
  readonly readBy: number;
  /** Of the first request that waits for the entry, and of the last for which it was found current. */
  readonly ticket: number;
  readonly lastTicket: number;
}

/**
 * The work and the last results of one table, or of one table in one destination. A lane has one run at a time.
 * Fields that end in `Clock` hold the share's `clock` at that moment, to be compared with tickets.
 */
export interface Lane extends LaneName {
  /** The work that is queued. */
  ask?: WorkRequest;
  run?: Run;
  /** The id of a pending backfill: one that failed or was paused, for the next tick to take up again. */
  owes?: string;
  failure?: Failure;
  lockedOut?: LockedOut;
  /** Since when its copy has not been known to be current. */
  behindSince?: number;
  warnings?: readonly string[];
  /** When its last run ended. */
  endedClock?: number;

  // From here to `removalProblem`, the fields are only on a table's own lane, the one with no destination.
  state?: TableState;
  /** When the folder was last known to equal the source. */
  checkedAt?: number;
  /** The last delivery. */
  delivered?: Delivered;
  deliveredClock?: number;
  /** What the last sync was billed, if it delivered nothing. */
  billedForNothing?: number;
  /** In a share with tenants: the last check, the one that waits for the table's ancestors, and the last that did. */
  checked?: Check;
  settling?: Check;
  settled?: Check;

  /** The last verification. */
  verification?: Verification;
  /** If the last verification was of one destination: the faults that earlier ones found in other copies. */
  unsettled?: Pick<Verification, 'copies' | 'details'>;
  /** When its last maintenance ended. */
  tendedClock?: number;
  verifiedClock?: number;
  /** When `verifyEvery` or `freshness` began to count. */
  watchedSince?: number;
  /** When `verifyEvery` last fell due. */
  verifyAskedAt?: number;
  /** Whether webhooks were last told that the table is later than its `freshness`. */
  late?: boolean;
  /** The lowest version that `keepVersions` has left. */
  keptFrom?: number;
  /** The last removal left more versions than `keepVersions`, and no run on the table has ended since. */
  removalStalled?: boolean;
  removalProblem?: string;

  // The rest are only on a destination's lane.
  /** The columns that the destination does not get until its settings allow them. */
  heldBack?: readonly string[];
  recoveries?: readonly Recovery[];
  /**
   * It was carried over packed, which drops `recoveries`. Webhooks have been told of them all. `diverted` if the main
   * table is behind too.
   */
  forgotRecoveries?: boolean | 'diverted';
}

/** A cheap check of which tables have work to do: at the source, or in one destination. */
export interface Probe {
  readonly destination?: string;
  readonly ticket: number;
  /** All of them when absent. */
  readonly tables?: readonly string[];
  /** The tables whose settings were edited while it ran. Its answer about them is out of date. */
  edited?: Set<string>;
  /** While it runs. */
  startedAt?: number;
}

export interface DestinationRecord {
  readonly name: string;
  failure?: Failure;
  checkedAt?: number;
  /** Rows taken there so far. A report gives the difference. */
  rows: number;
}

/** The lanes of one destination that were too many to carry over in full. See packed-lanes.ts. */
export interface PackedLanes {
  readonly destination: string;
  /** A digit for each of the share's tables, in the order of their names. */
  readonly flags: string;
  /** The error code of the first lane that has failed. */
  readonly code?: ErrorCode;
  /** One id and one ticket stand for the backfills of all these lanes. */
  readonly backfill?: string;
  readonly ticket?: number;
  /** When the first of them fell behind. */
  readonly behindSince?: number;
}

/** A verification that waits for its table's copies to catch up. */
export interface QueuedVerification {
  readonly ticket: number;
  readonly request: VerifyRequest;
}

/** A check of `verifyEvery` and `freshness`, which a command waits for once its own work is done. */
export interface DeadlineCheck {
  readonly ticket: number;
  readonly scope: Scope;
  /** Whether it has yet to start the verifications that are due. */
  verifies: boolean;
}

/** How the deadline clocks in memory compare with their record in the store. See deadline-clocks.ts. */
export interface StoredClocksState {
  readonly isUnread?: boolean;
  readonly isStored?: boolean;
  isChanged?: boolean;
}

/** What is known of the WAL that the share's replication slot holds. See wal-watch.ts. */
export interface WalWatch {
  /** Of the settings that it was looked at under. */
  readonly revision: number;
  readonly held?: HeldWal;
  readonly at?: number;
  /** Why the last look failed. */
  readonly failure?: Failure;
  readonly nextAt?: number;
}

/** The searches for the tables that `include` means. See inclusion.ts. */
export interface InclusionState {
  /** The lowest ticket that waits for the next search, and for the one under way. */
  readonly due?: number;
  readonly running?: number;
  /** When the last one began, if it succeeded. */
  readonly searchedAt?: number;
  readonly warnings?: readonly string[];
  readonly failure?: Failure;
}

/** What one run of the `share` workflow hands to the next. Times are epoch milliseconds. */
export interface CarriedState {
  readonly revision: number;
  /** The settings as last applied from a file, once something else has edited them. */
  readonly applied?: Share;
  /** The revision whose digest the store holds. */
  readonly recorded?: number;
  readonly pauses: readonly Scope[];
  /** Whether the store has the pauses and edits as they are. */
  readonly isKept?: boolean;
  /** A counter, not a time. It goes up as requests come and runs end, and gives out the tickets. */
  readonly clock: number;
  readonly nextTickAt?: number;
  /** Why the last signal was refused. */
  readonly refusal?: string;
  readonly lanes: readonly Lane[];
  /** The packed lanes. Despite the name, they need not have failed. */
  readonly failed?: readonly PackedLanes[];
  /** For each table, in the order of their names: when the first of its packed lanes fell behind. */
  readonly behindSince?: readonly number[];
  readonly toVerify?: readonly (readonly [tables: readonly string[], QueuedVerification])[];
  /** The deadline checks that commands are waiting for. */
  readonly reviews?: readonly DeadlineCheck[];
  readonly clocks?: StoredClocksState;
  readonly wal?: WalWatch;
  readonly inclusion?: InclusionState;
  readonly recipients?: RecipientsState;
  readonly probes: readonly Probe[];
  readonly destinations: readonly DestinationRecord[];
  readonly removals?: readonly (readonly [table: string, ticket: number])[];
  /** Events that have yet to be sent to webhooks. */
  readonly outbox?: readonly ShareEvent[];
}
