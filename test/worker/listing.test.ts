import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Client, Connection } from '@temporalio/client';
import { NativeConnection } from '@temporalio/worker';
import { lastingWorkers, ownName } from '../../src/activities/lasting-workers.ts';
import { createLogger } from '../../src/system/logger.ts';
import { installRuntime } from '../../src/worker/logging.ts';
import { ScheduleWorker } from '../../src/worker/schedule-worker.ts';
import { eventually } from '../support/eventually.ts';
import { startTemporal } from '../support/temporal.ts';

const stops = [];
let temporal, address, client;

beforeAll(async () => {
  installRuntime(createLogger('silent'));
  temporal = await startTemporal();
  address = temporal.env.TEMPORAL_ADDRESS;
  client = new Client({ connection: await Connection.connect({ address }) });
});
afterAll(async () => {
  await Promise.all([client.connection.close(), ...stops.map((stop) => stop())]);
  await temporal.stop();
});

test('each worker that stays is listed, whichever partitions of the queue its polls go to', async () => {
  // It would poll again after a minute.
  const beforeNextPolls = 30_000;
  for (let index = 0; index < 60; index++) {
    const connection = await NativeConnection.connect({ address });
    const worker = await ScheduleWorker.start({ connection }, { on() {}, fingerprint: () => index });
    stops.push(() => worker.stop().then(() => connection.close()));
    await eventually(
      async () => expect(await lastingWorkers(client)).toContain(`${ownName} ${index}`),
      beforeNextPolls,
    );
  }
});
