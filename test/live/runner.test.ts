import { expect, test } from '@jest/globals';
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { useSnowflake } from '../connectors/snowflake/account.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';

const snowflake = useSnowflake();
const none = { LUGE_LIVE_SNOWFLAKE: '', LUGE_LIVE_BIGQUERY: '', LUGE_LIVE_REDSHIFT: '' };

const testLive = (accounts, ...args) =>
  promisify(execFile)(process.execPath, ['scripts/test-live.js', ...args], {
    env: { ...process.env, ...none, ...accounts },
  });

test('with no account named, the live tests say so and do not pass', async () => {
  await expect(testLive({})).rejects.toMatchObject({
    code: 2,
    stdout: expect.stringContaining('Nothing was tested'),
  });
});

test('the live tests run on the account that is named, leave nothing in it, and say what they skipped', async () => {
  const { connection } = await snowflake.createDatabase();
  const file = join(temporaryFolder(), 'snowflake.json');
  writeFileSync(file, JSON.stringify({ connections: { warehouse: connection } }));
  const { stdout, stderr } = await testLive(
    { LUGE_LIVE_SNOWFLAKE: file },
    '-t',
    'reinserted keys|did not create|as a target, under type1',
  );
  expect(stderr).toMatch(/Tests: .* 3 passed/);
  expect(stdout).toMatch(
    /^Snowflake: passed\nBigQuery: skipped, as LUGE_LIVE_BIGQUERY is not set\nRedshift: skipped/m,
  );
  expect([snowflake.account.schemas.size, snowflake.account.objects.size]).toEqual([1, 0]);
});
