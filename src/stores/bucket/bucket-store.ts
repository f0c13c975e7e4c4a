import { createWriteStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { mapConcurrently } from '../../core/concurrency.ts';
import { isLugeError } from '../../core/errors.ts';
import type { Finding } from '../../core/finding.ts';
import { unlessAborted } from '../../system/unless-aborted.ts';
import { checkAccess } from '../check-access.ts';
import { unlessMissing } from '../missing-object.ts';
import { byPath, safePath } from '../safe-path.ts';
import type { Access, SignedUrl, Store, StoredObject, TransferOptions, WarehouseAccess } from '../store.ts';
import { bucketError } from './bucket-error.ts';
import type { Bucket, ObjectFacts, Page } from './bucket.ts';
import { emptyDirectories } from './empty-directories.ts';
import { reportingTo, retrying, unlessStalled } from './patience.ts';
import { timeoutOf, type BucketSettings } from './settings.ts';
import { WritePace } from './write-pace.ts';

interface Transfer extends TransferOptions {
  readonly file?: string;
}

/** Enough for as many workers that write one object at once, in about ten seconds. */
const throttledTries = 7;
const directoriesAtOnce = 500;

/** The objects under a prefix of any service's bucket. */
export class BucketStore implements Store {
  readonly warehouseAccess?: WarehouseAccess;
  private readonly isThrottled = (error: unknown): boolean => this.bucket.isThrottled?.(error) ?? false;
  private readonly pace = new WritePace(this.isThrottled);
  /** Learned from listings, as asking the account would take another permission. */
  private hasDirectories = false;

  constructor(
    private readonly bucket: Bucket,
    private readonly settings: BucketSettings & WarehouseAccess,
  ) {
    const { stage, storageIntegration, region } = settings;
    if (stage || storageIntegration) this.warehouseAccess = { stage, storageIntegration, region };
  }

  url(path: string): string {
    const key = this.keyOf(path);
    return key ? `${this.bucket.url}/${key}` : this.bucket.url;
  }

  get(path: string): Promise<Uint8Array | undefined> {
    return this.read(path, 0, buffer).catch(unlessMissing);
  }

  async tail(path: string, bytes: number): Promise<Uint8Array> {
    return this.read(path, Math.max(0, (await this.stat(path)).bytes - bytes), buffer);
  }

  signUrl(path: string, expiresAt: number): Promise<SignedUrl> {
    return this.at(path, (key) => this.bucket.signUrl(key, expiresAt));
  }

  put(path: string, bytes: Uint8Array): Promise<void> {
    return this.write(path, (key) => this.bucket.put(key, bytes, false));
  }

  putIfAbsent(path: string, bytes: Uint8Array): Promise<boolean> {
    return this.write(path, async (key) => {
      try {
        await this.bucket.put(key, bytes, true);
        return true;
      } catch (error) {
        if (this.bucket.isTaken(error)) return false;
        throw error;
      }
    });
  }

  upload(path: string, file: string, { signal }: TransferOptions = {}): Promise<void> {
    return this.write(path, (key, own) => this.bucket.upload(key, file, own), { signal, file });
  }

  async download(path: string, file: string, { signal }: TransferOptions = {}): Promise<void> {
    const save = async (chunks: AsyncIterable<Buffer>): Promise<void> => {
      // What is there may be a link to a local store's file, which must not be written through.
      await rm(file, { force: true });
      await pipeline(chunks, createWriteStream(file, { highWaterMark: 2 ** 20 }));
    };
    await this.read(path, 0, save, { signal, file });
  }

  copy(from: string, to: string, { signal }: TransferOptions = {}): Promise<void> {
    return this.copyObject(this, from, to, signal);
  }

  async copyFrom(
    source: Store,
    from: string,
    to: string,
    { signal }: TransferOptions = {},
  ): Promise<boolean> {
    if (!(source instanceof BucketStore) || source.bucket.service !== this.bucket.service) return false;
    try {
      await this.copyObject(source, from, to, signal);
      return true;
    } catch (error) {
      if (signal?.aborted || isLugeError(error, 'unavailable') || isLugeError(error, 'not-found'))
        throw error;
      // Most likely this store's credentials cannot read the source. An upload will meet any other cause too.
      return false;
    }
  }

  async list(folder: string): Promise<StoredObject[]> {
    const root = this.prefixOf('');
    return (await this.pages(folder))
      .flatMap((page) => page.objects)
      .filter(({ path }) => !path.endsWith('/')) // The markers that consoles make for folders.
      .map(({ path, bytes }) => ({ path: path.slice(root.length), bytes }))
      .sort(byPath);
  }

  async folders(folder: string): Promise<string[]> {
    const prefix = this.prefixOf(folder);
    const keys = new Set((await this.pages(folder, '/')).flatMap((page) => page.folders));
    return [...keys].flatMap((key) => key.slice(prefix.length, -1) || []).sort();
  }

  async delete(paths: readonly string[]): Promise<void> {
    await mapConcurrently(paths, 16, (path) =>
      this.write(path, (key) => this.bucket.delete(key)).catch(unlessMissing),
    );
  }

  async prune(folder: string): Promise<void> {
    if (!this.hasDirectories) return;
    try {
      const pages = await this.pages(folder);
      for (const round of emptyDirectories(this.keyOf(folder), pages, directoriesAtOnce))
        await mapConcurrently(round, 16, async (key) => this.bucket.removeDirectory?.(key));
    } catch {
      // What is left holds nothing, and the next call finds it again.
    }
  }

  async checksum(path: string): Promise<string> {
    return (await this.stat(path)).checksum;
  }

  async check(folder: string, access: Access): Promise<Finding[]> {
    const findings = await checkAccess(this, folder, access, this.bucket.permissions);
    if (access !== 'full' || findings.some(({ level }) => level === 'error')) return findings;
    return [...findings, ...((await this.bucket.warnings?.(this.keyOf(`${folder}/_luge/check`))) ?? [])];
  }

  close(): Promise<void> {
    return Promise.resolve(this.bucket.close?.());
  }

  private keyOf(path: string): string {
    return safePath(this.settings.prefix ?? '', path);
  }

  private prefixOf(folder: string): string {
    const key = this.keyOf(folder);
    return key && `${key}/`;
  }

  private async at<T>(
    path: string,
    work: (key: string, signal?: AbortSignal) => Promise<T>,
    { signal, file }: Transfer = {},
  ): Promise<T> {
    try {
      signal?.throwIfAborted();
      // A signal of its own, as Node warns when many requests listen to the job's.
      const own = signal && AbortSignal.any([signal]);
      return await retrying(this.isThrottled, own, () => work(this.keyOf(path), own), throttledTries);
    } catch (error) {
      signal?.throwIfAborted();
      throw bucketError(error, this.bucket, this.url(path), file);
    }
  }

  private write<T>(
    path: string,
    work: (key: string, signal?: AbortSignal) => Promise<T>,
    transfer?: Transfer,
  ): Promise<T> {
    return this.at(path, (key, own) => this.pace.write(key, own, () => work(key, own)), transfer);
  }

  private stat(path: string, signal?: AbortSignal): Promise<ObjectFacts> {
    return this.at(path, (key, own) => unlessAborted(this.bucket.stat(key), own), { signal });
  }

  private async copyObject(
    source: BucketStore,
    from: string,
    to: string,
    signal?: AbortSignal,
  ): Promise<void> {
    const object = await source.stat(from, signal);
    try {
      await this.write(to, (key, own) => this.bucket.copy(source.bucket, object, key, own), { signal });
    } catch (error) {
      // Another attempt may just have moved the original, and Azure reports that as it does a firewall.
      await source.stat(from, signal);
      throw error;
    }
  }

  /** No SDK retries a reply that breaks off midway, so this starts it again. */
  private read<T>(
    path: string,
    start: number,
    consume: (chunks: AsyncIterable<Buffer>) => Promise<T>,
    transfer: Transfer = {},
  ): Promise<T> {
    const readOnce = (key: string): Promise<T> =>
      unlessStalled(timeoutOf(this.settings), transfer.signal, async (watch) => {
        const body = await this.bucket.read(key, start, watch.signal);
        try {
          return await pipeline(body, reportingTo(watch), consume, { signal: watch.signal });
        } finally {
          body.destroy();
        }
      });
    const isPassing = (error: unknown): boolean =>
      bucketError(error, this.bucket, path, transfer.file).code === 'unavailable';
    return this.at(path, (key, own) => retrying(isPassing, own, () => readOnce(key)), transfer);
  }

  private pages(folder: string, delimiter?: '/'): Promise<Page[]> {
    return this.at(folder, async () => {
      const pages: Page[] = [];
      // A page may be short or even empty, and still not be the last.
      do pages.push(await this.bucket.page(this.prefixOf(folder), delimiter, pages.at(-1)?.next));
      while (pages.at(-1)?.next);
      this.hasDirectories ||= pages.some(({ directories = [] }) => directories.length > 0);
      return pages;
    });
  }
}
