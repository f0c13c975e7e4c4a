import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { NativeConnection, Worker } from '@temporalio/worker';
import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { LugeClient } from '../../src/client/luge-client.ts';
import { startMonitor } from '../../src/server/monitor/monitor.ts';
import { namedShare } from '../../src/settings/share.ts';
import { createLogger } from '../../src/system/logger.ts';
import { installRuntime } from '../../src/worker/logging.ts';
import { watchWorkflowThread } from '../../src/worker/stuck-workflows.ts';
import { eventually } from '../support/eventually.ts';
import { startTemporal } from '../support/temporal.ts';

let temporal, client, connection;

beforeAll(async () => {
  temporal = await startTemporal({ 'limit.historyCount.suggestContinueAsNew': 10 });
  Object.assign(process.env, temporal.env);
  installRuntime(createLogger('silent'));
  client = await LugeClient.connect();
  connection = await NativeConnection.connect(client.temporal.connectionOptions);
});
afterAll(async () => {
  await Promise.all([client.close(), connection.close()]);
  await temporal.stop();
});

const settings = (name) =>
  namedShare.parse({ name, source: 'shop', store: 'out', schedule: 'manual', tables: { t: {} } });

/** A worker of the built workflows, with a statement put at the start of one of their functions. */
function workerWith(name, statement) {
  const built = readFileSync(new URL('../../dist/workflows.bundle.js', import.meta.url), 'utf8');
  const code = built.replace(new RegExp(`function ${name}\\(.*\\) {`), `$& ${statement};`);
  expect(code.length).toBeGreaterThan(built.length);
  return Worker.create({ connection, taskQueue: 'luge', workflowBundle: { code }, maxCachedWorkflows: 10 });
}

test('/health fails while workflow code loops, and neither before nor after, idle or busy', async () => {
  const loop = `const { now: clock } = globalThis.__TEMPORAL_ACTIVATOR__.info.unsafe;
    for (const end = clock() + (request?.table ? 4800 : 100); clock() < end; ) {}`;
  const worker = await workerWith('shareStatus', loop);
  const url = await startMonitor({ temporal: client.temporal } as any, watchWorkflowThread(worker, 3), '0');
  const health = async () => (await fetch(`${url}/health`)).status;
  await worker.runUntil(async () => {
    const share = await client.start(settings('looping'));
    await share.status();
    await setTimeout(3500);
    expect(await health()).toBe(200);
    for (const end = Date.now() + 4000; Date.now() < end;) {
      await Promise.all([share.status(), share.status()]);
      expect(await health()).toBe(200);
    }
    const hanging = share.status({ table: 't' }).catch(() => {});
    await eventually(async () => expect(await health()).toBe(503), 10_000);
    await hanging;
    await eventually(async () => expect(await health()).toBe(200));
  });
});

test('a rule that grows stricter ends no running share, and still refuses a new one', async () => {
  const strict = `if (!globalThis.__TEMPORAL_ACTIVATOR__.info.memo?.isEarlier) throw new Error('Not allowed now.')`;
  const onlyFirstRun = `if (globalThis.__TEMPORAL_ACTIVATOR__.info.continuedFromExecutionRunId) throw new Error('Not allowed now.')`;
  const worker = await workerWith('checked', `${strict}; ${onlyFirstRun}`);
  const { workflow } = client.temporal.client;
  const start = (name, memo?) =>
    workflow.start('share', { workflowId: `share/${name}`, taskQueue: 'luge', args: [settings(name)], memo });
  await worker.runUntil(async () => {
    await expect((await start('new')).result()).rejects.toMatchObject({
      cause: { message: 'Not allowed now.' },
    });
    const running = await start('running', { isEarlier: true });
    await eventually(async () => {
      await running.signal('pause');
      expect((await running.describe()).runId).not.toBe(running.firstExecutionRunId);
    });
    expect((await client.share('running').status()).paused).toBe(true);
    expect(await client.share('running').isRunning()).toBe(true);
  });
});
