import { beforeAll, describe, expect, test } from '@jest/globals';
import { join } from 'node:path';
import { planAllowance } from '../../src/client/allow-columns.ts';
import { eventually } from '../support/eventually.ts';
import { servedProject } from '../support/served-project.ts';

describe("the API's remedies", () => {
  const inbox = (prefix, rest) => ({ connection: 'inbox', prefix, ...rest });
  const served = servedProject(
    `CREATE TABLE users AS SELECT n::INT AS id, n::INT AS org, 'a@b.c' AS email FROM range(1, 5) r(n);
     CREATE TABLE plans AS SELECT 1 AS id, 1 AS org;
     CREATE TABLE events AS SELECT n::INT AS id, 5 AS code, TIMESTAMP '2024-01-01' AS at FROM range(10) r(n)`,
    {
      app: {
        tenantColumn: 'org',
        tenantDefaults: { tables: { users: { mask: ['email'] }, plans: {} } },
        tables: { users: {}, plans: {} },
        destinations: {
          plain: inbox('plain', { tenant: 1 }),
          other: inbox('other', { tenant: 2 }),
          narrow: inbox('narrow', { tenant: 3, tables: { users: {} } }),
        },
      },
      log: { tables: { events: { method: 'update-append', key: 'id', cursor: 'at', maxRemoved: '20%' } } },
    },
  );
  async function api(path, body?): Promise<any> {
    const request = body && {
      method: 'POST',
      body: JSON.stringify(body),
      headers: { 'content-type': 'application/json' },
    };
    return (await fetch(`${served.url}/api/shares${path}`, request)).json();
  }
  const share = (name) => served.running.share(name);
  const remedies = async (path) => (await api(path)).troubles.flatMap(({ remedy }) => remedy ?? []);
  const allow = (destination, columns, rest = {}) =>
    api('/app/tables/users/allow', { destination, columns, ...rest });
  async function extraColumns() {
    await share('app').sync();
    const rows = await Promise.all(
      ['plain', 'other', 'narrow', 'added'].map((name) => served.read(join('inbox', name), 'users')),
    );
    for (const [{ email }] of rows) expect(email).not.toContain('@');
    return rows.map(([{ id, org, email, ...rest }]) => Object.keys(rest).join());
  }

  beforeAll(async () => {
    await served.running
      .destinations('app')
      .add('added', inbox('added', { tenant: 4, tables: { users: {} } }));
    await served.running.destinations('log').add('theirs', { connection: 'mart' });
    await Promise.all([share('app').sync(), share('log').sync()]);
    await served.shop.query(
      'ALTER TABLE users ADD a INT; ALTER TABLE users ADD b INT; ALTER TABLE users ADD c INT',
    );
    await share('app').sync();
  });

  test('a column goes to all tenants only where that was said, and only one that is held can be allowed', async () => {
    expect(await remedies('/app/tables/users')).toEqual([{ kind: 'allow', columns: ['a', 'b', 'c'] }]);
    expect((await allow('plain', ['a'])).error.message).toContain('would go to every tenant');
    expect((await allow('narrow', ['a'], { everyTenant: true })).error.message).toContain('only "narrow"');
    for (const [destination, column] of [
      ['narrow', 'email'],
      ['narrow', 'later'],
      ['nobody', 'a'],
    ])
      expect((await allow(destination, [column])).error.message).toContain('is not held back');
    expect((await share('app').settings()).revision).toBe(1);

    const planned = await planAllowance(served.running, {
      share: 'app',
      table: 'users',
      destination: 'added',
      columns: ['b'],
    });
    await served.running.destinations('app').update('added', { tables: { users: { mask: ['org'] } } });
    await expect(planned.save()).rejects.toThrow('was changed or removed meanwhile');
    await share('app').sync();

    expect([await allow('narrow', ['a']), await allow('added', ['b'])]).toEqual([{}, {}]);
    expect(await extraColumns()).toEqual(['', '', 'a', 'b']);
    expect(await allow('plain', ['c'], { everyTenant: true })).toEqual({});
    expect(await extraColumns()).toEqual(['c', 'c', 'a,c', 'b,c']);
    expect((await share('app').settings()).share.tenantDefaults.tables).toEqual({
      users: { mask: ['email'], allow: ['c'] },
      plans: {},
    });
  });

  test('a column stays held back from a paused destination while its table is switched off and on', async () => {
    const destinations = served.running.destinations('app');
    await destinations.add('late', inbox('late', { tenant: 1, paused: true }));
    await share('app').sync();
    await served.shop.query('ALTER TABLE users ADD born INT');
    await share('app').sync();
    for (const shared of [false, true]) {
      const body = JSON.stringify({
        revision: (await share('app').settings()).revision,
        tables: { users: { shared } },
      });
      const request = { method: 'PATCH', body, headers: { 'content-type': 'application/json' } };
      expect((await fetch(`${served.url}/api/shares/app/settings`, request)).status).toBe(200);
      await share('app').sync();
    }
    await destinations.update('late', { paused: null });
    await share('app').sync();
    expect(Object.keys((await served.read(join('inbox', 'late'), 'users'))[0])).not.toContain('born');
  });

  test("a repair's held removal is accepted, and the repair then goes on", async () => {
    await served.shop.query('DELETE FROM events WHERE id < 5');
    await share('log').verify({}, { repair: true });
    expect(await remedies('/log/tables/events')).toContainEqual({ kind: 'accept' });
    expect(await api('/log/tables/events/accept', { removed: 5 })).toEqual({});
    await eventually(async () => expect((await api('/log')).summary.health).toBe('healthy'));
    expect(await served.mart.query('SELECT COUNT(*)::INT AS n FROM events')).toEqual([{ n: 5 }]);
    expect((await api('/log/tables/events/accept/preview', {})).error.message).toContain(
      'No removal is held',
    );
  });

  test('a fold works in an added database, takes no SQL, and says so if a pause keeps the sync from following', async () => {
    await served.shop.query(`ALTER TABLE events ALTER code TYPE TEXT USING '7'`);
    await share('log').sync();
    expect(await remedies('/log/tables/events')).toEqual([{ kind: 'fold' }]);
    const fold = (body) => api('/log/tables/events/fold', { destination: 'theirs', ...body });
    expect((await fold({ destination: 'nobody' })).error.code).toBe('not-found');
    expect((await fold({ cast: ['code'], expected: ['another'] })).error.code).toBe('conflict');
    expect((await fold({ cast: ['code=1'] })).error.code).toBe('column-not-found');

    await share('log').pause();
    expect(await fold({ cast: ['code'] })).toMatchObject({
      rows: 5,
      warning: expect.stringContaining('log is paused'),
    });
    expect(await served.mart.query('SELECT DISTINCT code FROM events')).toEqual([{ code: 7 }]);
  });

  test('every operation that is no GET is recorded, unless it changes nothing', async () => {
    const { paths }: any = await (await fetch(`${served.url}/api/openapi.json`)).json();
    const unrecorded = Object.values<any>(paths)
      .flatMap(({ get, ...others }) => Object.values<any>(others))
      .filter(({ responses }) => !responses[200].content['application/json'].schema.properties?.unrecorded);
    expect(unrecorded.map(({ operationId }) => operationId).sort()).toEqual([
      'getExternalId',
      'getGrants',
      'listMisfits',
      'previewAllowance',
      'previewEdit',
      'previewFold',
      'previewRemoval',
      'testDestination',
    ]);
  });
});
