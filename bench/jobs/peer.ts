import { execFile } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { literal } from '../../src/engine/sql.ts';
import { folderSync } from '../folder-sync.ts';
import type { Job } from '../job.ts';
import { missingModules, peerScript, python } from '../python.ts';

const peers = {
  adbc: {
    baseline: 'ADBC with pyarrow',
    target: 1,
    modules: ['adbc_driver_postgresql', 'pyarrow'],
    files: '*.parquet',
  },
  dlt: {
    baseline: 'dlt',
    target: 0.5,
    modules: ['dlt', 'pyarrow', 'sqlalchemy', 'psycopg2'],
    files: 'out/*/orders/*.parquet',
  },
  'dlt-adbc': {
    baseline: 'dlt with ADBC',
    target: 0.45,
    modules: ['dlt', 'pyarrow', 'adbc_driver_postgresql'],
    files: 'out/*/orders/*.parquet',
  },
};

export function peer(name: keyof typeof peers): Job {
  const { baseline, target, modules, files } = peers[name];
  return {
    title: `Postgres to Parquet in a folder, beside ${baseline}`,
    baseline,
    target,
    lacks: () => missingModules(modules),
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
            peerScript(name),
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
