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

/** What is not well. Of many destinations, one with each filter is tried, as that decides whether a table fits. */
export async function reviewChecks(
  connections: Connections,
  { before, share, whole, reads }: Reviewed,
  changed: readonly string[],
  limits = reviewLimits,
): Promise<Check[]> {
  if (changed.length === 0) return [];
  const tables = new Set(changed.flatMap((name) => [name, ...ancestorsOf(share, name)]));
  const readAsBefore = new Map(
    reads
      .map((plan) => [plan.settings.name, plan] as const)
      .filter(([name]) => sameSettings(reading(before, name), reading(share, name))),
  );
  const { first, alike } = byFilter(whole, changed);
  const destinations = new Set([...first, ...alike.splice(0, limits.destinations - first.length)]);

  const checks: Check[] = [];
  const ended = new AbortController();
  const { signal } = ended;
  const scope = { tables, readAsBefore, destinations, onCheck: (check: Check) => checks.push(check) };
  const isFinished = await Promise.race([
    withJob({ signal }, (job) => checkShare(connections, share, job, scope)),
    setTimeout(limits.patienceMs, false, { signal }),
  ]).finally(() => ended.abort());

  const hint = '"luge check" tries everything.';
  const untried = `Not tried: ${formatCount(alike.length, 'destination')} with the same filters as one that was.`;
  return [
    ...checks.filter(({ level }) => level !== 'ok'),
    ...(isFinished
      ? []
      : [{ subject: 'time', level: 'error', message: 'The check did not finish in time.', hint } as const]),
    ...(alike.length > 0
      ? [{ subject: 'destinations', level: 'warning', message: untried, hint } as const]
      : []),
  ];
}

/** A table's settings but for those that only a load goes by. */
function reading({ tables }: Share, name: string): object {
  return Object.fromEntries(
    Object.entries(tables[name] ?? {}).filter(([setting]) => !(setting in loadSettings)),
  );
}

/** The destinations that get any of the tables: the first with each filter, and the others. */
function byFilter(share: Share, tables: readonly string[]): { first: string[]; alike: string[] } {
  const first = new Map<string, string>();
  const alike: string[] = [];
  for (const [name, destination] of Object.entries(share.destinations)) {
    const theirs = tables.filter((table) => receives(destination, table, share));
    if (theirs.length === 0) continue;
    const filters = JSON.stringify(theirs.map((table) => [table, filterSettings(destination, table)]));
    if (first.has(filters)) alike.push(name);
    else first.set(filters, name);
  }
  return { first: [...first.values()], alike };
}
