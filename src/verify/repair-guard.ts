// Holds back a repair that would remove more of the copy's rows than `maxRemoved` allows.
import type { Engine } from '../engine/engine.ts';
import { unlessDamaged } from '../log/damage.ts';
import { acceptedRemoval, stillHolds, type HeldRemoval, type Removal } from '../log/held-removal.ts';
import type { Manifest } from '../log/manifest.ts';
import { readHead } from '../log/read-log.ts';
import type { TableFolder } from '../log/table-folder.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import { comparableKey, loggedRows, removalByCount, removalByKey } from '../sync/removal-count.ts';
import { holdRemoval, isAllowed } from '../sync/removal-limit.ts';
import type { ComparedRows } from './differences.ts';

export interface Repair {
  readonly folder: TableFolder;
  readonly last: Manifest;
  readonly sides: ComparedRows;
  /** Whether the copy's files cannot be read, so that `sides` has none of its rows. */
  readonly isDamaged: boolean;
  readonly accepted?: HeldRemoval;
}

/** To be asked before the verification's own sync, which moves the log on from the entry that was accepted. */
export async function acceptedRepair(
  folder: TableFolder,
  { maxRemoved }: SharedTable,
): Promise<HeldRemoval | undefined> {
  if (maxRemoved === undefined) return undefined;
  const head = await readHead(folder).catch(unlessDamaged);
  return head?.last && acceptedRemoval(folder, 'repair', head.last, Date.now());
}

/** Throws `removal-held` unless the repair may be delivered. */
export async function guardRepair(engine: Engine, table: SharedTable, repair: Repair): Promise<void> {
  if (table.maxRemoved === undefined) return;
  const { folder, last, accepted } = repair;
  const removal = await removalOf(engine, repair);
  const standing = accepted && stillHolds(accepted, last) ? accepted : undefined;
  if (removal && !isAllowed(removal, table.maxRemoved, standing))
    await holdRemoval(folder, table, last, 'repair', removal);
}

/** Undefined where the log is too damaged to tell. */
async function removalOf(
  engine: Engine,
  { folder, last, sides: { actual, expected }, isDamaged }: Repair,
): Promise<Removal | undefined> {
  const key = comparableKey(last.shape, last.shape);
  if (key && !isDamaged) return removalByKey(engine, actual, expected, key);
  const before = isDamaged ? await loggedRows(folder, last).catch(unlessDamaged) : await engine.count(actual);
  return before === undefined ? undefined : removalByCount(before, await engine.count(expected));
}
