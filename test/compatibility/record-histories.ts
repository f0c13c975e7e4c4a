import { expect } from '@jest/globals';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { LugeClient } from '../../src/client/luge-client.ts';
import { textsIn } from '../support/histories.ts';
import { cleanUp, project } from '../support/project.ts';
import { startTemporal } from '../support/temporal.ts';
import { filesUnder } from '../support/test-share.ts';
import { expectNothingLocal } from './fixtures.ts';
import { recordedShares, schema } from './recorded-shares.ts';

/** Runs the recorded shares on the built worker, and writes their histories to a new folder. */
export async function recordHistories(folder: string, postgres) {
  const cleanups = [];
  try {
    // Low enough for a webhook's workflow to reach, and above where a share continues as new by itself.
    const temporal = await startTemporal({ 'limit.historyCount.suggestContinueAsNew': 200 });
    cleanups.push(temporal.stop);
    Object.assign(process.env, temporal.env);
    const luge = project(undefined, {}, cleanups);
    const client = await LugeClient.connect(luge.directory);
    cleanups.push(() => client.close());
    await live(luge, client, postgres, cleanups);
    await write(folder, client.temporal.client.workflow);
  } finally {
    await cleanUp(cleanups);
  }
}

async function live(luge, client, postgres, cleanups) {
  const [shop, mart] = [await postgres.createDatabase(), await postgres.createDatabase()];
  await shop.query(schema);
  const { heard, webhook } = await startEndpoint(cleanups);
  const connections = {
    shop: { type: 'postgres', url: shop.url },
    mart: { type: 'postgres', url: mart.url },
    out: { type: 'local', path: 'out' },
    flaky: webhook('/flaky'),
    down: webhook('/down'),
  };
  luge.write({ connections });
  const worker = await luge.worker();
  for (const [name, { settings, live }] of Object.entries(recordedShares)) {
    luge.write({ connections, shares: { [name]: settings } });
    await luge.luge('apply');
    const handle = client.temporal.client.workflow.getHandle(`share/${name}`);
    await live({
      share: client.share(name),
      destinations: client.destinations(name),
      luge,
      handle,
      shop,
      mart,
      heard,
    });
  }
  // Of a worker that has gone, as the name of one that runs is this machine's.
  const range = { taskQueue: 'luge', workflowId: 'share/busy/range/orders/1', args: ['gone', {}] };
  await expect(client.temporal.client.workflow.execute('readRange', range)).rejects.toMatchObject({
    cause: { cause: { timeoutType: 'SCHEDULE_TO_START' } },
  });
  await worker.stop();
}

/** Refuses the first two events at /flaky, and every one at /down. */
async function startEndpoint(cleanups) {
  const heard = [];
  let refusals = 2;
  const server = createServer(async (request, response) => {
    const { type, data }: any = await json(request);
    heard.push({ type, share: data.share, table: data.table });
    response.writeHead(request.url === '/down' || refusals-- > 0 ? 500 : 200).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanups.push(() => server.close());
  const origin = `http://127.0.0.1:${(server.address() as any).port}`;
  const webhook = (path) => ({ type: 'webhook', url: origin + path, secret: `whsec_${'A'.repeat(32)}` });
  return { heard, webhook };
}

async function write(folder: string, workflow) {
  const runs = [];
  for await (const run of workflow.list()) runs.push(run);
  const kept = new Map();
  for (const { workflowId, runId, type } of runs.sort((a, b) => a.startTime - b.startTime)) {
    const history = await workflow.getHandle(workflowId, runId).fetchHistory();
    anonymize(history);
    expectNothingLocal(textsIn(history).join());
    const key = type === 'share' ? runId : `${type}/${pathOf(history)}`;
    if (!kept.has(key)) kept.set(key, { type, history });
  }
  const texts = textsIn([...kept.values()]).join();
  expect({ patchesNotTaken: patchIds().filter((id) => !texts.includes(id)) }).toEqual({
    patchesNotTaken: [],
  });

  mkdirSync(folder);
  const counts = {};
  for (const { type, history } of kept.values()) {
    counts[type] = (counts[type] ?? 0) + 1;
    writeFileSync(join(folder, `${type}-${counts[type]}.json.gz`), gzipSync(historyToJSON(history)));
  }
}

function patchIds() {
  const code = filesUnder('src/workflows').map((path) => readFileSync(join('src/workflows', path), 'utf8'));
  return [...code.join().matchAll(/\bpatched\('(.+?)'\)/g)].map(([, id]) => id);
}

/** Blanks what names the machine: who did what, the queues named after them, and stack traces. */
function anonymize(value) {
  if (!value || typeof value !== 'object' || ArrayBuffer.isView(value)) return;
  for (const field of ['identity', 'stackTrace']) if (value[field]) value[field] = '';
  if (value.normalName) value.name = 'sticky';
  Object.values(value).forEach(anonymize);
}

/** Histories with the same steps and the same end add nothing to one another. */
function pathOf({ events }) {
  const steps = events.flatMap(
    (event) => event.activityTaskScheduledEventAttributes?.activityType.name ?? [],
  );
  return [...new Set(steps), events.at(-1).eventType].join();
}
