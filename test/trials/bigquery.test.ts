import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { useBigQuery } from '../connectors/bigquery/dataset.ts';
import { startGcs } from '../support/gcs/server.ts';
import { changedIn, deepCheck, direct, expectPassed, failures } from './deep-check.ts';

let gcs;
beforeAll(async () => (gcs = await startGcs()));
afterAll(() => gcs.stop());

const server = useBigQuery({ put: (url, bytes) => gcs.put(url, bytes) });
afterEach(() => void (server.warehouse.roundsFloats = false));

async function check(role, others = {}) {
  server.jobs.repliesWhenDone = true;
  const warehouse = server.createDataset();
  const findings = await deepCheck(role, { warehouse, ...others }, 'scratch');
  // It can be dropped only once it is empty.
  expect(server.warehouse.datasets.has(`${warehouse.project}.scratch`)).toBe(false);
  return findings;
}

test('BigQuery passes as a source, by every route and method', async () => {
  const out = gcs.createBucket();
  const findings = await check('source', { out });
  expectPassed(findings, 14);
  expect(direct(findings)).toEqual(
    ['full', 'append', 'update-append'].map((method) => `types of the direct export, ${method}`),
  );
  expect(gcs.bucket(out.bucket).objects.size).toBe(0);
});

test('a refused export is a warning in each trial that would have taken it', async () => {
  server.iam.denied.add('storage.objects.create');
  const findings = await check('source', { out: gcs.createBucket() });
  expect(findings.filter(({ level }) => level !== 'ok')).toMatchObject(
    ['full', 'append', 'update-append'].map((method) => ({
      subject: `types of the direct export, ${method}`,
      level: 'warning',
      message: expect.stringMatching(/^Every value arrived, by a slower route.*storage.objects.create/),
    })),
  );
});

test('BigQuery passes as a target', async () => expectPassed(await check('target'), 7));

test.each([
  ['source', 'FLOAT64', 10],
  ['target', 'DOUBLE', 7],
])('a %s that rounds a %s fails every trial that has one', async (role, type, trials) => {
  server.warehouse.roundsFloats = true;
  expect(Object.values(failures(await check(role)))).toEqual(Array(trials).fill(changedIn(type)));
});
