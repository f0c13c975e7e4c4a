// Where `DeliveredKeys` caches its lists. They hold rows' values, so outdated ones must be deleted.
import type { Manifest } from '../../log/manifest.ts';
import { lastComplete } from '../../log/read/last-complete.ts';
import type { StorePath } from '../../log/store-path.ts';
import type { TableFolder } from '../../log/table-folder.ts';
import { sendsTableAsIs } from '../../settings/filter.ts';
import type { StoredObject } from '../../stores/store.ts';
import { digest } from '../../system/digest.ts';
import { notesName } from '../followed-folder.ts';
import type { DestinationFilter } from './destination-filter.ts';

/** The stored name, for what destinations hold. */
export const keysFolder = 'holdings';

export function keysPlace({
  notes,
  table,
  destination,
}: Pick<DestinationFilter, 'notes' | 'table' | 'destination'>): StorePath {
  return notes.at(keysFolder, table.share, notesName(table, destination.name));
}

/** The start of a list's name: a digest of the delivery and the settings that the list reflects. */
export function keysName(filter: DestinationFilter, { log, latest, shape }: Manifest): string {
  return digest([log, latest?.entry, latest?.time, filter.settings, filter.heldBack(shape)]);
}

/** The start of the name of a patch, which turns the whole list at the path `whole` into the list called `name`. */
export function patchName(name: string, whole: string): string {
  return `${name}.${stemOf(whole)}`;
}

/** The files of the list called `name`: a whole list, then any patch to it. None where one is missing. */
export function filesOfList(stored: readonly StoredObject[], name: string): StoredObject[] {
  const find = (stem: string): StoredObject | undefined => stored.find(({ path }) => stemOf(path) === stem);
  const own = find(name);
  if (own) return [own];
  for (const whole of stored) {
    const patch = find(patchName(name, whole.path));
    if (patch) return [whole, patch];
  }
  return [];
}

/** A working file's name without its checksum. */
function stemOf(path: string): string {
  return path.slice(0, Math.max(0, path.indexOf('-')));
}

/** Only increments replace a list. After a new version, the old one would keep keys that have since been erased. */
export async function deleteOutdatedKeys(filter: DestinationFilter, folder: TableFolder): Promise<void> {
  if (sendsTableAsIs(filter.settings)) return;
  const place = keysPlace(filter);
  const stored = await place.list();
  const head = stored.length > 0 && (await lastComplete(folder));
  if (!head) return;
  const current = filesOfList(stored, keysName(filter, head));
  await place.delete(stored.filter((object) => !current.includes(object)).map(({ path }) => path));
}
