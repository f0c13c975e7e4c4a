import type { Connections } from '../connectors/connections.ts';
import type { ReadPlan, RowReader } from '../connectors/source.ts';
import { isLugeError } from '../core/errors.ts';
import type { Job } from '../core/job.ts';
import { methods } from '../core/method.ts';
import type { BackfillRequest, NeedsBackfill, Synced, SyncOutcome } from '../core/outcomes.ts';
import type { VersionReason } from '../core/version-reason.ts';
import { Engine } from '../engine/engine.ts';
import { Attempt } from '../log/attempt.ts';
import { forNewVersion } from '../log/formats/version-types.ts';
import type { Manifest, Position } from '../log/manifest.ts';
import { tableState, type EntryDraft } from '../log/next-manifest.ts';
import { tooManyConflicts, foreignVersion, requireOwner } from '../log/ownership.ts';
import { readHead } from '../log/read-log.ts';
import { addressIn, requireSameSource } from '../log/source-address.ts';
import { startingEntry } from '../log/starting-entry.ts';
import { openTableFolder, type TableFolder } from '../log/table-folder.ts';
import { sameSettings } from '../settings/changes.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import { withoutRoutineTimes } from './audit/timing.ts';
import { asLastRead, syncWithFallbacks } from './fallbacks.ts';
import { leftOutRecord, refuseRenamedIn } from './left-out-columns.ts';
import { windowOf } from './marks.ts';
import { contentChanged, firstReason, nextStep, type SyncStep } from './next-step.ts';
import type { FindWorkers } from './other-workers.ts';
import { planner, shapeOf } from './plan-read.ts';
import { readChanges, readWhole } from './read-by-method.ts';
import { guardRemoval } from './removal-guard.ts';
import { returningColumns } from './returning-columns.ts';
import { endHold } from './removal-limit.ts';
import { compareContent } from './same-content.ts';

export interface SyncTask {
  readonly source: RowReader;
  /** The fingerprint of the source's address. */
  readonly address: string;
  readonly plan: ReadPlan;
  readonly folder: TableFolder;
  readonly backfill?: BackfillRequest;
  /** Set by a verification, which goes on to check every file and row itself. */
  readonly isVerifying?: boolean;
  readonly findWorkers?: FindWorkers;
}

const maxRounds = 5;

/** Brings a table's folder up to date with its source. Safe to repeat, and to run beside itself. */
export async function syncTable(
  connections: Connections,
  table: SharedTable,
  job: Job,
  backfill?: BackfillRequest,
  findWorkers?: FindWorkers,
): Promise<SyncOutcome> {
  const source = await connections.open('source', table.source);
  const plan = (await planner(source, [table], job))(table);
  const folder = await openTableFolder(connections, table);
  return runSync(
    { source, address: connections.address(table.source), plan, folder, backfill, findWorkers },
    job,
  );
}

export function runSync(task: SyncTask, job: Job): Promise<SyncOutcome> {
  return syncWithFallbacks(task.plan, (plan) => syncInRounds({ ...task, plan }, job));
}

async function syncInRounds(task: SyncTask, job: Job): Promise<SyncOutcome> {
  let earlier: Synced | undefined;
  for (let round = 0; round < maxRounds; round++) {
    const attempt = new Attempt(task.folder, await startOf(task, job), job);
    const plan = asLastRead(task.plan, attempt.last?.shape);
    const result = await Engine.use(job, (engine) => tryToSync(engine, attempt, { ...task, plan })).catch(
      async (error: unknown) => {
        await attempt.abandon().catch(() => {});
        if (await attempt.wasOvertaken(error)) return undefined;
        throw error;
      },
    );
    if (result?.kind === 'needs-backfill') return result;
    if (!result) continue;
    const { resumed, ...synced } = result;
    await endHold(task.folder, plan.settings, 'sync', synced.state.version);
    earlier = earlier ? joinOutcomes(earlier, synced) : synced;
    if (!resumed || (await isCurrent({ ...task, plan }, job))) return earlier;
  }
  throw tooManyConflicts(task.folder);
}

function joinOutcomes(first: Synced, second: Synced): Synced {
  const bytesBilled = (first.bytesBilled ?? 0) + (second.bytesBilled ?? 0) || undefined;
  return { ...second, delivered: second.delivered ?? first.delivered, bytesBilled };
}

/** A resumed snapshot may be old. If the source has not changed since, it need not be read all over again. */
async function isCurrent({ source, plan, folder }: SyncTask, job: Job): Promise<boolean> {
  const { token: previous, window } = (await readHead(folder)).last?.position ?? {};
  if (previous === undefined) return false;
  const [token] = await source.changeTokens([{ plan, window: windowOf(plan, window), previous }], job);
  return token === previous;
}

