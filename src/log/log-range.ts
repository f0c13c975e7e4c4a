import type { Manifest } from './manifest.ts';
import { readEntries, readEntry } from './read-log.ts';
import type { TableFolder } from './table-folder.ts';

/** The increments that lead from one entry of a log to a later one. */
export interface LogRange {
  readonly folder: TableFolder;
  readonly from: Manifest;
  readonly increments: readonly Manifest[];
  readonly to: Manifest;
}

/** Undefined if a new version lies between them. A compaction says nothing new, and is passed over. */
export async function incrementsBetween(
  folder: TableFolder,
  from: Manifest,
  to: Manifest,
): Promise<Manifest[] | undefined> {
  for (let { version } = to; version && version.firstEntry > from.entry;) {
    if (version.restates === undefined) return undefined;
    ({ version } = await readEntry(folder, version.firstEntry - 1));
  }
  const entries = await readEntries(folder, from.entry + 1, to.latest?.entry ?? 0);
  return entries.filter(({ delivery }) => delivery?.kind === 'increment');
}
