// The steps of the `erase` workflow. Each asks the share for its settings, as an erasure can outlast many edits.
import type { ErasureName, ErasureStage } from '../core/erasure.ts';
import { fromFailure, LugeError } from '../core/errors.ts';
import type { Synced } from '../core/outcomes.ts';
import { Engine } from '../engine/engine.ts';
import { cleanVersion } from '../erasure/clean-version.ts';
import { clearDestinations } from '../erasure/clear-destinations.ts';
import { clearStore, type ErasureTask } from '../erasure/clear-store.ts';
import { Erasure } from '../erasure/erasure.ts';
import { planErasure } from '../erasure/plan-erasure.ts';
import { tablesOf } from '../erasure/selection.ts';
import { Roster } from '../recipients/roster.ts';
import { covers, type Scope } from '../scheduler/scope.ts';
import { isPausedInSettings } from '../settings/paused.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import { queries, type Answer } from '../workflows/messages.ts';
import { askShare } from './ask-share.ts';
import { callShare } from './call-share.ts';
import { logAndCountDelivery } from './deliver.ts';
import type { Activity, WorkerContext } from './wrapper.ts';

export const erasureStage: Activity<ErasureName, ErasureStage | undefined> = (name, context) =>
  withErasure(name, context, ({ erasure }) => erasure.stage());

/** Waits for the share to sync the erasure's tables, or to give them clean versions, through to their destinations. */
export const awaitShare: Activity<ErasureName & { action: 'sync' | 'compact' }, void> = (
  { action, ...name },
  context,
) =>
  withErasure(name, context, async ({ erasure, roster, job }) => {
    const { selection } = await erasure.request();
    const scope = 'table' in selection ? { table: selection.table } : {};
    const update = (kind: string, argument: unknown): Promise<Answer> =>
      callShare(context, name.share, (share) =>
        share.executeUpdate<Answer, [unknown]>(kind, { args: [argument] }),
      );
    const report = await askShare(update, { action, scope, wait: true, erasure: name.id }, job.signal);
    const tables = tablesOf(roster.share, selection);
    for (const { name: table, failure, paused } of report?.tables ?? []) {
      if (!tables.includes(table)) continue;
      if (paused) throw new LugeError('paused', `"${table}" is paused.`, 'Resume it.');
      if (failure) throw fromFailure(failure);
    }
  });

export const planRows: Activity<ErasureName, void> = (name, context) =>
  withErasure(name, context, async ({ connections, roster: { share }, erasure, job }) => {
    const { selection } = await erasure.request();
    await Engine.use(job, async (engine) => {
      const { plan } = await planErasure({ connections, engine, share, selection });
      await erasure.savePlan(engine, plan);
    });
  });

/** This one runs in the table's lane. */
export const eraseRows: Activity<{ table: SharedTable; erasure: string }, Synced> = async (
  { table, erasure },
  { connections, job },
) => {
  const outcome = await cleanVersion(connections, table, erasure, job);
  logAndCountDelivery(table, outcome);
  return outcome;
};

export const eraseFromStore: Activity<ErasureName, void> = (name, context) =>
  withErasure(name, context, clearStore);

/** Gives how many copies are left to try again. */
export const eraseFromDestinations: Activity<ErasureName, number> = (name, context) =>
  withErasure(name, context, async (task) => {
    const { pauses } = await callShare(context, name.share, (share) => share.query(queries.overrides));
    const isPaused = (scope: Scope): boolean =>
      pauses.some((pause) => covers(pause, scope)) || isPausedInSettings(task.roster.share, scope);
    return (await clearDestinations(task, isPaused)).left.filter(({ isRetried }) => isRetried).length;
  });

export const endErasure: Activity<ErasureName, void> = (name, context) =>
  withErasure(name, context, ({ erasure }) => erasure.end());

async function withErasure<T>(
  name: ErasureName,
  context: WorkerContext,
  work: (task: ErasureTask) => Promise<T>,
): Promise<T> {
  const { connections: ofFile, job } = context;
  const { share } = await callShare(context, name.share, (workflow) => workflow.query(queries.settings));
  const roster = await Roster.read(ofFile, share);
  const erasure = await Erasure.open(ofFile, share, name.id);
  return roster.use((connections) => work({ connections, roster, erasure, job }));
}
