// Tells an erasure's rows in a target's own SQL.
import type { Dialect } from '../connectors/dialect.ts';
import type { TargetSession } from '../connectors/target.ts';
import { sameType, type Field } from '../core/column.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { digestOf, field, valueOf } from '../destinations/database/merge/merge.ts';
import { allOf } from '../destinations/database/merge/planning.ts';
import { columnsNamed } from '../destinations/database/schema/main-table.ts';
import { stageRows } from '../destinations/database/stage.ts';
import type { Engine } from '../engine/engine.ts';
import { canonicalText } from '../engine/row-hash.ts';
import { fromText, usableOn, valueName, type ValueSet } from './value-set.ts';

/** A temporary table with `marker`, and with distinct values for `fields`, which are named by `valueName`. */
export interface TargetMatch {
  readonly values: string;
  readonly fields: readonly Field[];
}

/** One table of a database, and how to tell the rows in it that are to go. */
export interface TableToErase {
  readonly name: string;
  readonly columns: readonly Field[];
  readonly matches: readonly TargetMatch[];
  /** Whether the matches find every such row. */
  readonly isSearchable: boolean;
  /** Conditions that a row must meet besides. */
  readonly only: (row: string) => string[];
  /** Conditions under which a row says how things are now, and not how they were. */
  readonly current: (row: string) => string[];
}

const marker: Field = { name: '_luge_marker', type: { kind: 'integer', bits: 32 } };

/** A value that a column's type cannot hold exactly is in no row of it, and is left out. */
export function stageMatches(
  session: TargetSession,
  engine: Engine,
  sets: readonly ValueSet[],
  columns: readonly Field[],
): Promise<TargetMatch[]> {
  return mapConcurrently(usableOn(sets, columns), 1, async ({ set, fields }) => {
    const typed = asValues(fields);
    const values = typed.map(({ name, type }) => `${fromText(`given.${name}`, type)} AS ${name}`);
    const fit = typed.flatMap(({ name, type }) => [
      `${canonicalText(fromText(`given.${name}`, type), type)} IS NOT DISTINCT FROM given.${name}`,
      // These are carried as any text, of which a mask's 64 hex digits are no value.
      ...(['numeric', 'json'].includes(type.kind) || type.builtIn
        ? [`strlen(given.${name}) IS DISTINCT FROM 64`]
        : []),
    ]);
    const query = `SELECT ${[...values, `1 AS ${marker.name}`].join(', ')} FROM (${set.values}) AS given WHERE ${['true', ...fit].join(' AND ')}`;
    return { values: await stageRows(session, { engine, query, columns: [...typed, marker] }), fields };
  });
}

/**
 * A database's history can reach further back than the share's folder, so children are also found from the parents that
 * it has: those which are to go, unless a current row of someone else's has the same key.
 */
export async function orphanMatches(
  session: TargetSession,
  sets: readonly ValueSet[],
  columns: readonly Field[],
  parents: ReadonlyMap<string, readonly TableToErase[]>,
): Promise<TargetMatch[]> {
  const found: TargetMatch[] = [];
  for (const { set, fields } of usableOn(sets, columns)) {
    const [parent] = parents.get(set.link?.parent ?? '') ?? [];
    const referenced = parent ? columnsNamed(parent.columns, set.link!.referenced) : [];
    const areAlike = fields.every(({ type }, index) => {
      const other = referenced[index]?.type;
      return other && (sameType(type, other) || (type.kind === 'integer' && other.kind === 'integer'));
    });
    if (parent?.matches.length && areAlike) found.push(await keysMatch(session, parent, referenced, fields));
  }
  return found;
}

/** Matches `fields` with what a table's rows that are to go have in `key`, unless a current row that stays has it too. */
export async function keysMatch(
  session: TargetSession,
  table: TableToErase,
  key: readonly Field[],
  fields: readonly Field[] = key,
): Promise<TargetMatch> {
  const { dialect } = session;
  const { from, isMatched } = joined(session, table);
  const keys = key.map((column) => field(dialect, 't', column));
  const values = asValues(fields).map(
    (value, index) =>
      `${dialect.cast(valueOf(dialect, 't', key[index]!), value.type)} AS ${field(dialect, undefined, value)}`,
  );
  const query = `SELECT ${values.join(', ')}, 1 AS ${field(dialect, undefined, marker)} ${from}
      WHERE ${allOf(keys.map((each) => `${each} IS NOT NULL`))} GROUP BY ${keys.join(', ')}
      HAVING MAX(CASE WHEN ${isMatched} THEN 1 WHEN ${allOf(table.current('t'))} THEN 2 ELSE 0 END) = 1`;
  return { values: await session.derive(query), fields };
}

/** Whether a row has a NULL in the columns of each match, so that none of them tells whose it is. */
export async function hasUntoldRows(
  session: TargetSession,
  { name, matches }: TableToErase,
): Promise<boolean> {
  const { dialect } = session;
  const lacking = matches.map(
    ({ fields }) => `(${fields.map((column) => `${field(dialect, 't', column)} IS NULL`).join(' OR ')})`,
  );
  const [[count] = []] = await session.query(
    `SELECT COUNT(*) FROM ${session.table(name)} AS t WHERE ${allOf(lacking)}`,
  );
  return Number(count) > 0;
}

/** `conditions` are on a row `t`. */
export async function countMatching(
  session: TargetSession,
  table: TableToErase,
  conditions: readonly string[],
): Promise<number> {
  const { from, isMatched } = joined(session, table);
  const [[count] = []] = await session.query(
    `SELECT COUNT(*) ${from} WHERE ${allOf([isMatched, ...conditions])}`,
  );
  return Number(count);
}

export function deleteMatching(session: TargetSession, { name, matches, only }: TableToErase): string[] {
  const { dialect } = session;
  return matches.map(({ values, fields }) =>
    dialect.deleteJoined(session.table(name), values, (row) =>
      allOf([...same(dialect, fields, row, 's'), ...only(row)]),
    ),
  );
}

/** Joins, as warehouses refuse subqueries on both sides of an OR. */
function joined(
  session: TargetSession,
  { name, matches }: TableToErase,
): { from: string; isMatched: string } {
  const { dialect } = session;
  const takesAll = matches.some(({ fields }) => fields.length === 0);
  if (takesAll) return { from: `FROM ${session.table(name)} AS t`, isMatched: '1 = 1' };
  const joins = matches.map(
    ({ values, fields }, index) =>
      `LEFT JOIN ${values} AS s${index} ON ${allOf(same(dialect, fields, 't', `s${index}`))}`,
  );
  const found = matches.map((_, index) => `${field(dialect, `s${index}`, marker)} IS NOT NULL`);
  return {
    from: `FROM ${session.table(name)} AS t ${joins.join(' ')}`,
    isMatched: `(${found.join(' OR ')})`,
  };
}

/** A digest would tell the number 1.5 from 1.50. */
function same(dialect: Dialect, fields: readonly Field[], row: string, other: string): string[] {
  const compared = (alias: string, column: Field): string =>
    column.type.kind === 'numeric'
      ? dialect.ordered(valueOf(dialect, alias, column))
      : digestOf(dialect, alias, [column]);
  return asValues(fields).map(
    (value, index) => `${compared(row, fields[index]!)} = ${compared(other, value)}`,
  );
}

function asValues(fields: readonly Field[]): Field[] {
  return fields.map(({ type }, index) => ({ name: valueName(index), type }));
}
