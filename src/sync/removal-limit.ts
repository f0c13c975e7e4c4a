// What `maxRemoved` allows, and how a hold begins and ends.
import { LugeError } from '../core/errors.ts';
import { formatCount, parsePercentage } from '../core/quantities.ts';
import { deleteHold, readHold, writeHold, type HeldWork, type Removal } from '../log/held-removal.ts';
import type { Manifest } from '../log/manifest.ts';
import type { TableFolder } from '../log/table-folder.ts';
import type { SharedTable } from '../settings/shared-table.ts';

/** Whether a removal is within the limit, which an acceptance raises by the rows that were accepted. */
export function isAllowed({ removed, rows }: Removal, maxRemoved: string, accepted?: Removal): boolean {
  const allowance = Number((BigInt(rows) * BigInt(parsePercentage(maxRemoved))) / 1_000_000n);
  return removed <= allowance + (accepted?.removed ?? 0);
}

/** Such as `30 of 100 rows (30%)`. The share is rounded up, so that it never seems to be within the limit. */
export function describeRemoval({ removed, rows }: Removal): string {
  const share = Math.ceil((removed * 10_000) / rows) / 100;
  return `${removed.toLocaleString('en-US')} of ${formatCount(rows, 'row')} (${share}%)`;
}

/** Notes the removal for `luge accept`, in place of any earlier acceptance, and fails the table. */
export async function holdRemoval(
  folder: TableFolder,
  { share, name, maxRemoved }: SharedTable,
  { log, entry, version }: Manifest,
  work: HeldWork,
  removal: Removal,
): Promise<never> {
  await writeHold(folder, { work, log, entry, version: version?.number, ...removal });
  throw new LugeError(
    'removal-held',
    `A ${work} of "${name}" would remove ${describeRemoval(removal)}, and maxRemoved is ${maxRemoved}.`,
    `If they are meant to go, run "luge accept ${share}/${name}". If not, put them back in the source.`,
  );
}

/** Called once work has gone through. It deletes that work's note, and any about another version than `version`. */
export async function endHold(
  folder: TableFolder,
  { maxRemoved }: SharedTable,
  work: HeldWork,
  version: number | undefined,
): Promise<void> {
  const hold = maxRemoved === undefined ? undefined : await readHold(folder);
  if (hold && (hold.work === work || hold.version !== version)) await deleteHold(folder);
}
