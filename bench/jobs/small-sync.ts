import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import type { Temporal } from '../../src/worker/temporal.ts';
import type { Bench } from '../bench.ts';
import type { Job } from '../job.ts';
import { ordersShare } from '../orders-share.ts';

Runtime.install({ logger: new DefaultLogger('ERROR') });

export function smallSync(newRows: number, target: number): Job {
  return {
    title: `A sync of a Postgres table with ${newRows || 'no'} new rows`,
    baseline: 'an empty one-activity workflow',
    target,
    repeats: 7,
    async prepare(bench) {
      const { table, worker, sync, expectDelivered, expectEqual } = await ordersShare(bench);
      const insert = `INSERT INTO orders
        SELECT id + last.top, customer_id, status, amount, quantity, discount, is_gift, ship_date, created_at,
          last.at + id * interval '10 seconds', note, country
        FROM orders, (SELECT max(id) AS top, max(updated_at) AS at FROM orders) last WHERE id <= ${newRows}`;
      return {
        worker,
        before: () => table.change(insert),
        baseline: await emptyWorkflow(bench, worker.client.temporal),
        luge: sync,
        check: () => expectDelivered(newRows || undefined),
        notes: () => expectEqual().then(() => []),
      };
    },
  };
}

/** On Luge's own Temporal server, with a worker of its own. */
export async function emptyWorkflow(bench: Bench, { client, connectionOptions }: Temporal) {
  const connection = await NativeConnection.connect(connectionOptions);
  const worker = await Worker.create({
    connection,
    taskQueue: 'empty',
    workflowsPath: fileURLToPath(new URL('../empty-workflow.ts', import.meta.url)),
    activities: { nothing: () => Promise.resolve() },
  });
  const running = worker.run();
  bench.afterJob(() => (worker.shutdown(), running.then(() => connection.close())));
  return () => client.workflow.execute('empty', { taskQueue: 'empty', workflowId: randomUUID() });
}
