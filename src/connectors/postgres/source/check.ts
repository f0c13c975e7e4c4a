import { isTime, type Column } from '../../../core/column.ts';
import { isLugeError } from '../../../core/errors.ts';
import type { Finding } from '../../../core/finding.ts';
import { isTracked, methods } from '../../../core/method.ts';
import { identifier } from '../../../engine/sql.ts';
import type { ReadPlan } from '../../source.ts';
import type { Session } from '../session.ts';
import { openTransactions } from './open-transactions.ts';
import { relationOf, rowsIn, type Relation } from './relation.ts';
import { touch } from './snapshot.ts';
import { checkTracking } from './tracking/check.ts';
import { ask } from './transaction.ts';

const longerLookback = 'set "lookback" above the longest transaction';
const blindSpots = {
  replica: ['This server is a replica', `Read from the primary, or ${longerLookback}.`],
  'missing grant': [
    'The user may not read pg_locks and pg_stat_activity',
    `Grant it SELECT on both, or ${longerLookback}.`,
  ],
  foreign: ['Its rows come from another server', `Connect to that server, or ${longerLookback}.`],
} as const;

export async function checkTable(session: Session, plan: ReadPlan): Promise<Finding[]> {
  const relation = relationOf(plan);
  const [cursor] = methods[plan.settings.method].increments === 'window' ? plan.cursor : [];
  // The server asks for the grants behind a view's column only where that is selected.
  const columns = plan.table.columns.map(({ name }) => identifier(name)).join(', ');
  await ask(session, touch(relation, columns));
  const path = relation.stored ? 'in parallel when it is large' : 'through one connection';
  const remarks = [
    ungrantedColumns(relation, plan),
    await rowSecurity(session, relation),
    cursor && (await unseenTransactions(session, relation)),
    cursor && (textOrder(relation, cursor) ?? (await missingIndex(session, relation, cursor))),
  ];
  return [
    { level: 'ok', message: `The ${relation.kind} ${relation.sql} can be read, ${path}.` },
    ...remarks.filter((remark) => remark !== undefined),
    ...(isTracked(plan.settings) ? await checkTracking(session, plan) : []),
  ];
}

function ungrantedColumns({ sql }: Relation, { table: { ungranted = [] } }: ReadPlan): Finding | undefined {
  if (ungranted.length === 0) return undefined;
  const names = ungranted.map(({ name }) => identifier(name)).join(', ');
  return {
    level: 'warning',
    message: `The user's grants leave out ${names}, so only the other columns are delivered.`,
    hint: `If they are wanted: GRANT SELECT (${names}) ON ${sql}.`,
  };
}

/** Says so where a table's `rowSecurity` is put to use. */
async function rowSecurity(session: Session, relation: Relation): Promise<Finding | undefined> {
  if (!relation.allowsRowSecurity) return undefined;
  try {
    await ask(session, touch({ ...relation, allowsRowSecurity: false }));
    return undefined;
  } catch (error) {
    if (!isLugeError(error, 'access-denied')) throw error;
    const message = `Only the rows of ${relation.sql} that row-level security lets through are delivered.`;
    return { level: 'ok', message };
  }
}

async function unseenTransactions(session: Session, relation: Relation): Promise<Finding | undefined> {
  const isForeign = !relation.local && relation.kind !== 'view';
  const blindSpot = isForeign ? 'foreign' : (await openTransactions(session)).blindSpot;
  if (!blindSpot) return undefined;
  const [cause, hint] = blindSpots[blindSpot];
  const message = `${cause}, so not all open transactions can be seen. The rows of one that outlasts the lookback wait for an audit.`;
  return { level: 'warning', message, hint };
}

function textOrder({ attributes }: Relation, { name, type, sourceType }: Column): Finding | undefined {
  if (type.kind !== 'text' || attributes.get(name)?.isString) return undefined;
  return {
    level: 'warning',
    message: `The cursor "${name}", of type ${sourceType}, is compared by the bytes of its text, and with no index.`,
    hint: 'Unless its text always rises, choose a timestamp or a number.',
  };
}

/** Asks the planner, which knows of each partition's indexes and of collations. */
async function missingIndex(
  session: Session,
  relation: Relation,
  column: Column,
): Promise<Finding | undefined> {
  if (!relation.local) return undefined;
  const anyValue = isTime(column.type) ? '2000-01-01' : '0'.repeat(32);
  const { setting, condition } = rowsIn(relation, { column, low: anyValue });
  const plan = await ask(
    session,
    setting,
    `EXPLAIN SELECT ${relation.stored ? 'ctid' : ''} FROM ${relation.sql} WHERE ${condition}`,
  );
  if (!JSON.stringify(plan).includes('Seq Scan on')) return undefined;
  const key = identifier(column.name) + (column.type.kind === 'text' ? ' COLLATE "C"' : '');
  return {
    level: 'warning',
    message: `No index serves the cursor "${column.name}", so every sync scans all of ${relation.sql}.`,
    hint: `Add one: CREATE INDEX ON ${relation.sql} (${key}).`,
  };
}
