// Follows the size of the embedded Temporal server's database over ticks that each deliver a row.
import '../test/support/loopback-only.ts';
import { DuckDBInstance } from '@duckdb/node-api';
import { Argument, program } from 'commander';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { LugeClient } from '../src/client/luge-client.ts';
import { temporalProgram } from '../src/worker/temporal-program.ts';

program
  .name('npx tsx bench/temporal-file.ts')
  .addArgument(new Argument('<mode>', 'a worker that stays, or "luge sync" alone').choices(['up', 'cron']))
  .option('--ticks <count>', 'how many ticks', Number, 200)
  .option('--every <seconds>', 'the least time from one tick to the next', Number, 3)
  .option('--retention <seconds>', 'stands in for the 24 hours', Number, 60)
  .option('--keep', 'leaves the project folder, to look into the database')
  .parse();

const { ticks, every, retention, keep } = program.opts<{
  ticks: number;
  every: number;
  retention: number;
  keep?: boolean;
}>();
const bin = fileURLToPath(new URL('../bin/luge.cjs', import.meta.url));
const directory = await mkdtemp(join(tmpdir(), 'luge-temporal-file-'));
const temporal = await temporalProgram();
const inProject = { cwd: directory, env: process.env };

/** Luge finds this `temporal` first. It allows a short retention, and shortens the random delay after it. */
async function allowShortRetention(): Promise<void> {
  const folder = join(directory, 'bin');
  const flags = ['system.namespaceMinRetentionLocal', 'history.retentionTimerJitterDuration'].map(
    (name) => `'--dynamic-config-value=${name}="1s"'`,
  );
  const script = `#!/bin/sh\nexec '${temporal}' "$@" ${flags.join(' ')}\n`;
  await mkdir(folder);
  await writeFile(join(folder, 'temporal'), script, { mode: 0o755 });
  process.env.PATH = `${folder}${delimiter}${process.env.PATH}`;
}

async function inSource(sql: string): Promise<void> {
  const instance = await DuckDBInstance.create(join(directory, 'shop.duckdb'));
  const connection = await instance.connect();
  await connection.run(sql);
  connection.closeSync();
  instance.closeSync();
}

async function measure(sync: () => Promise<unknown>): Promise<void> {
  const kB = async (name: string): Promise<number> =>
    Math.round((await stat(join(directory, '.luge', name))).size / 1000);
  const start = Date.now();
  console.log('tick\tseconds\ttemporal.db, kB\ttemporal.db-wal, kB');
  for (let tick = 1; tick <= ticks; tick++) {
    const next = setTimeout(every * 1000);
    await inSource(`INSERT INTO orders VALUES (${tick}, ${tick})`);
    await sync();
    const seconds = Math.round((Date.now() - start) / 1000);
    if (tick % 10 === 0)
      console.log([tick, seconds, await kB('temporal.db'), await kB('temporal.db-wal')].join('\t'));
    await next;
  }
}

async function withShortRetention(work: (client: LugeClient) => Promise<void>): Promise<void> {
  const client = await LugeClient.connect(directory);
  try {
    const update = `operator namespace update --namespace default --retention ${retention}s`.split(' ');
    await promisify(execFile)(temporal, [
      ...update,
      `--address=${client.temporal.connectionOptions.address}`,
    ]);
    await work(client);
  } finally {
    await client.close();
  }
}

const luge = (command: string): Promise<unknown> =>
  promisify(execFile)(process.execPath, [bin, command], inProject);

await allowShortRetention();
await inSource('CREATE TABLE orders (id INT PRIMARY KEY, n INT)');
const orders = { method: 'update-append', key: 'id', cursor: 'n' };
await writeFile(
  join(directory, 'luge.yaml'),
  JSON.stringify({
    connections: {
      shop: { type: 'duckdb', path: 'shop.duckdb' },
      out: { type: 'local', path: 'out' },
      inbox: { type: 'local', path: 'inbox' },
    },
    shares: {
      acme: {
        source: 'shop',
        store: 'out',
        schedule: 'manual',
        tables: { orders },
        destinations: { globex: { connection: 'inbox' } },
      },
    },
  }),
);

if (program.args[0] === 'cron') {
  await withShortRetention(() => Promise.resolve());
  await measure(() => luge('sync'));
} else {
  const worker = spawn(process.execPath, [bin, 'worker'], inProject);
  const ended = once(worker, 'close');
  // Its first line says that it has started.
  await Promise.race([once(worker.stdout, 'data'), once(worker.stderr, 'data')]);
  await withShortRetention(async (client) => {
    await luge('apply');
    await measure(() => client.share('acme').sync());
  }).finally(() => worker.kill() && ended);
}
if (keep) console.log(directory);
else await rm(directory, { recursive: true });
