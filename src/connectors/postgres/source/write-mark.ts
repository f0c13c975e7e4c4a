// The token of a table under `full` or `diff`. It says where the writers stood at a read, which takes no scan, and
// lets `diff` read only their rows.
import { methods } from '../../../core/method.ts';
import type { ReadPlan } from '../../source.ts';
import type { Session } from '../session.ts';
import { breakSince, continuityOf, parseToken } from './continuity.ts';
import { rowsIn, showsWriters, type Relation } from './relation.ts';
import { ask } from './transaction.ts';
import { canBeOrdered, isWrittenBy, nextWriter, unseenWriters } from './writers.ts';

export interface WriteMark {
  readonly writers: string;
  readonly rows: number;
  /** The statistics' count of writes. It lags, so it can spare a scan only by saying that there are some. */
  readonly writes?: string;
}

interface Sums {
  readonly next: string;
  readonly rows: string | null;
}

/** A smaller table is scanned in less time than a sync for nothing would take. */
const largeRows = 250_000;

/** A replica cannot tell its writers apart while an older one is open, which would have `full` read the table at each tick. */
export function goesByWriters({ settings }: ReadPlan, relation: Relation, isReplica: boolean): boolean {
  const { increments } = methods[settings.method];
  return (increments === 'hashes' || (increments === 'none' && !isReplica)) && showsWriters(relation);
}

export function isMark(token: string | undefined): boolean {
  return parseToken<WriteMark>(token).writers !== undefined;
}

/** Undefined if the table's writers cannot tell what has changed since this token. */
export function markIn(relation: Relation, token: string | undefined): WriteMark | undefined {
  const { writers, rows, writes } = parseToken<WriteMark>(token);
  return writers === undefined || rows === undefined || breakSince(relation, token)
    ? undefined
    : { writers, rows, writes };
}

/** The token of the session's snapshot. Given `unchanged`, which it equals, it keeps the writers of that. */
export async function markToken(
  session: Session,
  relation: Relation,
  rows: number,
  unchanged?: WriteMark,
): Promise<string> {
  const writers = unchanged?.writers ?? (await unseenWriters(session));
  // Before version 15 the statistics are slow to read.
  const hasWrites = rows >= largeRows && parseInt(session.facts.server_version ?? '') >= 15;
  const [counted] = hasWrites
    ? await ask<{ writes: string }>(session, `SELECT ${writesTo(relation)} AS writes`)
    : [];
  return JSON.stringify({ ...continuityOf(relation), writers, rows, writes: counted?.writes });
}

/** Statements whose one row tells `isUnchanged`: no row has been written, and so none has come, and none has gone. */
export function unchangedQuery(relation: Relation, { writers, writes }: WriteMark): string {
  const { setting, condition } = rowsIn(relation);
  const scan = `(SELECT count(*) FROM ${relation.sql} WHERE ${condition}
    HAVING count(*) FILTER (WHERE ${isWrittenBy(writers)}) = 0)`;
  const rows =
    writes === undefined ? scan : `CASE WHEN ${writesTo(relation)} = ${BigInt(writes)} THEN ${scan} END`;
  return `${setting}; SELECT ${nextWriter} AS next, ${rows} AS rows`;
}

export function isUnchanged({ writers, rows }: WriteMark, answer: object): boolean {
  const sums = answer as Sums;
  return sums.rows === String(rows) && canBeOrdered(writers, sums.next);
}

function writesTo({ members }: Relation): string {
  return `(SELECT sum(pg_stat_get_tuples_inserted(oid) + pg_stat_get_tuples_updated(oid) + pg_stat_get_tuples_deleted(oid))
    FROM unnest('{${members.join()}}'::oid[]) oid)`;
}
