import type { Field } from '../core/column.ts';
import type { Finding } from '../core/finding.ts';
import type { Job } from '../core/job.ts';
import type { Engine } from '../engine/engine.ts';
import type { Dialect } from './dialect.ts';
import type { LiveColumn, TableDefinition } from './target-table.ts';

/**
 * A database that tables are loaded into. Many jobs use one at once. Failures are LugeErrors that quote
 * no row's values; losing a race with another transaction is `unavailable`.
 */
export interface Target {
  readonly dialect: Dialect;

  /** Runs `work` in a session whose time zone is UTC. Its temporary tables end with it. */
  session<T>(options: SessionOptions, job: Job, work: (session: TargetSession) => Promise<T>): Promise<T>;

  close(): Promise<void>;
}

/** The table of a schema that every `commit`'s guard updates. */
export const loadsTableName = '_luge_loads';

export interface SessionOptions {
  /** As the user wrote it. The connection's own by default. It need not exist yet. */
  readonly schema?: string;
  /** A promise to call only `describe`, `query` and `check`, so that nothing need be created or locked. */
  readonly readOnly?: boolean;
}

/** Used by one caller, one call at a time. Aborting the job cancels the running statement. */
export interface TargetSession {
  readonly dialect: Dialect;

  /** The SQL for a table or view of the session's schema: qualified, and quoted by `dialect.quote`. */
  table(name: string): string;

  /** Those of the names that exist, by the name asked for. Asks once, however many there are. */
  describe(names: readonly string[]): Promise<Map<string, LiveTable>>;

  /** For small results only. Callers select text and whole numbers, and get both as text. */
  query(sql: string): Promise<(string | null)[][]>;

  schemaExists(): Promise<boolean>;

  /** Creates the session's schema, unless it exists. */
  createSchema(): Promise<void>;

  /** Fails, and drops nothing, if the schema holds a table or view. */
  dropSchema(): Promise<void>;

  /**
   * Runs DDL or DML in order: all or nothing where the database can do that, and otherwise one by one.
   * A lone statement runs outside any transaction block.
   */
  run(statements: readonly string[]): Promise<void>;

  /**
   * Moves rows in bulk to a temporary table. Its columns are named by `dialect.quote`, typed by
   * `dialect.typeName`, and nullable. It may have no rows. Loads call `stageRows`, which compares the counts.
   */
  stage(rows: Rows): Promise<Staged>;

  /** Keeps the result of a query in a temporary table that later DML may change, and gives the SQL for it. */
  derive(query: string): Promise<string>;

  /**
   * One transaction of DML statements alone. `guard` is an UPDATE that runs before them: if it changes no row, nothing is
   * changed and the result is false. Of two transactions whose guards match one row, at most one commits.
   * With `filling`, which needs `canFill`, it also adds those rows, and fails unless each arrived once.
   */
  commit(guard: string, statements: readonly string[], filling?: Filling): Promise<boolean>;

  /** Whether rows can go in bulk straight into a table, within a transaction. */
  readonly canFill?: boolean;

  /**
   * For a target that gives rows sooner than it compares them. Copies some of a table to scratch, and gives a query
   * for the embedded DuckDB. Undefined unless each value came exactly, and as the type asked for.
   */
  fetch?(rows: HeldRows, job: Job): Promise<string | undefined>;

  /**
   * Called after a table has been loaded, to build what is quicker built late, such as an index.
   * `currentOnly` is a condition that every lookup includes.
   */
  tune?(definition: TableDefinition, currentOnly?: string): Promise<void>;

  /** Drops what `tune` built, if the session's last failure may be its refusal of a row. False if nothing was dropped. */
  untune?(definition: TableDefinition): Promise<boolean>;

  /**
   * What `luge check` should say about loading here: missing grants, or a missing bucket to load through.
   * `tables` are the tables and views that Luge has made for the share.
   */
  check(tables?: readonly string[]): Promise<Finding[]>;

  /** How the schema is called in messages. */
  readonly schema: string;
}

/** A query for the embedded DuckDB, which gives these columns in this order, each as its `sqlType`. */
export interface Rows {
  readonly engine: Engine;
  readonly query: string;
  readonly columns: readonly Field[];
  /** The most rows that it can give, where that is known. */
  readonly mostRows?: number;
}

/** Rows for the columns of their names in a table, given as its SQL. */
export interface Filling extends Rows {
  readonly table: string;
}

/** Some columns of the rows that meet a condition in a table, given as its SQL. */
export interface HeldRows {
  readonly table: string;
  readonly columns: readonly Field[];
  readonly condition: string;
}

export interface Staged {
  /** The SQL for the temporary table. */
  readonly table: string;
  /** The rows that the embedded DuckDB wrote out. */
  readonly sent: number;
  /** The rows that the database itself says it took, best from its reply to the load. */
  readonly arrived: number;
}

export interface LiveTable {
  readonly kind: 'table' | 'view';
  /** In the table's order. May be empty for a view. */
  readonly columns: readonly LiveColumn[];
  readonly comment?: string;
}

export type { LiveColumn };
