// A row keeps the id of the transaction that wrote it, which tells whether an earlier snapshot could see it.
import type { Session } from '../session.ts';
import { ask } from './transaction.ts';

/** Of a snapshot's running writers, this many are remembered one by one. */
const mostWriters = 8;

/** Rows keep 32 bits of an id, which can be put in order only within half of their range. */
const furthestBack = 2n ** 30n;

/** SQL for the first id that the snapshot is too old for. */
export const nextWriter = 'pg_snapshot_xmax(pg_current_snapshot())';

/**
 * The writers that the session's snapshot does not see, as text: those that are running, in rising order, and then an
 * id from which on any may be. A replica's snapshot does not list its writers, so there all count from the oldest.
 */
export async function unseenWriters(session: Session): Promise<string> {
  const [row] = await ask<{ snapshot: string; isReplica: boolean }>(
    session,
    'SELECT pg_current_snapshot()::text AS snapshot, pg_is_in_recovery() AS "isReplica"',
  );
  const [oldest = '', next = '', running] = row!.snapshot.split(':');
  if (row!.isReplica) return oldest;
  return [...(running ? running.split(',') : []), next].slice(0, mostWriters + 1).join();
}

/**
 * SQL for whether a row may have been written by one of these `unseenWriters`. A subtransaction has an id of its own,
 * somewhere above its parent's, so the first writer that has ended stands for all ids from its own.
 */
export function isWrittenBy(writers: string): string {
  const ids = writers.split(',').map(BigInt);
  const first = `SELECT id FROM unnest('{${ids.join()}}'::xid8[]) id
    WHERE id = '${ids.at(-1)}' OR id NOT IN (SELECT pg_snapshot_xip(pg_current_snapshot())) ORDER BY id LIMIT 1`;
  return `(age(xmin) <= (SELECT age((${first})::xid)) AND age(xmin) >= 0)`;
}

/** Whether `isWrittenBy` holds good in a snapshot with this `nextWriter`. */
export function canBeOrdered(writers: string, next: string): boolean {
  return writers
    .split(',')
    .every((id) => BigInt(id) <= BigInt(next) && BigInt(next) - BigInt(id) <= furthestBack);
}
