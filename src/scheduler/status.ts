import type { Failure } from '../core/errors.ts';
import type { Method } from '../core/method.ts';
import type { Delivered, Recovery, TableState } from '../core/outcomes.ts';
import type { Verification } from '../core/verification.ts';
import type { Health, Reason } from './health.ts';
import type { Scope } from './scope.ts';

/** What is being done about a copy. Whether it is up to date is for its `health` to say. */
export type LaneState = 'idle' | 'queued' | 'running' | 'paused' | 'failed';

/** The answer to the `status` query. Times are ISO 8601. */
export interface ShareStatus {
  readonly name: string;
  readonly health: Health;
  readonly revision: number;
  readonly paused: boolean;
  readonly schedule: string;
  readonly nextTickAt?: string;
  /** Why the last signal was refused, as its sender gets no answer. */
  readonly refusal?: string;
  /** For a share that tracks changes through a replication slot. */
  readonly wal?: WalStatus;
  readonly inclusion?: InclusionStatus;
  readonly tables: readonly TableStatus[];
  readonly destinations: readonly DestinationStatus[];
  /** For a share that has any. The query only sums them up, and the client adds a page of them to `destinations`. */
  readonly recipients?: RecipientsStatus;
  /** Where `destinations` is one page of them. */
  readonly page?: Page;
}

/** For a share with `include`: what came of its last search for tables. */
export interface InclusionStatus {
  /** How many of the share's tables are included ones. */
  readonly tables: number;
  /** Of tables that match and are not shared. */
  readonly warnings: readonly string[];
  readonly failure?: Failure;
}

export interface Page {
  /** How many match, on all pages. */
  readonly total: number;
  /** How many of those are not up to date. */
  readonly notUpToDate: number;
  /** The cursor of the next page, if there is one. */
  readonly next?: string;
}

/** All of a share's recipients together. */
export interface RecipientsStatus {
  readonly health: Health;
  readonly count: number;
  /** How many of them each reason holds for. */
  readonly reasons: Readonly<Partial<Record<Reason, number>>>;
  /** What holds them all up: a table that cannot be split among tenants, or with no table, the share's store. */
  readonly failures: readonly { readonly table?: string; readonly failure: Failure }[];
  /** The tables that tenants do not get the latest of until their parents have synced. */
  readonly awaitingParents: readonly string[];
  readonly pauses: readonly Scope[];
  /** Why the client lists none of them, and gives only the workflow's summary. */
  readonly unlisted?: Failure;
}

export interface WalStatus {
  /** What the source keeps for the slot. Absent while there is none, as once it has been given up. */
  readonly heldBytes?: number;
  /** `maxRetainedWal`. */
  readonly limitBytes?: number;
  readonly checkedAt?: string;
  /** Why the last look failed, so that the slot may hold more. */
  readonly failure?: Failure;
}

export interface LaneStatus {
  readonly health: Health;
  readonly state: LaneState;
  /** The cause of the last failure. It stays while the lane tries again. */
  readonly failure?: Failure;
  /** Why the last try failed, of work that is being tried again. */
  readonly retrying?: Failure;
  readonly warnings: readonly string[];
  /** The child workflow that is running, or that failed. */
  readonly workflowId?: string;
}

export interface TableStatus extends LaneStatus, Partial<TableState> {
  readonly name: string;
  readonly method: Method;
  /** When the folder was last known to equal the source. */
  readonly checkedAt?: string;
  readonly lastDelivery?: Delivered;
  /** The last one. If that was of one destination, the faults found earlier in other copies stay in it. */
  readonly verification?: Verification;
  /** True while a copy has not been current for longer than the table's `freshness`. */
  readonly late?: boolean;
  /** What recipients follow, in a share that has any. */
  readonly folder?: {
    /** Unlike the table's, it counts no other copy. */
    readonly health: Health;
    /** Since when it has had an entry of which it is not yet known whom it concerns. */
    readonly unweighedSince?: string;
  };
}

export interface DestinationStatus {
  readonly name: string;
  readonly health: Health;
  readonly state: LaneState;
  /** Why the destination as a whole could not be reached. */
  readonly failure?: Failure;
  readonly retrying?: Failure;
  readonly checkedAt?: string;
  /** Diverted tables count as behind too. */
  readonly tablesBehind: number;
  readonly tablesDiverted: number;
  /** The table that was asked about, or else those with something to report. A very long list is cut short. */
  readonly tables: readonly FollowerStatus[];
}

/** One table in one destination. The package exports this name. */
export interface FollowerStatus extends LaneStatus {
  readonly name: string;
  readonly behindSince?: string;
  readonly recoveries: readonly Recovery[];
  /** The columns that it does not get until its settings allow them. */
  readonly heldBack?: readonly string[];
}

/** What became of a request. */
export interface Report {
  readonly inclusion?: InclusionStatus;
  readonly tables: readonly TableReport[];
  /** Of recipients, only those that took rows, have trouble or were named. */
  readonly destinations: readonly DestinationReport[];
  readonly recipients?: RecipientsStatus;
}

export interface TableReport extends Partial<TableState> {
  readonly name: string;
  readonly health: Health;
  readonly delivered?: Delivered;
  /** For a read that delivered nothing. A delivery has its own. */
  readonly bytesBilled?: number;
  readonly verification?: Verification;
  readonly failure?: Failure;
  readonly warnings: readonly string[];
  readonly paused: boolean;
}

export interface DestinationReport {
  readonly name: string;
  readonly health: Health;
  readonly rows: number;
  readonly paused: boolean;
  /** How many tables are behind because their deliveries go to a recovery table. */
  readonly diverted: number;
  /** `table` is absent where the destination as a whole failed. */
  readonly failures: readonly { readonly table?: string; readonly failure: Failure }[];
  readonly warnings: readonly string[];
}
