import { LugeError } from '../core/errors.ts';
import { deltaLogFolder, versionOf } from './layout.ts';
import type { Manifest } from './manifest.ts';
import { firstFilled, type StorePath } from './store-path.ts';
import type { TableFolder } from './table-folder.ts';

/** Throws if the log that ends in this entry is someone else's. */
export type OwnerCheck = (last: Manifest | undefined) => void | Promise<void>;

export function requireOwner(folder: TableFolder, last: Manifest | undefined, share: string): void {
  if (!last || last.share === share) return;
  throw new LugeError(
    'not-ours',
    `${folder.files.url} belongs to the share "${last.share}".`,
    'Give this share another "prefix", or the table another name.',
  );
}

export async function isLakeTable(folder: StorePath): Promise<boolean> {
  return (await firstFilled([folder.at(deltaLogFolder)])) !== undefined;
}

/** The highest version that another tool left in a folder where Luge has delivered none; 0 if there is none. */
export async function foreignVersion({ files }: TableFolder, adopt = false): Promise<number> {
  const names = await files.store.folders(files.path);
  if (names.includes(deltaLogFolder) && (await isLakeTable(files))) {
    const message = `${files.url} is a lake table, which would look current beside a delivery folder.`;
    throw new LugeError('not-ours', message, 'Deliver to another "prefix", or delete that table.');
  }
  const highest = names.reduce((most, name) => Math.max(most, versionOf(name) ?? 0), 0);
  if (adopt) return highest;
  const versions = names.filter((name) => versionOf(name) !== undefined).map((name) => files.at(name));
  if (!(await firstFilled(versions))) return 0;
  throw new LugeError(
    'not-ours',
    `${files.url} already holds versions up to ${highest}, but no log of Luge's.`,
    'Set "adopt: true" to go on above them and leave them as they are, or deliver to another folder.',
  );
}

export const maxConflicts = 20;

/** The error for when other writers have taken the log's next entry again and again. */
export function tooManyConflicts({ files }: Pick<TableFolder, 'files'>): LugeError {
  const message = `Something else keeps delivering to ${files.url}.`;
  return new LugeError('unavailable', message, 'Check that the share runs on one Temporal server only.');
}
