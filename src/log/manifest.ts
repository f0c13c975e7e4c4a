import type { SeenTransactions } from '../connectors/change-log.ts';
import type { Audit } from '../core/audit.ts';
import type { Column, ColumnIds } from '../core/column.ts';
import type { Method } from '../core/method.ts';
import type { VersionReason } from '../core/version-reason.ts';
import type { FileFormat } from '../settings/format.ts';

export const formatVersion = 1;

/** One entry of a table's log. Each carries the whole state, so the last is enough to go on from. */
export interface Manifest {
  readonly formatVersion: typeof formatVersion;
  /** Tells this log from one that replaces it. */
  readonly log: string;
  /** Counts from 1, without gaps. */
  readonly entry: number;
  /** The id of the attempt that committed it, by which a writer knows its own entry. */
  readonly attempt: string;
  readonly share: string;
  readonly table: string;
  /** ISO 8601, UTC. Rises strictly from entry to entry. */
  readonly committedAt: string;
  /** Absent until the first delivery. */
  readonly version?: Version;
  readonly shape: Shape;
  /** Absent where the entry only moves the position, or is written so that an abandoned attempt can never commit. */
  readonly delivery?: Delivery;
  /** The latest delivery, be it this entry's or an earlier one's. */
  readonly latest?: LatestDelivery;
  /** The highest cursor delivered, as exact text, a value for each column. */
  readonly cursor?: readonly (string | null)[];
  readonly position: Position;
  /** Present once a backfill has gone on from damage. */
  readonly writeOff?: WriteOff;
}

export interface WriteOff {
  /** The files of lower versions are no longer vouched for. */
  readonly belowVersion: number;
  /** Where the log itself was damaged: lower entries no longer count, and may be missing. */
  readonly belowEntry?: number;
}

export interface Version {
  readonly number: number;
  /** The entry that holds the version's snapshot. */
  readonly firstEntry: number;
  readonly reason: VersionReason;
  /** The request that began it, so that a retry of that request begins no other. */
  readonly request?: string;
  /** For a compaction: the entry of the delivery whose state it repeats. A reader who has that can skip it. */
  readonly restates?: number;
}

/** What the files mean. Column names are spelled as in `columns`. */
export interface Shape {
  readonly method: Method;
  readonly key: readonly string[];
  readonly cursor: readonly string[];
  readonly createdAt?: string;
  readonly format: FileFormat;
  /** The table's own columns, without the delete mark. */
  readonly columns: readonly Column[];
  readonly columnIds?: ColumnIds;
  /** Counts from 1, and rises whenever the columns change. */
  readonly schemaNumber: number;
  /** A digest of the settings that decide which rows and values the files hold. */
  readonly settings: string;
}

export interface Delivery {
  /** A snapshot is the whole table and begins a version. An increment adds to it. */
  readonly kind: 'snapshot' | 'increment';
  /** From the table's folder, such as `version=3/2027/01/31/14_05_09`. */
  readonly folder: string;
  readonly rows: number;
  readonly bytes: number;
  readonly durationMs: number;
  readonly bytesBilled?: number;
  readonly files: readonly DeliveredFile[];
}

export interface StagedFile {
  /** Where the file waits until it is published, from the table's folder under `_luge/`. */
  readonly staged: string;
  readonly rows: number;
  readonly bytes: number;
  /** `sha256:<hex>`, or the store's own checksum where the bytes never crossed a worker. */
  readonly checksum: string;
  /** A bucket's own checksum of a large file, by which it can be copied there without being fetched. */
  readonly storeChecksum?: string;
  /** CSV and JSON: the bytes in the longest row, where that is more than readers expect by default. */
  readonly longestRow?: number;
}

export interface DeliveredFile extends StagedFile {
  readonly name: string;
}

export interface LatestDelivery {
  readonly entry: number;
  /** The time in its folder's name: ISO 8601, whole seconds. */
  readonly time: string;
  /** The part number that a further delivery on that day starts from. */
  readonly nextPart: number;
}

