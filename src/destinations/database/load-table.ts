import { isLugeError, LugeError, type ErrorCode } from '../../core/errors.ts';
import type { Job } from '../../core/job.ts';
import type { FollowOptions, FollowOutcome, Recovery } from '../../core/outcomes.ts';
import { Engine } from '../../engine/engine.ts';
import { withJob } from '../../engine/scratch.ts';
import { lastComplete } from '../../log/read/last-complete.ts';
import { deleteOutdatedKeys } from '../filter/key-lists.ts';
import { followedFolder } from '../followed-folder.ts';
import { openBatchReader } from './batch-reader.ts';
import { countSetAside, rejectionWarnings } from './iglu/shredded-tables.ts';
import { loadBatch, type CatchUp, type BatchOutcome } from './load-batch.ts';
import { withLoadedTable, type TableInTarget, type LoadedTable } from './loaded-table.ts';
import { mustSwitchHistory, switchHistory } from './merge/switch-history.ts';
import { isBackfill, nextBatch, reachedAt } from './next-batch.ts';
import { recordOrigin, requireSameOrigin } from './origin.ts';
import { requireOurs } from './ownership.ts';
import { holdsOtherColumnsBack } from './received-columns.ts';
import { recoveriesOf } from './recovery/recovery-table.ts';
import { prepareEmptyTable, remakeIfOutgrown } from './schema/empty-table.ts';
import { presentColumns } from './schema/fit.ts';
import { prepareTable } from './schema/main-table.ts';

/** `idle`: nothing is left to load. `superseded`: a version cannot be loaded, and a newer one will take its place. */
type StepOutcome =
  | BatchOutcome
  | { readonly kind: 'idle' }
  | { readonly kind: 'superseded'; readonly version: number; readonly cause: string };

/** Failures that the delivery itself causes, and that no retry would get past. */
const unloadable: readonly ErrorCode[] = [
  'delivery-damaged',
  'column-not-found',
  'key-not-unique',
  'load-failed',
  'query-failed',
  'limit-exceeded',
];

/** How often a step is tried while other loads of the table keep committing first. */
const maxConflicts = 20;

/**
 * Catches a destination's table up with the log, in one transaction for each delivery.
 * Safe to repeat, and to run beside itself.
 */
export async function loadTable(
  request: TableInTarget & { readonly options?: FollowOptions },
  job: Job,
): Promise<FollowOutcome> {
  const { connections, table, destination, options = {} } = request;
  const reader = await openBatchReader(connections, table, destination, { job });
  await reader.filter.saveKnownColumns();
  const folder = await followedFolder(connections, table, destination);
  const totals = { deliveries: 0, rows: 0 };
  const migrations: string[] = [];
  let passedOver: { first: number; last: number; cause: string } | undefined;

  for (;;) {
    job.report({ step: `loading into ${destination.name}`, rows: totals.rows });
    const { step, recoveries, rejections } = await takeStep(
      request,
      { connections, folder, reader, options },
      passedOver?.last,
      job,
    );
    if (step.kind === 'needs-recovery') return step;
    if (step.kind === 'superseded')
      passedOver = { first: step.version, cause: step.cause, ...passedOver, last: step.version };
    if (step.kind === 'loaded') {
      totals.deliveries += 1;
      totals.rows += step.rows;
      migrations.push(...step.migrations);
    }
    if (step.kind === 'idle' || (step.kind === 'loaded' && step.isLast)) {
      const warnings = [
        ...(passedOver ? [supersededWarning(passedOver)] : []),
        ...behindWarning(recoveries),
        ...rejections,
      ];
      await deleteOutdatedKeys(reader.filter, folder);
      return {
        kind: 'followed',
        ...totals,
        warnings,
        migrations,
        recoveries,
        ...reader.filter.heldBackReport,
      };
    }
  }
}

