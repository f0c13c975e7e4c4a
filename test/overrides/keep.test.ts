import { expect, test } from '@jest/globals';
import { Connections } from '../../src/connectors/connections.ts';
import { keepInStore } from '../../src/overrides/keep.ts';
import { recallOverrides } from '../../src/overrides/recall.ts';
import { requireSettings } from '../../src/settings/parse.ts';
import { namedShare } from '../../src/settings/share.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';

function acme(settings: object = { store: 'out' }) {
  const local = { type: 'local', path: 'out' } as const;
  const destinations = { globex: { connection: 'out', prefix: 'globex' } };
  const share = requireSettings(namedShare, {
    name: 'acme',
    source: 'in',
    tables: { t: {} },
    destinations,
    ...settings,
  });
  const connections = new Connections({ in: local, out: local }, temporaryFolder());
  return {
    share,
    /** The share gives these answers in turn, and then stays with the last. */
    keep: (...answers: object[]) =>
      keepInStore(connections, () =>
        Promise.resolve({
          share,
          pauses: [],
          hasEnded: false,
          ...(answers.length > 1 ? answers.shift() : answers[0]),
        }),
      ),
    recall: () => recallOverrides(connections, share, false),
  };
}

const paused = { pauses: [{ destination: 'globex' }] };

test('an answer that is out of date once it is written does not stand', async () => {
  const { keep, recall } = acme();
  await keep(paused);
  await keep({}, {}, paused);
  expect(await recall()).toMatchObject(paused);
  await keep({});
  await keep(paused, paused, { ...paused, hasEnded: true });
  expect(await recall()).toBeUndefined();
});

test('an edit that moves the share is found where the file looks', async () => {
  const { share, keep, recall } = acme();
  await keep({ share: { ...share, prefix: 'moved' }, applied: share });
  expect(await recall()).toMatchObject({ share: { prefix: 'moved' }, applied: share });
});

test('a share that only receives keeps its pauses too, but not those of what it has lost', async () => {
  const { keep, recall } = acme({});
  await keep({
    pauses: [...paused.pauses, { destination: 'gone' }, { table: 'gone', destination: 'globex' }],
  });
  expect((await recall()).pauses).toEqual(paused.pauses);
});
