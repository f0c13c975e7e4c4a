import type { Bucket as SdkBucket, File, FileMetadata } from '@google-cloud/storage';
import { createHash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { LugeError, messageOf } from '../../core/errors.ts';
import { unlessAborted } from '../../system/unless-aborted.ts';
import { BucketStore } from '../bucket/bucket-store.ts';
import type { Bucket, ObjectFacts, Page } from '../bucket/bucket.ts';
import { timeoutOf } from '../bucket/settings.ts';
import type { Permissions } from '../check-access.ts';
import { missingObject } from '../missing-object.ts';
import type { SignedUrl, Store } from '../store.ts';
import { createClient, isEmulated } from './gcs-client.ts';
import { diagnose, statusOf } from './gcs-error.ts';
import type { GcsSettings } from './settings.ts';
import { readObject, uploadFile } from './transfers.ts';

interface Listing {
  readonly items?: readonly FileMetadata[];
  readonly prefixes?: readonly string[];
  readonly nextPageToken?: string;
}

export async function openGcs(settings: GcsSettings): Promise<Store> {
  const bucket = (await createClient(settings)).bucket(settings.bucket);
  return new BucketStore(new GcsBucket(bucket, settings), settings);
}

class GcsBucket implements Bucket {
  readonly url: string;
  readonly service: string;
  readonly permissions: Permissions = {
    list: 'storage.objects.list',
    read: 'storage.objects.get',
    write: 'storage.objects.create',
    replace: 'storage.objects.delete',
    delete: 'storage.objects.delete',
  };
  readonly loginHint =
    'Check "keyFile" or "credentials", or the Application Default Credentials where Luge runs.';
  readonly diagnose = diagnose;

  constructor(
    private readonly bucket: SdkBucket,
    private readonly settings: GcsSettings,
  ) {
    this.url = `gs://${bucket.name}`;
    this.service = `gcs ${bucket.storage.apiEndpoint}`;
  }

  isTaken(error: unknown): boolean {
    return statusOf(error) === 412;
  }

  isThrottled(error: unknown): boolean {
    return statusOf(error) === 429;
  }

  async stat(key: string): Promise<ObjectFacts> {
    const [{ size, crc32c = '', generation }] = await this.explained(
      key,
      this.bucket.file(key).getMetadata(),
    );
    const checksum = `crc32c:${Buffer.from(crc32c, 'base64').toString('hex')}`;
    return { key, bytes: Number(size), checksum, revision: String(generation) };
  }

  read(key: string, start: number, signal: AbortSignal): Promise<Readable> {
    return this.explained(key, readObject(this.bucket.file(key), start, signal));
  }

  async signUrl(key: string, expiresAt: number): Promise<SignedUrl> {
    const refusal = (cause: string): LugeError =>
      new LugeError(
        'unsupported',
        `Could not sign a URL for ${this.url}: ${cause}`,
        'Use a service account\'s key, or grant the service account "iam.serviceAccounts.signBlob" on itself.',
      );
    if (isEmulated(this.settings)) throw refusal('the connection has no credentials.');
    try {
      const [url] = await this.bucket
        .file(key)
        .getSignedUrl({ version: 'v4', action: 'read', expires: expiresAt });
      return { url, expiresAt };
    } catch (error) {
      throw (error as Error).name === 'SigningError' ? refusal(messageOf(error)) : error;
    }
  }

  async page(prefix: string, delimiter?: '/', pageToken?: string): Promise<Page> {
    const query = { prefix, ...(delimiter && { delimiter }), ...(pageToken && { pageToken }) };
    const [, , reply] = await this.bucket.getFiles({ ...query, autoPaginate: false });
    const { items = [], prefixes = [], nextPageToken } = reply as Listing;
    const objects = items.map(({ name = '', size }) => ({ path: name, bytes: Number(size) }));
    return { objects, folders: prefixes, next: nextPageToken };
  }

  put(key: string, bytes: Uint8Array, ifAbsent: boolean): Promise<void> {
    return this.newObject(key).save(bytes, {
      resumable: false,
      // Given the hash, the service refuses damaged bytes. The SDK's check would delete them once visible.
      validation: false,
      metadata: { md5Hash: createHash('md5').update(bytes).digest('base64') },
      preconditionOpts: ifAbsent ? { ifGenerationMatch: 0 } : undefined,
    });
  }

  async upload(key: string, file: string, signal?: AbortSignal): Promise<void> {
    const { size: bytes } = await stat(file);
    if (bytes === 0) await this.put(key, new Uint8Array(), false);
    else await uploadFile(this.newObject(key), { file, bytes }, timeoutOf(this.settings), signal);
  }

  async copy(source: this, original: ObjectFacts, key: string, signal?: AbortSignal): Promise<void> {
    // Through this bucket's client, as the credentials that write the copy also read the original.
    const from = this.bucket.storage
      .bucket(source.bucket.name)
      .file(original.key, { generation: original.revision });
    await unlessAborted(from.copy(this.newObject(key)), signal);
  }

  async delete(key: string): Promise<void> {
    await this.explained(key, this.bucket.file(key).delete());
  }

  private newObject(key: string): File {
    return this.bucket.file(key, { kmsKeyName: this.settings.kmsKeyName });
  }

  /** Only its wording says what a 404 is about. Where that is unfamiliar, a listing shows if the bucket exists. */
  private async explained<T>(key: string, request: Promise<T>): Promise<T> {
    try {
      return await request;
    } catch (error) {
      if (statusOf(error) !== 404 || diagnose(error).fault !== 'refused') throw error;
      await this.page(key, '/');
      throw missingObject(`${this.url}/${key}`);
    }
  }
}
