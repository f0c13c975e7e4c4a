import { describe, expect, test } from '@jest/globals';
import { Worker } from '@temporalio/worker';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { createLogger } from '../../src/system/logger.ts';
import { installRuntime } from '../../src/worker/logging.ts';
import * as workflows from '../../src/workflows/index.ts';
import { fixtures, releases } from './fixtures.ts';

const built = (name: string) => fileURLToPath(new URL(`../../dist/${name}`, import.meta.url));
const bundles = {
  'that is shipped': { workflowBundle: { codePath: built('workflows.bundle.js') } },
  'that an updated SDK makes': { workflowsPath: built('workflows.js') },
};

function historiesOf(release: string) {
  const folder = join(fixtures, release, 'histories');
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

test('every workflow has a recorded history', () => {
  const types = releases.flatMap(historiesOf).map(({ name }) => name.split('-')[0]);
  expect(new Set(types)).toEqual(new Set(Object.keys(workflows)));
});

describe.each(releases)('%s', (release) => {
  test.each(Object.keys(bundles))(
    'recorded histories replay, and one of other code does not, on the bundle %s',
    async (bundle) => {
      const recorded = historiesOf(release);
      const { json } = recorded.find(({ name }) => name.startsWith('syncTable'));
      const altered = { name: 'altered', json: json.replaceAll('"deliver"', '"publish"') };
      expect(await replay([...recorded, altered], bundles[bundle])).toEqual([
        ...recorded.map(({ name }) => [name, undefined]),
        ['altered', expect.stringMatching(/nondeterminism/i)],
      ]);
    },
  );
});
