/**
 * For files that are added one by one: how many of the oldest stay as they are, when the rest are merged with one of
 * size `added`. Each is left over twice the size of the next, so there are few, and a row is seldom written again.
 */
export function layersToKeep(sizes: readonly number[], added: number): number {
  let kept = sizes.length;
  for (let merged = added; kept > 0 && sizes[kept - 1]! <= 2 * merged;) merged += sizes[--kept]!;
  return kept;
}
