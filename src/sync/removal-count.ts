// How many of a copy's rows a delivery would remove. Rows are DuckDB queries.
import { sameColumn } from '../core/column-changes.ts';
import { sameType, type Column } from '../core/column.ts';
import { methods } from '../core/method.ts';
import { holds } from '../core/widening.ts';
import type { Engine } from '../engine/engine.ts';
import { rowHash } from '../engine/row-hash.ts';
import { identifier } from '../engine/sql.ts';
import type { Removal } from '../log/held-removal.ts';
import type { Manifest, Shape } from '../log/manifest.ts';
import { totals } from '../log/next-manifest.ts';
import { deliveriesUpTo } from '../log/read/delivered-rows.ts';
import type { TableFolder } from '../log/table-folder.ts';
import { matching } from './difference.ts';

/** Each column of a key, as the copy has it and as the delivery does. */
export type ComparableKey = readonly { readonly old: Column; readonly now: Column }[];

/** Undefined where the delivery has no key, or the copy lacks one of its columns or has it in another type. */
export function comparableKey(copy: Shape, delivery: Shape): ComparableKey | undefined {
  const pairs = delivery.columns
    .filter(({ name }) => delivery.key.includes(name))
    .flatMap((now) => {
      const old = sameColumn(now, delivery, copy);
      return old && (holds(now.type, old.type) || holds(old.type, now.type)) ? [{ old, now }] : [];
    });
  return pairs.length > 0 && pairs.length === delivery.key.length ? pairs : undefined;
}

/** For delete marks: those of keys that the copy has. */
export async function removalByMarks(
  engine: Engine,
  copy: string,
  marks: string,
  key: ComparableKey,
): Promise<Removal> {
  return { rows: await engine.count(copy), removed: await countMatching(engine, copy, 'SEMI', marks, key) };
}

/** For rows that take the copy's place: its rows whose key they lack. */
export async function removalByKey(
  engine: Engine,
  copy: string,
  replacement: string,
  key: ComparableKey,
): Promise<Removal> {
  // The key of a `full` or `append` table may repeat, so rows can go while their key stays.
  const { rows, removed } = removalByCount(await engine.count(copy), await engine.count(replacement));
  return { rows, removed: Math.max(removed, await countMatching(engine, copy, 'ANTI', replacement, key)) };
}

export function removalByCount(before: number, after: number): Removal {
  return { rows: before, removed: Math.max(0, before - after) };
}

/** A copy's rows by its log alone, for when its files need not or cannot be read. Under a keyed method, an estimate. */
export async function loggedRows(folder: TableFolder, last: Manifest): Promise<number> {
  const deliveries = (await deliveriesUpTo(folder, last)).flatMap(({ delivery }) => delivery ?? []);
  if (!methods[last.shape.method].keyed) return totals(deliveries).rows;
  return Math.max(last.position.leastRows ?? 0, deliveries[0]?.rows ?? 0);
}

function countMatching(
  engine: Engine,
  copy: string,
  join: 'SEMI' | 'ANTI',
  others: string,
  key: ComparableKey,
): Promise<number> {
  const names = key.map((_, index) => `key_${index}`);
  const keysOf = (rows: string, side: 'old' | 'now'): string => {
    // A widened column may spell a value in another way, and still gives it the same hash.
    const values = key.map((pair) =>
      sameType(pair.old.type, pair.now.type) ? identifier(pair[side].name) : rowHash([pair[side]]),
    );
    return `SELECT ${values.map((value, index) => `${value} AS ${names[index]}`).join(', ')} FROM (${rows})`;
  };
  return engine.count(matching(keysOf(copy, 'old'), join, keysOf(others, 'now'), names));
}
