import type { PastRead } from '../core/audit.ts';
import type { Column } from '../core/column.ts';
import type { Finding } from '../core/finding.ts';
import type { Job, Json } from '../core/job.ts';
import type { Method } from '../core/method.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import type { Store } from '../stores/store.ts';
import type { ChangeLog, LogPosition, SeenTransactions } from './change-log.ts';
import type { ForeignKey } from './foreign-key.ts';
import type { RangePart, RangeReader } from './ranges.ts';
import type { ReadPlan, RowCount, SourceTable, TableName } from './read-plan.ts';

export type { ReadPlan, RowCount, SourceTable, TableName };

/** A database that tables are read from. Many jobs use one at once. Failures are LugeErrors. */
export interface Source {
  readonly methods: readonly Method[];

  /**
   * Tables and views, with their columns. Given names as users write them in `from`, it may leave out
   * the tables that none of them could mean in any letter case.
   */
  catalog(names?: readonly string[], job?: Job): Promise<SourceTable[]>;

  /** The names in the whole catalog, at a cost that does not grow with each table. It may have more of Luge's own. */
  tableNames(job?: Job): Promise<TableName[]>;

  /** The foreign keys that these tables of the catalog declare, and perhaps those of others. For `luge init`. */
  foreignKeys?(tables: readonly SourceTable[]): Promise<ForeignKey[]>;

  /** What a table needs to be in the catalog at all, for the error about one that is not. */
  readonly grantsToSee?: string;

  /** Applies the settings that change how this source's columns are read, such as `cast`. */
  adapt?(table: SourceTable, settings: SharedTable): SourceTable;

  /**
   * A cheap token for each probe. It equals an earlier extraction's `token` only if the table's rows
   * (within the window, if one is given) are as they were. Undefined means that the source cannot tell.
   */
  changeTokens(probes: readonly ChangeProbe[], job: Job): Promise<(string | undefined)[]>;

  /** Called before `extract`, to place the next window. */
  highMark(request: HighMarkRequest, job: Job): Promise<HighMark>;

  /**
   * Whether a row that was written after one of these reads lies below that read's low mark. It may wrongly say
   * yes, but never no. Undefined means that the source cannot tell.
   */
  wasWrittenBelow?(request: LateWritesRequest, job: Job): Promise<boolean | undefined>;

  /** Reads one snapshot. Throws `history-lost` if the changes asked for can no longer be had. */
  extract(request: ExtractRequest, job: Job): Promise<Extraction>;

  /** For a source that can hash this table's rows without sending them. `extract` then takes `hashes` and `by-hash`. */
  hashing?(plan: ReadPlan): SourceHashing | undefined;

  /** For a source that can tell which rows were written, or has a `changeLog`. The caller closes it. */
  openSnapshot?(plan: ReadPlan, job: Job): Promise<OpenSnapshot>;

  /** For a source that tracks changes in one log for all of a share's tables. Without it, `extract` gives them. */
  changeLog?(share: string): ChangeLog;

  /** What `luge check` should say about reading this table: missing grants, risks, the path it takes. */
  check(plan: ReadPlan, store: Store): Promise<Finding[]>;

  close(): Promise<void>;
}

/** What a sync needs of a source. */
export type RowReader = Omit<
  Source,
  'methods' | 'tableNames' | 'foreignKeys' | 'grantsToSee' | 'adapt' | 'check' | 'close'
>;

export interface SourceHashing {
  /** Its extractions' `hashing`. */
  readonly name: string;
  /** How many hashes one read `by-hash` may list. */
  readonly mostListed: number;
}

/** One instant of a table, held open for several reads, one after another. */
export interface OpenSnapshot {
  /**
   * Why rows may have come, gone or changed with no write since the read that gave this token, as a sentence.
   * Undefined if they cannot have.
   */
  breakSince(token: string | undefined): string | undefined;
  /** A `changeLog` that has been decoded this far holds every write that the snapshot sees. */
  logPosition(): Promise<LogPosition>;
  extract(request: ExtractRequest<SnapshotSelection>, job: Job): Promise<Extraction>;
  close(): Promise<void>;
}

/**
 * The rows whose `column` is NULL, or `low` and above; every row when `low` is absent. Text is compared
 * by its bytes. `low` is DuckDB's text for the value, such as `2024-03-01 10:00:00.5+00`.
 */
export interface Window {
  readonly column: Column;
  readonly low?: string;
}

export interface ChangeProbe {
  readonly plan: ReadPlan;
  readonly window?: Window;
  /** The token of the last extraction. */
  readonly previous?: string;
}

export interface HighMarkRequest {
  readonly plan: ReadPlan;
  readonly window: Window;
  /** The transactions that an earlier call left open. */
  readonly waitingFor: readonly string[];
}

export interface HighMark {
  /** The window's highest cursor that is finite and not in the future, as text that DuckDB casts exactly. */
  readonly value?: string;
  /** Transactions that were open once `value` had been read, and still are. They may commit rows below it. */
  readonly open: readonly string[];
  /** Those of `waitingFor` that have not ended. */
  readonly stillOpen: readonly string[];
}

export interface LateWritesRequest {
  readonly plan: ReadPlan;
  readonly column: Column;
  readonly reads: readonly PastRead[];
}

