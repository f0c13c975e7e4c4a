import type {
  BlobItem,
  BlockBlobClient,
  ContainerClient,
  ContainerListBlobHierarchySegmentResponse,
} from '@azure/storage-blob';
import { randomUUID } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { mapConcurrently } from '../../core/concurrency.ts';
import { BucketStore } from '../bucket/bucket-store.ts';
import type { Bucket, ObjectFacts, Page } from '../bucket/bucket.ts';
import { withFilePart } from '../bucket/file-parts.ts';
import { unlessStalled } from '../bucket/patience.ts';
import { rangesOf, type Range } from '../bucket/ranges.ts';
import { timeoutOf } from '../bucket/settings.ts';
import type { Permissions } from '../check-access.ts';
import type { SignedUrl, Store } from '../store.ts';
import { signIn, type Account } from './account.ts';
import { codeOf, diagnose } from './azure-error.ts';
import type { AzureSettings } from './settings.ts';

const uploadBlockBytes = 8 * 2 ** 20;
const copyBlockBytes = 64 * 2 ** 20;
const mostBlocks = 50_000;
const largestWholeCopy = 256 * 2 ** 20;
/** A copy gets another ETag, so it carries the checksum of its original in this metadata. */
const checksumKey = 'luge_checksum';

export async function openAzure(settings: AzureSettings): Promise<Store> {
  return new BucketStore(new AzureBucket(await signIn(settings), settings), settings);
}

class AzureBucket implements Bucket {
  readonly url: string;
  readonly service: string;
  readonly permissions: Permissions = {
    list: 'blobs/read (in a SAS, List)',
    read: 'blobs/read (in a SAS, Read)',
    write: 'blobs/write (in a SAS, Write)',
    replace: 'blobs/write (in a SAS, Write)',
    delete: 'blobs/delete (in a SAS, Delete)',
  };
  readonly loginHint = 'Check the key, the SAS token and its expiry, or the Azure sign-in where Luge runs.';
  readonly diagnose = diagnose;
  private readonly container: ContainerClient;

  constructor(
    private readonly account: Account,
    private readonly settings: AzureSettings,
  ) {
    this.container = account.client.getContainerClient(settings.container);
    const { host } = new URL(this.container.url);
    const [, cloud] = /\.blob\.(core\..+)/.exec(host) ?? [];
    this.url = cloud ? `azure://${host}/${settings.container}` : `azure://${settings.container}`;
    this.service = `azure ${cloud ?? host}`;
  }

  isTaken(error: unknown): boolean {
    return ['BlobAlreadyExists', 'ConditionNotMet'].includes(codeOf(error));
  }

  async stat(key: string): Promise<ObjectFacts> {
    const properties = await this.send((options) => this.blob(key).getProperties(options));
    const { contentLength: bytes = 0, etag: revision = '', contentMD5, metadata } = properties;
    const own = contentMD5
      ? `md5:${Buffer.from(contentMD5).toString('hex')}`
      : `etag:${revision.replaceAll('"', '')}`;
    return { key, bytes, revision, checksum: metadata?.[checksumKey] ?? own };
  }

  async read(key: string, start: number, abortSignal: AbortSignal): Promise<Readable> {
    return (await this.blob(key).download(start, undefined, { abortSignal })).readableStreamBody as Readable;
  }

  async signUrl(key: string, expiresAt: number): Promise<SignedUrl> {
    return { url: await this.account.sign(this.blob(key), expiresAt), expiresAt };
  }

  async page(prefix: string, delimiter?: '/', continuationToken?: string): Promise<Page> {
    const page = await this.send(async ({ abortSignal }) => {
      const options = { prefix, includeMetadata: true, abortSignal };
      const listing = delimiter
        ? this.container.listBlobsByHierarchy(delimiter, options)
        : this.container.listBlobsFlat(options);
      return (await listing.byPage({ continuationToken }).next())
        .value as ContainerListBlobHierarchySegmentResponse;
    });
    const { blobItems, blobPrefixes = [] } = page.segment;
    return {
      objects: blobItems
        .filter((item) => !isDirectory(item))
        .map(({ name, properties }) => ({ path: name, bytes: properties.contentLength ?? 0 })),
      folders: blobPrefixes.map(({ name }) => name),
      directories: blobItems.filter(isDirectory).map(({ name }) => name),
      next: page.continuationToken,
    };
  }

