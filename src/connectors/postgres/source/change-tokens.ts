import type pg from 'pg';
import { mapConcurrently } from '../../../core/concurrency.ts';
import { identifier } from '../../../engine/sql.ts';
import { methods } from '../../../core/method.ts';
import { digest } from '../../../system/digest.ts';
import type { ChangeProbe, Window } from '../../source.ts';
import type { Database } from '../database.ts';
import type { Session } from '../session.ts';
import { continuityOf } from './continuity.ts';
import { relationOf, rowsIn, type Relation } from './relation.ts';
import { serverStart } from './server-start.ts';
import { timeZone } from './snapshot.ts';
import { script } from './transaction.ts';
import { goesByWriters, isMark, isUnchanged, markIn, unchangedQuery } from './write-mark.ts';

/** How to get one token. */
interface Probe {
  /** Statements that give one row, where the server has to be asked. */
  readonly query?: string;
  readonly token: (row: object) => string | undefined;
}

const cannotTell: Probe = { token: () => undefined };

const probesPerTrip = 100;

/**
 * Every write leaves a row with a new address and a new writer, so those stand for its content.
 * Postgres gives a writer's id as a number only through its age.
 */
const versionHash = `hashtidextended(ctid,
  (((SELECT age('3'::xid)::int8) - age(xmin)) & 4294967295) | (tableoid::int8 << 32))`;
const contentHash = ({ attributes }: Relation): string =>
  `hashtextextended(ROW(${[...attributes.keys()].map(identifier).join(', ')})::text COLLATE "C", 0)`;

export async function changeTokens(
  database: Database,
  requests: readonly ChangeProbe[],
  signal: AbortSignal,
): Promise<(string | undefined)[]> {
  const probes = requests.map(probeFor);
  const trips = Array.from({ length: Math.ceil(probes.length / probesPerTrip) }, (_, trip) =>
    probes.slice(trip * probesPerTrip, (trip + 1) * probesPerTrip),
  );
  const tokens = await mapConcurrently(trips, 2, (trip) =>
    database.use(signal, (session) => tokensDespiteFailures(session, trip, signal)),
  );
  return tokens.flat();
}

function probeFor({ plan, window, previous }: ChangeProbe): Probe {
  const relation = relationOf(plan);
  const { increments } = methods[plan.settings.method];
  if (!relation.readable) return cannotTell;
  if (increments === 'changes') return { token: () => trackedToken(relation) };
  // Only a replica's read gives a `full` table another kind of token.
  if (!goesByWriters(plan, relation, !isMark(previous))) return sumProbe(relation, window);
  const mark = markIn(relation, previous);
  if (!mark) return cannotTell;
  return {
    query: unchangedQuery(relation, mark),
    token: (row) => (isUnchanged(mark, row) ? previous : undefined),
  };
}

/** It stands for all that the log does not show. */
export function trackedToken(relation: Relation): string {
  return JSON.stringify(continuityOf(relation));
}

/** A table that is locked or gone has no token, and costs the others none of theirs. */
async function tokensDespiteFailures(
  session: Session,
  probes: readonly Probe[],
  signal: AbortSignal,
): Promise<(string | undefined)[]> {
  try {
    return await tokensOf(session, probes, `SET LOCAL lock_timeout = '250ms'`);
  } catch {
    signal.throwIfAborted();
    if (probes.length === 1) return [undefined];
    return (
      await mapConcurrently(probes, 1, (probe) => tokensDespiteFailures(session, [probe], signal))
    ).flat();
  }
}

/** The token of the rows in the session's snapshot. */
export async function sumToken(
  session: Session,
  relation: Relation,
  window?: Window,
): Promise<string | undefined> {
  const [token] = await tokensOf(session, [sumProbe(relation, window)]);
  return token;
}

async function tokensOf(
  session: Session,
  probes: readonly Probe[],
  ...settings: string[]
): Promise<(string | undefined)[]> {
  const statements = probes.flatMap(({ query }) => query ?? []);
  const sql = script(session, ...settings, ...statements);
  const results = statements.length === 0 ? [] : [await session.run(() => session.client.query(sql))].flat();
  const rows = results.flatMap(({ rows }: pg.QueryResult<object>) => rows).values();
  return probes.map(({ query, token }) => token(query === undefined ? {} : rows.next().value!));
}

/** It cannot tell where that would cost as much as reading the rows, or where they can change within a snapshot. */
function sumProbe(relation: Relation, window?: Window): Probe {
  const isWindowOfView = relation.kind === 'view' && window !== undefined;
  if (!relation.readable || !(relation.local || isWindowOfView)) return cannotTell;
  const { oid, version, policies } = relation;
  const { setting, condition } = rowsIn(relation, window);
  const hash = relation.stored ? versionHash : contentHash(relation);
  const query = `${setting}; ${timeZone(relation)}; SELECT count(*), sum(${hash}), ${serverStart} AS start FROM ${relation.sql} t WHERE ${condition}`;
  return { query, token: (sums) => digest([oid, version, policies, query, sums]) };
}
