import { execFile, spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { literal } from '../../src/engine/sql.ts';
import { folderSync } from '../folder-sync.ts';
import type { Job } from '../job.ts';

const python = process.env.LUGE_BENCH_PYTHON ?? 'python3';

const peers = {
  adbc: { baseline: 'ADBC with pyarrow', modules: ['adbc_driver_postgresql', 'pyarrow'], files: '*.parquet' },
  dlt: {
    baseline: 'dlt',
    modules: ['dlt', 'pyarrow', 'sqlalchemy', 'psycopg2'],
    files: 'out/*/orders/*.parquet',
  },
  'dlt-adbc': {
    baseline: 'dlt with ADBC',
    modules: ['dlt', 'pyarrow', 'adbc_driver_postgresql'],
    files: 'out/*/orders/*.parquet',
  },
};

export function peer(name: keyof typeof peers): Job {
  const { baseline, modules, files } = peers[name];
  const script = fileURLToPath(new URL(`../peers/${name}-script.py`, import.meta.url));
  const isMissing = (module: string): boolean =>
    spawnSync(python, ['-c', `import importlib.util as u; exit(not u.find_spec('${module}'))`]).status !== 0;
  return {
    title: `Postgres to Parquet in a folder, beside ${baseline}`,
    baseline,
    lacks: () => modules.filter(isMissing).map((module) => `${module} for ${python}`),
    async prepare(bench) {
      const table = await bench.table('orders');
      const { worker, luge, filesOf } = await folderSync(bench, table.connection, 'orders');
      const parent = bench.folder();
      const folderOf = (run: number): string => join(parent, String(run));
      return {
        worker,
        luge,
        before: (run) => Promise.resolve(mkdirSync(folderOf(run))),
        baseline: (run) =>
          promisify(execFile)(python, [
            script,
            table.connection.url,
            'orders',
            folderOf(run),
            table.middlePage,
          ]),
        async check(run) {
          await table.expectRowsIn(`read_parquet(${filesOf(run)})`);
          // ADBC gives decimals as text.
          const theirs = `read_parquet(${literal(join(folderOf(run), files))})`;
          await table.expectRowsIn(`(SELECT * REPLACE (amount::DECIMAL(18,2) AS amount) FROM ${theirs})`);
        },
      };
    },
  };
}
