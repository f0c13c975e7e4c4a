import { expect, test } from '@jest/globals';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { LiveConfig } from '../../src/config/live-config.ts';
import { loadConfig } from '../../src/config/load-config.ts';
import { eventually } from '../support/eventually.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';

function folderWith(path) {
  const directory = temporaryFolder();
  const file = join(directory, 'luge.yaml');
  const write = (given, shares = {}) =>
    writeFileSync(file, stringify({ connections: { out: { type: 'local', path: given } }, shares }));
  write(path);
  return { directory, file, write, keep: (text) => writeFileSync(join(directory, 'secret'), text) };
}

test.each([
  ['as it is', 'p$&ss ${HOME} ', 'p$&ss ${HOME} '],
  ['without its last line break', 'word\n', 'word'],
  ['saved by Notepad', '\ufeffword\r\n', 'word'],
  ['saved by PowerShell', Buffer.from('\ufeffword\r\n', 'utf16le'), 'word'],
  ['of several lines', 'one\ntwo\n', 'one\ntwo'],
])('a secret file %s', async (_, saved, text) => {
  const { file, keep } = folderWith('<${file:secret}|$${file:secret}|${file:-other}>');
  keep(saved);
  expect((await loadConfig(file)).connections.out.path).toBe(`<${text}|\${file:secret}|other>`);
});

test.each([
  ['cannot be read (ENOENT', () => {}],
  ['is empty', (path) => writeFileSync(path, '\n')],
  ['is not a file', (path) => mkdirSync(path)],
  ['is larger than 1.0 MB', (path) => writeFileSync(path, 'x'.repeat(1_000_001))],
])('a secret file that %s is refused, with its line', async (cause, make) => {
  const { file, directory } = folderWith('${file:secret}');
  make(join(directory, 'secret'));
  await expect(loadConfig(file)).rejects.toThrow(
    `luge.yaml:4: connections.out.path needs the file ${join(directory, 'secret')}, which ${cause}`,
  );
});

test('connections that were replaced stay open for the work that has them, and are closed after it', async () => {
  const { file, write, directory } = folderWith('first');
  const live = new LiveConfig(await loadConfig(file));
  const running = await live.borrow();
  const store = await running.connections.open('store', 'out');
  let closings = 0;
  store.close = async () => void closings++;

  write('second');
  expect(await live.use(async ({ connections }) => connections.localPath('out'))).toBe(
    join(directory, 'second'),
  );
  expect([running.connections.localPath('out'), closings]).toEqual([join(directory, 'first'), 0]);
  running.release();
  await eventually(() => expect(closings).toBe(1));
});

test('an edit that leaves the connections as they were does not open them again', async () => {
  const { file, write } = folderWith('first');
  const live = new LiveConfig(await loadConfig(file));
  const before = await live.borrow();
  write('first', { acme: { source: 'out', tables: { orders: {} } } });
  const after = await live.borrow();
  expect(after.config.shares.map(({ name }) => name)).toEqual(['acme']);
  expect(after.connections).toBe(before.connections);
});

test('a secret file that is empty for a moment leaves the old connections, until it is filled', async () => {
  const { file, keep } = folderWith('${file:secret}');
  keep('first');
  const live = new LiveConfig(await loadConfig(file));
  const state = () => live.use(async ({ config, problem }) => [config.connections.out.path, problem?.code]);
  keep('');
  expect(await state()).toEqual(['first', 'config-invalid']);
  keep('other');
  await eventually(async () => expect(await state()).toEqual(['other', undefined]));
});
