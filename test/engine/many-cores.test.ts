import { expect, jest, test } from '@jest/globals';

jest.mock('node:os', () => ({ ...jest.requireActual<object>('node:os'), availableParallelism: () => 64 }));

test.each([
  [undefined, '4'],
  ['2GB', '4'],
  ['8GB', '15'],
  ['1TB', '64'],
  ['1G', '4'],
])(
  'on 64 cores, a job with %s of memory starts no more threads than that can feed',
  async (memory, threads) => {
    jest.resetModules();
    jest.replaceProperty(process, 'env', { ...process.env, LUGE_ENGINE_MEMORY: memory });
    const { Engine } = await import('../../src/engine/engine.ts');
    const { withJob } = await import('../../src/engine/scratch.ts');
    const setting = (engine) => engine.text(`SELECT current_setting('threads')`);
    expect(await withJob({}, (job) => Engine.use(job, setting))).toBe(threads);
  },
);
