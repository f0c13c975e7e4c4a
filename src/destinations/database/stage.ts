import type { Dialect } from '../../connectors/dialect.ts';
import type { Rows, TargetSession } from '../../connectors/target.ts';
import { wholeTable } from '../../connectors/whole-table.ts';
import { LugeError, messageOf } from '../../core/errors.ts';
import { identifier } from '../../engine/sql.ts';

/**
 * Moves rows to a temporary table of the target, and gives the SQL for it. Fails unless every row arrived once,
 * and for a value that the target cannot hold, naming its column.
 */
export async function stageRows(session: TargetSession, rows: Rows): Promise<string> {
  return wholeTable(await refusingUnfit(session.dialect, rows, (query) => session.stage({ ...rows, query })));
}

/** Fails as `stageRows` would, and moves nothing. */
export async function requireFitValues(dialect: Dialect, rows: Rows): Promise<void> {
  await refusingUnfit(dialect, rows, (query) => rows.engine.run(`SELECT count(COLUMNS(*)) FROM (${query})`));
}

/** Has `read` run the rows' query, in a form that fails for a value that the target cannot hold, naming its column. */
export async function refusingUnfit<T>(
  dialect: Dialect,
  rows: Rows,
  read: (query: string) => Promise<T>,
): Promise<T> {
  const refusals: string[] = [];
  // The check rides on the query that ships the rows, which saves a pass over them.
  const checked = rows.columns.map(({ name, type }) => {
    const column = identifier(name);
    const branches = dialect.unfitValues(column, type).map(({ where, what }) => {
      const index = refusals.push(`Column "${name}" holds ${what}, which the target cannot store.`) - 1;
      return `WHEN ${where} THEN error('unfit_value_${index}')`;
    });
    return branches.length > 0 ? `CASE ${branches.join(' ')} ELSE ${column} END AS ${column}` : column;
  });
  try {
    return await read(`SELECT ${checked.join(', ')} FROM (${rows.query})`);
  } catch (error) {
    const refusal = refusals[Number(/unfit_value_(\d+)/.exec(messageOf(error))?.[1])];
    if (!refusal) throw error;
    throw new LugeError(
      'load-failed',
      refusal,
      'Correct the value in the source, or share a view that gives the column as text. Then run "luge backfill".',
    );
  }
}
