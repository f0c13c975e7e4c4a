import { expect, test } from '@jest/globals';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { filesUnder } from '../../support/test-share.ts';
import { orders, sharing } from '../sharing.ts';

test('a worker that finishes publishing a version writes the bytes that its writer would have', async () => {
  const it = await sharing(orders, { method: 'diff', key: 'id' }, { globex: { format: { type: 'lake' } } });
  await it.change();
  await it.change('UPDATE t SET cost = 11 WHERE id = 1; INSERT INTO t (id) VALUES (4)');
  const folder = join(it.to('globex').root, 't', 'metadata');
  const contents = () => filesUnder(folder).map((name) => [name, readFileSync(join(folder, name), 'hex')]);
  const published = contents();

  for (const name of filesUnder(folder).filter((each) => /^(v2|version-hint|\w+-2-)/.test(each)))
    rmSync(join(folder, name));
  expect(filesUnder(folder)).toHaveLength(3);
  await it.change();
  expect(contents()).toEqual(published);
});