  async put(key: string, bytes: Uint8Array, ifAbsent: boolean, signal?: AbortSignal): Promise<void> {
    const conditions = ifAbsent ? { ifNoneMatch: '*' } : {};
    await this.send(
      (options) => this.blob(key).upload(streamed(bytes), bytes.length, { ...options, conditions }),
      signal,
    );
  }

  async upload(key: string, file: string, signal?: AbortSignal): Promise<void> {
    const { size: bytes } = await stat(file);
    if (bytes <= uploadBlockBytes) {
      await withFilePart(file, { start: 0, bytes }, signal, (body) => this.put(key, body, false, signal));
      return;
    }
    await this.writeInBlocks(key, rangesOf(bytes, uploadBlockBytes, mostBlocks), {}, signal, (id, range) =>
      withFilePart(file, range, signal, (body) =>
        this.send((options) => this.blob(key).stageBlock(id, streamed(body), body.length, options), signal),
      ),
    );
  }

  // Not Copy Blob, which shows readers an empty blob for as long as it runs.
  async copy(source: this, original: ObjectFacts, key: string, signal?: AbortSignal): Promise<void> {
    const metadata = { [checksumKey]: original.checksum };
    const sourceConditions = { ifMatch: original.revision };
    // The service cannot copy an empty blob whole, but a list of no blocks makes one.
    if (original.bytes > 0 && original.bytes <= largestWholeCopy) {
      await this.send(async (options) => {
        const { url, sourceAuthorization } = await source.account.lend(source.blob(original.key));
        await this.blob(key).syncCopyFromURL(url, {
          ...options,
          metadata,
          sourceConditions,
          sourceAuthorization,
        });
      }, signal);
      return;
    }
    const ranges = rangesOf(original.bytes, copyBlockBytes, mostBlocks);
    await this.writeInBlocks(key, ranges, metadata, signal, (id, { start, bytes }) =>
      this.send(async (options) => {
        const { url, sourceAuthorization } = await source.account.lend(source.blob(original.key));
        await this.blob(key).stageBlockFromURL(id, url, start, bytes, { ...options, sourceAuthorization });
      }, signal),
    );
  }

  async delete(key: string): Promise<void> {
    await this.send((options) => this.blob(key).delete({ ...options, deleteSnapshots: 'include' }));
  }

  // The service refuses this for a directory if it is asked to delete snapshots too.
  async removeDirectory(key: string): Promise<void> {
    await this.send((options) => this.blob(key).delete(options)).catch((error: unknown) => {
      if (!['BlobNotFound', 'DirectoryIsNotEmpty'].includes(codeOf(error))) throw error;
    });
  }

  private blob(key: string): BlockBlobClient {
    return this.container.getBlockBlobClient(key);
  }

  private send<T>(request: (options: RequestOptions) => Promise<T>, signal?: AbortSignal): Promise<T> {
    return unlessStalled(timeoutOf(this.settings), signal, (watch) =>
      request({ abortSignal: watch.signal, onProgress: watch.progress }),
    );
  }

  /** Blocks are invisible until their list is committed, and the service drops those that never are. */
  private async writeInBlocks(
    key: string,
    ranges: readonly Range[],
    metadata: Record<string, string>,
    signal: AbortSignal | undefined,
    stage: (id: string, range: Range) => Promise<unknown>,
  ): Promise<void> {
    const ids = await mapConcurrently(ranges, 4, async (range) => {
      const id = btoa(randomUUID());
      await stage(id, range);
      return id;
    });
    await this.send((options) => this.blob(key).commitBlockList(ids, { ...options, metadata }), signal);
  }
}

/** An account with a hierarchical namespace lists its directories as blobs with this mark. */
function isDirectory({ metadata }: BlobItem): boolean {
  return metadata?.hdi_isfolder === 'true';
}

/** The SDK reports a buffer's progress all at once, and a slow line would then look like a stalled one. */
function streamed(body: Uint8Array): () => Readable {
  const slices = rangesOf(body.length, 2 ** 18, Infinity).map(({ start, bytes }) =>
    body.subarray(start, start + bytes),
  );
  return () => Readable.from(slices, { objectMode: false });
}

interface RequestOptions {
  readonly abortSignal: AbortSignal;
  readonly onProgress: () => void;
}
