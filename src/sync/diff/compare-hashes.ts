// What sets two sets of keys and hashes apart. Both are DuckDB queries.
import type { ReadPlan } from '../../connectors/source.ts';
import { hashColumn } from '../../core/column.ts';
import type { Engine } from '../../engine/engine.ts';
import { materialize } from '../../engine/materialize.ts';
import { nameList } from '../../engine/sql.ts';
import { matching } from '../difference.ts';

export interface Sides {
  readonly before: string;
  readonly after: string;
}

const buckets = 2 ** 16;

/** The hashes of `after` that `before` does not have under their key. */
export function newHashes({ key }: ReadPlan, { before, after }: Sides): string {
  return matching(after, 'ANTI', before, [...key.map(({ name }) => name), hashColumn]);
}

/** The keys of `before` that `after` does not have, each with a NULL hash. */
export function goneKeys({ key }: ReadPlan, { before, after }: Sides): string {
  const gone = matching(
    before,
    'ANTI',
    after,
    key.map(({ name }) => name),
  );
  return `SELECT ${nameList(key)}, NULL AS ${hashColumn} FROM (${gone})`;
}

/**
 * Leaves out the buckets of keys in which both sides agree, so that no join need hold a whole table. They agree by the
 * `sum` of their hashes, or by their `count` alone where one side is known to have all the other's keys.
 */
export async function narrowed(
  engine: Engine,
  { key }: ReadPlan,
  { before, after }: Sides,
  by: 'sum' | 'count',
): Promise<Sides> {
  const bucket = `(hash(${nameList(key)}) & ${buckets - 1})::USMALLINT`;
  const sum = by === 'sum' ? `sum(${hashColumn})` : '0';
  const totals = (side: string): string =>
    `SELECT ${bucket} AS _luge_bucket, count(*) AS size, ${sum} AS total FROM (${side}) GROUP BY 1`;
  const unpaired = `SELECT _luge_bucket FROM (${totals(before)} UNION ALL ${totals(after)}) GROUP BY _luge_bucket, size, total HAVING count(*) = 1`;
  const differing = await materialize(engine, unpaired);
  const within = (side: string): Promise<string> =>
    materialize(engine, `SELECT * FROM (${side}) WHERE ${bucket} IN (${differing})`);
  return { before: await within(before), after: await within(after) };
}
