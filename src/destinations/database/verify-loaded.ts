import type { TargetSession } from '../../connectors/target.ts';
import { LugeError } from '../../core/errors.ts';
import type { Job } from '../../core/job.ts';
import type { Method } from '../../core/method.ts';
import { holds } from '../../core/widening.ts';
import { haveSameRows } from '../../engine/content-digest.ts';
import { Engine } from '../../engine/engine.ts';
import { readEntry } from '../../log/read-log.ts';
import { lastComplete } from '../../log/read/last-complete.ts';
import { autoPicks, type HistoryName } from '../../settings/merges.ts';
import {
  findDifferences,
  skipped,
  uncompared,
  type Comparer,
  type Comparison,
} from '../../verify/differences.ts';
import { followedFolder } from '../followed-folder.ts';
import { openBatchReader } from './batch-reader.ts';
import { liveHistory, withLoadedTable, type LoadedTable, type TableInTarget } from './loaded-table.ts';
import { stageAndCast } from './merge/merge-batch.ts';
import { digestOf, fieldList, valueOf } from './merge/merge.ts';
import { allOf } from './merge/planning.ts';
import { historyPlans } from './merge/plans.ts';
import { isStillInLog } from './next-batch.ts';
import { readPositions } from './position.ts';
import { holdsOtherColumnsBack } from './received-columns.ts';
import { countRows } from './schema/empty-table.ts';
import { fitTable, type Fit } from './schema/fit.ts';
import { columnsNamed, currentRows } from './schema/main-table.ts';

/**
 * Compares a destination's current rows with the folder as it stood at the delivery that they were loaded up to.
 * It compares the values themselves: a stored hash would vouch for a row edited by hand.
 */
export async function verifyLoaded(request: TableInTarget, job: Job): Promise<Comparison> {
  const { connections, table, destination } = request;
  const reader = await openBatchReader(connections, table, destination, { job });
  const folder = await followedFolder(connections, table, destination);
  return withLoadedTable(request, 'write', job, async (loaded) => {
    const { session, name, position } = loaded;
    const { reached, diverted, settings } = position.state;
    const [head, history] = [await lastComplete(folder), liveHistory(loaded)];
    if (!head) return { verdict: { kind: 'same' } };
    if (!head.latest) return verifyEmpty(loaded);
    if (reached && !diverted && !history)
      return { verdict: { kind: 'damaged', faults: 1, first: `The table "${name}" has been dropped.` } };
    if (
      reached?.log !== head.log ||
      !history ||
      settings !== reader.settingsDigest ||
      (await holdsOtherColumnsBack(position.state, reader.filter, folder, head)) ||
      !(await isStillInLog(folder, head, reached))
    )
      return uncompared('it has yet to be loaded as it is set now.');

    const manifest = await readEntry(folder, reached.entry);
    const shape = reader.shape(manifest.shape, session.dialect);
    if (!mirrorsSource(loaded, shape.method))
      return skipped(`"merge: ${table.merge}" does not mirror the source.`);
    const fit = fitTable(loaded, shape.columns);
    if (diverted || !fit.fits) return uncompared('its latest rows wait in a recovery table.');

    const comparison = await Engine.use(job, async (engine): Promise<Comparison> => {
      const query = await reader.rows(engine, folder, manifest, true);
      job.report({ step: `comparing with ${destination.name}` });
      if (await fetchesSameRows(engine, loaded, history, query, fit)) return { verdict: { kind: 'same' } };
      const staged = await stageAndCast(loaded, { engine, query, shape, whole: true }, fit);
      if (typeof staged !== 'string') return uncompared(staged.reasons.join('; '));
      const columns = fit.routes.map(({ to }) => to);

      return findDifferences(comparerIn(session), {
        expected: `SELECT ${fieldList(session.dialect, 's', columns)} FROM ${staged} AS s`,
        actual: currentRows(loaded, history, columns),
        columns,
        key: columnsNamed(columns, shape.key).map((column) => column.name),
      });
    });
    if (comparison.verdict.kind === 'differs') await requireUnmoved(loaded);
    return comparison;
  });
}

/** The quick way, for the usual case. Where it says no, the target does the comparing. */
async function fetchesSameRows(
  engine: Engine,
  { session, rowsTables }: LoadedTable,
  history: HistoryName,
  delivered: string,
  { routes }: Fit,
): Promise<boolean> {
  if (!routes.every(({ from, to }) => holds(to.type, from.type))) return false;
  const columns = routes.map(({ from, to }) => ({ name: from.name, type: to.type }));
  const held = await session.fetch?.(
    {
      table: session.table(rowsTables[history]),
      columns,
      condition: allOf(historyPlans[history].current(session.dialect)),
    },
    engine.job,
  );
  return held !== undefined && haveSameRows(engine, [delivered, held], columns);
}

async function verifyEmpty(loaded: LoadedTable): Promise<Comparison> {
  if (!liveHistory(loaded)) return uncompared('it has yet to be created.');
  const extra = await countRows(loaded, 'current');
  return { verdict: extra === 0 ? { kind: 'same' } : { kind: 'differs', missing: 0, extra, changed: 0 } };
}

/** A strategy that is chosen by name may keep or drop rows by design. */
function mirrorsSource({ settings: { merge } }: LoadedTable, method: Method): boolean {
  return merge === 'auto' || (merge === autoPicks[method].strategy && merge !== 'append');
}

async function requireUnmoved({ session, name, position }: LoadedTable): Promise<void> {
  const [now] = (await readPositions(session, [name])).values();
  if (JSON.stringify(now?.state?.reached) === JSON.stringify(position.state.reached)) return;
  throw new LugeError('unavailable', `"${name}" was loaded while it was being compared.`, 'Try again.');
}

function comparerIn(session: TargetSession): Comparer {
  const { dialect } = session;
  return {
    derive: (query) => session.derive(query),
    query: (sql) => session.query(sql),
    digest: (columns, row) => digestOf(dialect, row, columns),
    text(column, row) {
      const value = valueOf(dialect, row, column);
      return column.type.kind === 'binary' && dialect.hex
        ? dialect.hex(value.sql)
        : dialect.cast(value, { kind: 'text' });
    },
  };
}
