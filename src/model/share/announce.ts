// Which results of a share's work are news for its webhooks.
import type { Failure } from '../errors.ts';
import type { Happening } from '../events.ts';
import type { Followed, Synced } from '../outcomes.ts';
import { subscribers } from '../settings/webhooks.ts';
import type { Scope } from './addresses.ts';
import type { Ledger } from './ledger.ts';
import type { Lane } from './state.ts';

export function announce(ledger: Ledger, happening: Happening): void {
  if (subscribers(ledger.share.webhooks, happening).length > 0) ledger.news.push(happening);
}

export function announceSync(
  ledger: Ledger,
  { table }: Lane,
  { state, delivered, backfilled }: Synced,
): void {
  const { version, entry } = state;
  if (backfilled)
    announce(ledger, { type: 'backfill.automatic', data: { table, version, reason: backfilled } });
  if (delivered)
    announce(ledger, { type: 'delivery.published', data: { table, version, entry, ...delivered } });
}

/** Called before the lane takes the result in. */
export function announceFollow(ledger: Ledger, lane: Lane, followed: Followed): void {
  const { deliveries, rows, recoveries, divertedTo } = followed;
  const { table, destination = '' } = lane;
  if (deliveries > 0)
    announce(ledger, { type: 'destination.updated', data: { table, destination, deliveries, rows } });
  for (const recovery of recoveries) {
    const isNew = lane.forgotRecoveries
      ? divertedTo?.includes(recovery.table)
      : !lane.recoveries?.some((known) => known.table === recovery.table);
    if (isNew) announce(ledger, { type: 'recovery.created', data: { table, destination, recovery } });
  }
}

/** Sets or clears the failure of a lane or a whole destination. Only its start and its end are news. */
export function setFailure(ledger: Ledger, scope: Scope, failure: Failure | undefined): void {
  const { table, destination } = scope;
  const holder =
    table === undefined ? ledger.destination(destination ?? '') : ledger.lanes.of({ table, destination });
  const before = holder.failure;
  holder.failure = failure;
  const cause = before ?? failure;
  if (!cause || (before && failure)) return;

  const type = failure ? 'failure.started' : 'failure.ended';
  const last = ledger.news.at(-1);
  const alike =
    last?.type === type &&
    last.data.destination === destination &&
    last.data.failure.message === cause.message;
  const earlier = alike ? last.data.tables : [];
  if (alike) ledger.news.pop();
  announce(ledger, {
    type,
    data: { tables: [...earlier, ...(table === undefined ? [] : [table])], destination, failure: cause },
  });
}
