import { S3Client } from '@aws-sdk/client-s3';
import { ContainerSASPermissions } from '@azure/storage-blob';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { bucketRegion } from '../../src/stores/s3/url-signer.ts';
import { bytesOf, failure, open } from '../stores/fixtures.ts';
import { startAzurite } from '../support/azurite.ts';
import { startGcs } from '../support/gcs/server.ts';
import { signingCredentials } from '../support/gcs/signed-urls.ts';
import { startMinio } from '../support/minio.ts';
import { statusOf } from './served.ts';

let minio, gcs, azurite;

beforeAll(async () => {
  [minio, gcs, azurite] = await Promise.all([startMinio(), startGcs(), startAzurite()]);
});
afterAll(() => Promise.all([minio, gcs, azurite].map((server) => server?.stop())));

const inAnHour = () => Date.now() + 3_600_000;

test.each([
  ['S3', () => minio.createBucket(), () => ({})],
  ['GCS', () => gcs.createBucket(), () => ({ credentials: signingCredentials() })],
  ['Azure', () => azurite.createContainer(), () => ({})],
])('a URL of %s reads one object, and does nothing else', async (_, create, signIn) => {
  const settings = { ...(await create()), prefix: 'für a+b' };
  const store = await open(settings);
  for (const name of ['mine', 'theirs']) await store.put(`50% #1/${name}`, bytesOf(name));
  const { url } = await (await open({ ...settings, ...signIn() })).signUrl('50% #1/mine', inAnHour());

  expect(await (await fetch(url, { headers: { range: 'bytes=1-2' } })).text()).toBe('in');
  expect(await statusOf(url.replace('mine?', 'theirs?'))).toBe(403);
  expect(await statusOf(url, { method: 'DELETE' })).toBe(403);
});

test("an S3 URL says that it ends with its role's session", async () => {
  const store = await open({
    ...(await minio.createBucket()),
    roleArn: 'arn:aws:iam::123456789012:role/luge',
  });
  await store.put('file', bytesOf('x'));
  const { url, expiresAt } = await store.signUrl('file', Date.now() + 86_400_000);
  expect(expiresAt).toBeLessThanOrEqual(inAnHour());
  expect(await statusOf(url)).toBe(200);
});

test("a bucket's region is taken from a refusal too", async () => {
  const headers = { 'x-amz-bucket-region': 'eu-west-1' };
  const requestHandler = { handle: async () => ({ response: { statusCode: 403, headers } }) } as any;
  const { endpoint, credentials } = minio;
  const client = new S3Client({ endpoint, region: 'us-east-1', credentials, requestHandler });
  expect(await bucketRegion(client, 'exports')).toBe('eu-west-1');
});

test('a connection that cannot sign says so, and never hands out its own SAS token', async () => {
  const { accountKey, ...settings } = await azurite.createContainer();
  const permissions = ContainerSASPermissions.parse('rwdl');
  const container = azurite.client.getContainerClient(settings.container);
  const sasToken = new URL(await container.generateSasUrl({ permissions, expiresOn: new Date(inAnHour()) }))
    .search;
  for (const store of [await open({ ...settings, sasToken }), await open(gcs.createBucket())])
    await expect(store.signUrl('file', inAnHour())).rejects.toMatchObject(
      failure('unsupported', /sign a URL/),
    );
});