function startOf(
  { folder, plan, address, backfill, isVerifying }: SyncTask,
  job: Job,
): Promise<Manifest | undefined> {
  return startingEntry(
    folder,
    {
      requireOurs(last) {
        requireOwner(folder, last, plan.settings.share);
        requireSameSource(folder, last, plan.settings, addressIn(last, address, plan.table), backfill);
      },
      backfill: backfill?.reason.kind === 'requested' ? backfill.id : undefined,
      // A `full` table's next version needs nothing of the last.
      mendsFiles: ({ shape }) => isVerifying ?? methods[shape.method].increments === 'none',
    },
    job,
  );
}

/**
 * Reads the source, and commits one entry if it has anything to record. Undefined if another attempt took the entry.
 */
async function tryToSync(
  engine: Engine,
  attempt: Attempt,
  { source, address, plan, folder, backfill, isVerifying, findWorkers }: SyncTask,
): Promise<(Synced & { resumed: boolean }) | NeedsBackfill | undefined> {
  const startedAt = Date.now();
  const { last } = attempt;
  const { settings } = plan;
  refuseRenamedIn(plan, last);
  const shape = shapeOf(plan, last?.shape);
  const request = last?.version && last.version.request !== backfill?.id ? backfill : undefined;
  const mayContinue = !request && settings.onSchemaChange === 'continue';
  const returning = mayContinue ? await returningColumns(folder, last, shape) : [];
  const step: SyncStep = request
    ? { kind: 'backfill', reason: request.reason }
    : nextStep(last, shape, settings.onSchemaChange, returning);
  if (step.kind === 'backfill' && !request) return needsBackfill(plan, step.reason);
  const highest = last?.version?.number ?? (await foreignVersion(folder, settings.adopt));
  const after = step.kind === 'increment' ? last : undefined;

  const written = after ? shape : forNewVersion(shape, settings.format);
  const read = {
    source,
    address: addressIn(last, address, plan.table),
    plan,
    shape: written,
    after,
    evenIfEmpty: !after && highest > 0,
    request: backfill?.id,
    findWorkers,
  };
  const isRequested = request?.reason.kind === 'requested';
  const reading = after
    ? readChanges(engine, attempt, read, after, isVerifying)
    : readWhole(engine, attempt, read, isRequested);
  const staged = await reading.catch((error: unknown) => {
    if (after && isLugeError(error, 'history-lost'))
      return needsBackfill(plan, { kind: 'history-lost', message: error.message });
    throw error;
  });
  if ('kind' in staged) return staged;

  const { same, content } =
    step.kind === 'refresh' && last
      ? await compareContent(engine, folder, last, staged.files)
      : { same: false, content: undefined };
  const change: EntryDraft = {
    share: settings.share,
    table: settings.name,
    shape: same ? shape : written,
    files: same ? [] : staged.files,
    begins:
      after || same
        ? undefined
        : { number: highest + 1, reason: reasonFor(step, highest), request: backfill?.id },
    cursor: staged.cursor,
    position: { ...staged.position, content, leftOut: leftOutRecord(plan) },
    bytesBilled: staged.bytesBilled,
    startedAt,
  };
  const { leastRows, notice } = await guardRemoval(engine, attempt, change, settings);
  const notices = [step.kind === 'increment' ? step.notice : undefined, ...staged.notices, notice].filter(
    (text) => text !== undefined,
  );
  const facts = { notices, bytesBilled: staged.bytesBilled, resumed: staged.resumed };
  if (last && addsNothing(change, last)) {
    await attempt.abandon();
    const state = tableState({ ...last, position: change.position });
    if (!(await attempt.needsFence())) return { kind: 'synced', state, ...facts };
  }
  const manifest = await attempt.commit({ ...change, position: { ...change.position, leastRows } });
  return manifest && { ...syncedBy(manifest), ...facts };
}

export function syncedBy(manifest: Manifest): Synced {
  const { delivery } = manifest;
  const delivered = delivery && {
    kind: delivery.kind,
    rows: delivery.rows,
    bytes: delivery.bytes,
    files: delivery.files.length,
    durationMs: delivery.durationMs,
    bytesBilled: delivery.bytesBilled,
  };
  return { kind: 'synced', state: tableState(manifest), delivered, notices: [] };
}

function addsNothing({ files, shape, position, cursor }: EntryDraft, last: Manifest): boolean {
  const worthKeeping = ({ audit, ...rest }: Position): object => ({
    ...rest,
    leastRows: undefined,
    audit: audit && withoutRoutineTimes(audit, last),
  });
  return (
    files.length === 0 &&
    sameSettings(
      { shape, cursor, position: worthKeeping(position) },
      { shape: last.shape, cursor: last.cursor, position: worthKeeping(last.position) },
    )
  );
}

function needsBackfill({ table, settings }: ReadPlan, reason: VersionReason): NeedsBackfill {
  // A `full` table is read whole in any case, so its backfill costs nothing extra.
  return {
    kind: 'needs-backfill',
    reason,
    bytes: methods[settings.method].increments === 'none' ? 0 : table.bytes,
  };
}

function reasonFor(step: SyncStep, highest: number): VersionReason {
  if (step.kind === 'backfill') return step.reason;
  if (step.kind === 'refresh') return contentChanged;
  return firstReason(highest);
}
