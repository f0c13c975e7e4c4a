import type { Audit } from './audit.ts';
import type { Failure } from './errors.ts';
import type { VersionReason } from './version-reason.ts';

/** Where a table's log stands. Small enough for a workflow to keep for every table. */
export interface TableState {
  readonly version?: number;
  readonly versionReason?: string;
  readonly entry: number;
  readonly cursor?: readonly (string | null)[];
  readonly deliveredAt?: string;
  readonly retainedUntil?: string;
  readonly audit?: Required<Pick<Audit, 'at' | 'gone' | 'edited'>>;
  /** Set where the log has the table's columns, and no delivery yet. */
  readonly neverHadRows?: true;
}

export interface Delivered {
  readonly kind: 'snapshot' | 'increment';
  readonly rows: number;
  readonly bytes: number;
  readonly files: number;
  readonly durationMs: number;
  readonly bytesBilled?: number;
}

export interface Synced {
  readonly kind: 'synced';
  readonly state: TableState;
  /** Absent when there was nothing new. */
  readonly delivered?: Delivered;
  /** What the source charged for, whether or not anything was delivered. */
  readonly bytesBilled?: number;
  /** Why the workflow started a new version that nobody had asked for. */
  readonly backfilled?: VersionReason;
  /** Set where the version has outgrown `compactAfter`. */
  readonly isCompactionDue?: true;
  /** Things that a person should know, such as a change of columns. */
  readonly notices: readonly string[];
}

/** The table cannot go on in its present version. The workflow decides whether to start another. */
export interface NeedsBackfill {
  readonly kind: 'needs-backfill';
  readonly reason: VersionReason;
  /** About how much a backfill would read, where that is known. */
  readonly bytes?: number;
  /** Set where a column must go as text, and the source's own columns are as they were. */
  readonly isForValues?: boolean;
}

export type SyncOutcome = Synced | NeedsBackfill;

export interface BackfillRequest {
  /** The same for every retry of one request. */
  readonly id: string;
  readonly reason: VersionReason;
}

/** Rows that did not fit their table, and wait in another. */
export interface Recovery {
  readonly table: string;
  readonly rows: number;
  readonly reasons: readonly string[];
  /** True until a delivery fits the main table again, or the rows are folded into it. */
  readonly mainIsBehind?: boolean;
}

/** A destination has caught up with a table's log. */
export interface Followed {
  readonly kind: 'followed';
  readonly deliveries: number;
  readonly rows: number;
  readonly warnings: readonly string[];
  /** What was done to the table's columns, such as `add column "tier" (text)`. */
  readonly migrations?: readonly string[];
  /** Every recovery table that the table has in this destination now. */
  readonly recoveries: readonly Recovery[];
  /** The columns that this destination does not get until its settings allow them. */
  readonly heldBack?: readonly string[];
  /** The recovery tables that the workflow agreed to on the way. */
  readonly divertedTo?: readonly string[];
}

/** What a person should know of it. */
export function followWarnings(table: string, { warnings, migrations = [] }: Followed): readonly string[] {
  return migrations.length > 0 ? [...warnings, `Migrated "${table}": ${migrations.join('; ')}.`] : warnings;
}

export function unlessEmpty<T>(items: readonly T[] | undefined): readonly T[] | undefined {
  return items?.length ? items : undefined;
}

/** The next delivery does not fit the destination's table. The workflow goes on by allowing its diversion. */
export interface NeedsRecovery {
  readonly kind: 'needs-recovery';
  readonly table: string;
  readonly reasons: readonly string[];
}

export type FollowOutcome = Followed | NeedsRecovery;

export interface FollowOptions {
  /** Rebuild the destination from the latest state, once for each id. */
  readonly backfill?: string;
  /** Recovery tables that the workflow has agreed to. */
  readonly divertTo?: readonly string[];
}

/** What was deleted of one table in one destination. */
export interface Purged {
  /** The table's folder, or its name in a database. */
  readonly place: string;
  /** How many of each. A kind of which there were none may be absent. */
  readonly removed: Readonly<Partial<Record<'version' | 'table' | 'row' | 'column', number>>>;
  /** A sentence for each thing that is still there, as Luge cannot delete it. */
  readonly unreached: readonly string[];
}

/** The WAL that a source keeps for a share's replication slot. */
export interface HeldWal {
  /** Absent while there is no slot. */
  readonly bytes?: number;
  /** `maxRetainedWal`. */
  readonly limit: number;
}

/** What a tick learns about a table without reading it. */
export interface TableProbe {
  readonly changed: boolean;
  readonly state?: TableState;
  readonly failure?: Failure;
  /** Of the whole share, with the first table. */
  readonly wal?: HeldWal;
  /** Likewise: whether its store has recipients. */
  readonly hasRecipients?: boolean;
  /** For a destination: its recovery tables. They also change outside loads, by a fold or when someone drops one. */
  readonly recoveries?: readonly Recovery[];
  /** For a destination: the columns that it does not get until its settings allow them. */
  readonly heldBack?: readonly string[];
}
