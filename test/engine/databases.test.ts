import { expect, test } from '@jest/globals';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { Engine } from '../../src/engine/engine.ts';
import { withJob } from '../../src/engine/scratch.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';

const use = (work) => withJob({}, (job) => Engine.use(job, work));

test.each([
  'CREATE TEMP TABLE t AS SELECT 1',
  'CREATE TABLE t AS SELECT 1',
  `ATTACH '<file>' AS other; CREATE TABLE other.t AS SELECT 1`,
])('a job sees nothing of an earlier one that ran %s', async (sql) => {
  await use((engine) => engine.run(sql.replace('<file>', join(temporaryFolder(), 'other.duckdb'))));
  expect(await use((engine) => engine.all('SHOW ALL TABLES'))).toEqual([]);
});

test.each(['csv', 'parquet, ROW_GROUP_SIZE 2048'])(
  'a COPY that fails far into its file always returns, with FORMAT %s',
  async (format) => {
    await use(async (engine) => {
      // The deadlock takes a race, which about one of these statements in ten loses where such threads exist.
      expect(await engine.text(`SELECT current_setting('async_threads')`)).toBe('0');
      await engine.run('CREATE TEMP TABLE t AS SELECT range AS n, md5(n::TEXT) AS note FROM range(40000)');
      const copy = `COPY (SELECT if(n = 39999, error('unfit'), note) FROM t) TO '${engine.scratchPath('rows')}' (FORMAT ${format})`;
      for (let tries = 0; tries < 100; tries++) await expect(engine.run(copy)).rejects.toThrow('unfit');
    });
  },
);

test('jobs that keep their databases hold up no other for long', async () => {
  let finish;
  const finished = new Promise((resolve) => (finish = resolve));
  const slow = Array.from({ length: availableParallelism() + 4 }, () =>
    use((engine) => engine.run('SELECT 1').then(() => finished)),
  );
  expect(await use((engine) => engine.text('SELECT 42'))).toBe('42');
  finish();
  await Promise.all(slow);
});

test('an engine takes no database once its job is over', async () => {
  const engine: any = await use(async (engine) => engine);
  await expect(engine.run('SELECT 1')).rejects.toThrow('closed');
});
