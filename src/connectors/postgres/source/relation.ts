import pg from 'pg';
import { isNumber, sameType, type Column, type ColumnType } from '../../../core/column.ts';
import { LugeError } from '../../../core/errors.ts';
import { identifier } from '../../../engine/sql.ts';
import type { ReadPlan, SourceTable, Window } from '../../source.ts';
import type { TypeMapping } from './column-types.ts';
import { escapedText } from './escaped-text.ts';

/** What Postgres calls anything with rows: a table, a view, a materialized view or a foreign table. */
export interface Relation {
  readonly oid: number;
  /** Changes when its server restarts. */
  readonly server: string;
  /** Changes when it is replaced, truncated or rewritten. */
  readonly file: string;
  /** Changes as one of its partitions or children comes, goes, or gets another file. */
  readonly partitions: string;
  readonly schema: string;
  /** Its quoted name, with the schema. */
  readonly sql: string;
  readonly kind: 'table' | 'view' | 'materialized view' | 'foreign table';
  readonly readable: boolean;
  /** False under grants by column, which allow neither `LOCK` nor `ctid`, `xmin` and `tableoid`. */
  readonly wholeGrant: boolean;
  /** Itself, and its partitions and children. */
  readonly members: readonly number[];
  /** Whether all its rows lie on this server's disks. */
  readonly local: boolean;
  /** Whether each row also has an address and a version that the user may read. */
  readonly stored: boolean;
  /** `valueType` is the type as SQL spells it, or for a domain the type beneath. */
  readonly attributes: ReadonlyMap<string, TypeMapping & { readonly valueType: string }>;
  /** The sets of columns that no two rows share, and that are never NULL. */
  readonly uniqueKeys: readonly (readonly string[])[];
  /** Changes with the definition of its columns and their types. */
  readonly version: string;
  /** Changes with the row-level security policies that may filter it. Absent where none can. */
  readonly policies?: string;
  /** Whether its settings let those policies hide rows. Otherwise the server refuses to read it. */
  readonly allowsRowSecurity?: boolean;
}

export interface PostgresTable extends SourceTable {
  readonly relation: Relation;
}

/** A plan's table always comes from this source's catalog. Its `attributes` are those that the plan reads. */
export function relationOf({ table, settings }: Pick<ReadPlan, 'table' | 'settings'>): Relation {
  const { relation, leftOut, columns } = table as PostgresTable;
  const attributes = leftOut
    ? new Map(columns.map(({ name }) => [name, relation.attributes.get(name)!]))
    : relation.attributes;
  return { ...relation, attributes, allowsRowSecurity: settings.rowSecurity };
}

export function requireReadable({ readable, schema, sql }: Relation): void {
  if (readable) return;
  throw new LugeError(
    'access-denied',
    `The connection's user may not read ${sql}.`,
    `Grant it USAGE ON SCHEMA ${identifier(schema)} and SELECT ON ${sql}, or on some of its columns.`,
  );
}

/** Whether a row can come or change only by a write that leaves its writer's id. A policy can let it in with none. */
export function showsWriters({ stored, allowsRowSecurity }: Relation): boolean {
  return stored && !allowsRowSecurity;
}

export function hasUniqueKey({ uniqueKeys }: Relation, key: readonly Column[]): boolean {
  return uniqueKeys.some((unique) => unique.every((name) => key.some((column) => column.name === name)));
}

function isHeldAsText({ kind }: ColumnType): boolean {
  return kind === 'text' || kind === 'numeric' || kind === 'json';
}

/** SQL for a column whose binary form is what the decoder expects of the column's type. */
export function sentValue(relation: Relation, { name, type, fallback }: Column): string {
  const { isString, conversion = '', type: declared } = relation.attributes.get(name)!;
  const column = identifier(name);
  if (fallback === 'escaped text')
    return `CASE WHEN ${column} IS DISTINCT FROM NULL THEN ${escapedText(`concat(${column})`)} END`;
  if (isString && sameType(type, declared)) return column;
  if (type.kind === 'list' && isHeldAsText(type.element)) return `${column}::text::text[]`;
  if (!isHeldAsText(type)) return column + conversion;
  // Unlike a cast, concat gives the text that psql shows. Unlike IS NOT NULL, this is true of ROW(NULL).
  const value = type.kind === 'text' ? column : column + conversion;
  return `CASE WHEN ${column} IS DISTINCT FROM NULL THEN concat(${value}) END`;
}

/** SQL for a cursor that sorts as the engine sorts its delivered values. */
export function comparedValue(relation: Relation, column: Column): string {
  if (column.type.kind === 'text') return `(${sentValue(relation, column)}) COLLATE "C"`;
  const conversion = isNumber(column.type) ? relation.attributes.get(column.name)?.conversion : undefined;
  return identifier(column.name) + (conversion ?? '');
}

/** Some of a relation's rows. */
export interface Rows {
  readonly condition: string;
  /** To run before the statement that reads them. */
  readonly setting: string;
}

export function rowsIn(relation: Relation, window?: Window, { nulls = true } = {}): Rows {
  const conditions = [];
  // A partition can be attached in the middle of a read, and would be seen by its later statements.
  if (relation.members.length > 1 && relation.wholeGrant)
    conditions.push(`tableoid = ANY ('{${relation.members.join(',')}}')`);
  if (window?.low !== undefined) {
    const value = comparedValue(relation, window.column);
    const above = `${value} >= ${pg.escapeLiteral(window.low)}`;
    conditions.push(nulls ? `(${above} OR ${value} IS NULL)` : above);
  }
  // A window lies where statistics are oldest, so the planner is not left to guess whether the index pays.
  const byIndex = relation.local && window?.low !== undefined;
  return {
    condition: conditions.join(' AND ') || 'true',
    setting: `SET LOCAL enable_seqscan TO ${byIndex ? 'off' : 'DEFAULT'};
      SET LOCAL row_security TO ${relation.allowsRowSecurity ? 'on' : 'off'}`,
  };
}
