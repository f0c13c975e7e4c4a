// How far each recipient has come, and what it is due. It is one document in the share's store, so that a tick or a
// status reads one object however many there are. Only a copy with work to do or something to report takes room in it.
import type { Connections } from '../connectors/connections.ts';
import type { Followed } from '../core/outcomes.ts';
import type { Verdict, VerifyRequest } from '../core/verification.ts';
import { RevisedDocument } from '../log/revised-document.ts';
import type { LogEntry } from '../scheduler/log-entry.ts';
import type { Split } from '../tenants/split-table.ts';
import type { Backoff } from './backoff.ts';
import { recipientsFolder, type ShareHome } from './recipients-folder.ts';

/** Times are epoch milliseconds. Fields that speak of the clock hold the value that `clock` had. */
export interface Progress {
  /** A counter, not a time. */
  readonly clock: number;
  /** The stamp of the roster that `recipients` agree with. */
  readonly roster?: string;
  readonly tables: Readonly<Record<string, TableProgress>>;
  readonly recipients: Readonly<Record<string, RecipientProgress>>;
  readonly splitting?: Splitting;
  /** The clock at which the last split that ran to its end began. */
  readonly splitClock?: number;
}

/** The task that is splitting tables. */
export interface Splitting {
  readonly id: string;
  readonly clock: number;
  /** Parents first, each with its settled entry. */
  readonly tables: readonly (readonly [table: string, entry: LogEntry])[];
}

export interface TableProgress extends Backoff {
  /** The last entry seen, and a digest of what it means for those who get all rows. */
  readonly head?: LogEntry;
  readonly content?: string;
  readonly version?: number;
  /** A digest of its settings that decide how it is loaded. */
  readonly loading?: string;

  // The rest are for a table that is split among tenants.
  readonly split?: Split;
  /** Of the last split that ran to its end: its entry, and digests of its settings and of its ancestors' splits. */
  readonly splitEntry?: LogEntry;
  readonly rule?: string;
  readonly ancestors?: string;
  /** Recipients that were registered up to this clock have their folders kept up. */
  readonly checkedThrough?: number;
  /** The clock at which all its folders were last asked to be worked out afresh. */
  readonly recheck?: number;
  /** The entry that its `failure` was at. A newer one is tried at once. */
  readonly failedEntry?: LogEntry;
}

export interface RecipientProgress {
  /** `Roster.stampOf`. */
  readonly stamp: string;
  /** The clock from which its tenant folders must be compared with the tables, before it may follow them. */
  readonly registered: number;
  /** When all its tables were last made due. */
  readonly lookedAt: number;
  /** When one of them was last served. */
  readonly checkedAt?: number;
  /** Rows taken there so far. */
  readonly rows: number;
  readonly copies: readonly CopyGroup[];
}

export interface Work {
  readonly clock: number;
  /** When it fell behind. Absent for a look at a copy that is thought to be current. */
  readonly since?: number;
  readonly backfill?: string;
  readonly verify?: VerifyRequest;
}

/** One table in one recipient. It is empty while all is well. */
export interface Copy extends Backoff, Partial<Pick<Followed, 'warnings' | 'recoveries' | 'heldBack'>> {
  readonly due?: Work;
  readonly running?: Work & { readonly task: string };
  /** The last verification's, unless that found it the same. */
  readonly verdict?: Verdict;
}

/** The tables of a recipient that stand alike. Without `tables`, all that it gets. */
export interface CopyGroup extends Copy {
  readonly tables?: readonly string[];
}

const noProgress: Progress = { clock: 0, tables: {}, recipients: {} };

export async function progressOf(
  connections: Connections,
  share: ShareHome,
): Promise<RevisedDocument<Progress>> {
  return new RevisedDocument((await recipientsFolder(connections, share)).at('progress'), noProgress);
}

/** For a share that ends. If it is started again, all that depends on its roster is written anew. */
export async function forgetRoster(connections: Connections, share: ShareHome): Promise<void> {
  if (share.store === undefined) return;
  await (
    await progressOf(connections, share)
  ).update((progress) => (progress.roster ? { ...progress, roster: undefined } : progress));
}
