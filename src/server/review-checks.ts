// `luge check`, for the tables that an edit changes.
import { setTimeout } from 'node:timers/promises';
import { checkShare } from '../client/check-share.ts';
import type { Connections } from '../connectors/connections.ts';
import type { ReadPlan } from '../connectors/source.ts';
import type { Check } from '../core/finding.ts';
import { formatCount } from '../core/quantities.ts';
import { withJob } from '../engine/scratch.ts';
import { sameSettings } from '../settings/changes.ts';
import { receives } from '../settings/destination.ts';
import { filterSettings } from '../settings/filter.ts';
import { loadSettings } from '../settings/load.ts';
import type { Share } from '../settings/share.ts';
import { ancestorsOf } from '../settings/tenancy.ts';

/** Someone is waiting, and a check writes to each destination that it tries. */
const reviewLimits = { patienceMs: 20_000, destinations: 20 };

interface Reviewed {
  readonly before: Share;
  readonly share: Share;
  /** With its added destinations. */
  readonly whole: Share;
  /** By the catalog as it was last read, which is slow to read again. */
  readonly reads: readonly ReadPlan[];
}

export interface ReviewChecks {
  /** What is not well. */
  readonly checks: readonly Check[];
  /** Destinations whose filters failed the check of another that has the same. */
  readonly unfit: readonly string[];
}

/** Of many destinations, one with each filter is tried, as that decides whether a table fits. */
export async function reviewChecks(
  connections: Connections,
  { before, share, whole, reads }: Reviewed,
  changed: readonly string[],
  limits = reviewLimits,
): Promise<ReviewChecks> {
  if (changed.length === 0) return { checks: [], unfit: [] };
  const tables = new Set(changed.flatMap((name) => [name, ...ancestorsOf(share, name)]));
  const readAsBefore = new Map(
    reads
      .map((plan) => [plan.settings.name, plan] as const)
      .filter(([name]) => sameSettings(reading(before, name), reading(share, name))),
  );
  const groups = byFilter(whole, changed);
  const all = [...groups.keys(), ...[...groups.values()].flat()];
  const connected = new Set(all.slice(0, limits.destinations));

  const checks: Check[] = [];
  const unfit: string[] = [];
  const ended = new AbortController();
  const { signal } = ended;
  const scope = {
    tables,
    readAsBefore,
    destinations: new Set([...groups.keys(), ...connected]),
    connected,
    onCheck: (check: Check) => checks.push(check),
    onUnfit: (name: string) => unfit.push(...(groups.get(name) ?? [])),
  };
  const isFinished = await Promise.race([
    withJob({ signal }, (job) => checkShare(connections, share, job, scope)),
    setTimeout(limits.patienceMs, false, { signal }),
  ]).finally(() => ended.abort());

  const found = checks.filter(({ level }) => level !== 'ok');
  const hint = '"luge check" tries everything.';
  if (!isFinished)
    found.push({ subject: 'time', level: 'error', message: 'The check did not finish in time.', hint });
  if (all.length > connected.size) {
    const message = `Not tried: ${formatCount(all.length - connected.size, 'destination')}, but for their filters.`;
    found.push({ subject: 'destinations', level: 'warning', message, hint });
  }
  return { checks: found, unfit };
}

/** A table's settings but for those that only a load goes by. */
function reading({ tables }: Share, name: string): object {
  return Object.fromEntries(
    Object.entries(tables[name] ?? {}).filter(([setting]) => !(setting in loadSettings)),
  );
}

/** The destinations that get any of the tables: by the first with each filter, the others that have it. */
function byFilter(share: Share, tables: readonly string[]): Map<string, string[]> {
  const groups = new Map<string, [first: string, others: string[]]>();
  for (const [name, destination] of Object.entries(share.destinations)) {
    const theirs = tables.filter((table) => receives(destination, table, share));
    if (theirs.length === 0) continue;
    const filters = JSON.stringify(theirs.map((table) => [table, filterSettings(destination, table)]));
    if (!groups.get(filters)?.[1].push(name)) groups.set(filters, [name, []]);
  }
  return new Map(groups.values());
}