/** A column that the table's settings leave out. The log does not hold its name. */
export interface LeftOutColumn {
  readonly digest: string;
  /** As in `columnIds`. */
  readonly number?: number;
  /** Among the source's columns, from 0. */
  readonly place?: number;
}

/** Where the next read starts. Readers of the files need none of it. */
export interface Position {
  /** By these, a sync notices that one has been renamed. */
  readonly leftOut?: readonly LeftOutColumn[];
  /** Equal to the source's change token for as long as nothing changes. */
  readonly token?: string;
  readonly window?: WindowPosition;
  readonly audit?: Audit;
  /** The fingerprint of the address that the rows were read from. */
  readonly source?: string;
  /** The fingerprint of the server at that address, where the source tells. */
  readonly server?: string;
  /** The fingerprint of another address, which a person has said to go on from. */
  readonly accepted?: string;
  /** For change tracking: the instant up to which changes are delivered. */
  readonly changesSince?: string;
  /** When the source forgets the changes after `changesSince`. */
  readonly retainedUntil?: string;
  /** For change tracking by a log: how far the table has taken the share's backlog. */
  readonly backlog?: BacklogPosition;
  /** For `diff`. Without it, the next read is compared with the delivered rows. */
  readonly index?: RowIndex;
  /** For `full`: a digest of the rows, once one was needed. */
  readonly content?: string;
  /** For `maxRemoved` under a keyed method: the copy has at least this many rows. */
  readonly leastRows?: number;
  /** For a recipient's log: a digest that names the share's delivery which it has reached. */
  readonly followed?: string;
  /** For a recipient's log: tells whose it is, without showing the destination's name. */
  readonly recipient?: string;
  /** For a recipient's log: the fingerprint of the key that its values are masked with. */
  readonly maskedWith?: string;
  /** For a tenant's log: the split that wrote the entry. */
  readonly split?: SplitMark;
}

export interface SplitMark {
  /** Numbers count within a series. */
  readonly series: string;
  readonly number: number;
  /** Changes when the share's table begins a version that every tenant must begin too. */
  readonly renewal: string;
}

export interface BacklogPosition {
  /** The id of the table's list of keys. A list that has a gap is replaced by another. */
  readonly list: string;
  /** No key of this entry of the backlog, or of an earlier one, is left to deliver. */
  readonly entry: number;
  /** Whose writes have been delivered. */
  readonly seen: SeenTransactions;
}

/** The key and the hash of each row that the source had. */
export interface RowIndex {
  /** A digest of how the hashes were made, and of which columns. */
  readonly hashing: string;
  readonly rows: number;
  /** Oldest first. A later layer's hash replaces an earlier one's, and is NULL where the key was deleted. */
  readonly layers: readonly { readonly files: readonly string[]; readonly rows: number }[];
}

export interface WindowPosition extends WindowMarks {
  /** Files of the row hashes that the window held, from the table's folder under `_luge/`. */
  readonly files: readonly string[];
  /** Absent where the hashes go by a number's value, and not by its text. */
  readonly isExact?: boolean;
}

export interface WindowMarks {
  /** The window holds the rows whose cursor is this or higher, or NULL. Absent, it holds every row. */
  readonly low?: string;
  /** What the low mark becomes once these transactions have ended, or a few syncs have waited for them. */
  readonly pending?: { readonly low: string; readonly waitsFor: readonly string[]; readonly waits?: number };
  /** Open transactions that the low mark no longer waits for. When one ends, the table is checked. */
  readonly overdue?: readonly string[];
  /** The source's highest cursor when these were placed. */
  readonly high?: string;
}

/** The files under `_luge/` that the next sync goes on from. */
export function workingFiles({ window, audit, index }: Position): string[] {
  const layers = index?.layers.map(({ files }) => files) ?? [];
  return [window?.files, audit?.goneInWindow, audit?.goneOrEdited, ...layers].flatMap((files) => files ?? []);
}

export function cursorColumns({ cursor, columns }: Shape): Column[] {
  return cursor.flatMap((name) => columns.filter((column) => column.name === name));
}
