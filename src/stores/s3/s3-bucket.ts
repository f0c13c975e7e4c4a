import {
  AbortMultipartUploadCommand,
  CopyObjectCommand,
  DeleteObjectCommand,
  GetObjectCommand,
  HeadObjectCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  UploadPartCommand,
  UploadPartCopyCommand,
  type CreateMultipartUploadRequest,
  type S3Client,
} from '@aws-sdk/client-s3';
import { stat } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import type { Finding } from '../../core/finding.ts';
import type { AddressGuard } from '../../system/address-guard.ts';
import { BucketStore } from '../bucket/bucket-store.ts';
import type { Bucket, ObjectFacts, Page } from '../bucket/bucket.ts';
import { withFilePart } from '../bucket/file-parts.ts';
import { retrying } from '../bucket/patience.ts';
import type { Permissions } from '../check-access.ts';
import { missingObject } from '../missing-object.ts';
import type { SignedUrl, Store } from '../store.ts';
import { writeInParts } from './multipart.ts';
import { compatibleEndpoint, createClient } from './s3-client.ts';
import { diagnose, statusOf } from './s3-error.ts';
import type { S3Settings } from './settings.ts';
import { UrlSigner } from './url-signer.ts';

const uploadPartBytes = 8 * 2 ** 20;
/** One request could copy 5 GB, but parts copy side by side, and each ends well within the timeout. */
const copyPartBytes = 64 * 2 ** 20;
/** A copy may get another ETag, so it carries the checksum of its original in this metadata. */
const checksumKey = 'luge-checksum';

export async function openS3(settings: S3Settings, guard?: AddressGuard): Promise<Store> {
  const client = await createClient(settings, guard);
  return new BucketStore(new S3Bucket(client, settings), {
    ...settings,
    region: await client.config.region(),
  });
}

class S3Bucket implements Bucket {
  readonly url: string;
  readonly service: string;
  readonly permissions: Permissions;
  readonly loginHint = 'Check "accessKeyId" and "secretAccessKey", or the AWS credentials where Luge runs.';
  readonly diagnose = diagnose;
  private readonly signer: UrlSigner;

  constructor(
    private readonly client: S3Client,
    private readonly settings: S3Settings,
  ) {
    this.url = `s3://${settings.bucket}`;
    this.service = `s3 ${compatibleEndpoint(settings) ?? 'aws'}`;
    this.permissions = permissionsFor(settings);
    this.signer = new UrlSigner(client, settings);
  }

  isTaken(error: unknown): boolean {
    return statusOf(error) === 412;
  }

  /** Amazon's own answer is a 503, which the SDK deals with. */
  isThrottled(error: unknown): boolean {
    return statusOf(error) === 429;
  }

  async stat(key: string): Promise<ObjectFacts> {
    const head = await this.client.send(new HeadObjectCommand(this.at(key))).catch(async (error: unknown) => {
      // A reply to HEAD has no body, so only a GET tells a missing bucket from a missing object.
      if (statusOf(error)) (await this.read(key, 0)).destroy();
      throw error;
    });
    const { ContentLength: bytes = 0, ETag: revision = '', Metadata } = head;
    return {
      key,
      bytes,
      revision,
      checksum: Metadata?.[checksumKey] ?? `etag:${revision.replaceAll('"', '')}`,
    };
  }

  async read(key: string, start: number, abortSignal?: AbortSignal): Promise<Readable> {
    const command = new GetObjectCommand({ ...this.at(key), Range: start ? `bytes=${start}-` : undefined });
    try {
      return (await this.client.send(command, { abortSignal })).Body as Readable;
    } catch (error) {
      const absent = diagnose(error).fault === 'denied' && (await this.isUnlisted(key).catch(() => false));
      throw absent ? missingObject(`${this.url}/${key}`) : error;
    }
  }

  signUrl(key: string, expiresAt: number): Promise<SignedUrl> {
    return this.signer.sign(key, expiresAt);
  }

  async page(Prefix: string, Delimiter?: '/', ContinuationToken?: string): Promise<Page> {
    const request = { Bucket: this.settings.bucket, Prefix, Delimiter, ContinuationToken };
    const page = await this.client.send(new ListObjectsV2Command(request));
    return {
      objects: (page.Contents ?? []).map(({ Key = '', Size = 0 }) => ({ path: Key, bytes: Size })),
      folders: (page.CommonPrefixes ?? []).flatMap((folder) => folder.Prefix ?? []),
      next: page.IsTruncated ? page.NextContinuationToken : undefined,
    };
  }

