import type { Connections } from '../connectors/connections.ts';
import { isLugeError, type LugeError } from '../core/errors.ts';
import { requireValidWhere } from '../destinations/filter/check-where.ts';
import { unlessDamaged } from '../log/damage.ts';
import { departuresFromRecord } from '../log/settings-record.ts';
import { editedTwice, lostSettings } from '../overrides/objections.ts';
import { recallOverrides } from '../overrides/recall.ts';
import type { RunningSettings } from '../scheduler/configure.ts';
import type { Scope } from '../scheduler/scope.ts';
import { sameSettings, settingChanges, tablesToBackfill, type SettingChange } from '../settings/changes.ts';
import { withIncluded } from '../settings/included-tables.ts';
import type { Share } from '../settings/share.ts';
import { tighteningWarnings } from '../settings/tightening.ts';
import { requireOwnPlaces, requireTenancyFits, withAdded } from './added-under-edit.ts';
import type { LugeClient } from './luge-client.ts';
import type { ShareClient } from './share-client.ts';
import { forWorkflow } from './workflow-settings.ts';

/** What applying one share of the file would do. */
export interface ApplyPlan {
  readonly share: Share;
  readonly action: 'start' | 'update' | 'none';
  /** The running settings, where there are any. */
  readonly running?: { readonly share: Share; readonly revision: number };
  readonly changes: readonly SettingChange[];
  readonly backfills: readonly string[];
  readonly warnings: readonly string[];
  /** Edits made elsewhere since the file was last applied. */
  readonly editedElsewhere: readonly SettingChange[];
  /** Those that come back from the store as it starts. */
  readonly pauses?: readonly Scope[];
  /** Why it stops unless forced. */
  readonly objection?: LugeError;
}

export async function planApply(
  client: LugeClient,
  connections: Connections,
  share: Share,
  force = false,
): Promise<ApplyPlan> {
  const handle = client.share(share.name);
  const nothing = { share, changes: [], backfills: [], warnings: [], editedElsewhere: [] };
  if (!(await handle.isRunning()))
    return { ...nothing, action: 'start', ...(await planStart(connections, share, force)) };
  const running = await runningSettings(handle, connections, share, force);
  const applied = running.applied ?? running.share;
  const editedElsewhere = settingChanges(applied, running.share);
  const fileChanges = settingChanges(applied, share);
  if (fileChanges.length === 0 && !(force && running.applied))
    return { ...nothing, action: 'none', running, editedElsewhere };

  await requireValidWhere(share);
  await requireOwnPlaces(connections, share, !sameSettings(running.share.destinations, share.destinations));
  const isOfTenants = !sameSettings(tenancyOf(running.share), tenancyOf(share));
  const [before, after] = isOfTenants
    ? await Promise.all([withAdded(connections, running.share), withAdded(connections, share)])
    : [running.share, share];
  if (tenancyOf(before).isSplit !== tenancyOf(after).isSplit) requireTenancyFits(after);
  const whole = (written: Share): Share => withIncluded(written, running.included);
  const [was, willBe] = [whole(running.share), whole(share)];
  const isInFile = (edit: SettingChange): boolean => fileChanges.some((change) => sameSettings(change, edit));
  const clashes = !force && !editedElsewhere.every(isInFile);
  return {
    share,
    action: 'update',
    running,
    changes: settingChanges({ ...was, included: undefined }, { ...willBe, included: undefined }),
    backfills: tablesToBackfill(was, willBe),
    warnings: tighteningWarnings(whole(before), whole(after)),
    editedElsewhere,
    objection: clashes ? editedTwice(share.name, fileChanges, editedElsewhere) : undefined,
  };
}

export async function applyPlan(
  client: LugeClient,
  { share, action, running, objection }: ApplyPlan,
  force = false,
): Promise<void> {
  if (objection) throw objection;
  try {
    if (action === 'start') await client.start(share, { force });
    else await client.share(share.name).makeSearchable();
    if (action === 'update' && running)
      await client.share(share.name).configure(share, running.revision, { fromFile: true });
  } catch (error) {
    // Two commands that apply the same file at once are no conflict.
    const handle = client.share(share.name);
    if (!isLugeError(error, 'conflict') || !(await handle.isRunning())) throw error;
    const now = await handle.settings();
    if (!sameSettings((action === 'start' && now.applied) || now.share, share)) throw error;
  }
}

/** The settings of a share that bear on the destinations that were added to it. */
function tenancyOf({ tenantColumn, tenantDefaults }: Share): { isSplit: boolean; tenantDefaults?: object } {
  return { isSplit: tenantColumn !== undefined, tenantDefaults };
}

/** A stored list of destinations that is lost is written again if it is the file's, and is otherwise given up by force. */
async function runningSettings(
  handle: ShareClient,
  connections: Connections,
  share: Share,
  force: boolean,
): Promise<RunningSettings> {
  const running = await handle.settings().catch(unlessDamaged);
  if (running) return running;
  await forWorkflow(() => Promise.resolve(connections), share);
  return force
    ? ((await handle.settings().catch(unlessDamaged)) ?? handle.heldSettings())
    : handle.settings();
}

/** For a share that Temporal does not know. */
async function planStart(
  connections: Connections,
  share: Share,
  force: boolean,
): Promise<Pick<ApplyPlan, 'editedElsewhere' | 'pauses' | 'objection'>> {
  await requireValidWhere(share);
  const kept = await recallOverrides(connections, share, force);
  const starting = kept?.share ?? share;
  // Those that were added can be changed only once it runs.
  await requireOwnPlaces(connections, starting, !force);
  if (!force) requireTenancyFits(await withAdded(connections, starting));
  // Edits are kept at once, and the digest only by a worker, so it may be the older of the two.
  const parts = force || kept?.hadEdits ? [] : await departuresFromRecord(connections, share);
  return {
    editedElsewhere: settingChanges(share, starting),
    pauses: kept?.pauses,
    objection: parts.length > 0 ? lostSettings(share.name, parts) : undefined,
  };
}
