import pg from 'pg';
import { isLugeError, LugeError } from '../../../core/errors.ts';
import { keepingFallbacks } from '../../../core/fallback.ts';
import { withSelectedColumns } from '../../selected-columns.ts';
import type { ReadPlan } from '../../source.ts';
import type { Session } from '../session.ts';
import { withCasts } from './casts.ts';
import { readTable } from './catalog.ts';
import { relationsBeneath } from './dependencies.ts';
import { isAnyTableLocked } from './locks.ts';
import { relationOf, rowsIn, type Relation } from './relation.ts';
import { ask, begin, lockTimeoutMs } from './transaction.ts';

/** Opens a transaction on the table, and describes the table as it is there. */
export async function takeSnapshot(session: Session, plan: ReadPlan): Promise<Relation> {
  const planned = relationOf(plan);
  const isGuarded = await openSnapshot(session, planned);
  const found = await readTable(session, planned.sql);
  const table = found && withSelectedColumns(found, plan.settings);
  const columns = table && keepingFallbacks(withCasts(table, plan.settings).columns, plan.table.columns);
  if (
    table?.relation.kind !== planned.kind ||
    // An audit goes by the table that was planned for.
    (plan.cursor.length > 0 &&
      (table.relation.server !== planned.server || table.relation.file !== planned.file)) ||
    JSON.stringify(columns) !== JSON.stringify(plan.table.columns) ||
    JSON.stringify(table.leftOut) !== JSON.stringify(plan.table.leftOut) ||
    (!isGuarded && (await isRewritten(session, planned)))
  ) {
    throw new LugeError('unavailable', `${planned.sql} was altered just as its sync began.`, 'Try again.');
  }
  return relationOf({ ...plan, table });
}

/**
 * The lock comes before the snapshot, to which a table that was since truncated or rewritten looks empty.
 * False where grants by column do not allow that lock, be they on a table beneath a view.
 */
async function openSnapshot(session: Session, relation: Relation): Promise<boolean> {
  const { kind, wholeGrant, sql } = relation;
  // Once its tables are open, a view's functions may wait for advisory locks by design.
  const mayWait = kind === 'view' && !(await isAnyTableLocked(session));
  const wait = mayWait ? ['SET LOCAL lock_timeout = 0'] : [];
  const open = (...lock: string[]): Promise<unknown> =>
    session.query([begin, timeZone(relation), ...lock, touch(relation), ...wait].join('; '));
  if (!wholeGrant || (kind !== 'table' && kind !== 'view')) return open().then(() => wholeGrant);
  try {
    await open(`LOCK ${sql} IN ACCESS SHARE MODE`);
    return true;
  } catch (error) {
    if (kind !== 'view' || !isLugeError(error, 'access-denied')) throw error;
    await session.query('ROLLBACK');
    await open();
    return false;
  }
}

/** Whether rows have moved to a new file since the snapshot. The catalog shows the old one, and the function the new. */
async function isRewritten(session: Session, { oid }: Relation): Promise<boolean> {
  const moved = await ask(
    session,
    `SELECT FROM pg_class WHERE oid IN (${relationsBeneath(oid)}) AND relfilenode <> pg_relation_filenode(oid)`,
  );
  return moved.length > 0;
}

export async function exportSnapshot(session: Session): Promise<string> {
  const [row] = await ask<{ id: string }>(session, 'SELECT pg_export_snapshot() AS id');
  return row!.id;
}

/** Fails if it would queue behind an ALTER TABLE, which itself waits for the session that exported the snapshot. */
export async function joinSnapshot(session: Session, relation: Relation, id: string): Promise<void> {
  const statements = [
    begin,
    `SET TRANSACTION SNAPSHOT ${pg.escapeLiteral(id)}`,
    timeZone(relation),
    `SET LOCAL lock_timeout = '100ms'`,
    touch(relation),
    `SET LOCAL lock_timeout = ${lockTimeoutMs}`,
  ];
  await session.query(statements.join('; '));
}

/** Takes the locks that a read takes, those of indexes too, and fails where a read would be refused. */
export function touch(relation: Relation, columns = ''): string {
  return `${rowsIn(relation).setting}; SELECT ${columns} FROM ${relation.sql} LIMIT 0`;
}

/** A view keeps the server's zone, as its values may depend on it. Elsewhere it only shows in text. */
export function timeZone({ local }: Relation): string {
  return `SET LOCAL TimeZone TO ${local ? `'UTC'` : 'DEFAULT'}`;
}
