import { mapConcurrently } from '../../../core/concurrency.ts';
import { LugeError } from '../../../core/errors.ts';
import { deltaLogFolder, versionOf } from '../../../log/layout.ts';
import type { StorePath } from '../../../log/store-path.ts';
import { folderName } from '../../../settings/values.ts';
import { readHint } from '../iceberg/metadata.ts';
import { metadataFolder } from '../iceberg/table-metadata.ts';

export const tablesAtOnce = 16;

type Content = 'lake' | 'deliveries' | 'other';

/** The folders of a root that look like lake tables, and the rest. Throws, saying what the root is, if it has none. */
export async function findTables(root: StorePath): Promise<Record<'tables' | 'others', string[]>> {
  if ((await contentOf(root)) === 'lake')
    throw new LugeError(
      'usage',
      `${root.url} is the folder of one table.`,
      `Give the folder that holds it: ${root.url.replace(/[/\\][^/\\]*$/, '')}`,
    );
  const folders = (await root.store.folders(root.path))
    .filter((name) => folderName.safeParse(name).success)
    .sort();
  const contents = await mapConcurrently(folders, tablesAtOnce, (name) => contentOf(root.at(name)));
  const tables = folders.filter((_, index) => contents[index] === 'lake');
  if (tables.length > 0) return { tables, others: folders.filter((_, index) => contents[index] !== 'lake') };
  if (contents.includes('deliveries') || (await contentOf(root)) === 'deliveries')
    throw new LugeError(
      'not-found',
      `${root.url} holds delivered files, and no lake table.`,
      'Rebuild a table from them with "luge read", or ask the sender for a destination with "format: { type: lake }".',
    );
  throw noLakeTable(root);
}

export function noLakeTable({ url }: StorePath): LugeError {
  return new LugeError(
    'not-found',
    `${url} has no lake table.`,
    `ROOT is the folder that holds the tables' folders, each with a "${deltaLogFolder}". If this is it, wait for the first delivery.`,
  );
}

/** By the names of its folders, as someone else's may be too large to list whole. */
async function contentOf(folder: StorePath): Promise<Content> {
  const names = await folder.store.folders(folder.path);
  if (names.includes(deltaLogFolder)) return 'lake';
  // A table that has lost its Delta log is reported as damaged, and not passed over.
  if (names.includes(metadataFolder) && (await readHint(folder)) !== undefined) return 'lake';
  return names.some((name) => versionOf(name) !== undefined) ? 'deliveries' : 'other';
}
