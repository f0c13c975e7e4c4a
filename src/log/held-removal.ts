// The note that a table's `_luge/` folder keeps while `maxRemoved` holds a delivery back.
import { unlessDamaged } from './damage.ts';
import type { Manifest } from './manifest.ts';
import type { StorePath } from './store-path.ts';
import type { TableFolder } from './table-folder.ts';

/** What a delivery would take out of a copy. */
export interface Removal {
  readonly removed: number;
  /** How many rows the copy has before it. */
  readonly rows: number;
}

/** A backfill counts as a sync, as the next sync takes it up again. A repair must be asked for anew. */
export type HeldWork = 'sync' | 'repair';

export interface HeldRemoval extends Removal, Pick<Manifest, 'log' | 'entry'> {
  readonly work: HeldWork;
  readonly version?: number;
  /** When a person accepted it, in epoch milliseconds. */
  readonly acceptedAt?: number;
}

/** The log of a paused table stands still, so its position alone would keep an acceptance good for ever. */
const acceptedFor = 86_400_000;

/** A damaged note counts as none, and the next hold replaces it. */
export function readHold(folder: TableFolder): Promise<HeldRemoval | undefined> {
  return placeOf(folder).readJson<HeldRemoval>().catch(unlessDamaged);
}

export function writeHold(folder: TableFolder, hold: HeldRemoval): Promise<void> {
  return placeOf(folder).writeJson(hold);
}

export function deleteHold(folder: TableFolder): Promise<void> {
  const { store, path } = placeOf(folder);
  return store.delete([path]);
}

/** Whether a note is still about the copy. Syncs go on while a repair is held, so that outlasts their entries. */
export function stillHolds(hold: HeldRemoval, { log, entry, version }: Manifest): boolean {
  return (
    hold.log === log && (hold.work === 'repair' ? hold.version === version?.number : hold.entry === entry)
  );
}

/** The removal that a person has accepted for work that started from this entry, at this time. */
export async function acceptedRemoval(
  folder: TableFolder,
  work: HeldWork,
  from: Manifest,
  startedAt: number,
): Promise<HeldRemoval | undefined> {
  const hold = await readHold(folder);
  if (hold?.acceptedAt === undefined || startedAt - hold.acceptedAt > acceptedFor) return undefined;
  return hold.work === work && hold.log === from.log && hold.entry === from.entry ? hold : undefined;
}

function placeOf(folder: TableFolder): StorePath {
  return folder.log.at('held.json');
}