  async put(key: string, Body: Uint8Array, ifAbsent: boolean): Promise<void> {
    const request = { ...this.newObject(key), Body, IfNoneMatch: ifAbsent ? '*' : undefined };
    // 409 is a race with a write that may yet fail, so it does not mean that the key is taken.
    const raced = (error: unknown): boolean => statusOf(error) === 409;
    await retrying(raced, undefined, () => this.client.send(new PutObjectCommand(request)));
  }

  async upload(key: string, file: string, signal?: AbortSignal): Promise<void> {
    const { size: bytes } = await stat(file);
    const object = this.newObject(key);
    const options = { abortSignal: signal };
    if (bytes <= uploadPartBytes) {
      await withFilePart(file, { start: 0, bytes }, signal, (Body) =>
        this.client.send(new PutObjectCommand({ ...object, Body }), options),
      );
      return;
    }
    const addsChecksums = (await this.client.config.requestChecksumCalculation()) === 'WHEN_SUPPORTED';
    await writeInParts(this.client, {
      object: { ...object, ChecksumAlgorithm: addsChecksums ? 'CRC32' : undefined },
      bytes,
      partBytes: uploadPartBytes,
      signal,
      writePart: (part, range) =>
        withFilePart(file, range, signal, (Body) =>
          this.client.send(new UploadPartCommand({ ...part, Body }), options),
        ),
    });
  }

  async copy(source: this, original: ObjectFacts, key: string, signal?: AbortSignal): Promise<void> {
    const object = { ...this.newObject(key), Metadata: { [checksumKey]: original.checksum } };
    const from = {
      CopySource: [source.settings.bucket, ...original.key.split('/')].map(encodeURIComponent).join('/'),
      CopySourceIfMatch: original.revision,
    };
    const options = { abortSignal: signal };
    if (original.bytes <= copyPartBytes) {
      await this.client.send(
        new CopyObjectCommand({ ...object, ...from, MetadataDirective: 'REPLACE' }),
        options,
      );
      return;
    }
    await writeInParts(this.client, {
      object,
      bytes: original.bytes,
      partBytes: copyPartBytes,
      signal,
      writePart: async (part, { start, bytes }) => {
        const request = { ...part, ...from, CopySourceRange: `bytes=${start}-${start + bytes - 1}` };
        return (await this.client.send(new UploadPartCopyCommand(request), options)).CopyPartResult;
      },
    });
  }

  // One by one, as DeleteObjects must carry a checksum on which compatible stores do not agree.
  async delete(key: string): Promise<void> {
    await this.client.send(new DeleteObjectCommand(this.at(key)));
  }

  async warnings(key: string): Promise<Finding[]> {
    const denied = await this.client
      .send(new AbortMultipartUploadCommand({ ...this.at(key), UploadId: 'none' }))
      .then(
        () => false,
        (error: unknown) => diagnose(error).fault === 'denied',
      );
    const message = `Missing s3:AbortMultipartUpload, so an interrupted upload leaves its parts in ${this.url}.`;
    return denied ? [{ level: 'warning', message, hint: 'Grant it, as such parts are billed.' }] : [];
  }

  close(): void {
    this.client.destroy();
  }

  /** Where ListBucket is limited to a prefix, S3 may answer 403 for a key that is merely missing. */
  private async isUnlisted(key: string): Promise<boolean> {
    const { objects, next } = await this.page(key, '/');
    return !next && !objects.some(({ path }) => path === key);
  }

  private at(key: string): { Bucket: string; Key: string } {
    return { Bucket: this.settings.bucket, Key: key };
  }

  /** Every kind of write starts from this. A copy inherits neither the key nor the ACL of its original. */
  private newObject(key: string): CreateMultipartUploadRequest {
    const { acl, kmsKeyId } = this.settings;
    return {
      ...this.at(key),
      ACL: acl,
      ...(kmsKeyId && { ServerSideEncryption: 'aws:kms', SSEKMSKeyId: kmsKeyId }),
    };
  }
}

function permissionsFor({ acl, kmsKeyId }: S3Settings): Permissions {
  const anyOf = (...names: (string | undefined)[]): string => names.filter(Boolean).join(' or ');
  const write = anyOf('s3:PutObject', acl && 's3:PutObjectAcl', kmsKeyId && 'kms:GenerateDataKey');
  const read = anyOf('s3:GetObject', kmsKeyId && 'kms:Decrypt');
  return { list: 's3:ListBucket', read, write, replace: write, delete: 's3:DeleteObject' };
}
