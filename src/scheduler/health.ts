// The one rule for whether a copy is up to date. Commands, the API, metrics, webhooks and the console only show its answer.
import { parseDuration } from '../core/quantities.ts';

/** Why a copy is not up to date, gravest first, each with the words for it. */
export const reasonWords = {
  failed: 'failed',
  retrying: 'being retried',
  'verification-failed': 'failing verification',
  diverted: 'diverted',
  paused: 'paused',
  late: 'late',
  source: 'held up at the source',
  'never-delivered': 'not delivered yet',
  behind: 'behind',
} as const;

export type Reason = keyof typeof reasonWords;

export const reasonNames = Object.keys(reasonWords) as Reason[];

export interface Health {
  readonly upToDate: boolean;
  /** Gravest first. */
  readonly reasons: readonly Reason[];
  /** When it was last known to be right, from which its lag counts. Only where it is not up to date. */
  readonly since?: string;
}

/** What is known of one copy: a table's folder, or a table in a destination. Times are epoch milliseconds. */
export interface CopyFacts extends Readonly<Partial<Record<Exclude<Reason, 'late' | 'source'>, boolean>>> {
  /** When it was last known to equal the source. */
  readonly lastCorrectAt?: number;
  readonly freshness?: string;
  /** When its folder got a delivery that it has yet to take. */
  readonly behindSince?: number;
  /** For a destination: the health of the folder that it follows. */
  readonly source?: Health;
}

const upToDate: Health = { upToDate: true, reasons: [] };

export function healthOf(facts: CopyFacts, now: number): Health {
  const upstream = facts.source?.reasons ?? [];
  const holds = (reason: Reason): boolean | undefined => {
    if (reason === 'late') return isLate(facts, now);
    if (reason === 'source') return !upstream.every(isFixedByNextSync);
    return facts[reason] || (isFixedByNextSync(reason) && upstream.includes(reason));
  };
  const reasons = reasonNames.filter(holds);
  if (reasons.length === 0) return upToDate;
  // A destination that only waits for its next load counts from that delivery. Otherwise it would show a lag of one
  // whole schedule interval each time.
  const since = facts.source && reasons[0] === 'behind' ? facts.behindSince : facts.lastCorrectAt;
  return { upToDate: false, reasons, since: since === undefined ? since : new Date(since).toISOString() };
}

export function isLate({ lastCorrectAt, freshness }: CopyFacts, now: number): boolean {
  return (
    freshness !== undefined && lastCorrectAt !== undefined && now - lastCorrectAt >= parseDuration(freshness)
  );
}

export function isFixedByNextSync(reason: Reason): boolean {
  return reason === 'behind' || reason === 'never-delivered';
}

/** A destination or a share is up to date when all its copies are. */
export function combinedHealth(copies: readonly Health[]): Health {
  const unhealthy = copies.filter((copy) => !copy.upToDate);
  if (unhealthy.length === 0) return upToDate;
  return {
    upToDate: false,
    reasons: reasonNames.filter((reason) => unhealthy.some(({ reasons }) => reasons.includes(reason))),
    since: unhealthy.flatMap(({ since }) => since ?? []).sort()[0],
  };
}

/** How many of these each reason holds for. */
export function countReasons(all: readonly Health[]): Partial<Record<Reason, number>> {
  const counts: Partial<Record<Reason, number>> = {};
  for (const { reasons } of all) for (const reason of reasons) counts[reason] = (counts[reason] ?? 0) + 1;
  return counts;
}

export function describeHealth({ reasons }: Pick<Health, 'reasons'>): string {
  return reasons.map((reason) => reasonWords[reason]).join(', ') || 'up to date';
}
