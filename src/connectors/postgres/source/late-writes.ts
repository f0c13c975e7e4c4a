// Finds rows that were written below a window's low mark, by their writers' ids. It is a scan, but no row is sent.
import pg from 'pg';
import type { LateWritesRequest } from '../../source.ts';
import type { Session } from '../session.ts';
import { comparedValue, relationOf, rowsIn, showsWriters } from './relation.ts';
import { ask } from './transaction.ts';
import { canBeOrdered, isWrittenBy, nextWriter } from './writers.ts';

/** Undefined where rows show no writer, or can appear with no write. */
export async function wasWrittenBelow(
  session: Session,
  { plan, column, reads }: LateWritesRequest,
): Promise<boolean | undefined> {
  const relation = relationOf(plan);
  if (!showsWriters(relation)) return undefined;
  if (reads.length === 0) return false;
  // Most rows are older than every read, and are passed over by one test.
  const oldest = String(Math.min(...reads.map(({ snapshot }) => parseInt(snapshot))));
  const value = comparedValue(relation, column);
  const isLate = reads.map(
    ({ snapshot, low }) => `${isWrittenBy(snapshot)} AND ${value} < ${pg.escapeLiteral(low)}`,
  );
  const { setting, condition } = rowsIn(relation);
  const [found] = await ask<{ rows: string; next: string }>(
    session,
    setting,
    `SELECT count(*) AS rows, ${nextWriter} AS next FROM ${relation.sql}
     WHERE ${condition} AND ${isWrittenBy(oldest)} AND (${isLate.join(' OR ')})`,
  );
  return reads.every(({ snapshot }) => canBeOrdered(snapshot, found!.next)) ? found!.rows !== '0' : undefined;
}
