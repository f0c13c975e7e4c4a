import { describe, expect, test } from '@jest/globals';
import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { actionsKept, latestActions } from '../../src/client/action-record.ts';
import { project } from '../support/project.ts';
import { servedProject } from '../support/served-project.ts';

describe('the record of actions', () => {
  const destinations = { globex: { connection: 'inbox' }, initech: { connection: 'mart' } };
  const served = servedProject(
    'CREATE TABLE orders AS SELECT 1 AS id; CREATE TABLE items AS SELECT 1 AS id',
    {
      acme: { tables: { orders: {}, items: {} }, destinations },
      down: { tables: { orders: {} } },
      received: {
        source: 'out',
        store: undefined,
        prefix: 'acme',
        tables: {},
        destinations: { own: { connection: 'mart' } },
      },
    },
  );
  async function api(path, body?, { method = 'POST', url = served.url } = {}): Promise<any> {
    const request = body && {
      method,
      body: JSON.stringify(body),
      headers: { 'content-type': 'application/json' },
    };
    return (await fetch(`${url}/api/shares${path}`, request)).json();
  }
  const titles = async (path) => (await api(path)).actions.map(({ title }) => title);
  const folder = () => join(served.directory, 'out/acme/_luge/.actions/acme');
  const stored = () => readdirSync(folder()).map((name) => readFileSync(join(folder(), name), 'utf8'));
  async function otherConsole(env = {}) {
    const config = join(served.directory, 'luge.yaml');
    const other = project(undefined, env).start('console', '--port', '0', '--config', config);
    return { url: (await other.printed(/Console +(\S+)/))[1] };
  }

  test('has each action with its time and result, and a table or destination gets its own', async () => {
    const began = new Date().toISOString();
    await api('/acme/pause', { table: 'orders', destination: 'globex' });
    await api('/acme/sync', { table: 'orders', destination: 'globex' });
    await api('/acme/pause', { destination: 'initech' });
    await api('/acme/settings/preview', { revision: 1, tables: { items: { key: ['id'] } } });
    await api('/acme/settings', { revision: 1, tables: { items: { key: ['id'] } } }, { method: 'PATCH' });
    await api('/acme/backfill', {});

    const { actions, total } = await api('/acme/actions');
    const lane = { tables: ['orders'], destinations: ['globex'] };
    expect(actions.map(({ id, at, ...action }) => action)).toEqual([
      { title: 'Ask for a backfill', outcome: 'done', subject: {} },
      { title: 'Change settings', outcome: 'done', subject: { tables: ['items'] } },
      { title: 'Pause', outcome: 'done', subject: { destinations: ['initech'] } },
      { title: 'Ask for a sync', outcome: 'failed', code: 'paused', subject: lane },
      { title: 'Pause', outcome: 'done', subject: lane },
    ]);
    expect([total, actions.at(-1).at >= began, actions[0].at <= new Date().toISOString()]).toEqual([
      5,
      true,
      true,
    ]);
    expect(await titles('/acme/actions?table=items')).toEqual(['Ask for a backfill', 'Change settings']);
    expect(await titles('/acme/actions?destination=initech')).toEqual(['Ask for a backfill', 'Pause']);
    expect(await titles('/acme/actions?table=items&destination=globex&limit=9')).toHaveLength(2);
    expect(await api('/acme/actions?limit=1')).toMatchObject({ actions: [actions[0]], total: 5 });
  });

  test('lies in the store, names nothing there, and follows a change of key', async () => {
    await api('/acme/resume', { destination: 'initech' });
    const { actions } = await api('/acme/actions');
    expect(stored().join()).toContain('"Resume"');
    expect(stored().join()).not.toMatch(/globex|initech|orders/);

    const keyFile = join(served.directory, '.luge/credentials-key');
    const [old, fresh] = [readFileSync(keyFile, 'utf8'), 'k'.repeat(40)];
    const [, oldId] = /"key": ?"(\w+)"/.exec(stored()[0]);
    const other = await otherConsole({ LUGE_CREDENTIALS_KEY: fresh });
    const nameless = actions.map(({ subject, ...action }) => action);
    expect((await api('/acme/actions', undefined, other)).actions).toEqual(nameless);
    writeFileSync(keyFile, `${fresh}\n${old}`);
    await served.running.destinations('acme').rekey();
    expect((await api('/acme/actions', undefined, other)).actions).toEqual(actions);
    expect(stored().join()).not.toContain(oldId);
  });

  test('a store that is down stops no pause, which is recorded once it is back', async () => {
    await api('/down/sync', { table: 'nothing' });
    const root = join(served.directory, 'out/down');
    renameSync(root, `${root}-away`);
    writeFileSync(root, '');
    expect(await api('/down/pause', {})).toMatchObject({
      warning: expect.stringContaining('not in its store yet'),
      unrecorded: { message: expect.stringContaining('down') },
    });
    expect((await served.running.share('down').status()).paused).toBe(true);
    expect(await api('/down/actions')).toMatchObject({ actions: [{ title: 'Pause' }], failure: {} });

    rmSync(root);
    renameSync(`${root}-away`, root);
    const { actions, failure } = await api('/down/actions');
    expect([actions.map(({ outcome }) => outcome), failure]).toEqual([['done', 'failed'], undefined]);
  });

  test("a share of a received folder keeps it beside the config file, and leaves the sender's folder alone", async () => {
    expect(await api('/received/pause', {})).toEqual({});
    expect(await titles('/received/actions')).toEqual(['Pause']);
    expect(readdirSync(join(served.directory, '.luge/actions'))).toEqual(['received']);
    expect(readdirSync(join(folder(), '..'))).toEqual(['acme']);
  });

  test('is bounded, and no flood of one action pushes out another', () => {
    const action = (title, second) =>
      ({ id: `${second}`, at: new Date(second * 1000).toISOString(), title, outcome: 'done' }) as const;
    const syncs = Array.from({ length: 3 * actionsKept }, (_, index) => action('Sync', index + 1));
    expect(latestActions([action('Purge', 0)], syncs)).toEqual([
      ...syncs.slice(-actionsKept).reverse(),
      action('Purge', 0),
    ]);
  });
});
