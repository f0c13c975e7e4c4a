import { LugeError } from '../../../core/errors.ts';
import type { Job } from '../../../core/job.ts';
import { sameSettings } from '../../../settings/changes.ts';
import { openBatchReader } from '../batch-reader.ts';
import type { RecoveryTable } from '../load-state.ts';
import { withLoadedTable, type LoadedTable, type TableInTarget } from '../loaded-table.ts';
import { keepsHistory } from '../merge/merge.ts';
import { historyPlans } from '../merge/plans.ts';
import { requireOurs } from '../ownership.ts';
import { castLosses } from '../schema/casts.ts';
import { prepareTable } from '../schema/main-table.ts';
import { planConversions, type Conversions, type MisfitRemedies } from './conversions.ts';
import { deliveredBetween, readDiversions, type Diversion } from './diversions.ts';
import { columnsBeforeFold } from './misfit-columns.ts';
import { replay } from './replay.ts';

export interface FoldResult {
  /** The recovery tables that were read. */
  readonly recoveries: readonly string[];
  readonly changes: readonly string[];
  readonly deliveries: number;
  readonly rows: number;
  /** Rows that stay in their recovery table: newer deliveries have replaced them, and type1 has no history to keep them in. */
  readonly superseded: number;
}

interface FoldOptions {
  readonly dryRun?: boolean;
  /** The `recoveries` of a dry run. It is a conflict if there are others by now. */
  readonly expected?: readonly string[];
}

/**
 * Brings a table's recovery tables back into it. Each diversion moves in one transaction, which also takes
 * its rows out of the recovery tables, so a fold that was cut off is finished by running it again.
 */
export function foldRecoveries(
  request: TableInTarget & MisfitRemedies & FoldOptions,
  job: Job,
): Promise<FoldResult> {
  return withLoadedTable(request, request.dryRun ? 'read' : 'write', job, async (loaded) => {
    const { session, position } = loaded;
    const { recoveries, casts = [] } = position.state;
    const names = recoveries.map(({ name }) => session.dialect.storedName(name));
    if (request.expected && !sameSettings(request.expected, names)) {
      const message = `The recovery tables of "${loaded.name}" have changed since the dry run.`;
      throw new LugeError('conflict', message, 'Look at a new one, and fold again.');
    }
    const [first] = recoveries;
    if (!first) return { recoveries: [], changes: [], deliveries: 0, rows: 0, superseded: 0 };
    await requireFoldable(request, loaded);

    const conversions = planConversions(loaded.name, columnsBeforeFold(loaded), casts, recoveries, request);
    await refuseLosses(loaded, conversions);
    const diversions = await readDiversions(session, position.state);
    if (!request.dryRun) {
      await recordStart(loaded, conversions, diversions);
      await prepareTable(loaded, conversions.columns, first.shape);
      for (const diversion of diversions) await foldDiversion(loaded, conversions, diversion);
      await dropEmptied(loaded);
    }

    const batches = (moved: boolean): Diversion['batches'] =>
      diversions
        .filter((diversion) => isMoved(loaded, diversion) === moved)
        .flatMap((diversion) => diversion.batches);
    return {
      recoveries: names,
      changes: conversions.changes,
      deliveries: batches(true).length,
      rows: rowCount(batches(true)),
      superseded: rowCount(batches(false)),
    };
  });
}

function rowCount(batches: Diversion['batches']): number {
  return batches.reduce((sum, { rows }) => sum + rows, 0);
}

function isMoved({ settings }: LoadedTable, { end }: Diversion): boolean {
  return end === undefined || keepsHistory(historyPlans[settings.history]);
}

async function requireFoldable(
  { connections, table, destination }: TableInTarget,
  loaded: LoadedTable,
): Promise<void> {
  requireOurs(loaded);
  const { state } = loaded.position;
  if (state.settings === (await openBatchReader(connections, table, destination, { state })).settingsDigest)
    return;
  const message = `"${loaded.name}" was last loaded under other settings than the config file has.`;
  throw new LugeError(
    'usage',
    message,
    'Run "luge sync" first, or bring the file up to date with "luge export".',
  );
}

async function refuseLosses(
  { session, rowsTables, settings }: LoadedTable,
  { retypings, fits }: Conversions,
): Promise<void> {
  const losses = await castLosses(session, session.table(rowsTables[settings.history]), retypings);
  for (const [recovery, { routes }] of fits)
    losses.push(...(await castLosses(session, session.table(recovery.name), routes)));
  if (losses.length === 0) return;
  throw new LugeError(
    'load-failed',
    `${[...new Set(losses)].join('. ')}. Nothing was changed.`,
    "Use a cast that keeps every value apart, or keep the type that holds them all: --cast keeps the main table's, and --retype the delivered one.",
  );
}

/**
 * Counts the recovery tables' rows afresh, as someone may have deleted some. The casts that retypings leave
 * behind are recorded now, as a second run could not tell from the table that there were any.
 */
async function recordStart(
  { position }: LoadedTable,
  { retypings }: Conversions,
  diversions: readonly Diversion[],
): Promise<void> {
  const { recoveries, casts = [] } = position.state;
  const batches = diversions.flatMap((diversion) => diversion.batches);
  await position.commit({
    recoveries: recoveries.map((recovery) => ({
      ...recovery,
      rows: rowCount(batches.filter((batch) => batch.recovery.name === recovery.name)),
    })),
    casts: [...casts, ...retypings.flatMap(({ cast }) => cast ?? [])],
  });
}

async function foldDiversion(
  loaded: LoadedTable,
  conversions: Conversions,
  diversion: Diversion,
): Promise<void> {
  const { session, position } = loaded;
  const { state } = position;
  const statements = await replay(loaded, conversions, diversion);
  const moved = isMoved(loaded, diversion) ? diversion.batches : [];
  const last = diversion.batches.at(-1)!;
  const recoveries = state.recoveries.map((recovery): RecoveryTable => {
    const own = moved.filter((batch) => batch.recovery.name === recovery.name);
    if (own[0])
      statements.push(
        `DELETE FROM ${session.table(recovery.name)} WHERE ${deliveredBetween(session, own[0], last)}`,
      );
    const emptiedAt = recovery.emptiedAt.filter((time) => !own.some((batch) => batch.time === time));
    return { ...recovery, rows: recovery.rows - rowCount(own), emptiedAt };
  });
  const caughtUp = last.time === state.reached?.time && {
    diverted: undefined,
    delivered: conversions.fits.get(last.recovery)?.routes.map(({ to }) => to.name),
  };
  await position.commit(
    { recoveries, casts: conversions.casts, comparesValues: true, migrating: undefined, ...caughtUp },
    statements,
  );
}

async function dropEmptied({ session, position }: LoadedTable): Promise<void> {
  const emptied = position.state.recoveries.filter(
    ({ rows, emptiedAt }) => rows === 0 && emptiedAt.length === 0,
  );
  for (const { name } of emptied) await session.run([`DROP TABLE ${session.table(name)}`]);
}
