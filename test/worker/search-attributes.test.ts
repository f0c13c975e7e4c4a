import { expect, test } from '@jest/globals';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { duckdbFile } from '../support/duckdb.ts';
import { eventually } from '../support/eventually.ts';
import { project } from '../support/project.ts';
import { startTemporal } from '../support/temporal.ts';

async function shop(env = {}) {
  const source = duckdbFile();
  await source.query('CREATE TABLE orders AS SELECT 1 AS id; CREATE TABLE users AS SELECT 1 AS id');
  const local = (path) => ({ type: 'local', path });
  const acme = { source: 'shop', store: 'out', schedule: 'manual', tables: { orders: {}, users: {} } };
  return project(
    {
      connections: { shop: source.connection, out: local('out'), inbox: local('inbox') },
      shares: { acme: { ...acme, destinations: { globex: { connection: 'inbox' } } } },
    },
    env,
  );
}

const ofOrders = `LugeShare = 'acme' AND LugeTable = 'orders'`;
const orders = ['share/acme/table/orders', 'share/acme/table/orders/to/globex'];

test.each(['new', 'older'])(
  'the embedded server finds workflows by share and table, with a database that is %s',
  async (age) => {
    const luge = await shop();
    if (age === 'older') {
      mkdirSync(join(luge.directory, '.luge'));
      await (await startTemporal({}, join(luge.directory, '.luge/temporal.db'))).stop();
    }
    await luge.luge('sync');
    await luge.worker();
    const { temporal } = await luge.client();
    async function found(query: string) {
      const ids = new Set<string>();
      for await (const { workflowId } of temporal.client.workflow.list({ query })) ids.add(workflowId);
      return [...ids].sort();
    }
    await luge.luge('backfill', 'acme/orders');
    await eventually(async () => expect(await found(ofOrders)).toEqual(orders));

    const share = temporal.client.workflow.getHandle('share/acme');
    const { runId } = await share.describe();
    while ((await share.describe()).runId === runId) await luge.luge('sync');
    const next = `LugeShare = 'acme' AND WorkflowType = 'share' AND RunId != '${runId}'`;
    const { events } = await share.fetchHistory();
    expect(events[0].workflowExecutionStartedEventAttributes.searchAttributes.indexedFields).toHaveProperty(
      'LugeShare',
    );
    await eventually(async () => expect(await found(next)).toEqual(['share/acme']));
  },
  400_000,
);

test('a server that lacks one of them works, and a running share takes them up once it has both', async () => {
  const temporal = await startTemporal();
  const register = (name: string) =>
    temporal.cli('operator', 'search-attribute', 'create', '--name', name, '--type', 'Keyword');
  try {
    const luge = await shop(temporal.env);
    await luge.worker();
    await register('LugeShare');
    expect(await luge.luge('sync')).toContain('globex');
    await register('LugeTable');
    await eventually(() => temporal.cli('workflow', 'count', '--query', ofOrders));
    await luge.luge('backfill', 'acme/orders');
    await eventually(async () => {
      const listed = JSON.parse(
        await temporal.cli('workflow', 'list', '--query', ofOrders, '--output', 'json'),
      );
      expect([...new Set(listed.map(({ execution }) => execution.workflowId))].sort()).toEqual(orders);
    });
  } finally {
    await temporal.stop();
  }
}, 400_000);
