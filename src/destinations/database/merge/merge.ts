import type { Dialect, Value } from '../../../connectors/dialect.ts';
import { carrierType, rowHashColumn, type TargetColumn } from '../../../connectors/target-table.ts';
import { deleteMark, sameType } from '../../../core/column.ts';
import { exactType } from '../../../core/exact-type.ts';
import { allOf, type Planning } from './planning.ts';

/** One batch of rows meeting one table. In all SQL, `t` is a row of the table and `s` one of the batch. */
export interface Merge {
  readonly dialect: Dialect;
  readonly history: History;
  /** The table's name, for messages. */
  readonly name: string;
  readonly table: string;
  /** Has `columns`, the row hash, and the delete mark if `marksDeletes`. */
  readonly batch: string;
  /** A table of row hashes, where `batch` has only the rows with those. The table's other rows are right already. */
  readonly scope?: string;
  readonly marksDeletes: boolean;
  /** Whether the batch is known to hold at most one row for a key. */
  readonly oneRowPerKey: boolean;
  /** The delivered columns, with the table's types. */
  readonly columns: readonly TargetColumn[];
  /** The table's columns that are no longer delivered. */
  readonly dropped: readonly TargetColumn[];
  readonly key: readonly TargetColumn[];
  readonly cursor: readonly TargetColumn[];
  readonly createdAt?: TargetColumn;
  /** True once the table's hashes cover other columns or types than those delivered. */
  readonly comparesValues: boolean;
  /** When the batch's rows became true: ISO 8601, UTC. */
  readonly time: string;
}

/** What a strategy decides, whichever history option carries it out. */
export interface RowChanges {
  /** The current rows that end. */
  readonly leaving?: RowMatch;
  /** Where only some of several identical rows end: all of those rows, and a copy of them with `staysColumn`. */
  readonly duplicates?: RowMatch & { readonly copies: string };
  /** `FROM … WHERE …` for the rows `s` that begin. It sees the table without the rows that ended. */
  readonly arriving: string;
  /** The same changes for a MERGE statement, if a row `t` matches at most one `s`: when it does, and when `s` replaces it. */
  readonly pairs?: { readonly on: string; readonly replaces: string };
}

export const staysColumn = '_luge_stays';

/** The table's rows that match a row `s` of `joined`. */
export interface RowMatch {
  readonly joined: string;
  readonly on: (row: string) => string;
}

export type Plan = (merge: Merge) => RowChanges | Planning<RowChanges>;

export interface Strategy {
  /** Gives the batch with one row for a key. Not called where it is known to have no more. */
  readonly reduce?: (merge: Merge) => Planning<string>;
  readonly plan: Plan;
  /** In place of `plan` when `auto` chose it: the log's order says what is new, so no cursor or hash need be compared. */
  readonly planUnderAuto?: Plan;
}

export interface History {
  /** Kept beside the row hash. */
  readonly columns: readonly TargetColumn[];
  /** The conditions under which a row is current. */
  current(dialect: Dialect, row?: string): string[];
  /** The values of `columns` for a row that begins at a time. */
  valuesForNewRow(dialect: Dialect, time: string): string[];
  plan(merge: Merge, changes: RowChanges): string[];
}

export function keepsHistory({ columns }: History): boolean {
  return columns.length > 0;
}

/**
 * The alias for a row where `s` or `t` will not do: in the user's own SQL, and where a subquery refers to it.
 * There BigQuery confuses an alias with any column of its name.
 */
export const reservedRow = '_luge_row';

/** `FROM …` for those rows, as `s`, that meet conditions with subqueries. The conditions call a row `reservedRow`. */
export function fromRowsWhere(rows: string, conditions: readonly string[]): string {
  return `FROM (SELECT * FROM ${rows} AS ${reservedRow} WHERE ${allOf(conditions)}) AS s`;
}

/** Only a list of names, or a column of Luge's own, may do without a row: BigQuery takes a bare name for a table first. */
export function field(dialect: Dialect, row: string | undefined, { name }: { name: string }): string {
  return row ? `${row}.${dialect.quote(name)}` : dialect.quote(name);
}

export function fieldList(
  dialect: Dialect,
  row: string | undefined,
  columns: readonly { name: string }[],
): string {
  return columns.map((column) => field(dialect, row, column)).join(', ');
}

export function valueOf(dialect: Dialect, row: string, column: TargetColumn): Value {
  return { sql: field(dialect, row, column), type: column.type };
}

export function digestOf(dialect: Dialect, row: string, columns: readonly TargetColumn[]): string {
  return dialect.digest(columns.map((column) => valueOf(dialect, row, column)));
}

/** Equal for two rows exactly when their delivered values are. */
export function rowIdentity({ dialect, comparesValues, columns }: Merge, row: string): string {
  if (comparesValues) return digestOf(dialect, row, columns);
  const numerics = numericsAmong(columns);
  return numerics.length > 0
    ? digestOf(dialect, row, [rowHashColumn, ...numerics])
    : field(dialect, row, rowHashColumn);
}

/** The row hash leaves out the trailing zeros of these. */
export function numericsAmong<Column extends TargetColumn>(columns: readonly Column[]): Column[] {
  return columns.filter(({ type }) => !sameType(exactType(carrierType(type)), carrierType(type)));
}

/** The conditions under which a row of the batch is no delete. */
export function notDeleted({ dialect, marksDeletes }: Merge, row = 's'): string[] {
  return marksDeletes ? [`NOT ${field(dialect, row, deleteMark)}`] : [];
}

export function batchColumns({ columns, marksDeletes }: Merge): TargetColumn[] {
  return [...columns, rowHashColumn, ...(marksDeletes ? [deleteMark] : [])];
}

/** The table's columns, but for those of its history option. */
export function rowColumns({ columns, dropped }: Pick<Merge, 'columns' | 'dropped'>): TargetColumn[] {
  return [...columns, ...dropped, rowHashColumn];
}

export function instant(dialect: Dialect, time: string): string {
  const sql = dialect.literal(time.replace('T', ' ').replace('Z', '+00:00'));
  return dialect.cast({ sql, type: { kind: 'text' } }, { kind: 'timestamptz' });
}

/** Inserts rows `s`, with these values for the history option's columns. */
export function insertRows(merge: Merge, stamps: readonly string[], from: string): string {
  const { dialect, table, history } = merge;
  const columns = rowColumns(merge);
  const values = [fieldList(dialect, 's', columns), ...stamps].join(', ');
  return `INSERT INTO ${table} (${fieldList(dialect, undefined, [...columns, ...history.columns])}) SELECT ${values} ${from}`;
}
