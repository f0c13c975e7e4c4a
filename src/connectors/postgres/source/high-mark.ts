import type { ColumnType } from '../../../core/column.ts';
import { pause } from '../../../system/pause.ts';
import type { HighMark, HighMarkRequest, Window } from '../../source.ts';
import type { Session } from '../session.ts';
import { openTransactions } from './open-transactions.ts';
import { comparedValue, relationOf, rowsIn, type Relation } from './relation.ts';
import { ask } from './transaction.ts';

/** A first mark does not wait for a later sync, and each transaction that it passes costs a check of the table. */
const patienceMs = { first: 2000, later: 100 };

/** A time without a zone may be in UTC or in the server's zone, so it must have passed in both. */
const earlierNow = `least(now() AT TIME ZONE 'UTC', localtimestamp)`;

const finite = (value: string): string => `${value} > '-Infinity' AND ${value} < 'Infinity'`;
const until = (now: string) => (value: string) => `${value} > '-infinity' AND ${value} <= ${now}`;

/** Which values may be a high mark. NaN sorts above infinity. */
const hasPassed: Partial<Record<ColumnType['kind'], (value: string) => string>> = {
  timestamptz: until('now()'),
  timestamp: until(earlierNow),
  date: until(`${earlierNow}::date`),
  float: finite,
  decimal: finite,
  numeric: (value) => finite(`${value}::numeric`),
};

export async function highMark(
  session: Session,
  { plan, window, waitingFor }: HighMarkRequest,
  signal: AbortSignal,
): Promise<HighMark> {
  const value = await highestValue(session, relationOf(plan), window);
  // Only now: a transaction that begins after the value was read cannot stamp a row below it.
  let transactions = await openTransactions(session);
  const { ids } = transactions;
  const worthWaitingFor = value === undefined ? [] : ids.filter((id) => !waitingFor.includes(id));
  const deadline = Date.now() + (window.low === undefined ? patienceMs.first : patienceMs.later);
  for (let delay = 5; worthWaitingFor.some(transactions.includes) && Date.now() < deadline; delay *= 2) {
    await pause(Math.min(delay, 200), signal);
    transactions = await openTransactions(session);
  }
  return {
    value,
    open: ids.filter(transactions.includes),
    stillOpen: waitingFor.filter(transactions.includes),
  };
}

async function highestValue(
  session: Session,
  relation: Relation,
  window: Window,
): Promise<string | undefined> {
  const { kind } = window.column.type;
  const value = comparedValue(relation, window.column);
  const { setting, condition } = rowsIn(relation, window, { nulls: false });
  const [row] = await ask<{ text: string }>(
    session,
    setting,
    `SELECT (value ${kind === 'timestamptz' ? `AT TIME ZONE 'UTC'` : ''})::text AS text FROM (
       SELECT ${value} AS value FROM ${relation.sql}
       WHERE ${condition} AND ${hasPassed[kind]?.(value) ?? `${value} IS NOT NULL`} ORDER BY 1 DESC LIMIT 1
     ) highest`,
  );
  if (!row || kind === 'text') return row?.text;
  // DuckDB puts the era after the date.
  return row.text.replace(/^(\S+)(.*) BC$/, '$1 (BC)$2') + (kind === 'timestamptz' ? '+00' : '');
}
