import { expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, cpSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const node = (...args) => execFileSync(process.execPath, args, { encoding: 'utf8' });

test('an ES module imports the built package by its names', () => {
  const script = `import { LugeClient, loadConfig } from 'luge'; console.log(LugeClient.name, loadConfig.name)`;
  expect(node('--input-type=module', '-e', script)).toBe('LugeClient loadConfig\n');
});

test('bytecode is kept after a first run, and made again if V8 refuses it', () => {
  const root = mkdtempSync(join(tmpdir(), 'luge-test-'));
  cpSync('bin', join(root, 'bin'), { recursive: true });
  mkdirSync(join(root, 'dist/cli'), { recursive: true });
  mkdirSync(join(root, 'dist/chunks'));
  writeFileSync(join(root, 'dist/cli/main.cjs'), `console.log(require('../chunks/a.cjs').answer)`);
  writeFileSync(join(root, 'dist/chunks/a.cjs'), `exports.answer = 'yes'`);
  const run = () => expect(node(join(root, 'bin/luge.cjs'))).toBe('yes\n');

  run();
  const cache = join(root, 'dist/.code-cache');
  const entry = join(cache, readdirSync(cache)[0], 'a.cjs');
  const { length } = readFileSync(entry);
  writeFileSync(entry, 'of another V8');
  run();
  expect(readFileSync(entry)).toHaveLength(length);
  rmSync(root, { recursive: true });
});
