// How a source has other workers read some of a snapshot.
import type { Json } from '../core/job.ts';

/** What another worker has read and staged. The source passes it on among its parts. */
export interface RangePart {
  readonly kind: 'range';
  readonly rows: number;
  /** For the sync alone. */
  readonly staged: unknown;
}

/**
 * Has one other worker extract a range, which enters Temporal's history and so holds no row or secret. It never
 * rejects: undefined means that the range is still to be read.
 */
export type RangeReader = (range: Json, signal: AbortSignal) => Promise<RangePart | undefined>;

/** Where rows may share a key, one worker must see them all. */
export function rangeReadersOf(
  {
    rangeReaders = [],
    markDeletes,
  }: { readonly rangeReaders?: readonly RangeReader[]; readonly markDeletes: boolean },
  keyIsUnique: boolean,
): readonly RangeReader[] {
  return keyIsUnique || !markDeletes ? rangeReaders : [];
}

/**
 * Deals ranges in turn to the caller and to the readers, each of which takes its own one by one until it fails.
 * Gives a reader's outcome for each range, and undefined for those of the caller.
 */
export function dealRanges(
  ranges: readonly Json[],
  readers: readonly RangeReader[],
  signal: AbortSignal,
): (Promise<RangePart | undefined> | undefined)[] {
  const workers = readers.length + 1;
  const dealt: (Promise<RangePart | undefined> | undefined)[] = [];
  for (const [index, range] of ranges.entries()) {
    const reader = readers[(index % workers) - 1];
    const before = dealt[index - workers];
    dealt.push(reader && (before?.then((part) => part && reader(range, signal)) ?? reader(range, signal)));
  }
  return dealt;
}
