// Where `DeliveredKeys` caches its lists. They hold rows' values, so outdated ones must be deleted.
import type { Manifest } from '../../log/manifest.ts';
import { lastComplete } from '../../log/read/last-complete.ts';
import type { StorePath } from '../../log/store-path.ts';
import type { TableFolder } from '../../log/table-folder.ts';
import { sendsTableAsIs } from '../../settings/filter.ts';
import { digest } from '../../system/digest.ts';
import { notesName } from '../followed-folder.ts';
import type { DestinationFilter } from './destination-filter.ts';

/** The stored name, for what destinations hold. */
export const keysFolder = 'holdings';

export function keysPlace({ notes, table, destination }: DestinationFilter): StorePath {
  return notes.at(keysFolder, table.share, notesName(table, destination.name));
}

/** The start of a list's name: a digest of the delivery and the settings that the list reflects. */
export function keysName(filter: DestinationFilter, { log, latest, shape }: Manifest): string {
  return digest([log, latest?.entry, latest?.time, filter.settings, filter.heldBack(shape)]);
}

/** Only increments replace a list. After a new version, the old one would keep keys that have since been erased. */
export async function deleteOutdatedKeys(filter: DestinationFilter, folder: TableFolder): Promise<void> {
  if (sendsTableAsIs(filter.settings)) return;
  const place = keysPlace(filter);
  const paths = (await place.list()).map(({ path }) => path);
  const head = paths.length > 0 && (await lastComplete(folder));
  if (head) await place.delete(paths.filter((path) => !path.startsWith(keysName(filter, head))));
}
