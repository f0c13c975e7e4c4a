import { LugeError } from '../../../core/errors.ts';
import { errorFinding, type Finding } from '../../../core/finding.ts';
import type { Job } from '../../../core/job.ts';
import { isTracked, isIndexed, methods } from '../../../core/method.ts';
import { formatDuration } from '../../../core/quantities.ts';
import { nextTick } from '../../../settings/schedule.ts';
import type { Store } from '../../../stores/store.ts';
import type { ReadPlan } from '../../source.ts';
import type { Session } from '../session.ts';
import { newFolder } from '../transit-folders.ts';
import { DirectRoute, storeObstacle } from './direct-route.ts';
import { unloadQuery } from './queries.ts';
import { hashingFor, unhashableColumn } from './row-hashes.ts';
import { refuseRowPolicies } from './row-policies.ts';
import { canTravel, requireTracking } from './snapshot.ts';
import { dayMs, readState, type TableState } from './table-state.ts';
import { nameOf, raiseRetention, trackingProblem } from './tracking.ts';
import { mappingOf, typesOf } from './unload-mappings.ts';
import { partColumns } from './unload.ts';
import { WorkerRoute } from './worker-route.ts';

const sampleBytes = 2 ** 20;

interface CheckContext {
  readonly session: Session;
  readonly plan: ReadPlan;
  readonly store: Store;
  readonly job: Job;
}

export async function check(checked: CheckContext): Promise<Finding[]> {
  const state = await readState(checked.session, checked.plan.table);
  const findings: Finding[] = [];
  for (const part of [checkChanges, checkPath, checkHashing]) {
    findings.push(...(await part(checked, state).catch((error: unknown) => [errorFinding(error)])));
  }
  return findings;
}

async function checkChanges({ session, plan }: CheckContext, state: TableState): Promise<Finding[]> {
  if (!isTracked(plan.settings)) {
    if (state.revision && !plan.settings.rowSecurity) return [];
    const message = `Snowflake cannot tell when ${nameOf(plan)} has changed, so every tick reads it.`;
    return [{ level: 'warning', message, hint: 'Choose a schedule with that cost in mind.' }];
  }
  const problem = trackingProblem(plan, state);
  if (problem) throw problem;
  await requireTracking(session, plan, state.now);
  const gap = longestGap(plan.settings.schedule, state.now);
  const kept = `${plan.table.kind === 'view' ? 'at least ' : ''}${formatDuration(state.retention)}`;
  const message = `Changes are kept for ${kept}. After a longer pause the table is backfilled.`;
  if (gap < state.retention / 2) return [{ level: 'ok', message }];
  const runs = gap === Infinity ? 'only runs when asked' : `can be ${formatDuration(gap)} between syncs`;
  const days = gap === Infinity ? 14 : Math.ceil((3 * gap) / dayMs);
  return [{ level: 'warning', message: `${message} This share ${runs}.`, hint: raiseRetention(plan, days) }];
}

/** A cron line's longest wait may be over a night, a weekend or a month, so look a day ahead many times. */
function longestGap(schedule: string, now: number): number {
  const gaps = Array.from({ length: 62 }, (_, index) => {
    const tick = nextTick(schedule, now + (index * dayMs) / 2);
    if (tick === undefined) return Infinity;
    return Math.max(tick - now - (index * dayMs) / 2, (nextTick(schedule, tick) ?? Infinity) - tick);
  });
  return Math.max(...gaps);
}

/** Unloads no rows by the table's real query, which takes every grant that a sync does. */
async function checkPath(checked: CheckContext, state: TableState): Promise<Finding[]> {
  const { session, plan, job } = checked;
  await refuseRowPolicies(session, plan);
  const detour = await reasonForWorker(checked, state);
  const windowed = methods[plan.settings.method].increments === 'window';
  const query = unloadQuery(
    plan,
    {},
    false,
    isIndexed(plan.settings) && hashingFor(plan) ? 'both' : 'rows',
    'FALSE',
  );
  if (detour || windowed) {
    const route = new WorkerRoute(session, { plan, partBytes: sampleBytes }, [], job);
    await session.rows(route.statement(newFolder(), query));
    await route.stage.check(job.scratch);
  } else await session.rows(query);
  if (detour)
    return [{ level: 'ok', ...detour, message: `Rows pass through the worker: ${detour.message}.` }];
  const message = windowed
    ? 'Snowflake unloads backfills straight to the store. Recent rows pass through the worker.'
    : 'Snowflake unloads straight to the store. No rows pass through the worker.';
  return [{ level: 'ok', message }];
}

function checkHashing({ plan }: CheckContext): Promise<Finding[]> {
  return Promise.resolve(isIndexed(plan.settings) ? [hashingFinding(plan)] : []);
}

function hashingFinding(plan: ReadPlan): Finding {
  const column = unhashableColumn(plan);
  if (!column) {
    const message =
      'Snowflake hashes the rows. An increment unloads keys and hashes, then the rows that changed.';
    return { level: 'ok', message };
  }
  return {
    level: 'ok',
    message: `The worker hashes the rows, so an increment unloads them all: Snowflake has no exact text for column "${column.name}", a FLOAT.`,
    hint: 'For Snowflake to hash them, "cast" each FLOAT to a NUMBER or to VARCHAR.',
  };
}

/** Throws if the direct path is set up, and refused. */
async function reasonForWorker(
  { session, plan, store, job }: CheckContext,
  state: TableState,
): Promise<Omit<Finding, 'level'> | undefined> {
  const { format, method } = plan.settings;
  if (isIndexed(plan.settings)) return { message: `method ${method} keeps a hash of each row` };
  const obstacle = storeObstacle(store, plan);
  if (obstacle) return { message: obstacle };
  if (format.type !== 'parquet') return { message: `it writes the ${format.type} files` };
  if (format.singleFile) return { message: 'it joins them into a single file' };
  if (plan.deleteFlag) return { message: `it applies the delete flag "${plan.deleteFlag.name}"` };
  if (
    methods[method].increments === 'window' &&
    !(state.mayTravel && (await canTravel(session, plan, state.now)))
  ) {
    return { message: 'only a table with time travel can be split at one instant' };
  }
  const route = new DirectRoute(session, plan, { store, folder: '' }, sampleBytes, job);
  const mismatch = await route.mismatch(partColumns(plan, methods[method].keyed), newFolder());
  if (mismatch?.refusal) {
    const { code, message, hint } = mismatch.refusal;
    throw new LugeError(
      code,
      `The direct path is refused, so rows pass through the worker. ${message}`,
      hint,
    );
  }
  const column = mismatch?.inexact;
  if (!column)
    return (
      mismatch && { message: "Snowflake's files would not have the schema of the worker's", isDetour: true }
    );
  // A column that needs no restoring has just failed the sample, as a cast to its own type would.
  const failedSample = !mappingOf(column).restore;
  const shorter = failedSample ? '' : ", and TIMESTAMP_NTZ(3) keeps a timestamp's milliseconds";
  return {
    isDetour: failedSample || undefined,
    message: `Snowflake's Parquet does not hold column "${column.name}" exactly, a ${typesOf(column).read}`,
    hint: `To unload straight to the store, cast it: "cast: { ${column.name}: VARCHAR }" loses nothing${shorter}.`,
  };
}
