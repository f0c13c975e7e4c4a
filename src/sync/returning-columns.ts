import type { Manifest, Shape } from '../log/manifest.ts';
import { readEntry } from '../log/read-log.ts';
import { schemaEntries } from '../log/schema-entries.ts';
import type { TableFolder } from '../log/table-folder.ts';

/** The added columns with the name of one that the version has dropped. Its older files still have that one's values. */
export async function returningColumns(
  folder: TableFolder,
  last: Manifest | undefined,
  { columns }: Shape,
): Promise<string[]> {
  const has = (shape: Shape, name: string): boolean =>
    shape.columns.some((column) => column.name.toLowerCase() === name.toLowerCase());
  if (!last?.version) return [];
  const added = columns.map(({ name }) => name).filter((name) => !has(last.shape, name));
  if (added.length === 0) return [];
  const first = await readEntry(folder, last.version.firstEntry);
  const later = await schemaEntries(folder, last, {
    entry: first.entry,
    schemaNumber: first.shape.schemaNumber,
  });
  return added.filter((name) => [first, ...later].some(({ shape }) => has(shape, name)));
}
