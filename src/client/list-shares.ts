import { mapConcurrently } from '../core/concurrency.ts';
import type { Health } from '../scheduler/health.ts';
import { matchesFilter, matchesSearch, type Listing } from './listing.ts';

const atOnce = 8;

/**
 * A page of shares, by name, asking few more than it lists. One that gives no health passes every filter, as it is not
 * known to be well. `next` is the cursor of the page after it, which a filter may leave empty.
 */
export async function listShares<T>(
  names: readonly string[],
  wanted: Listing,
  ask: (name: string) => Promise<T>,
  healthIn: (answer: T) => Health | undefined,
): Promise<{ shares: T[]; next?: string }> {
  const { limit = Infinity, cursor = '', only } = wanted;
  const left = names.filter((name) => name > cursor && matchesSearch(name, wanted)).sort();
  const shares: T[] = [];
  let asked = 0;
  while (asked < left.length && shares.length < limit) {
    const size = Math.max(limit - shares.length, only ? atOnce : 0);
    for (const answer of await mapConcurrently(left.slice(asked, asked + size), atOnce, ask)) {
      if (shares.length === limit) break;
      asked++;
      const health = healthIn(answer);
      if (!health || matchesFilter(health, wanted)) shares.push(answer);
    }
  }
  return { shares, next: asked < left.length ? left[asked - 1] : undefined };
}
