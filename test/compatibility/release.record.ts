import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startMinio } from '../support/minio.ts';
import { logicalWal, startPostgres } from '../support/postgres.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';
import { recordDuckdbSample } from './duckdb-sample.ts';
import { addRelease, fixtures, requireNewRelease } from './fixtures.ts';
import { recordPostgresSample } from './postgres-sample.ts';
import { recordHistories } from './record-histories.ts';

const git = (...args: string[]) => String(execFileSync('git', args)).trim();
const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
const release = `${version}-${git('rev-parse', '--short=7', 'HEAD')}`;

let postgres, minio;
beforeAll(async () => ([postgres, minio] = await Promise.all([startPostgres(logicalWal), startMinio()])));
afterAll(() => Promise.all([postgres.stop(), minio.stop()]));

test(`records release ${release}`, async () => {
  requireNewRelease(fixtures, release);
  // The folder is named after a commit, so it must be that commit's code that runs.
  expect({ uncommitted: git('status', '--porcelain', 'src') }).toEqual({ uncommitted: '' });

  const recording = temporaryFolder();
  await recordDuckdbSample(join(recording, 'samples/duckdb'), postgres);
  await recordPostgresSample(join(recording, 'samples/postgres'), postgres, minio);
  await recordHistories(join(recording, 'histories'), postgres);
  addRelease(fixtures, release, recording);
}, 600_000);
