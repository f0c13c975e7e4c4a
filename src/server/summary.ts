// A share's status, boiled down to what a person looks for first.
import { isFixedByNextSync } from '../scheduler/health.ts';
import type { ShareStatus } from '../scheduler/status.ts';
import type { Summary } from './schemas/status.ts';
import { troublesOf } from './troubles.ts';

interface Options {
  readonly hasWorker: boolean;
  readonly mostTroubles?: number;
}

export function summarize(status: ShareStatus, { hasWorker, mostTroubles }: Options): Summary {
  const { paused, schedule, nextTickAt, tables, destinations, recipients, page } = status;
  const troubles = troublesOf(status);
  const hasError = troubles.some(({ level }) => level === 'error');
  return {
    health: headline(status, hasError || !hasWorker),
    copies: status.health,
    paused,
    hasWorker,
    schedule,
    nextTickAt,
    tables: tables.length,
    freshAsOf: freshAsOf(status),
    deliveredAt: inOrder(tables.map(({ deliveredAt }) => deliveredAt)).at(-1),
    destinations: destinations.map(({ tables: _, ...destination }) => ({
      ...destination,
      behindSince: destination.tablesBehind > 0 ? destination.health.since : undefined,
    })),
    recipients,
    page,
    troubles: troubles.slice(0, mostTroubles),
    troubleCount: troubles.length,
  };
}

/**
 * The health of the share's copies in one word. Warnings do not count, as those about a delivery stay until the next.
 * `isAtRisk` is for what no copy shows, such as there being no worker.
 */
function headline(
  { paused, health, tables, destinations }: ShareStatus,
  isAtRisk: boolean,
): Summary['health'] {
  if (paused) return 'paused';
  if (health.reasons.includes('failed')) return 'failing';
  if (isAtRisk || !health.reasons.every(isFixedByNextSync)) return 'warning';
  if ([...tables, ...destinations].some(({ state }) => state === 'running' || state === 'queued'))
    return 'syncing';
  return health.upToDate ? 'healthy' : 'waiting';
}

function freshAsOf({ tables, health }: ShareStatus): string | undefined {
  const checks = tables.map(({ checkedAt }) => checkedAt);
  if (checks.includes(undefined) || health.reasons.includes('never-delivered')) return undefined;
  return inOrder([...checks, health.since])[0];
}

function inOrder(times: readonly (string | undefined)[]): string[] {
  return times.filter((time) => time !== undefined).sort();
}
