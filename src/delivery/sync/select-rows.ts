// Which of the rows that were read get delivered, and which the window remembers. Rows are DuckDB queries.
import type { ReadPlan, Window } from '../../connectors/source.ts';
import { highestFirst, inWindow } from '../../engine/cursor-sql.ts';
import type { Engine } from '../../engine/engine.ts';
import { contentDigest, rowHash } from '../../engine/row-hash.ts';
import { identifier, nameList } from '../../engine/sql.ts';
import { deleteMark, type Field } from '../../model/column.ts';
import { LugeError } from '../../model/errors.ts';
import { methods } from '../../model/method.ts';
import { formatCount } from '../../model/quantities.ts';
import { flagCondition } from './delete-flag.ts';

/** What the window held last time: a query of `_luge_hash` and `_luge_count`, and the columns that were hashed. */
export interface Remembered {
  readonly query: string;
  readonly columns: readonly Field[];
}

export interface Batch {
  readonly plan: ReadPlan;
  readonly read: string;
  readonly isSnapshot: boolean;
  readonly keyIsUnique: boolean;
  readonly remembered?: Remembered;
  readonly nextWindow?: Window;
}

export interface Selection {
  /** The rows to deliver. Undefined where they are exactly those read. */
  readonly rows?: string;
  /** The rows that the next sync must not deliver again. */
  readonly windowRows?: string;
}

export async function selectRows(engine: Engine, batch: Batch): Promise<Selection> {
  const { plan, read, remembered, nextWindow } = batch;
  const { keyed } = methods[plan.settings.method];
  const repeats = keyed && !batch.keyIsUnique && (await hasRepeatedKey(engine, plan, read));
  const newest = repeats ? await newestOfEachKey(engine, batch) : read;
  const fresh = remembered ? unseen(newest, remembered, keyed) : newest;
  const flagged =
    plan.deleteFlag && (await engine.count(`SELECT 1 FROM (${read}) WHERE ${flagCondition(plan)} LIMIT 1`));
  const rows = flagged ? applyFlag(fresh, batch) : fresh;
  return {
    rows: rows === read ? undefined : rows,
    windowRows: nextWindow && windowRows(read, newest, nextWindow),
  };
}

/** The query of a `Remembered`. */
export function hashCounts(rows: string, columns: readonly Field[]): string {
  return `SELECT ${rowHash(columns)} AS _luge_hash, count(*) AS _luge_count FROM (${rows}) GROUP BY ALL`;
}

/** Compares two such queries by digest, one after the other, as joining large ones takes more memory than can spill. */
export async function sameCounts(engine: Engine, a: string, b: string): Promise<boolean> {
  const digestOf = (counts: string): Promise<string | undefined> =>
    engine.text(
      contentDigest(counts, [
        { name: '_luge_hash', type: { kind: 'text' } },
        { name: '_luge_count', type: { kind: 'integer', bits: 64 } },
      ]),
    );
  return (await digestOf(a)) === (await digestOf(b));
}

/** An outranked row with a NULL cursor stays in the window after its winner has left, so it is remembered too. */
function windowRows(read: string, newest: string, window: Window): string {
  const winners = `SELECT * FROM (${newest}) WHERE ${inWindow(window)}`;
  if (newest === read) return winners;
  return `${winners} UNION ALL SELECT * FROM (${read}) WHERE ${identifier(window.column.name)} IS NULL`;
}

/** Identical rows of a table with no key are told apart by how many there were. */
export function unseen(rows: string, { query, columns }: Remembered, keyed: boolean): string {
  const hashed = `SELECT *, ${rowHash(columns)} AS _luge_hash FROM (${rows})`;
  const never = `SELECT * EXCLUDE (_luge_hash) FROM hashed ANTI JOIN (${query}) USING (_luge_hash)`;
  const further = `UNION ALL
    SELECT * EXCLUDE (_luge_hash, _luge_count) FROM hashed JOIN (${query}) USING (_luge_hash)
    QUALIFY row_number() OVER (PARTITION BY _luge_hash) > _luge_count`;
  return `WITH hashed AS (${hashed}) ${never} ${keyed ? '' : further}`;
}

function applyFlag(rows: string, { plan, isSnapshot }: Batch): string {
  const mark = identifier(deleteMark.name);
  return isSnapshot
    ? `SELECT * FROM (${rows}) WHERE NOT ${flagCondition(plan)}`
    : `SELECT * REPLACE (${mark} OR ${flagCondition(plan)} AS ${mark}) FROM (${rows})`;
}

async function hasRepeatedKey(engine: Engine, { key }: ReadPlan, rows: string): Promise<boolean> {
  return (
    (await engine.count(`SELECT 1 FROM (${rows}) GROUP BY ${nameList(key)} HAVING count(*) > 1 LIMIT 1`)) > 0
  );
}

/** Keeps the row with the highest cursor for each key. Different rows that tie for that fail the table. */
async function newestOfEachKey(engine: Engine, { plan, read, remembered }: Batch): Promise<string> {
  const { key, cursor, table, settings } = plan;
  const order = cursor.length > 0 ? `ORDER BY ${highestFirst(cursor)}` : '';
  await engine.run(
    `CREATE OR REPLACE TEMP TABLE highest AS
     SELECT DISTINCT ON (${rowHash(table.columns)}) *
     FROM (SELECT * FROM (${read}) QUALIFY rank() OVER (PARTITION BY ${nameList(key)} ${order}) = 1)`,
  );
  const tied = `SELECT * FROM highest QUALIFY count(*) OVER (PARTITION BY ${nameList(key)}) > 1`;
  const ties = await engine.count(
    `SELECT DISTINCT ${nameList(key)} FROM (${remembered ? unseen(tied, remembered, true) : tied})`,
  );
  if (ties === 0) return 'SELECT * FROM highest';
  const names = (columns: readonly Field[]): string => columns.map(({ name }) => name).join(', ');
  throw new LugeError(
    'key-not-unique',
    `In "${settings.from}", different rows share the key (${names(key)})${order && ` and the cursor (${names(cursor)})`}, for ${formatCount(ties, 'key')}.`,
    'Add the columns that tell such rows apart to "key", or remove the duplicates from the source.',
  );
}
