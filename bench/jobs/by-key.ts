// The methods that need only a key: `diff` and `change-tracking`.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Bench } from '../bench.ts';
import type { Job } from '../job.ts';
import { expectEqual } from '../orders-share.ts';
import type { Table } from '../table.ts';
import { shareOf, startWorker, type Worker } from '../worker.ts';
import { emptyWorkflow } from './small-sync.ts';

type Method = 'diff' | 'change-tracking';

const few = 1000;

/** A worker with a share for each of these names, of the orders as each one's settings have them. */
async function sharesOf(bench: Bench, table: Table, settings: Record<string, object>): Promise<Worker> {
  const shares = Object.entries(settings).map(([name, orders]) => [
    name,
    { source: 'source', store: 'out', schedule: 'manual', tables: { orders } },
  ]);
  // A slot that is left would keep the WAL of all later jobs.
  bench.afterJob(() =>
    table.change(
      `SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = current_database()`,
    ),
  );
  return startWorker(bench, {
    connections: { source: table.connection, out: { type: 'local', path: 'out' } },
    shares: Object.fromEntries(shares),
  });
}

function perRun(bench: Bench, prefix: string, settings: object): Record<string, object> {
  return Object.fromEntries(
    Array.from({ length: bench.runs }, (_, run) => [prefix + shareOf(run), settings]),
  );
}

/** The share "shop" after its first sync, with `count` scattered changes before each run. */
async function changingShare(bench: Bench, table: Table, settings: object, count: number, others = {}) {
  const worker = await sharesOf(bench, table, { shop: { key: 'id', ...settings }, ...others });
  await worker.sync('shop');
  const [{ top }] = await table.change('SELECT max(id)::int AS top FROM orders');
  const stride = Math.floor(top / count);
  let delivered: { rows?: number; notices: readonly string[] };
  return {
    worker,
    /** Of every ten, eight are updates, one is a delete, and one an insert. Each run takes other rows. */
    before(run: number) {
      assert(run < stride, 'The table is too small for so many runs.');
      const ids = (test: string) =>
        `id = ANY (ARRAY(SELECT 1 + n * ${stride} + ${run} FROM generate_series(0, ${count - 1}) n WHERE n % 10 ${test}))`;
      return table.change(`UPDATE orders SET quantity = quantity + 1 WHERE ${ids('< 8')};
        DELETE FROM orders WHERE ${ids('= 8')};
        INSERT INTO orders SELECT id + ${top}, customer_id, status, amount, quantity, discount, is_gift, ship_date,
          created_at, updated_at, note, country FROM orders WHERE ${ids('= 9')}`);
    },
    async luge() {
      const [orders] = (await worker.sync('shop')).tables;
      delivered = { rows: orders!.delivered?.rows, notices: orders!.warnings };
    },
    check: () => Promise.resolve(assert.deepEqual(delivered, { rows: count, notices: [] })),
    notes: () => expectEqual(worker, table, 'shop').then(() => []),
  };
}

export function firstSync(method: Method): Job {
  return {
    title: `A first sync of a Postgres table by ${method}`,
    baseline: 'the same by full',
    target: 1.3,
    async prepare(bench) {
      const table = await bench.newTable('orders');
      const worker = await sharesOf(bench, table, {
        ...perRun(bench, 'full', {}),
        ...perRun(bench, 'keyed', { method, key: 'id' }),
      });
      return {
        worker,
        baseline: (run) => worker.sync(`full${shareOf(run)}`),
        luge: (run) => worker.sync(`keyed${shareOf(run)}`),
        check: (run) =>
          expectEqual(worker, table, `keyed${shareOf(run)}`).then(() =>
            worker.client.share(`keyed${shareOf(run)}`).remove(),
          ),
      };
    },
  };
}

export const diffOfTable: Job = {
  title: `${few} scattered changes with deletes in a Postgres table, by diff`,
  baseline: 'the floor',
  target: 0.8,
  repeats: 2,
  async prepare(bench) {
    const table = await bench.newTable('orders');
    return { ...(await changingShare(bench, table, { method: 'diff' }, few)), baseline: table.floor };
  },
};

export const diffOfView: Job = {
  title: `${few} scattered changes with deletes in a Postgres view, by diff`,
  baseline: "the view's own first sync",
  target: 1.5,
  async prepare(bench) {
    const table = await bench.newTable('orders');
    await table.change('CREATE VIEW seen AS TABLE orders');
    const settings = { from: 'seen', method: 'diff', key: 'id' };
    const trial = await changingShare(bench, table, settings, few, perRun(bench, 'first', settings));
    return { ...trial, baseline: (run) => trial.worker.sync(`first${shareOf(run)}`) };
  },
};

export function fewTracked(times: number): Job {
  return {
    title: `${few} changes by change-tracking${times > 1 ? `, in a table of ${times} times the rows` : ''}`,
    baseline: 'an empty one-activity workflow',
    target: 8,
    repeats: 5,
    async prepare(bench) {
      const table = await bench.newTable('orders', times * bench.rows);
      const trial = await changingShare(bench, table, { method: 'change-tracking' }, few);
      return { ...trial, baseline: await emptyWorkflow(bench, trial.worker.client.temporal) };
    },
  };
}

export const manyTracked: Job = {
  title: 'Changes to a tenth of the rows, by change-tracking',
  baseline: 'pg_recvlogical writing them to nowhere',
  target: 4,
  async prepare(bench) {
    const table = await bench.newTable('orders');
    const trial = await changingShare(
      bench,
      table,
      { method: 'change-tracking' },
      Math.floor(bench.rows / 100) * 10,
    );
    await table.change(`SELECT pg_create_logical_replication_slot('baseline', 'pgoutput')`);
    const receiver = join((await bench.postgres()).bin, 'pg_recvlogical');
    const options =
      '--slot baseline --start --no-loop --fsync-interval 0 -o proto_version=1 -o publication_names=luge_shop';
    let end = '';
    return {
      ...trial,
      async before(run) {
        await trial.before(run);
        [{ end }] = await table.change('SELECT pg_current_wal_lsn() AS end');
      },
      baseline: () =>
        promisify(execFile)(receiver, [
          '-d',
          table.connection.url,
          '-f',
          devNull,
          '--endpos',
          end,
          ...options.split(' '),
        ]),
    };
  },
};
