// What clearing a folder, a lake and a database have in common.
import { fromFailure, LugeError } from '../core/errors.ts';
import type { DestinationTask } from '../destinations/destination-driver.ts';
import { driverFor } from '../destinations/drivers.ts';
import type { Mask } from '../destinations/filter/mask.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import { tenantsIn } from '../settings/tenancy.ts';
import type { ErasureTask } from './clear-store.ts';
import type { ErasurePlan } from './erasure.ts';
import type { Selection } from './selection.ts';
import { everyRow, withMasked, type ValueSet } from './value-set.ts';

export interface DestinationsTask extends ErasureTask {
  readonly selection: Selection;
  readonly plan: ErasurePlan;
  readonly isPaused: (scope: { table: string; destination: string }) => boolean;
}

export interface ClearTask extends DestinationsTask, DestinationTask {
  /** Absent where nothing has ever been masked. */
  readonly mask?: Mask;
}

/** All that a destination of the one tenant alone has is that tenant's, whichever columns it gets. */
export function setsFor(
  { plan, selection, destination, mask }: ClearTask,
  table: SharedTable,
): readonly ValueSet[] {
  const tenants = destination.tenant === undefined ? [] : tenantsIn(destination.tenant);
  if ('tenant' in selection && tenants.length === 1 && tenants[0] === tenantsIn(selection.tenant)[0])
    return [everyRow];
  return plan.get(table.name)!.map((set) => (mask ? withMasked(set, mask) : set));
}

export function requireUnpaused({ isPaused, destination }: ClearTask, table: SharedTable): void {
  if (isPaused({ table: table.name, destination: destination.name }))
    throw new LugeError('paused', 'It is paused.', 'Resume it, or remove it with --purge.');
}

export async function catchUp(task: ClearTask, table: SharedTable): Promise<void> {
  const { roster, destination } = task;
  const refusal = roster.refusalOf(destination.name);
  if (refusal) throw fromFailure(refusal);
  await driverFor(task).follow(task, table, {});
}

/** Trying again cannot help with it. */
export function beyondReach(message: string): LugeError {
  return new LugeError('unsupported', message, 'Have them deleted there by hand.');
}
