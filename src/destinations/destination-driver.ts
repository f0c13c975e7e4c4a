import type { Connections } from '../connectors/connections.ts';
import { errorCodes, toFailure } from '../core/errors.ts';
import type { Finding } from '../core/finding.ts';
import type { Job } from '../core/job.ts';
import type { FollowOptions, FollowOutcome, Purged, TableProbe } from '../core/outcomes.ts';
import type { Manifest } from '../log/manifest.ts';
import type { Share } from '../settings/share.ts';
import type { Destination, SharedTable } from '../settings/shared-table.ts';
import type { Comparison } from '../verify/differences.ts';

export interface DestinationTask {
  readonly connections: Connections;
  readonly destination: Destination;
  readonly job: Job;
}

/** Rows that reached a destination, by its own record. */
export interface Arrival {
  readonly table: string;
  readonly at: string;
  /** A database keeps only the last delivery that it has `loaded`, or `diverted` to a recovery table. */
  readonly kind: 'snapshot' | 'increment' | 'loaded' | 'diverted';
  readonly version?: number;
  readonly rows?: number;
}

/** For a probe's `catch`. A final error is one table's, and following that table reports it. */
export function behindUnlessPassing(error: unknown): TableProbe {
  if (errorCodes[toFailure(error).code].passing) throw error;
  return { changed: true };
}

/** For a table that `purge` would have deleted, were it this destination's. */
export function someoneElses(place: string): Purged {
  const unreached = [`${place} was not filled for this share and destination, so it stays.`];
  return { place, removed: {}, unreached };
}

/** One kind of destination: something that follows tables' logs at its own pace. */
export interface DestinationDriver {
  /** Which of these tables are behind, in their order. It may wrongly say `changed`, but never unchanged. */
  probe(task: DestinationTask, tables: readonly SharedTable[]): Promise<TableProbe[]>;

  /** Catches up with one table's log. Safe to repeat, and to run beside itself. */
  follow(task: DestinationTask, table: SharedTable, options: FollowOptions): Promise<FollowOutcome>;

  /** Compares what it holds of a table with what it should, as of the delivery that it has reached. */
  verify(task: DestinationTask, table: SharedTable): Promise<Comparison>;

  /** Up to `most` of the latest for each table. It writes nothing. */
  arrivals(task: DestinationTask, tables: readonly SharedTable[], most: number): Promise<Arrival[]>;

  /** The lowest version whose files it may still read, in the log that ends in `head`. */
  lowestNeeded(task: DestinationTask, table: SharedTable, head: Manifest): Promise<number>;

  /**
   * Writes the state that it has reached as a new version, where it has versions that grow by increments. Following
   * goes on as before. False where there was nothing to do.
   */
  compact(task: DestinationTask, table: SharedTable): Promise<boolean>;

  /** Deletes all that Luge delivered of a table but for the state that it has reached. Safe to cut off and repeat. */
  dropPast(task: DestinationTask, table: SharedTable): Promise<Purged>;

  /**
   * Deletes the tables that the share delivered to this destination, also those that it no longer gets, but for those
   * that are there under a name in `spared`. Nothing may be delivering them. Safe to cut off and repeat.
   */
  purge(task: DestinationTask, share: Share, spared: readonly string[]): Promise<Purged[]>;

  /** Lets the share go on where these tables were filled from another source, and gives their names. */
  acceptSource(task: DestinationTask, tables: readonly SharedTable[], dryRun: boolean): Promise<string[]>;

  /** What `luge check` should say about the destination and these tables. */
  check(task: DestinationTask, tables: readonly SharedTable[]): Promise<Finding[]>;
}
