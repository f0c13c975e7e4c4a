import { existsSync, type Stats } from 'node:fs';
import { mkdir, open, readdir, rmdir, stat, unlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isDraft } from './drafts.ts';
import { hasCode, ignoring } from './local-error.ts';

/** Forces a file's bytes onto the disk. With `bytes`, it first makes the file of them. */
export async function flush(location: string, bytes?: Uint8Array): Promise<void> {
  const handle = await open(location, bytes ? 'w' : 'r');
  try {
    if (bytes) await handle.writeFile(bytes);
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** The same for a folder's names. Some network file systems cannot, nor can a user who may only write to it. */
export async function flushFolder(folder: string): Promise<void> {
  await flush(folder).catch(ignoring('EINVAL', 'ENOTSUP', 'EACCES', 'ENOENT'));
}

/** Runs `work`, and if it misses the folder, makes that durably and tries again. A delete may prune it once more. */
export async function inFolder<T>(folder: string, work: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      const first = tries > 1 && (await mkdir(folder, { recursive: true }));
      for (let made = folder; first && made.length >= first.length; made = dirname(made)) {
        await flushFolder(dirname(made));
      }
      return await work();
    } catch (error) {
      if (!hasCode(error, 'ENOENT') || tries === 100) throw error;
    }
  }
}

export async function removeFile(location: string): Promise<void> {
  await unlink(location).catch(ignoring('ENOENT'));
}

/** Removes the folder and those above it, short of the root, for as long as they are empty. */
export async function prune(folder: string, root: string): Promise<void> {
  for (let empty = folder; empty.length > root.length; empty = dirname(empty)) {
    try {
      await rmdir(empty);
    } catch (error) {
      if (!hasCode(error, 'ENOENT')) return;
    }
  }
}

export function nearestExisting(location: string): string {
  return existsSync(location) ? location : nearestExisting(dirname(location));
}

/** The names of the folders in a folder. Only a symbolic link needs a look of its own. */
export async function foldersOf(folder: string): Promise<string[]> {
  const entries = (await readdir(folder, { withFileTypes: true }).catch(ignoring('ENOENT', 'ENOTDIR'))) ?? [];
  const names = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  for (const { name } of entries.filter((entry) => entry.isSymbolicLink()))
    if ((await stat(join(folder, name)).catch(ignoring('ENOENT')))?.isDirectory()) names.push(name);
  return names.sort();
}

/** What a folder holds, with symbolic links followed. */
export async function entriesOf(folder: string): Promise<{ name: string; stats: Stats }[]> {
  const names = (await readdir(folder).catch(ignoring('ENOENT', 'ENOTDIR'))) ?? [];
  const entries = await Promise.all(
    names
      .filter((name) => !isDraft(name))
      .map(async (name) => {
        const stats = await stat(join(folder, name)).catch(ignoring('ENOENT'));
        return stats ? [{ name, stats }] : [];
      }),
  );
  return entries.flat();
}
