import type { Session } from '../session.ts';
import type { Relation } from './relation.ts';
import { ask } from './transaction.ts';

/** A first page, and the page after the last. A partitioned table's apply to each partition. */
export type PageRange = readonly [number, number];

/** Large enough for the round trip between two ranges not to count, and small enough to share out evenly. */
const rangeBytes = { min: 8 * 2 ** 20, max: 256 * 2 ** 20 };
const rangesPerReader = 16;

/** Splits a stored table's rows by their pages. Undefined for one that is too small. */
export async function pageRanges(
  session: Session,
  { members }: Relation,
  readers: number,
): Promise<PageRange[] | undefined> {
  const [size] = await ask<{ pages: number; bytes: number }>(
    session,
    `SELECT max(pg_relation_size(oid))::float8 / current_setting('block_size')::int AS pages,
       sum(pg_table_size(oid))::float8 AS bytes
     FROM unnest('{${members.join(',')}}'::oid[]) oid`,
  );
  const { pages, bytes } = size!;
  const each = Math.min(Math.max(bytes / readers / rangesPerReader, rangeBytes.min), rangeBytes.max);
  const count = Math.min(Math.floor(bytes / each), pages);
  if (count < 2) return undefined;
  const edge = (index: number): number => Math.floor((pages * index) / count);
  return Array.from({ length: count }, (_, index) => [edge(index), edge(index + 1)]);
}

/** The condition for the rows of a range, or for all. */
export function inPages(range?: PageRange): string {
  return range ? `ctid >= '(${BigInt(range[0])},0)' AND ctid < '(${BigInt(range[1])},0)'` : 'true';
}
