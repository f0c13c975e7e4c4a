import { ListObjectsV2Command, PutObjectCommand } from '@aws-sdk/client-s3';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import { useSnowflake } from '../connectors/snowflake/account.ts';
import { startMinio } from '../support/minio.ts';
import { changedIn, deepCheck, direct, expectPassed, failures } from './deep-check.ts';

let minio;
beforeAll(async () => (minio = await startMinio()));
afterAll(() => minio.stop());

const snowflake = useSnowflake({
  putObject(url, file) {
    const [, Bucket, Key] = /^s3:\/\/([^/]+)\/(.*)$/s.exec(url);
    return minio.client.send(new PutObjectCommand({ Bucket, Key, Body: readFileSync(file) }));
  },
});
afterEach(() => void Object.assign(snowflake.account, { roundsFloats: false, marksTimestampsUtc: false }));

async function check(role, others = {}) {
  const { connection } = await snowflake.createDatabase();
  const held = () => [
    snowflake.account.schemas.size,
    snowflake.account.objects.size,
    snowflake.stagedFiles(),
  ];
  const before = held();
  const findings = await deepCheck(role, { warehouse: connection, ...others }, 'scratch');
  expect(held()).toEqual(before);
  return findings;
}

test('Snowflake passes as a source, by both paths and every method', async () => {
  const bucket = await minio.createBucket();
  const earlier = snowflake.account.queries.length;
  const findings = await check('source', { out: { ...bucket, storageIntegration: 'lake' } });
  expectPassed(findings, 13);
  const sent = snowflake.account.queries.slice(earlier).map(({ sql }) => sql);
  expect(sent).toContainEqual(expect.stringMatching(/WHERE CAST\(MD5_NUMBER_LOWER64.* IN \(/s));
  expect(direct(findings)).toEqual(
    ['full', 'append', 'update-append', 'change-tracking'].map(
      (method) => `types of the direct path, ${method}`,
    ),
  );
  expect((await minio.client.send(new ListObjectsV2Command({ Bucket: bucket.bucket }))).KeyCount).toBe(0);
});

test('a direct path that Snowflake refuses fails its trials, though the worker brings their rows', async () => {
  const out = { ...(await minio.createBucket()), storageIntegration: 'absent' };
  const failed = failures(await check('source', { out }));
  expect(failed['types of the direct path, full']).toMatch(/ABSENT/);
  expect(failed).not.toHaveProperty(['every type, full']);
});

test('a direct path whose files have another type is a warning that names the type', async () => {
  snowflake.account.marksTimestampsUtc = true;
  const findings = await check('source', {
    out: { ...(await minio.createBucket()), storageIntegration: 'lake' },
  });
  expect([failures(findings), direct(findings)]).toEqual([{}, []]);
  expect(findings[0]).toMatchObject({
    level: 'warning',
    message: expect.stringContaining('TIMESTAMP_NTZ(3)'),
  });
});

test('Snowflake passes as a target', async () => expectPassed(await check('target'), 7));

test.each([
  ['source', 'FLOAT', 12],
  ['target', 'FLOAT, DOUBLE', 7],
])('a %s that rounds a %s fails every trial that has one', async (role, type, trials) => {
  snowflake.account.roundsFloats = true;
  expect(Object.values(failures(await check(role)))).toEqual(Array(trials).fill(changedIn(type)));
});
