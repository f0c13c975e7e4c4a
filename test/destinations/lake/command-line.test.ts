import { expect, test } from '@jest/globals';
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { duckdbFile } from '../../support/duckdb.ts';
import { project } from '../../support/project.ts';
import { filesUnder } from '../../support/test-share.ts';

const root = 'out/source-lake';

async function started() {
  const source = duckdbFile();
  await source.query(
    'CREATE TABLE orders (id INT PRIMARY KEY, cost INT); INSERT INTO orders VALUES (1, 10), (2, 20)',
  );
  const luge = project(undefined);
  await luge.luge('init', source.path, '--lake');
  return {
    source,
    luge,
    costs: async (...options) => (await luge.read(root, 'orders', ...options)).map(({ cost }) => cost).sort(),
  };
}

test('init --lake delivers a lake table, which is read now and as it was', async () => {
  const { source, luge, costs } = await started();
  await luge.luge('sync');
  const then = new Date().toISOString();
  await source.query('UPDATE orders SET cost = 11 WHERE id = 1');
  await luge.luge('sync');
  expect(await costs()).toEqual([11, 20]);
  expect(await costs('--at', then)).toEqual([10, 20]);
  expect(await luge.run('read', root, 'orders', '--at', '2020-01-01')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('keeps no version of that time'),
  });
});

test('verify names a table that another writer has changed, and checks the others', async () => {
  const { luge } = await started();
  await luge.luge('sync');
  const table = (name) => join(luge.directory, root, name);
  cpSync(table('orders'), table('changed'), { recursive: true });
  writeFileSync(table('changed/_delta_log/00000000000000000001.json'), '{"commitInfo":{}}');
  expect(await luge.run('verify', root)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/changed +1 fault.*orders +intact.*another writer/s),
  });
});

test('a lake is paused, backfilled, verified and repaired like any destination', async () => {
  const { source, luge, costs } = await started();
  const config = parse(readFileSync(join(luge.directory, 'luge.yaml'), 'utf8'));
  Object.assign(config.shares.source, {
    schedule: 'manual',
    tables: { orders: { method: 'diff', key: 'id' } },
  });
  luge.write(config);
  await luge.worker();
  await luge.luge('sync');
  const lake = ['source', '--destination', 'lake'];
  const commits = () => filesUnder(join(luge.directory, root, 'orders/_delta_log')).length;

  await luge.luge('pause', ...lake);
  await source.query('DELETE FROM orders WHERE id = 1');
  await luge.run('sync');
  expect(await luge.luge('status')).toMatch(/lake.*paused/);
  expect(await costs()).toEqual([10, 20]);
  await luge.luge('resume', ...lake);
  await luge.luge('sync');
  await luge.luge('backfill', ...lake);
  expect([await costs(), commits()]).toEqual([[20], 3]);
  expect(await luge.luge('verify', root)).toMatch(/orders +intact/);
  await luge.luge('verify', '--share', 'source');

  const data = join(luge.directory, root, 'orders/data');
  const file = join(data, filesUnder(data).at(-1));
  const bytes = readFileSync(file);
  bytes[10] ^= 1;
  rmSync(file);
  writeFileSync(file, bytes);
  const altered = { code: 1, stdout: expect.stringContaining('has been altered') };
  expect(await luge.run('verify', root)).toMatchObject(altered);
  expect(await luge.run('verify', '--share', 'source')).toMatchObject(altered);
  expect((await luge.run('read', root, 'orders')).code).toBe(1);
  await luge.run('verify', '--share', 'source', '--repair');
  expect(await luge.luge('verify', root)).toMatch(/orders +intact/);
  expect(await costs()).toEqual([20]);
});
