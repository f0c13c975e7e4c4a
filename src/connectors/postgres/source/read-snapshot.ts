import { methods } from '../../../core/method.ts';
import { rangeReadersOf, type RangePart } from '../../ranges.ts';
import type { ExtractionSummary } from '../../source.ts';
import type { Database } from '../database.ts';
import type { Session } from '../session.ts';
import type { Batch } from './binary/copy-buffer.ts';
import { CopyReader } from './binary/copy-reader.ts';
import { sumToken, trackedToken } from './change-tokens.ts';
import { copyStatements, type Copies, type SnapshotRequest } from './copy-statements.ts';
import { lendPages } from './other-workers.ts';
import { hasUniqueKey, type Relation } from './relation.ts';
import { exportSnapshot, joinSnapshot } from './snapshot.ts';
import { seenTransactions } from './tracking/log-position.ts';
import { goesByWriters, markIn, markToken } from './write-mark.ts';
import { unseenWriters } from './writers.ts';

/** A transaction on a table, and what it takes to read it. */
export interface HeldSnapshot {
  readonly database: Database;
  readonly readers: number;
  readonly session: Session;
  readonly relation: Relation;
  /** Ends the session and all its reads, so that one reader's failure stops the others. */
  readonly stop: AbortController;
  /** Aborted by `stop`, and with the job. */
  readonly signal: AbortSignal;
}

export interface SnapshotRead extends HeldSnapshot {
  readonly request: SnapshotRequest;
  readonly encode: (batch: Batch) => Promise<Batch>;
  readonly accept: (part: RangePart) => void;
  /** How many rows have been encoded, or read by other workers. */
  readonly rowsRead: () => number;
}

/**
 * Reads the rows, and gives the snapshot's summary. The snapshot's own session can do it all. Others help with a large
 * table only while no one else needs their connections, and it reads what other workers fail to.
 */
export async function readSnapshot(read: SnapshotRead): Promise<ExtractionSummary> {
  const { database, readers, session, relation, request, accept, signal } = read;
  const workers = rangeReadersOf(request, hasUniqueKey(relation, request.plan.key));
  const fail = (error: unknown): undefined => void read.stop.abort(error);
  const helpers: Promise<void>[] = [];
  let summary: ExtractionSummary = {};
  try {
    const copies = await copyStatements(session, relation, request, readers * (workers.length + 1));
    const { unread } = copies;
    const wanted = Math.min(readers, copies.count) - 1;
    const snapshot = wanted > 0 || workers.length > 0 ? await exportSnapshot(session) : '';
    while (helpers.length < wanted && database.spare > 0)
      helpers.push(help(read, snapshot, copies).catch(fail));
    if (unread) helpers.push(lendPages(workers, { snapshot, relation, unread, accept, signal }));
    summary = await summarize(read, copies, async () => {
      await copyWhile(read, session, copies, () => true);
      await Promise.all(helpers);
      if (unread?.length) await copyWhile(read, session, copies, () => true);
    });
  } catch (error) {
    fail(error);
  }
  await Promise.all(helpers);
  signal.throwIfAborted();
  return summary;
}

/** A scan for the summary comes before `copy`, so that the helpers take more of the rows meanwhile. */
async function summarize(
  read: SnapshotRead,
  copies: Copies,
  copy: () => Promise<void>,
): Promise<ExtractionSummary> {
  const { session, relation, request } = read;
  const { plan, rows, nextWindow } = request;
  const { increments } = methods[plan.settings.method];
  if (rows.kind === 'keys' || rows.kind === 'listed' || rows.kind === 'range') return copy().then(() => ({}));
  if (increments === 'changes') {
    await copy();
    return { token: trackedToken(relation), seen: await seenTransactions(session) };
  }
  if (rows.kind === 'written') {
    await copy();
    const tableRows = copies.tableRows!();
    const mark = markIn(relation, rows.since);
    const unchanged = read.rowsRead() === 0 && mark?.rows === tableRows ? mark : undefined;
    return { token: await markToken(session, relation, tableRows, unchanged), tableRows };
  }
  if (goesByWriters(plan, relation, session.facts.in_hot_standby === 'on')) {
    await copy();
    return { token: await markToken(session, relation, read.rowsRead()) };
  }
  const token = await sumToken(session, relation, nextWindow);
  const snapshot = nextWindow && relation.stored ? await unseenWriters(session) : undefined;
  await copy();
  return { token, snapshot };
}

/** A helper that cannot connect or join leaves its share to the others. */
async function help(read: SnapshotRead, snapshot: string, copies: Copies): Promise<void> {
  const { database, relation, signal } = read;
  const session = await database.connect(signal).catch(() => undefined);
  if (!session) return;
  try {
    const joined = await joinSnapshot(session, relation, snapshot).then(
      () => true,
      () => false,
    );
    await copyWhile(read, session, copies, () => joined && database.spare >= 0);
  } finally {
    await session.release();
  }
}

async function copyWhile(
  { request, encode }: SnapshotRead,
  session: Session,
  { statements }: Copies,
  mayGoOn: () => boolean,
): Promise<void> {
  const reader = new CopyReader(encode, request.partBytes / 2);
  while (mayGoOn()) {
    const next = await statements.next();
    if (next.done) break;
    const statement = await next.value(session);
    if (statement !== undefined) await reader.read(session, statement);
  }
  await reader.finish();
}
