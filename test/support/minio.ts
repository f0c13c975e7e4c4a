import { CreateBucketCommand, S3Client } from '@aws-sdk/client-s3';
import { fromTemporaryCredentials } from '@aws-sdk/credential-providers';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { eventually } from './eventually.ts';
import { program } from './programs.ts';
import { sparePort } from './spare-port.ts';

const credentials = { accessKeyId: 'test-only-admin', secretAccessKey: 'test-only-minio-secret' };
const region = 'us-east-1';

/** Starts MinIO on a free loopback port. `env` adds to the server's environment. */
export async function startMinio(env = {}) {
  const minio = await program('minio', 'minio-server');
  const folder = mkdtempSync(join(tmpdir(), 'luge-minio-'));
  const address = `127.0.0.1:${await sparePort()}`;
  const flags = ['--quiet', '--address', address, '--certs-dir', join(folder, 'certs')];
  const server = spawn(minio, ['server', ...flags, join(folder, 'data')], {
    stdio: 'ignore',
    env: {
      PATH: process.env.PATH,
      HOME: folder,
      MINIO_ROOT_USER: credentials.accessKeyId,
      MINIO_ROOT_PASSWORD: credentials.secretAccessKey,
      MINIO_BROWSER: 'off',
      MINIO_UPDATE: 'off',
      ...env,
    },
  });
  const exited = once(server, 'exit');

  const endpoint = `http://${address}`;
  const client = new S3Client({ endpoint, region, credentials: { ...credentials }, forcePathStyle: true });
  await eventually(async () => {
    if (!(await fetch(`${endpoint}/minio/health/cluster`)).ok) throw new Error('MinIO is not ready.');
  });
  let buckets = 0;

  /** A connection's settings, for a user who is held to these statements of a real policy. */
  async function underPolicy(settings, Statement) {
    const { accessKeyId, secretAccessKey, sessionToken } = await fromTemporaryCredentials({
      params: {
        RoleArn: 'arn:aws:iam::123456789012:role/inbox',
        Policy: JSON.stringify({ Version: '2012-10-17', Statement }),
      },
      clientConfig: { endpoint, region, credentials: { ...credentials } },
    })();
    return { ...settings, accessKeyId, secretAccessKey, sessionToken };
  }

  return {
    endpoint,
    credentials: { ...credentials },
    /** The administrator's own client, to look at a bucket without going through Luge. */
    client,
    /** What a process needs to reach this server through the SDK's environment variables. */
    env: {
      AWS_ENDPOINT_URL: endpoint,
      AWS_REGION: region,
      AWS_ACCESS_KEY_ID: credentials.accessKeyId,
      AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
    },
    /** A new, empty bucket, as the settings of a connection. */
    async createBucket(bucket = `bucket-${++buckets}`) {
      await client.send(new CreateBucketCommand({ Bucket: bucket }));
      return { type: 's3' as const, bucket, endpoint, region, ...credentials };
    },
    underPolicy,
    /** The same, for a user who is granted only these actions on the bucket. */
    granted(settings, actions) {
      const Resource = [`arn:aws:s3:::${settings.bucket}`, `arn:aws:s3:::${settings.bucket}/*`];
      return underPolicy(settings, [
        { Effect: 'Allow', Action: actions.map((action) => `s3:${action}`), Resource },
      ]);
    },
    async stop() {
      client.destroy();
      server.kill('SIGKILL');
      await exited;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
