import { unlessDamaged } from '../../log/damage.ts';
import type { Manifest, Shape } from '../../log/manifest.ts';
import { readEntry } from '../../log/read-log.ts';
import type { TableFolder } from '../../log/table-folder.ts';
import { digest } from '../../system/digest.ts';
import type { ReceivedColumns } from '../filter/column-guard.ts';
import type { DestinationFilter } from '../filter/destination-filter.ts';
import type { LoadState } from './load-state.ts';
import { isStillInLog } from './next-batch.ts';

/** The columns that a target was last given, for a share that has no note of them. */
export async function receivedColumns(
  state: LoadState,
  folder: TableFolder,
  head: Manifest | undefined,
): Promise<ReceivedColumns | undefined> {
  const { reached, heldBack, diverted, recoveries, columns, delivered } = state;
  if (!reached) return columns.length > 0 ? { columns } : undefined;
  const from = await entryReached(state, folder, head);
  if (from && heldBack === undefined) return { from, columns: from.shape.columns };
  const inRecovery = diverted ? recoveries.at(-1)?.shape.columns : undefined;
  return { from, columns: inRecovery ?? columns.filter(({ name }) => delivered?.includes(name)) };
}

/** For `LoadState.heldBack`. It is a digest, as the table's readers may see it and must not learn the names. */
export function heldBackMark(filter: DestinationFilter, shape: Shape): string | undefined {
  const held = filter.heldBack(shape);
  return held.length > 0 ? digest([filter.table.share, filter.destination.name, held]) : undefined;
}

/** True once a column that the loaded rows lack is allowed, so that the latest state must be merged in full. */
export async function holdsOtherColumnsBack(
  state: LoadState,
  filter: DestinationFilter,
  folder: TableFolder,
  head: Manifest,
): Promise<boolean> {
  const from = state.heldBack === undefined ? undefined : await entryReached(state, folder, head);
  return from !== undefined && heldBackMark(filter, from.shape) !== state.heldBack;
}

async function entryReached(
  { reached }: LoadState,
  folder: TableFolder,
  head: Manifest | undefined,
): Promise<Manifest | undefined> {
  if (!reached || reached.log !== head?.log) return undefined;
  const isThere = await isStillInLog(folder, head, reached).catch(unlessDamaged);
  return isThere ? readEntry(folder, reached.entry) : undefined;
}
