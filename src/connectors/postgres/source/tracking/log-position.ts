import { LugeError } from '../../../../core/errors.ts';
import { digest } from '../../../../system/digest.ts';
import { pause } from '../../../../system/pause.ts';
import { reaches, type LogPosition, type SeenTransactions } from '../../../change-log.ts';
import type { Session } from '../../session.ts';
import { serverStart } from '../server-start.ts';
import { ask } from '../transaction.ts';

interface Look {
  readonly server: string;
  readonly snapshot: string;
  readonly inserted: string;
  readonly flushed: string;
}

/** The server flushes within three times its `wal_writer_delay`, which is ten seconds at most. */
const flushWaitMs = 40_000;

export async function seenTransactions(session: Session): Promise<SeenTransactions> {
  const [row] = await ask<Pick<Look, 'snapshot'>>(session, 'SELECT pg_current_snapshot()::text AS snapshot');
  return parseSnapshot(row!.snapshot);
}

/** For the session's snapshot. The log may not be on disk that far yet. */
export async function logPosition(session: Session): Promise<LogPosition> {
  const found = await look(session);
  return positionAt(found, found.inserted);
}

/**
 * The end of the log that can be decoded, once that holds all that has been committed. With `synchronous_commit` off,
 * a commit is seen before it is on disk.
 */
export async function flushedPosition(
  session: Session,
  known: LogPosition | undefined,
  signal: AbortSignal,
): Promise<LogPosition> {
  const first = await look(session);
  if (reaches(known, positionAt(first, first.inserted))) return positionAt(first, first.flushed);
  const deadline = Date.now() + flushWaitMs;
  for (let latest = first, delay = 1; Date.now() < deadline; latest = await look(session), delay *= 2) {
    const covered = [latest, first].find(({ inserted }) => BigInt(inserted) <= BigInt(latest.flushed));
    if (covered) return positionAt(covered, latest.flushed);
    // What no commit follows can stay in memory for long. This commits nothing, and has the server flush soon.
    if (delay === 4) await ask(session, 'SELECT pg_current_xact_id()');
    await pause(Math.min(delay, 20), signal);
  }
  throw new LugeError('unavailable', 'The server has not flushed its WAL.', 'Look at its disk and its log.');
}

/** SQL for an offset as Postgres's own type. */
export function lsn(offset: string): string {
  return `'0/0'::pg_lsn + ${BigInt(offset)}`;
}

async function look(session: Session): Promise<Look> {
  const [row] = await ask<Look>(
    session,
    `SELECT ${serverStart} AS server, pg_current_snapshot()::text AS snapshot,
       pg_current_wal_insert_lsn() - '0/0' AS inserted, pg_current_wal_flush_lsn() - '0/0' AS flushed`,
  );
  return row!;
}

function positionAt({ server, snapshot }: Look, offset: string): LogPosition {
  return { server: digest(server).slice(0, 16), offset, seen: parseSnapshot(snapshot) };
}

function parseSnapshot(snapshot: string): SeenTransactions {
  const [, below = '', running] = snapshot.split(':');
  return { below, except: running ? running.split(',') : [] };
}
