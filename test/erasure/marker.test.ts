import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { duckdbFile } from '../support/duckdb.ts';
import { eventually } from '../support/eventually.ts';
import { everythingIn } from '../support/everything-in.ts';
import { logicalWal, startPostgres } from '../support/postgres.ts';
import { project } from '../support/project.ts';
import { startTemporal } from '../support/temporal.ts';
import { filesUnder } from '../support/test-share.ts';
import { rowsIn } from './rows-in.ts';

let postgres, temporal;
beforeAll(
  async () => ([postgres, temporal] = await Promise.all([startPostgres(logicalWal), startTemporal()])),
);
afterAll(() => Promise.all([postgres.stop(), temporal.stop()]));

const self = { vendor: 'com.example', name: 'visit', format: 'jsonschema', version: '1-0-0' };
const visit = (page) => JSON.stringify({ schema: 'iglu:com.example/visit/jsonschema/1-0-0', data: { page } });
const shred = { columns: ['visit'], registry: 'schemas' };

/** The cursor misses a hard delete, and `append` keeps whatever it has had. */
const tables = {
  by_diff: { from: 'users', method: 'diff', key: 'id' },
  by_log: { from: 'users', method: 'change-tracking', key: 'id' },
  by_cursor: { from: 'users', method: 'update-append', key: 'id', cursor: 'at', shred },
  appended: { from: 'logins', method: 'append', cursor: 'at' },
};
const each = (settings) => Object.fromEntries(Object.keys(tables).map((name) => [name, settings]));
const inbox = (prefix, settings = {}) => ({ connection: 'inbox', prefix, ...settings });
const destinations = {
  plain: inbox('plain'),
  masked: inbox('masked', { format: { type: 'csv' }, tables: each({ mask: ['id', 'email'] }) }),
  filtered: inbox('filtered', { format: { type: 'json' }, where: `id <> 'bob'` }),
  others: inbox('others', { where: `id = 'bob'` }),
  lake: inbox('lake', { format: { type: 'lake' } }),
  duck: { connection: 'duck' },
  mart: { connection: 'mart', tables: each({ mask: ['id', 'email'] }) },
};

