// What the workflow can say of its recipients: the last plan's summary, and what has happened since.
import { earliest } from './earliest.ts';
import { combinedHealth, healthOf } from './health.ts';
import { sameEntry } from './log-entry.ts';
import type { ShareScheduler } from './share-scheduler.ts';
import type { RecipientsStatus } from './status.ts';

export function recipientsStatus(scheduler: ShareScheduler, now: number): RecipientsStatus | undefined {
  if (!scheduler.recipients) return undefined;
  const { summary, isSummaryCurrent, failure } = scheduler.recipients;
  const tables = Object.keys(scheduler.share.tables);
  const unweighed = tables.filter((table) => unweighedSince(scheduler, table) !== undefined);
  const own = healthOf(
    { behind: !isSummaryCurrent || unweighed.length > 0, failed: failure !== undefined },
    now,
  );
  const unsplit = Object.entries(summary?.tables ?? {}).flatMap(([table, { failure }]) =>
    failure ? { table, failure } : [],
  );
  return {
    health: combinedHealth(summary ? [own, summary.health] : [own]),
    count: summary?.count ?? 0,
    reasons: summary?.reasons ?? {},
    failures: failure ? [{ failure }, ...unsplit] : unsplit,
    awaitingParents: unweighed.filter((table) => scheduler.lanes.find({ table })?.settling),
    pauses: scheduler.pauses,
  };
}

/** Since when one of the recipients has not been known to have all of a table's deliveries. */
export function recipientsBehindSince(scheduler: ShareScheduler, table: string): number | undefined {
  return earliest([
    scheduler.recipients?.summary?.tables[table]?.behindSince,
    unweighedSince(scheduler, table),
  ]);
}

/** Since when the table has had an entry of which it is not yet known whom it concerns. */
export function unweighedSince({ recipients, lanes }: ShareScheduler, table: string): number | undefined {
  const summary = recipients?.summary;
  const lane = summary?.count ? lanes.find({ table }) : undefined;
  if (!lane?.state?.entry || sameEntry(summary?.tables[table]?.weighed, lane.state)) return undefined;
  return (lane.settling ?? lane.checked)?.readBy ?? lane.checkedAt ?? lane.behindSince;
}
