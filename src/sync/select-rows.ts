// Which of the rows that were read get delivered, and which the window remembers. Rows are DuckDB queries.
import type { ReadPlan, Window } from '../connectors/source.ts';
import { deleteMark, type Field } from '../core/column.ts';
import { LugeError } from '../core/errors.ts';
import { methods } from '../core/method.ts';
import { formatCount } from '../core/quantities.ts';
import { highestFirst, inWindow } from '../engine/cursor-sql.ts';
import type { Engine } from '../engine/engine.ts';
import { withExactNumerics, rowHash } from '../engine/row-hash.ts';
import { identifier, nameList } from '../engine/sql.ts';
import { flagCondition } from './delete-flag.ts';
import { unseen } from './unseen.ts';
import type { WindowMemory } from './window-memory.ts';

export interface ReadBatch {
  readonly plan: ReadPlan;
  readonly read: string;
  readonly isSnapshot: boolean;
  readonly keyIsUnique: boolean;
  readonly nextWindow?: Window;
  readonly lastWindow?: WindowMemory;
  /** For an increment by cursor: takes out what the copy has. It is given all the rows at once, one for each key. */
  readonly subtract?: (rows: string, nextWindow: Window) => Promise<string>;
}

export interface SelectedRows {
  /** The rows to deliver. Undefined where they are exactly those read. */
  readonly rows?: string;
  /** The rows that the next sync must not deliver again. */
  readonly windowRows?: string;
}

export async function selectRows(engine: Engine, batch: ReadBatch): Promise<SelectedRows> {
  const { plan, read, subtract, nextWindow } = batch;
  const { keyed, increments } = methods[plan.settings.method];
  const mayRepeat = keyed && !batch.keyIsUnique;
  if (mayRepeat && increments === 'hashes') await requireUniqueKey(engine, plan, read);
  const repeats = mayRepeat && increments !== 'hashes' && (await repeatedKeys(engine, plan, read)) > 0;
  const newest = repeats ? await newestOfEachKey(engine, batch) : read;
  const fresh = subtract && nextWindow ? await subtract(newest, nextWindow) : newest;
  const flagged =
    plan.deleteFlag && (await engine.count(`SELECT 1 FROM (${read}) WHERE ${flagCondition(plan)} LIMIT 1`));
  const rows = flagged ? applyFlag(fresh, batch) : fresh;
  return {
    rows: rows === read ? undefined : rows,
    windowRows: nextWindow && windowRows(read, newest, nextWindow),
  };
}

/**
 * The rows to remember of the window. A row with a NULL cursor never leaves the window, so it is remembered even
 * where a newer row of its key replaces it.
 */
function windowRows(read: string, newest: string, window: Window): string {
  const winners = `SELECT * FROM (${newest}) WHERE ${inWindow(window)}`;
  if (newest === read) return winners;
  return `${winners} UNION ALL SELECT * FROM (${read}) WHERE ${identifier(window.column.name)} IS NULL`;
}

/** Rows with a delete mark, less those that are flagged, or in an increment with those marked. */
export function applyFlag(
  rows: string,
  { plan, isSnapshot }: Pick<ReadBatch, 'plan' | 'isSnapshot'>,
): string {
  const mark = identifier(deleteMark.name);
  return isSnapshot
    ? `SELECT * FROM (${rows}) WHERE NOT ${flagCondition(plan)}`
    : `SELECT * REPLACE (${mark} OR ${flagCondition(plan)} AS ${mark}) FROM (${rows})`;
}

function repeatedKeys(engine: Engine, { key }: ReadPlan, rows: string): Promise<number> {
  return engine.count(`SELECT 1 FROM (${rows}) GROUP BY ${nameList(key)} HAVING count(*) > 1`);
}

/** For a method that has nothing to choose a key's row by. Even equal rows would be delivered as one. */
export async function requireUniqueKey(engine: Engine, plan: ReadPlan, rows: string): Promise<void> {
  const repeated = await repeatedKeys(engine, plan, rows);
  if (repeated > 0) throw keyNotUnique(plan, `several rows share the key (${names(plan.key)})`, repeated);
}

/** Keeps the row with the highest cursor for each key. Different rows that tie for that fail the table. */
async function newestOfEachKey(engine: Engine, { plan, read, lastWindow }: ReadBatch): Promise<string> {
  const { key, cursor, table } = plan;
  const order = cursor.length > 0 ? `ORDER BY ${highestFirst(cursor)}` : '';
  await engine.run(
    `CREATE OR REPLACE TEMP TABLE highest AS
     SELECT DISTINCT ON (${rowHash(withExactNumerics(table.columns))}) *
     FROM (SELECT * FROM (${read}) QUALIFY rank() OVER (PARTITION BY ${nameList(key)} ${order}) = 1)`,
  );
  const tied = `SELECT * FROM highest QUALIFY count(*) OVER (PARTITION BY ${nameList(key)}) > 1`;
  const ties = await engine.count(
    `SELECT DISTINCT ${nameList(key)} FROM (${lastWindow ? unseen(tied, lastWindow, true) : tied})`,
  );
  if (ties === 0) return 'SELECT * FROM highest';
  const andCursor = order && ` and the cursor (${names(cursor)})`;
  throw keyNotUnique(plan, `different rows share the key (${names(key)})${andCursor}`, ties);
}

function keyNotUnique({ settings }: ReadPlan, fault: string, keys: number): LugeError {
  return new LugeError(
    'key-not-unique',
    `In "${settings.from}", ${fault}, for ${formatCount(keys, 'key')}.`,
    'Add the columns that tell such rows apart to "key", or remove the duplicates from the source.',
  );
}

function names(columns: readonly Field[]): string {
  return columns.map(({ name }) => name).join(', ');
}
