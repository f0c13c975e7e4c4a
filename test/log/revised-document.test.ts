import { expect, test } from '@jest/globals';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { RevisedDocument } from '../../src/log/revised-document.ts';
import { StorePath } from '../../src/log/store-path.ts';
import { LocalStore } from '../../src/stores/local/local-store.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';
import { filesUnder } from '../support/test-share.ts';

/** Each by a path of its own, so that they take no turns, like processes. */
function writers(count) {
  const [root, links] = [temporaryFolder(), temporaryFolder()];
  const documents = Array.from({ length: count }, (_, index) => {
    symlinkSync(root, join(links, `${index}`));
    return new RevisedDocument(new StorePath(new LocalStore(join(links, `${index}`)), 'list'), {});
  });
  return { root, documents };
}

test('no change of racing writers is lost, and only a few revisions stay', async () => {
  const { root, documents } = writers(4);
  await Promise.all(
    documents.map(async (document, index) => {
      for (let turn = 0; turn < 10; turn++)
        await document.update((value) => ({ ...value, [`${index}/${turn}`]: true }));
    }),
  );
  expect(Object.keys(await documents[0].read())).toHaveLength(40);
  expect(filesUnder(join(root, 'list'))).toHaveLength(4);
});

test('a writer so slow that its number has been deleted makes its change again', async () => {
  const [slow, quick] = writers(2).documents;
  let calls = 0;
  await slow.update(async (value) => {
    for (let turn = 0; calls === 0 && turn < 8; turn++) await quick.update((other) => ({ ...other, turn }));
    calls++;
    return { ...value, slow: true };
  });
  expect(await quick.read()).toEqual({ turn: 7, slow: true });
});
