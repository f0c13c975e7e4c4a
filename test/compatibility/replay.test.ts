import { describe, expect, test } from '@jest/globals';
import { Worker } from '@temporalio/worker';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { createLogger } from '../../src/system/logger.ts';
import { installRuntime } from '../../src/worker/logging.ts';
import * as workflows from '../../src/workflows/index.ts';
import { logicalWal, startPostgres } from '../support/postgres.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';
import { fixtures, releases } from './fixtures.ts';
import { recordHistories } from './record-histories.ts';

const built = (name: string) => fileURLToPath(new URL(`../../dist/${name}`, import.meta.url));
const bundles = {
  'that is shipped': { workflowBundle: { codePath: built('workflows.bundle.js') } },
  'that an updated SDK makes': { workflowsPath: built('workflows.js') },
};

function historiesIn(recording: string) {
  const folder = join(recording, 'histories');
  return readdirSync(folder).map((name) => ({
    name,
    json: String(gunzipSync(readFileSync(join(folder, name)))),
  }));
}

/** For each history, why it does not replay, if it does not. */
async function replay(files, options) {
  installRuntime(createLogger('silent'));
  const histories = files.map(({ json }) => {
    const history = JSON.parse(json);
    return { history, workflowId: history.events[0].workflowExecutionStartedEventAttributes.workflowId };
  });
  const errors = [];
  for await (const { error } of Worker.runReplayHistories(options, histories))
    errors.push([files[errors.length].name, error?.message]);
  return errors;
}

test("the next release's recording has every workflow and every patched path, and replays", async () => {
  const [recording, postgres] = [temporaryFolder(), await startPostgres(logicalWal)];
  await recordHistories(join(recording, 'histories'), postgres).finally(() => postgres.stop());
  const recorded = historiesIn(recording);
  expect(new Set(recorded.map(({ name }) => name.split('-')[0]))).toEqual(new Set(Object.keys(workflows)));
  expect(await replay(recorded, bundles['that is shipped'])).toEqual(
    recorded.map(({ name }) => [name, undefined]),
  );
}, 600_000);

describe.each(releases)('%s', (release) => {
  test.each(Object.keys(bundles))(
    'recorded histories replay, and one of other code does not, on the bundle %s',
    async (bundle) => {
      const recorded = historiesIn(join(fixtures, release));
      const { json } = recorded.find(({ name }) => name.startsWith('syncTable'));
      const altered = { name: 'altered', json: json.replaceAll('"deliver"', '"publish"') };
      expect(await replay([...recorded, altered], bundles[bundle])).toEqual([
        ...recorded.map(({ name }) => [name, undefined]),
        ['altered', expect.stringMatching(/nondeterminism/i)],
      ]);
    },
  );
});
