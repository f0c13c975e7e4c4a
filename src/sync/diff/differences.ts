// What the ways of reading a `diff` table share.
import type { ExtractionSummary } from '../../connectors/source.ts';
import { materializeInFile } from '../../engine/materialize.ts';
import { rowsOf, type KeyedSync } from '../keyed-sync.ts';
import type { ReadParts } from '../read-parts.ts';
import { requireUniqueKey } from '../select-rows.ts';
import { narrowed, type Sides } from './compare-hashes.ts';
import { hashesIn, hashRows, indexedHashes, loadIndex, type LoadedIndex } from './row-index.ts';

/** What a read found. */
export interface Differences {
  readonly index: LoadedIndex;
  /** A query for rows, among which are all that have changed. */
  readonly rows: string;
  /** A query for the new hash of each key that differs, which is NULL where it has gone. */
  readonly changes: string;
  readonly tableRows: number;
  readonly summary: ExtractionSummary;
}

export async function indexOf({ engine, attempt, read, after }: KeyedSync): Promise<LoadedIndex | undefined> {
  return after.position.index && loadIndex(engine, attempt, read.plan, after.position.index);
}

/** A query for the keys and hashes of what was read. */
export async function hashesOf(sync: KeyedSync, parts: ReadParts): Promise<string> {
  const { engine, read } = sync;
  if (parts.hashing)
    return hashesIn(
      read.plan,
      parts.hashes.map(({ file }) => file),
    );
  return `SELECT * FROM ${(await materializeInFile(engine, hashRows(read.plan, rowsOf(sync, parts)))).sql}`;
}

/** The index and the whole table's hashes, without the buckets in which they agree. */
export async function differingBuckets(
  sync: KeyedSync,
  index: LoadedIndex,
  whole: ReadParts,
  tableRows: number,
): Promise<Sides> {
  const { engine, read } = sync;
  engine.job.report({ step: 'comparing', rows: tableRows });
  const all = { before: indexedHashes(read.plan, index), after: await hashesOf(sync, whole) };
  const sides = await narrowed(engine, read.plan, all, 'sum');
  // The index has each key once, so a bucket with a repeated one is among those that differ.
  if (!whole.keyIsUnique) await requireUniqueKey(engine, read.plan, sides.after);
  return sides;
}
