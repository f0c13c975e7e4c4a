import { deleteMark, hashColumn, isTime } from '../../../core/column.ts';
import { identifier, nameList } from '../../../engine/sql.ts';
import type { ReadPlan, Window } from '../../source.ts';
import { qualified } from '../sql.ts';
import { bound, comparable, exactText, inWindow, nullable, unloaded } from './expressions.ts';
import { rowHash, type Contents } from './row-hashes.ts';

/** Which state of a table is read, in epoch milliseconds: now, at an instant, or the changes up to one. */
export interface TimeTravel {
  readonly at?: number;
  readonly since?: number;
}

const isInsert = `t.METADATA$ACTION = 'INSERT'`;

/** A number cannot be taken for a time in another zone. */
function instant(time: number): string {
  return `TIMESTAMP => TO_TIMESTAMP_LTZ(${time}, 3)`;
}

/** A select list of the columns that may be read, and of these pseudo-columns. */
export function readColumns({ table }: ReadPlan, ...metadata: string[]): string {
  return table.leftOut ? [nameList(table.columns), ...metadata].join(', ') : '*';
}

/** The table's rows, named `t`. */
function rowsOf(plan: ReadPlan, { at, since }: TimeTravel): string {
  const name = qualified(plan.table.path);
  if (since !== undefined) {
    const end = at === undefined ? '' : ` END(${instant(at)})`;
    return `(SELECT ${readColumns(plan, 'METADATA$ACTION')} FROM ${name} CHANGES(INFORMATION => DEFAULT) AT(${instant(since)})${end}) AS t`;
  }
  return at === undefined
    ? `${name} AS t`
    : `(SELECT ${readColumns(plan)} FROM ${name} AT(${instant(at)})) AS t`;
}

export function unloadQuery(
  plan: ReadPlan,
  moment: TimeTravel,
  markDeletes: boolean,
  contents: Contents,
  filter?: string,
): string {
  const changes = moment.since !== undefined;
  const values = contents === 'hashes' ? plan.key : plan.table.columns;
  const columns = values.map((column) => `${unloaded(column)} AS ${identifier(column.name)}`);
  if (contents !== 'rows') columns.push(`${rowHash(plan)} AS ${identifier(hashColumn)}`);
  if (markDeletes && contents !== 'hashes')
    columns.push(`${nullable(changes ? `NOT (${isInsert})` : 'FALSE')} AS ${identifier(deleteMark.name)}`);
  const select = `SELECT ${columns.join(', ')} FROM ${rowsOf(plan, moment)}`;
  if (!changes) return filter ? `${select} WHERE ${filter}` : select;
  // An update is a delete and an insert. The delete matters only where the key has changed.
  const key = plan.key.map(comparable).join(', ');
  const latest = `${select} QUALIFY ROW_NUMBER() OVER (PARTITION BY ${key} ORDER BY IFF(${isInsert}, 0, 1)) = 1`;
  return plan.table.leftOut ? `${latest} AND ${differsInValue(plan)}` : latest;
}

/** False of an update that changed only columns that are left out. Only its text tells a float's -0 from 0. */
function differsInValue({ table }: ReadPlan): string {
  const values = table.columns.flatMap((column) => {
    const value = comparable(column);
    return column.type.kind === 'float' ? [value, `TO_VARCHAR(${value})`] : [value];
  });
  return `SUM(IFF(${isInsert}, 1, -1)) OVER (PARTITION BY ${values.join(', ')}) <> 0`;
}

/** Gives a row if two rows share a key. Among changes, only a key that gained a row can have come to. */
export function repeatedKeyQuery(plan: ReadPlan, moment: TimeTravel): string {
  const key = plan.key.map(comparable);
  const repeats = `GROUP BY ${key.join(', ')} HAVING COUNT(*) > 1 LIMIT 1`;
  const rows = rowsOf(plan, { at: moment.at });
  if (moment.since === undefined) return `SELECT 1 FROM ${rows} ${repeats}`;
  const gained = `SELECT ${key.map((part, index) => `${part} AS key${index}`).join(', ')}
    FROM ${rowsOf(plan, moment)} GROUP BY ${key.join(', ')} HAVING SUM(IFF(${isInsert}, 1, -1)) > 0`;
  const same = key.map((part, index) => `${part} IS NOT DISTINCT FROM gained.key${index}`);
  return `SELECT 1 FROM ${rows} JOIN (${gained}) AS gained ON ${same.join(' AND ')} ${repeats}`;
}

/** Fails if Snowflake cannot give that state of the table. */
export function trialQuery(plan: ReadPlan, moment: TimeTravel): string {
  return `SELECT 1 FROM ${rowsOf(plan, moment)} LIMIT 1`;
}

export function highMarkQuery(plan: ReadPlan, window: Window, now: number): string {
  const { column } = window;
  const value = comparable(column);
  const present = new Date(now)
    .toISOString()
    .replace('T', ' ')
    .slice(0, column.type.kind === 'date' ? 10 : -1);
  const conditions = [
    inWindow(window),
    isTime(column.type) && `${value} <= ${bound(column, present)}`,
    // NaN counts as higher than infinity.
    column.type.kind === 'float' &&
      `${value} > ${bound(column, '-inf')} AND ${value} < ${bound(column, 'inf')}`,
  ].filter(Boolean);
  const where = conditions.length > 0 ? ` WHERE ${conditions.join(' AND ')}` : '';
  return `SELECT ${exactText(column, `MAX(${value})`)} AS "mark" FROM ${rowsOf(plan, {})}${where}`;
}
