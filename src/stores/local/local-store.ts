import { constants } from 'node:fs';
import { access, copyFile, link, lstat, readFile, rename, symlink } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { mapConcurrently } from '../../core/concurrency.ts';
import { LugeError } from '../../core/errors.ts';
import type { Finding } from '../../core/finding.ts';
import { checkAccess, type Permissions } from '../check-access.ts';
import { sha256 } from '../hash-file.ts';
import { unlessMissing } from '../missing-object.ts';
import { byPath, safePath, namesIn } from '../safe-path.ts';
import type { Access, Store, StoredObject, TransferOptions } from '../store.ts';
import { Drafts } from './drafts.ts';
import {
  entriesOf,
  flush,
  flushFolder,
  foldersOf,
  inFolder,
  nearestExisting,
  prune,
  removeFile,
} from './folders.ts';
import { hasCode, localError } from './local-error.ts';

const permissions: Permissions = {
  list: 'read permission',
  read: 'read permission',
  write: 'write permission',
  replace: 'write permission',
  delete: 'write permission',
};

/** A folder. Each file is written as a draft, flushed, and only then given its name. */
export class LocalStore implements Store {
  readonly isLocal = true;
  private readonly root: string;

  constructor(
    root: string,
    private readonly drafts = new Drafts(resolve(root)),
  ) {
    this.root = resolve(root);
  }

  url(path: string): string {
    return join(this.root, ...namesIn(path));
  }

  get(path: string): Promise<Uint8Array | undefined> {
    return this.at(path, (location) => readFile(location)).catch(unlessMissing);
  }

  put(path: string, bytes: Uint8Array): Promise<void> {
    return this.write(path, (draft) => flush(draft, bytes), rename);
  }

  putIfAbsent(path: string, bytes: Uint8Array): Promise<boolean> {
    return this.write(path, (draft) => flush(draft, bytes), linkIfAbsent);
  }

  async upload(path: string, file: string, { signal }: TransferOptions = {}): Promise<void> {
    signal?.throwIfAborted();
    // A symbolic link is another store's download, and two stores must not share one file.
    const shared = await this.at(path, async () => (await lstat(file)).isSymbolicLink());
    await this.write(path, (draft) => (shared ? clone : linkOrClone)(file, draft), rename);
  }

  async download(path: string, file: string, { signal }: TransferOptions = {}): Promise<void> {
    signal?.throwIfAborted();
    await this.at(path, async (location) => {
      await access(location, constants.R_OK);
      await symlink(location, file).catch(() => removeFile(file).then(() => symlink(location, file)));
    });
  }

  async copy(from: string, to: string, options?: TransferOptions): Promise<void> {
    await this.upload(to, this.url(from), options);
  }

  async copyFrom(source: Store, from: string, to: string, options?: TransferOptions): Promise<boolean> {
    if (!(source instanceof LocalStore)) return false;
    options?.signal?.throwIfAborted();
    await source.at(from, (location) => access(location, constants.R_OK));
    await this.write(to, (draft) => clone(source.url(from), draft), rename);
    return true;
  }

  async list(folder: string): Promise<StoredObject[]> {
    const objects: StoredObject[] = [];
    const visit = async (path: string, above: readonly string[]): Promise<void> => {
      for (const { name, stats } of await entriesOf(join(this.root, path))) {
        const inner = path ? `${path}/${name}` : name;
        const identity = `${stats.dev}/${stats.ino}`;
        if (stats.isFile()) objects.push({ path: inner, bytes: stats.size });
        if (stats.isDirectory() && !above.includes(identity)) await visit(inner, [...above, identity]);
      }
    };
    await this.at(folder, () => visit(safePath(folder), []));
    return objects.sort(byPath);
  }

  folders(folder: string): Promise<string[]> {
    return this.at(folder, foldersOf);
  }

  async delete(paths: readonly string[]): Promise<void> {
    await mapConcurrently(paths, 8, (path) => this.at(path, removeFile));
    for (const folder of new Set(paths.map((path) => dirname(this.url(path))))) {
      await prune(folder, this.root);
    }
  }

  checksum(path: string): Promise<string> {
    return this.at(path, sha256);
  }

  async check(folder: string, access: Access): Promise<Finding[]> {
    const location = this.url(folder);
    const existing = nearestExisting(location);
    if (access === 'read' && existing !== location) {
      return [{ level: 'error', message: `There is no folder ${location}.`, hint: 'Check the path.' }];
    }
    // From this root, the probe's own delete prunes exactly the folders that it made.
    const probed = new LocalStore(existing, new Drafts(nearestExisting(this.root)));
    return checkAccess(probed, relative(existing, location), access, permissions);
  }

  async close(): Promise<void> {}

  private async at<T>(path: string, work: (location: string) => Promise<T>): Promise<T> {
    const location = this.url(path);
    try {
      return await work(location);
    } catch (error) {
      throw localError(error, location);
    }
  }

  /** `fill` makes the draft and flushes it. */
  private write<T>(
    path: string,
    fill: (draft: string) => Promise<void>,
    name: (draft: string, location: string) => Promise<T>,
  ): Promise<T> {
    return this.at(path, async (location) => {
      const draft = await this.drafts.next();
      try {
        await inFolder(this.drafts.folder, () => fill(draft));
        const result = await inFolder(dirname(location), () => name(draft, location));
        await flushFolder(dirname(location));
        return result;
      } finally {
        await removeFile(draft);
      }
    });
  }
}

async function clone(file: string, draft: string): Promise<void> {
  await copyFile(file, draft, constants.COPYFILE_FICLONE);
  await flush(draft);
}

function linkOrClone(file: string, draft: string): Promise<void> {
  return link(file, draft).then(
    () => flush(draft),
    () => clone(file, draft),
  );
}

async function linkIfAbsent(draft: string, location: string): Promise<boolean> {
  try {
    await link(draft, location);
    return true;
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return false;
    if (!hasCode(error, 'EPERM', 'ENOTSUP', 'ENOSYS')) throw error;
    throw new LugeError(
      'store-unsafe',
      `The file system of ${dirname(location)} has no hard links, which Luge needs to commit a delivery.`,
      'Use a folder on another disk. For a mounted bucket, use an s3, gcs or azure connection.',
    );
  }
}