export type RowSelection =
  /** `asOf` is an earlier extraction's `changesSince`: the table as it stood at that instant. */
  | { readonly kind: 'all'; readonly asOf?: string }
  | { readonly kind: 'window'; readonly window: Window }
  /** Every row's key and hash, and no other parts. */
  | { readonly kind: 'hashes' }
  /** The rows that have these hashes, as text. `asOf` is the `instant` of the extraction that gave them. */
  | { readonly kind: 'by-hash'; readonly hashes: readonly string[]; readonly asOf?: string }
  /** The net changes after an earlier extraction's `changesSince`: one row for a key, deletes marked. */
  | { readonly kind: 'changes'; readonly since: string }
  /** What this source, on another worker, gave to a `RangeReader`. */
  | { readonly kind: 'range'; readonly range: Json };

export type SnapshotSelection =
  | RowSelection
  /** The rows that were written since the read that gave this token, and perhaps a few more. */
  | { readonly kind: 'written'; readonly since: string }
  /** The rows that have these keys of a `changeLog`. Each text is some of them, joined by commas. */
  | { readonly kind: 'listed'; readonly keys: AsyncIterable<string> }
  /** The key's columns alone: of every row, or of these keys, whether or not a row has them. */
  | { readonly kind: 'keys'; readonly keys?: AsyncIterable<string> };

export interface ExtractRequest<Selection = RowSelection> {
  readonly plan: ReadPlan;
  readonly rows: Selection;
  /** Whether the rows' hashes are wanted too. A source that has no quick and exact way to make them gives none. */
  readonly wantsHashes?: boolean;
  /** Whether parts end with the `deleteMark` column. It is false but for deletes among `changes`. */
  readonly markDeletes: boolean;
  /** What the next sync will read. `token` covers it, and its rows never go in a staged part. */
  readonly nextWindow?: Window;
  /** Whether the files will hold `portableColumns`. Parts that already do are not written a second time. */
  readonly portable?: boolean;
  /** About how large a part should be. */
  readonly partBytes: number;
  /**
   * A fresh folder where the warehouse may write parts itself, if they need no correction and
   * `keyIsUnique` holds. Absent when the worker must see every row.
   */
  readonly staging?: { readonly store: Store; readonly folder: string };
  /** The other workers that may read some of `all` rows. */
  readonly rangeReaders?: readonly RangeReader[];
  /** The last checkpoint of an attempt at the same request that did not finish. */
  readonly resume?: Json;
}

export interface Extraction {
  /** Pulled one at a time: a source reads only a few parts ahead, so that scratch space stays bounded. */
  readonly parts: AsyncIterable<Part | HashesPart | RangePart | Checkpoint>;
  /** Set where `parts` has the rows' hashes. It names how they were made: those of another name do not compare. */
  readonly hashing?: string;
  /** True if no two rows read share a key, NULLs counting as equal. False if unknown. Unused without `markDeletes`. */
  readonly keyIsUnique: boolean;
  /** True if `parts` goes on from the request's `resume`, and false if it starts over. */
  readonly resumed: boolean;
  /** Set where it goes on from an earlier point than `resume`: the first checkpoint that had this label. */
  readonly resumedFrom?: string;
  /** Called once `parts` has ended. */
  summary(): Promise<ExtractionSummary>;
  /** Always called, also after a failure or an abort. */
  close(): Promise<void>;
}

export interface ExtractionSummary {
  /** What `changeTokens` gives for `nextWindow` for as long as the rows stay as they were read. */
  readonly token?: string;
  /** What `wasWrittenBelow` needs to know of this read. */
  readonly snapshot?: string;
  /** For change tracking: the instant that was read, and when the source forgets what follows it. */
  readonly changesSince?: string;
  readonly retainedUntil?: string;
  /** For a table in a `changeLog`: whose writes were read. */
  readonly seen?: SeenTransactions;
  /** After a read of the `written` rows: how many the whole table has. */
  readonly tableRows?: number;
  /** After a read of `hashes`, where the source can read that instant again. */
  readonly instant?: string;
  readonly bytesBilled?: number;
}

/** A snappy Parquet file with at least one row, in which DuckDB finds each column by name, and casts it exactly to its `sqlType`. */
export type Part = LocalPart | StagedPart;

/** In the job's scratch folder. The consumer deletes it. */
export interface LocalPart {
  readonly kind: 'local';
  readonly file: string;
  readonly rows: number;
  readonly bytes: number;
  /** `sha256:<hex>`, where it was worked out as the file was written. */
  readonly checksum?: string;
}

/** The key's columns and `hashColumn`, for some of the rows. Rows that differ in any value have different hashes. */
export interface HashesPart extends Omit<LocalPart, 'kind'> {
  readonly kind: 'hashes';
}

/**
 * At this path of the store: in the request's `staging` folder, or in that of the attempt being resumed.
 * Its name must not end in `.parquet`, or readers' globs would find it.
 */
export interface StagedPart {
  readonly kind: 'staged';
  readonly path: string;
  readonly rows: number;
  readonly bytes: number;
}

/** With the parts before it kept, the rest of the snapshot can be read from `state`. Recipients can read it. */
export interface Checkpoint {
  readonly kind: 'checkpoint';
  readonly state: Json;
  readonly label?: string;
}
