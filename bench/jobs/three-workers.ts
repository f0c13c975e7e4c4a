import { join } from 'node:path';
import { literal } from '../../src/engine/sql.ts';
import { startSlowLink } from '../../test/support/slow-link.ts';
import type { Job } from '../job.ts';
import { seconds } from '../measure.ts';
import { shareOf, sharePerRun, startWorker } from '../worker.ts';

const bytesPerSecond = 20e6;

export const threeWorkers: Job = {
  title: 'Postgres to Parquet on three workers, each of which gets 20 MB a second',
  baseline: 'one such worker',
  target: 0.41,
  async prepare(bench) {
    const table = await bench.table('orders');
    const orders = { source: 'source', store: 'out', schedule: 'manual', tables: { orders: {} } };
    const config = {
      connections: { source: { type: 'postgres', url: '${SOURCE}' }, out: { type: 'local', path: 'out' } },
      shares: { ...sharePerRun(bench, orders), killed: orders },
    };
    const ownLink = async (onRequest?: (text: string) => void) => {
      const link = await startSlowLink(table.connection.url, bytesPerSecond, onRequest);
      bench.afterJob(link.stop);
      return { SOURCE: link.url };
    };
    const alone = await startWorker(bench, config, await ownLink());
    const worker = await startWorker(bench, config, await ownLink());
    await worker.another(await ownLink());
    let copiesLeft = Infinity;
    const third = await worker.another(
      await ownLink((text) => text.includes('TO STDOUT') && --copiesLeft === 0 && third.kill('SIGKILL')),
    );
    const check = (share: string) =>
      table.expectRowsIn(
        `read_parquet(${literal(join(worker.directory, 'out', share, '**/*.parquet'))}, hive_partitioning = false)`,
      );
    return {
      worker,
      baseline: (run) => alone.sync(shareOf(run)),
      luge: (run) => worker.sync(shareOf(run)),
      check: (run) => check(shareOf(run)),
      async notes() {
        copiesLeft = 12;
        const time = await seconds(() => worker.sync('killed'));
        await check('killed');
        return [
          third.killed
            ? `${time.toFixed(1)} s, and the right rows, with one killed halfway`
            : 'the table is too small for one to be killed halfway',
        ];
      },
    };
  },
};
