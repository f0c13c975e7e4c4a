import { afterAll, expect } from '@jest/globals';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { LugeClient } from '../../src/client/luge-client.ts';
import { eventually } from '../support/eventually.ts';
import { startMinio } from '../support/minio.ts';
import { logicalWal, startPostgres } from '../support/postgres.ts';
import { project } from '../support/project.ts';
import { startTemporal } from '../support/temporal.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';
import { startPostgresFaultProxy, startS3FaultProxy, type Moment } from './fault-proxies.ts';
import { openLakes } from './lakes.ts';
import { tell } from './options.ts';
import { outsideReader } from './reader.ts';
import { openShop, shareSettings } from './shop.ts';
import { smallDisk } from './small-disk.ts';
import { createTenantTables, tenantSettings } from './tenants.ts';
import { createUpsetTables, upsetSettings } from './upsets.ts';

const running = [];
afterAll(() => Promise.all(running.map((stop) => stop())));

/** How long an S3 request may stall before a worker gives it up, in milliseconds. */
export const s3Timeout = 3000;

/**
 * Three workers, each with its own config file and scratch disk, on one Temporal, one MinIO and one Postgres.
 * The shares are running. Whatever a worker asks of a store or a database goes to `onMoment` first.
 * The source is on that Postgres too, unless it is given a server of its own.
 */
export async function startCluster(sourceServer?) {
  const [temporal, minio, postgres] = await Promise.all([
    startTemporal({}, join(temporaryFolder(), 'temporal.db')),
    startMinio(),
    startPostgres(logicalWal),
  ]);
  running.push(temporal.stop, minio.stop, postgres.stop);
  const source = await (sourceServer ?? postgres).createDatabase();
  await createUpsetTables(source.query);
  await createTenantTables(source.query);
  const shop = await openShop(source);
  const mart = await postgres.createDatabase();
  const buckets = await Promise.all(
    ['out', 'globex', 'initech', 'lake'].map((name) => minio.createBucket(name)),
  );
  const lakes = await openLakes(buckets.at(-1));
  const reader = await outsideReader(minio.client);

  async function startWorker(name: string) {
    const disk = smallDisk();
    const seen = (moment: Moment) => {
      if (moment.step === 'commit') worker.commits++;
      self.onMoment(moment, worker);
    };
    const endpoint = await startS3FaultProxy(minio.endpoint, seen, reader.noteComplete);
    const stores = buckets.map((store) => [store.bucket, { ...store, endpoint, timeout: `${s3Timeout}ms` }]);
    const connections = {
      shop: { type: 'postgres', url: await startPostgresFaultProxy(shop, 'source', seen) },
      mart: { type: 'postgres', url: await startPostgresFaultProxy(mart, 'target', seen) },
      ...Object.fromEntries(stores),
    };
    const luge = project(
      { connections, shares: { acme: shareSettings, upset: upsetSettings, tenants: tenantSettings } },
      { ...temporal.env, TMPDIR: disk.folder },
    );
    const lives = [];
    const worker = {
      name,
      luge,
      disk,
      commits: 0,
      crashes: 0,
      process: undefined,
      async start() {
        lives.push((worker.process = luge.start('worker')));
        const { output, ended } = worker.process;
        const hasStarted = () => output.stderr.includes('Worker started');
        let hasEnded = false;
        void ended.then(({ code }) => {
          hasEnded = true;
          if (!code || !hasStarted()) return;
          worker.crashes++;
          tell(`Worker ${name} ended with ${code}. Its last words:`, output.stderr.slice(-4000));
        });
        await eventually(() => expect(hasEnded || hasStarted()).toBe(true));
        if (hasStarted()) return;
        // It refuses to start while Temporal is down, and a supervisor would try again.
        expect(output.stderr).toMatch(/reach the Temporal server|connect|transport/i);
        await worker.start();
      },
      log: () => lives.map(({ output }) => output.stderr).join(''),
      scratch: () => readdirSync(disk.folder),
    };
    await worker.start();
    return worker;
  }

  const self = {
    temporal,
    minio,
    shop,
    upsetSource: await source.connect(),
    tenantSource: await source.connect(),
    mart,
    reader,
    lakes,
    workers: [],
    client: undefined as LugeClient,
    onMoment: (moment: Moment, _worker) => moment.pass(),
  };
  self.workers = await Promise.all(['a', 'b', 'c'].map(startWorker));
  await self.workers[0].luge.luge('apply');
  Object.assign(process.env, temporal.env);
  self.client = await LugeClient.connect();
  running.push(() => self.client.close());
  return self;
}
