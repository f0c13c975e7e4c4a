import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Job } from '../core/job.ts';
import type { Store, StoredObject } from '../stores/store.ts';
import { jsonBytes, parseJson } from './checked-json.ts';
import { joinPath } from './layout.ts';

/** A path in a store: an object, or a folder of them. */
export class StorePath {
  constructor(
    readonly store: Store,
    readonly path: string,
  ) {}

  get url(): string {
    return this.store.url(this.path);
  }

  at(...parts: string[]): StorePath {
    return new StorePath(this.store, joinPath(this.path, ...parts));
  }

  /** A path of the store, as seen from this folder. */
  relative(path: string): string {
    return this.path === '' ? path : path.slice(this.path.length + 1);
  }

  /** Everything under this folder, by its path from here. */
  async list(): Promise<StoredObject[]> {
    const objects = await this.store.list(this.path);
    return objects.map(({ path, bytes }) => ({ path: this.relative(path), bytes }));
  }

  /** Deletes objects under this folder, and the directories that are then empty. Only for a folder of Luge's own. */
  async delete(paths: readonly string[]): Promise<void> {
    await this.store.delete(paths.map((path) => this.at(path).path));
    await this.store.prune?.(this.path);
  }

  /** Deletes everything under this folder, which must be Luge's own. */
  async empty(): Promise<void> {
    await this.delete((await this.list()).map(({ path }) => path));
  }

  /** Undefined if there is no such object. Throws `delivery-damaged` if it has changed since it was written. */
  async readJson<T>(): Promise<T | undefined> {
    const bytes = await this.store.get(this.path);
    return bytes && (parseJson(bytes, this.url) as T);
  }

  writeJson(value: unknown): Promise<void> {
    return this.store.put(this.path, jsonBytes(value));
  }

  /** False, with nothing written, if the object exists. */
  createJson(value: unknown): Promise<boolean> {
    return this.store.putIfAbsent(this.path, jsonBytes(value));
  }

  /** Makes the object a file in the job's scratch folder, and gives its path. */
  async download({ scratch, signal }: Job, label = 'object'): Promise<string> {
    const file = join(scratch, `${label}-${randomUUID()}`);
    await this.store.download(this.path, file, { signal });
    return file;
  }

  /** Copies without downloading. False, with nothing written, where the stores cannot. */
  async copyOnServer(target: StorePath, { signal }: Job): Promise<boolean> {
    if (target.store !== this.store)
      return target.store.copyFrom(this.store, this.path, target.path, { signal });
    await this.store.copy(this.path, target.path, { signal });
    return true;
  }

  /** Copies on the server where the stores can, and otherwise through the job's scratch folder. */
  async copyTo(target: StorePath, job: Job): Promise<void> {
    if (await this.copyOnServer(target, job)) return;
    const file = await this.download(job);
    await target.store.upload(target.path, file, { signal: job.signal });
    await rm(file);
  }
}

/** The first folder that holds an object. One that is listed may hold none, on a local disk or on Azure. */
export async function firstFilled(folders: readonly StorePath[]): Promise<StorePath | undefined> {
  for (const folder of folders) if ((await folder.list()).length > 0) return folder;
  return undefined;
}
