// Luge's time is that of a recipient's share, from the request to both formats being published: the delivery is there.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileList, literal } from '../../src/engine/sql.ts';
import type { Bench } from '../bench.ts';
import type { Job } from '../job.ts';
import { ordersConfig, updateOrders } from '../orders-share.ts';
import { missingModules, peerScript, python } from '../python.ts';
import { duckdb } from '../table.ts';
import { shareOf, sharePerRun, startWorker, writeConfig } from '../worker.ts';

const few = 1000;

/** The orders in a delivery folder, and a worker with shares that take them to lakes: "kept", and one for each run. */
async function lakes(bench: Bench, rows = bench.rows) {
  const { table, config } = await ordersConfig(bench, rows);
  // Another process reads Postgres, so that the worker's memory is that of the lake alone.
  const sender = writeConfig(bench, config);
  await sender.luge('sync');
  const share = {
    source: 'received',
    prefix: 'shop',
    tables: { orders: {} },
    destinations: { lake: { connection: 'lake', format: { type: 'lake' } } },
  };
  const worker = await startWorker(bench, {
    connections: {
      received: { type: 'local', path: join(sender.directory, 'out') },
      lake: { type: 'local', path: 'lake' },
    },
    shares: { kept: { ...share, schedule: 'manual' }, ...sharePerRun(bench, share) },
  });
  const delivered = `read_parquet(${literal(join(sender.directory, 'out/shop/orders/**/*.parquet'))}, hive_partitioning = false)`;

  return {
    table,
    worker,
    send: () => sender.luge('sync'),
    /** Has DuckDB copy the delivered rows that pass a test to one file, and gives that. */
    async copy(where = 'true'): Promise<string> {
      const file = join(sender.directory, 'copy.parquet');
      const rows = `FROM ${delivered} SELECT * EXCLUDE (_META_IS_DELETED)`;
      await duckdb(
        `COPY (WITH rows AS NOT MATERIALIZED (${rows}) FROM rows WHERE ${where}) TO ${literal(file)}`,
      );
      return file;
    },
    /** By the files that the Delta log adds and does not remove. */
    async expectEqual(name: string): Promise<void> {
      const root = join(worker.directory, 'lake', name, 'orders');
      const log = `read_json(${literal(join(root, '_delta_log/*.json'))}, columns = {add: 'STRUCT(path TEXT)', remove: 'STRUCT(path TEXT)'})`;
      const files = await duckdb(
        `SELECT add.path FROM ${log} WHERE add IS NOT NULL EXCEPT SELECT remove.path FROM ${log}`,
      );
      await table.expectRowsIn(
        `read_parquet(${fileList(files.map(({ path }) => join(root, path as string)))})`,
      );
    },
  };
}

/** The lake "kept" after its first write, with changes to the newest keys before each run. */
async function changingLake(bench: Bench, rows: number) {
  const lake = await lakes(bench, rows);
  await lake.worker.sync('kept');
  return {
    ...lake,
    async before() {
      await lake.table.change(`UPDATE orders
        SET quantity = quantity + 1, updated_at = (SELECT max(updated_at) FROM orders) + interval '1 hour'
        WHERE id > ${rows - few}`);
      await lake.send();
    },
    luge: () => lake.worker.sync('kept'),
  };
}

/** A process that is already running, as Luge's worker is. It answers with the number of rows that it changed. */
function startPyiceberg(bench: Bench): (action: string, file: string) => Promise<number> {
  const child = spawn(python, [peerScript('pyiceberg'), bench.folder()], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const closed = once(child, 'close');
  bench.afterJob(() => (child.stdin.end(), closed));
  const answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  return async (action, file) => {
    child.stdin.write(`${action} ${file}\n`);
    return Number((await answers.next()).value);
  };
}

export const firstLake: Job = {
  title: "A first write of a lake table, from the share's files",
  baseline: 'DuckDB copying those rows to Parquet',
  target: 1.3,
  async prepare(bench) {
    const { worker, copy, expectEqual } = await lakes(bench);
    return {
      worker,
      baseline: () => copy(),
      luge: (run) => worker.sync(shareOf(run)),
      check: (run) => expectEqual(shareOf(run)),
    };
  },
};

export const fewInLake: Job = {
  title: `${few} changes among the newest keys of a lake table`,
  baseline: "pyiceberg's upsert",
  target: 0.5,
  lacks: () => missingModules(['pyiceberg', 'pyarrow', 'sqlalchemy']),
  async prepare(bench) {
    const { worker, before, luge, copy, expectEqual } = await changingLake(bench, bench.rows);
    const pyiceberg = startPyiceberg(bench);
    await pyiceberg('append', await copy());
    let changes = '';
    return {
      worker,
      luge,
      async before() {
        await before();
        changes = await copy('updated_at = (SELECT max(updated_at) FROM rows)');
      },
      baseline: async () => assert.equal(await pyiceberg('upsert', changes), few),
      check: () => expectEqual('kept'),
    };
  },
};

export const fewInLargeLake: Job = {
  title: `${few} changes among the newest keys of a lake table of ten times the rows`,
  baseline: 'the same in the main table',
  target: 1.5,
  repeats: 2,
  async prepare(bench) {
    const small = await changingLake(bench, bench.rows);
    const large = await changingLake(bench, 10 * bench.rows);
    return {
      worker: large.worker,
      before: () => small.before().then(large.before),
      baseline: small.luge,
      luge: large.luge,
      check: () => small.expectEqual('kept'),
      notes: () => large.expectEqual('kept').then(() => []),
    };
  },
};

export const manyInLake: Job = {
  title: 'Scattered changes to a tenth of the rows of a lake table',
  baseline: 'a first write',
  target: 1.5,
  async prepare(bench) {
    const { table, worker, send, expectEqual } = await lakes(bench);
    await worker.sync('kept');
    // Its table never changes, so that a first write is of a snapshot alone.
    const fresh = await lakes(bench);
    return {
      worker,
      before: (run) => updateOrders(table, Math.floor(bench.rows / 10), run).then(send),
      baseline: (run) => fresh.worker.sync(shareOf(run)),
      luge: () => worker.sync('kept'),
      check: () => expectEqual('kept'),
    };
  },
};