/** Each step has a session and a scratch folder of its own, so a long catch-up holds no more than one delivery. */
async function takeStep(
  request: TableInTarget,
  catchUp: CatchUp,
  superseded: number | undefined,
  job: Job,
): Promise<{ step: StepOutcome; recoveries: Recovery[]; rejections: string[] }> {
  for (let conflicts = 0; conflicts < maxConflicts; conflicts++) {
    try {
      return await withJob({ ...job, parent: job.scratch }, (own) =>
        withLoadedTable(request, 'write', own, async (loaded) => {
          const step = await loadNext(loaded, catchUp, superseded, own);
          await countSetAside(loaded);
          return { step, recoveries: recoveriesOf(loaded), rejections: rejectionWarnings(loaded) };
        }),
      );
    } catch (error) {
      if (!isLugeError(error, 'conflict')) throw error;
    }
  }
  throw new LugeError(
    'unavailable',
    `Something else keeps loading "${request.table.name}" into ${request.destination.name}.`,
    'Check that the share runs on one Temporal server only.',
  );
}

/** Takes one step toward the head of the log, passing over the versions up to `superseded`. */
async function loadNext(
  loaded: LoadedTable,
  catchUp: CatchUp,
  superseded: number | undefined,
  job: Job,
): Promise<StepOutcome> {
  const { connections, folder, reader, options } = catchUp;
  const { session, settings, position } = loaded;
  // Read after the position, so that the head is never the older of the two.
  const goal = {
    head: await lastComplete(folder),
    settings: reader.settingsDigest,
    backfill: options.backfill,
  };
  if (!goal.head) return { kind: 'idle' };
  requireOurs(loaded);
  if (!isBackfill(position.state, goal)) {
    await requireSameOrigin(connections, loaded, folder, goal.head);
    reader.filter.requireSameSecret(position.state.maskedWith);
  }
  if (
    position.state.settings &&
    (await holdsOtherColumnsBack(position.state, reader.filter, folder, goal.head))
  )
    await position.commit({ settings: undefined });
  if (mustSwitchHistory(loaded)) {
    await switchHistory(loaded, reader.shape(goal.head.shape, session.dialect));
    return { kind: 'prepared' };
  }
  if (!goal.head.latest && !position.state.reached)
    return { kind: await prepareEmptyTable(loaded, reader.shape(goal.head.shape, session.dialect)) };
  const next = await nextBatch(folder, settings, position.state, goal, superseded);
  if (!next) {
    await recordOrigin(connections, loaded, goal.head);
    if (goal.head.latest && !loaded.live.has(loaded.name))
      await prepareTable(loaded, presentColumns(loaded), reader.shape(goal.head.shape, session.dialect));
    return { kind: 'idle' };
  }
  if (next.isRestated) {
    await position.commit({ reached: reachedAt(next.manifest, position.state.reached) });
    return { kind: 'prepared' };
  }

  try {
    if (await remakeIfOutgrown(loaded, reader.shape(next.manifest.shape, session.dialect)))
      return { kind: 'prepared' };
    return await Engine.use(job, (engine) => loadBatch(engine, loaded, catchUp, goal, next));
  } catch (error) {
    const version = next.manifest.version?.number ?? 0;
    const hasNewer = version < (goal.head.version?.number ?? 0);
    if (!hasNewer || !isLugeError(error) || !unloadable.includes(error.code)) throw error;
    return { kind: 'superseded', version, cause: error.message };
  }
}

function supersededWarning({ first, last, cause }: { first: number; last: number; cause: string }): string {
  const versions = first === last ? `version ${first}` : `versions ${first} to ${last}`;
  return `A newer version was loaded in place of what could not be loaded of ${versions}: ${cause}`;
}

function behindWarning(recoveries: readonly Recovery[]): string[] {
  const latest = recoveries.at(-1);
  return latest?.mainIsBehind
    ? [
        `The main table is behind: deliveries that do not fit it wait in ${latest.table}. See "luge recovery list".`,
      ]
    : [];
}
