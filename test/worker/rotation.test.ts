import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../support/eventually.ts';
import { startPostgres } from '../support/postgres.ts';
import { project } from '../support/project.ts';

let postgres;
beforeAll(async () => (postgres = await startPostgres()));
afterAll(() => postgres.stop());

let users = 0;

/** A share whose source is read by a user of its own, with the password "first-password". */
async function shop(password, settings = {}, env = {}) {
  const [database, user] = [await postgres.createDatabase(), `reader_${++users}`];
  await database.query(`CREATE TABLE orders AS SELECT 1 AS id;
    CREATE USER ${user} PASSWORD 'first-password'; GRANT SELECT ON orders TO ${user}`);
  const configOf = (given, connections = {}) => ({
    connections: {
      shop: { type: 'postgres', url: database.url.replace(/luge:[^@]*/, () => `${user}:${given}`) },
      out: { type: 'local', path: 'out' },
      ...connections,
    },
    shares: {
      acme: { source: 'shop', store: 'out', schedule: 'manual', tables: { orders: {} }, ...settings },
    },
  });
  const luge = project(configOf(password), env);
  return {
    ...luge,
    database,
    edit: (...parts: Parameters<typeof configOf>) => luge.write(configOf(...parts)),
    keep: (text) => writeFileSync(join(luge.directory, 'password'), `${text}\n`),
    ids: async () => (await luge.read('out/acme', 'orders')).map(({ id }) => id).sort(),
    /** Also ends the user's sessions, and adds a row. */
    rotate: () =>
      database.query(`ALTER USER ${user} PASSWORD 'second-password'; INSERT INTO orders VALUES (2);
        SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = '${user}'`),
  };
}

test('a new password in the file is used by the worker and the console, with no restart', async () => {
  const luge = await shop('first-password');
  const up = luge.start('up', '--port', '0');
  const [, url] = await up.printed(/Console +(\S+)[^]*Luge is running/);
  await luge.luge('sync');
  await luge.rotate();
  expect((await luge.run('sync')).code).toBe(1);

  luge.edit('second-password');
  expect(await luge.run('sync')).toMatchObject({ code: 0, stderr: expect.not.stringContaining('warning') });
  expect(await luge.ids()).toEqual([1, 2]);
  const catalog = await (await fetch(new URL('/api/shares/acme/catalog', url))).json();
  expect(catalog.tables).toMatchObject([{ names: expect.arrayContaining(['orders']) }]);
  expect(up.output.stdout + up.output.stderr).not.toContain('-password');
});

test('a mounted secret is read again, and the schedule goes on through a change of connections', async () => {
  const luge = await shop('${file:password}', { schedule: '1s' });
  luge.keep('first-password');
  const worker = await luge.worker();
  await luge.luge('sync');
  luge.edit('${file:password}', { spare: { type: 'local', path: 'spare' } });
  await worker.printed(/Connections changed/);
  await luge.rotate();
  luge.keep('second-password');
  await eventually(async () => expect(await luge.ids()).toEqual([1, 2]));
  expect(await worker.stop()).toBe(0);
});

test('a file that is broken leaves the worker its connections, and is named in its log', async () => {
  const luge = await shop('first-password');
  const worker = await luge.worker();
  await luge.luge('sync');
  const share = (await luge.client()).share('acme');
  luge.write('connections:\n  shop: { type: postgres, url: *third-password');
  await worker.printed(/luge.yaml:2.*keeping the last good connections/);
  await luge.database.query('INSERT INTO orders VALUES (3)');
  await share.sync();
  luge.edit('first-password');
  expect(await luge.ids()).toEqual([1, 3]);
  expect(worker.output.stdout + worker.output.stderr).not.toContain('-password');
});

test('a read that is under way ends on the connections that it began with', async () => {
  const luge = await shop('first-password', { tables: { orders: { from: 'held' } } });
  await luge.database.query(`CREATE FUNCTION let_through() RETURNS bool LANGUAGE plpgsql AS $$ BEGIN
      WHILE NOT pg_try_advisory_xact_lock_shared(1) LOOP PERFORM pg_sleep(0.5); END LOOP; RETURN true;
    END $$;
    CREATE VIEW held AS SELECT id FROM orders WHERE let_through(); GRANT SELECT ON held TO PUBLIC;
    SELECT pg_advisory_lock(1)`);
  const worker = await luge.worker();
  const sync = luge.start('sync');
  const waiting = `SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'`;
  const before = await eventually(async () => {
    const sessions = await luge.database.query(waiting);
    expect(sessions).not.toEqual([]);
    return sessions;
  });
  luge.edit('first-password', { spare: { type: 'local', path: 'spare' } });
  await worker.printed(/Connections changed/);
  await eventually(async () => expect(await luge.database.query(waiting)).toEqual(before));
  await luge.database.query('SELECT pg_advisory_unlock(1)');
  expect((await sync.ended).code).toBe(0);
  expect(await luge.ids()).toEqual([1]);
});

test('a connection that is added is taken up with no warning; a variable is not, and the command says so', async () => {
  const env = { PASSWORD: 'first-password', SPARE: 'here' };
  const luge = await shop('${PASSWORD}', {}, env);
  await luge.worker();
  luge.edit('${PASSWORD}', { spare: { type: 'local', path: '${SPARE}' } });
  expect((await luge.run('sync')).stderr).not.toContain('warning');

  await luge.rotate();
  env.PASSWORD = 'second-password';
  expect((await luge.run('sync')).stderr).toContain('Restart it if a variable has changed');
  env.SPARE = 'there';
  expect((await luge.run('sync')).stderr).toContain('The running worker has other connections');
});
