// A share's replication slot. It is used through SQL, so it needs no replication connection.
import { LugeError } from '../../../../core/errors.ts';
import type { Job } from '../../../../core/job.ts';
import { digest } from '../../../../system/digest.ts';
import { pause } from '../../../../system/pause.ts';
import { hasState, unlessState } from '../../postgres-error.ts';
import type { Session } from '../../session.ts';
import { ask } from '../transaction.ts';
import { lsn } from './log-position.ts';

export interface SlotState {
  readonly name: string;
  /** Where decoding starts. Null while the slot is being made. */
  readonly confirmed: string | null;
  readonly heldBytes: number;
  /** Whether the server has removed WAL that it needs. */
  readonly isLost: boolean;
}

const states = {
  exists: '42710',
  missing: '42704',
  inUse: '55006',
  unusable: '55000',
  waitedTooLong: '55P03',
};

/** How long a start waits for the transactions that are writing. */
export const startWaitMs = 60_000;
const inUseWaitMs = 5000;

/** The name of the share's publication. Where the share's own would not do, a digest keeps it apart from others. */
export function publicationName(share: string): string {
  const plain = share
    .toLowerCase()
    .replace(/[^a-z0-9_]+/g, '_')
    .slice(0, 32);
  return plain === share ? `luge_${share}` : `luge_${plain}_${digest(share).slice(0, 8)}`;
}

/** SQL for the slot's name. Slots are the whole server's, so it ends with the database's number. */
export function slotName(share: string): string {
  return `(SELECT '${publicationName(share)}_' || oid FROM pg_database WHERE datname = current_database())`;
}

export async function findSlot(session: Session, share: string): Promise<SlotState | undefined> {
  const [slot] = await ask<SlotState>(
    session,
    `SELECT slot_name AS name, confirmed_flush_lsn - '0/0' AS confirmed, wal_status IS NOT DISTINCT FROM 'lost' AS "isLost",
       coalesce(CASE WHEN NOT pg_is_in_recovery() THEN pg_current_wal_lsn() - restart_lsn END, 0)::float8 AS "heldBytes"
     FROM pg_replication_slots WHERE slot_name = ${slotName(share)}`,
  );
  return slot;
}

/** The server makes it only once every transaction that has written anything, in any database, has ended. */
export async function ensureSlot(session: Session, share: string, job: Job): Promise<void> {
  const create = `SELECT pg_create_logical_replication_slot(${slotName(share)}, 'pgoutput')`;
  for (const deadline = Date.now() + startWaitMs; Date.now() < deadline;) {
    const slot = await findSlot(session, share);
    if (slot?.confirmed && !slot.isLost) return;
    job.report({ step: 'making the replication slot, which waits for open transactions' });
    if (slot?.isLost) await dropSlot(session, share, job.signal);
    // Another table's sync is making it.
    else if (slot) await pause(20, job.signal);
    else
      await ask(session, `SET LOCAL lock_timeout = ${startWaitMs}`, create).catch(
        unlessState(states.exists, states.waitedTooLong),
      );
  }
  throw new LugeError(
    'locked',
    'The replication slot cannot be made until the transactions that are writing to the server have ended.',
    'Luge tries again. To find them, look in pg_stat_activity for the oldest backend_xid, and in pg_prepared_xacts.',
  );
}

/** It never moves the slot back, and leaves alone one that is gone. */
export async function advanceSlot(
  session: Session,
  share: string,
  offset: string,
  signal: AbortSignal,
): Promise<void> {
  const advance = `SELECT pg_replication_slot_advance(slot_name, ${lsn(offset)}) FROM pg_replication_slots
    WHERE slot_name = ${slotName(share)} AND confirmed_flush_lsn <= ${lsn(offset)}`;
  await whenSlotIsFree(signal, () => ask(session, advance)).catch(
    unlessState(states.missing, states.unusable),
  );
}

export async function dropSlot(session: Session, share: string, signal: AbortSignal): Promise<void> {
  const drop = `SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = ${slotName(share)}`;
  await whenSlotIsFree(signal, () => ask(session, drop)).catch(unlessState(states.missing));
}

/** Whether a decoding failed for want of the slot, its WAL or its publication. */
export function isLogGone(error: unknown): boolean {
  return hasState(error, states.missing, states.unusable);
}

/** One session at a time can use a slot, and the server refuses another at once. */
export async function whenSlotIsFree<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  for (const deadline = Date.now() + inUseWaitMs; ;) {
    try {
      return await work();
    } catch (error) {
      unlessState(states.inUse)(error);
      if (Date.now() > deadline)
        throw new LugeError(
          'locked',
          (error as Error).message,
          'Luge tries again. If that process is no worker of Luge, end it.',
        );
      await pause(50, signal);
    }
  }
}