test('a row that has reached every kind of destination is erased from them all, while workers are killed', async () => {
  const [shop, mart, duck] = [await postgres.createDatabase(), await postgres.createDatabase(), duckdbFile()];
  await shop.query(`CREATE TABLE users (id TEXT PRIMARY KEY, email TEXT, code INT, visit TEXT, at TIMESTAMP DEFAULT clock_timestamp());
    INSERT INTO users VALUES ('PLANTED', 'PLANTED@example.com', 1, '${visit('PLANTED')}');
    INSERT INTO users VALUES ('ann', 'ann-1', 2, '${visit('home')}'), ('bob', 'bob-1', 3, NULL);
    CREATE TABLE logins AS SELECT id, email, at FROM users`);
  const connections = {
    shop: { type: 'postgres', url: shop.url },
    mart: { type: 'postgres', url: mart.url },
    duck: duck.connection,
    out: { type: 'local', path: 'out' },
    inbox: { type: 'local', path: 'inbox' },
  };
  const app = { source: 'shop', store: 'out', schedule: 'manual', tables, destinations };
  const luge = project({ connections, shares: { app } }, temporal.env);
  const path = (...parts) => join(luge.directory, ...parts);
  mkdirSync(path('schemas/com.example/visit/jsonschema'), { recursive: true });
  writeFileSync(
    path('schemas/com.example/visit/jsonschema/1-0-0'),
    JSON.stringify({ self, type: 'object', properties: { page: { type: 'string' } } }),
  );
  const workers = [await luge.worker()];
  const change = async (sql) => (await shop.query(sql), luge.luge('sync'));
  const edit = (round) =>
    change(`UPDATE users SET email = id || '-${round}', at = clock_timestamp() WHERE id = 'PLANTED';
      UPDATE users SET email = id || '-${round}', at = clock_timestamp() WHERE id = 'ann';
      INSERT INTO logins SELECT id, email, clock_timestamp() FROM users`);

  await luge.luge('sync');
  await edit(2);
  await luge.luge('backfill', 'app');
  await change('ALTER TABLE users ALTER code TYPE TEXT');
  await change('ALTER TABLE users ALTER code TYPE INT USING code::INT');
  await edit(3);
  await luge.luge('compact', 'app');
  await edit(4);

  const [{ id: maskedInFiles }] = (await luge.read('inbox/masked', 'by_diff')).filter(
    ({ code }) => code === 1,
  );
  const [{ id: maskedInTables }] = await mart.query('SELECT id FROM by_diff WHERE code = 1');
  const isMarked = (text) => ['PLANTED', maskedInFiles, maskedInTables].some((mark) => text.includes(mark));
  const marked = async () => {
    const roots = [
      'out',
      ...Object.values(destinations).flatMap(({ prefix }: any) => (prefix ? `inbox/${prefix}` : [])),
    ];
    const found = [];
    for (const root of roots) if (isMarked(await everythingIn(path(root)))) found.push(root);
    for (const [name, database] of Object.entries({ duck, mart }))
      for (const [table, rows] of Object.entries(await rowsIn(database)))
        if (rows.some(isMarked)) found.push(`${name}.${table}`);
    return found;
  };
  const unmarked = async () =>
    (await Promise.all([rowsIn(duck), rowsIn(mart)])).flatMap((all) =>
      Object.entries(all).flatMap(([table, rows]) =>
        table.endsWith('_history') ? rows.filter((row) => !isMarked(row)) : [],
      ),
    );
  expect(await marked()).toEqual(
    expect.arrayContaining([
      ...['out', 'inbox/plain', 'inbox/masked', 'inbox/filtered', 'inbox/lake'],
      ...['duck.by_diff_history', 'mart.appended_history', 'mart.com_example_visit_1'],
      expect.stringMatching(/^duck.by_log_\d_recovered/),
    ]),
  );
  const [history, untouched] = [await unmarked(), filesUnder(path('inbox/others/by_diff'))];

  const erase = (table) => ['erase', `app/${table}`, '--key', 'id=PLANTED', '--yes'];
  expect(await luge.run(...erase('by_diff'))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('The source still has 1 such row in "users"'),
  });
  await shop.query(`DELETE FROM users WHERE id = 'PLANTED'; DELETE FROM logins WHERE id = 'PLANTED'`);
  const commands = Object.keys(tables).map((table) => luge.start(...erase(table)));
  for (const step of ['plan.json', 'cleared.json']) {
    await eventually(
      () => expect(filesUnder(path('out/app/_luge/.erasures')).join()).toContain(step),
      120_000,
    );
    await workers.at(-1).stop('SIGKILL');
    workers.push(await luge.worker());
  }
  const ended = await Promise.all(commands.map((command) => command.ended));
  expect(ended).toMatchObject(commands.map(() => ({ code: 0, stderr: '' })));
  expect(ended[0].stdout).toMatch(/app\/by_diff → mart +\d+ rows +"by_diff_history" in/);
  expect(ended[0].stdout).not.toContain('→ others');

  expect(await marked()).toEqual([]);
  expect(await unmarked()).toEqual(history);
  expect(filesUnder(path('inbox/others/by_diff'))).toEqual(untouched);
  await luge.luge('verify', '--share', 'app');
  await change(`INSERT INTO users VALUES ('cy', 'cy-1', 4); INSERT INTO logins VALUES ('cy', 'cy-1', now())`);
  for (const table of Object.keys(tables))
    expect((await luge.read('inbox/lake', table)).map(({ id }) => id)).toEqual(
      expect.arrayContaining(['ann', 'bob', 'cy']),
    );
  expect(await marked()).toEqual([]);

  const erasures = JSON.parse(await temporal.cli('workflow', 'list', '-o', 'json')).filter(({ type }) =>
    ['erase', 'tendTable', 'share'].includes(type.name),
  );
  const said = [...workers, ...commands].map(({ output }) => output.stdout + output.stderr);
  for (const { execution } of erasures) {
    const history = await temporal.cli(
      'workflow',
      'show',
      '-w',
      execution.workflowId,
      '-r',
      execution.runId,
      '-o',
      'json',
    );
    said.push(history, ...[...history.matchAll(/"data": ?"([^"]+)"/g)].map(([, data]) => atob(data)));
  }
  expect(said.join()).toContain('"erasure":"');
  expect(said.filter(isMarked)).toEqual([]);
}, 600_000);
