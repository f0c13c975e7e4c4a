import { afterAll, beforeAll } from '@jest/globals';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { installFromConda } from '../../src/system/find-program.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';

/** Keeps a script running for the test file, with these packages. The result calls a function that it gave to `answer`. */
export function usePython(packages, script, environment: (bin: string) => object) {
  let child;
  let answers;
  let ended;
  let printed = '';

  beforeAll(async () => {
    const bin = await installFromConda(...packages);
    if (!bin) throw new Error('These tests need micromamba on PATH.');
    const folder = temporaryFolder();
    child = spawn(join(bin, 'python3'), ['-B', fileURLToPath(script)], {
      cwd: folder,
      env: {
        PATH: `${bin}:${process.env.PATH}`,
        PYTHONPATH: fileURLToPath(new URL('../support', import.meta.url)),
        HOME: folder,
        LANG: 'C.UTF-8',
        ...environment(bin),
      },
    });
    child.stderr.on('data', (text) => (printed += text));
    ended = once(child, 'close');
    answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  }, 1_200_000);

  afterAll(async () => {
    child?.stdin.end();
    await ended;
  });

  return async (...request) => {
    child.stdin.write(`${JSON.stringify(request)}\n`);
    const { value } = await answers.next();
    const { result, error } = value ? JSON.parse(value) : { result: undefined, error: printed };
    if (error) throw new Error(error);
    return result;
  };
}
