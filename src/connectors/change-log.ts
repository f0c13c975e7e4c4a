import type { Field } from '../core/column.ts';
import type { Job } from '../core/job.ts';
import type { WrittenFile } from '../engine/write-parquet.ts';
import type { ReadPlan } from './read-plan.ts';

/**
 * A database's log of writes, as one share follows it. The database keeps the log from the share's slot on, which is
 * where it was last confirmed. Only keys are taken from it: their rows are read from the table.
 */
export interface ChangeLog {
  /** The bytes that the database keeps for the slot. Undefined where there is none. */
  heldBytes(job: Job): Promise<number | undefined>;

  /** Has the table's writes logged from now on, and makes the slot if need be. */
  start(plan: ReadPlan, job: Job): Promise<LoggedTable>;

  /** Waits for the transactions that have written to the table by now. Later snapshots see all of those. */
  awaitWriters(plan: ReadPlan, job: Job): Promise<void>;

  /** The keys that were written after `from`, up to now. It moves the slot no further than `from`. */
  decode(from: LogPosition | undefined, tables: readonly LoggedTable[], job: Job): Promise<DecodedLog>;

  /** Lets the database forget the log up to here. */
  confirm(position: LogPosition, job: Job): Promise<void>;

  /** Stops logging these tables, and any whose writes would fail for being logged. Only where the user may. */
  stop(tables: readonly LoggedTable[], job: Job): Promise<void>;

  /** Drops the slot, so that the database keeps nothing for it. */
  giveUp(job: Job): Promise<void>;

  /** Also drops all else that `start` made. Gives a warning of what the user may not drop. */
  remove(job: Job): Promise<string | undefined>;
}

/** What a log needs to find a table's keys. It is stored. */
export interface LoggedTable {
  readonly id: number;
  readonly key: readonly string[];
  /** Changes if its writes may have gone unlogged for a while. */
  readonly stamp: string;
}

/** The transactions that had ended at some instant, by their numbers. */
export interface SeenTransactions {
  readonly below: string;
  readonly except: readonly string[];
}

/** A place in a log, before which lie all the commits of `seen`. */
export interface LogPosition {
  /** Offsets compare only where this is equal. */
  readonly server: string;
  /** A whole number. */
  readonly offset: string;
  readonly seen: SeenTransactions;
}

export interface DecodedLog {
  /** Absent where there is no slot to go on from. */
  readonly to?: LogPosition;
  /** In scratch, with `loggedColumns`. */
  readonly files: readonly WrittenFile[];
  /** For each table that was asked about: how many keys it has in the files, or why some may be missing. */
  readonly tables: readonly ({ readonly keys: number } | { readonly lost: string })[];
}

/**
 * One write to one key. `logged` counts the tables that were asked about, from 0. `net` is 1 if the key came, -1 if it
 * went, and 0 if its row changed. `key` is text that only the source understands.
 */
export const loggedColumns: readonly Field[] = [
  { name: 'logged', type: { kind: 'integer', bits: 32 } },
  { name: 'writer', type: { kind: 'integer', bits: 64 } },
  { name: 'net', type: { kind: 'integer', bits: 32 } },
  { name: 'key', type: { kind: 'text' } },
];

/** Whether a log that has been decoded up to `position` holds every commit that `wanted` stands for. */
export function reaches(position: LogPosition | undefined, wanted: LogPosition): boolean {
  if (position?.server !== wanted.server) return false;
  return (
    BigInt(position.offset) >= BigInt(wanted.offset) ||
    JSON.stringify(position.seen) === JSON.stringify(wanted.seen)
  );
}
