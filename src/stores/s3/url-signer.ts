import { GetObjectCommand, HeadBucketCommand, S3Client, type S3ServiceException } from '@aws-sdk/client-s3';
import type { SignedUrl } from '../store.ts';
import { compatibleEndpoint } from './s3-client.ts';
import type { S3Settings } from './settings.ts';

/** Signs URLs for the objects of one bucket. */
export class UrlSigner {
  private regional?: Promise<S3Client>;

  constructor(
    private readonly client: S3Client,
    private readonly settings: S3Settings,
  ) {}

  async sign(Key: string, wanted: number): Promise<SignedUrl> {
    const { getSignedUrl } = await import('@aws-sdk/s3-request-presigner');
    const client = await (this.regional ??= this.inBucketsRegion().catch((error: unknown) => {
      this.regional = undefined;
      throw error;
    }));
    // A URL ends with the session that signed it.
    const { expiration } = await client.config.credentials();
    const expiresAt = Math.min(wanted, expiration?.getTime() ?? Infinity);
    const expiresIn = Math.ceil((expiresAt - Date.now()) / 1000);
    const command = new GetObjectCommand({ Bucket: this.settings.bucket, Key });
    return { url: await getSignedUrl(client, command, { expiresIn }), expiresAt };
  }

  /** Amazon redirects Luge's own requests to the bucket's region, but a URL must be signed for it. */
  private async inBucketsRegion(): Promise<S3Client> {
    const { client, settings } = this;
    if (compatibleEndpoint(settings)) return client;
    const region = await bucketRegion(client, settings.bucket);
    if (!region || region === (await client.config.region())) return client;
    const { credentials, forcePathStyle } = client.config;
    return new S3Client({ region, credentials, forcePathStyle, endpoint: settings.endpoint });
  }
}

/** A refusal names it too, so this needs no grant. */
export async function bucketRegion(client: S3Client, Bucket: string): Promise<string | undefined> {
  try {
    return (await client.send(new HeadBucketCommand({ Bucket }))).BucketRegion;
  } catch (error) {
    const { $response: reply } = error as S3ServiceException;
    if (!reply || reply.statusCode >= 500) throw error;
    return reply.headers['x-amz-bucket-region'];
  }
}
