import { expect, test } from '@jest/globals';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { checkShare } from '../../src/client/check-share.ts';
import { suggestSettings } from '../../src/config/suggestions.ts';
import { withJob } from '../../src/engine/scratch.ts';
import { Catalogs } from '../../src/server/catalogs.ts';
import { edited } from '../../src/server/edit.ts';
import { effectsOf } from '../../src/server/effects/effects.ts';
import { reviewChecks } from '../../src/server/review-checks.ts';
import { duckdbFile } from '../support/duckdb.ts';
import { testShare } from '../support/test-share.ts';

async function shop(settings, connections = {}) {
  const source = duckdbFile();
  await source.query(`CREATE TABLE t (id INT, region TEXT, at_time TIMESTAMP); CREATE TABLE notes (id INT)`);
  const acme = testShare(
    { source: source.connection, inbox: { type: 'local', path: 'inbox' }, ...connections },
    { tables: { t: {}, notes: {} }, ...settings },
  );
  const { share } = acme;
  const findings = async (tables, limits?, before = { ...share, tables: {} }) =>
    reviewChecks(
      acme.connections,
      { before, share, whole: share, reads: await new Catalogs(acme.connections).plan(share, tables) },
      tables,
      limits,
    );
  return {
    ...acme,
    findings,
    review: async (tables, limits?, before?) => (await findings(tables, limits, before)).checks,
    check: async () =>
      (await withJob({}, (job) => checkShare(acme.connections, share, job))).filter(
        ({ level }) => level !== 'ok',
      ),
  };
}

const folder = (prefix, more = {}) => ({ connection: 'inbox', prefix, ...more });
const european = folder('globex', { where: `region = 'eu'` });

test('the review says what "luge check" says, of the changed tables alone', async () => {
  const { review, check } = await shop({ destinations: { globex: european } });
  expect(await review(['notes'])).toMatchObject([{ subject: 'destination globex', level: 'error' }]);
  expect(await review(['notes'])).toEqual(await check());
  expect(await review(['t'])).toEqual([]);
});

test('after an edit of a merge alone, it tries the destinations and not the reading', async () => {
  const notes = { method: 'diff', key: 'id', deleteFlag: 'id' };
  const { review, share } = await shop({ tables: { notes }, destinations: { globex: european } });
  const subjects = async (earlier) =>
    (
      await review(['notes'], undefined, {
        ...share,
        tables: { notes: { ...share.tables.notes, ...earlier } },
      })
    ).map(({ subject }) => subject);
  expect(await subjects({ deleteFlag: undefined })).toEqual(['table notes', 'destination globex']);
  expect(await subjects({ merge: 'append' })).toEqual(['destination globex']);
});

test("it checks a table against its parent's columns", async () => {
  const tables = { t: {}, notes: { tenantVia: { id: 't.nothing' } } };
  const { review } = await shop({ tenantColumn: 'region', tables });
  expect(await review(['notes'])).toMatchObject([
    { subject: 'table notes', level: 'error', message: expect.stringContaining('"nothing"') },
  ]);
});

test('of many destinations it tries one with each filter, says so, and names them all', async () => {
  const many = Array.from({ length: 30 }, (_, n) => [`d${n}`, folder(`d${n}`)]);
  const { review, share } = await shop({ destinations: { ...Object.fromEntries(many), globex: european } });
  expect(await review(['notes'])).toMatchObject([
    { subject: 'destination globex', level: 'error' },
    { level: 'warning', message: expect.stringContaining('Not tried: 11 destinations') },
  ]);
  const [effect] = effectsOf({ ...share, tables: {} }, share, ['notes'], () => false);
  expect(effect.destinations).toHaveLength(31);
});

test('a filter that fails is failed for all who have it, and filters are tried on more than are connected to', async () => {
  const alike = ['a', 'b', 'c'].map((name) => [name, { ...european, prefix: name }]);
  const own = ['d', 'e'].map((name) => [name, folder(name, { where: `'${name}' <> id::TEXT` })]);
  const last = folder('f', { where: 'nothing > 0' });
  const { findings, share } = await shop({
    destinations: { ...Object.fromEntries([...alike, ...own]), last },
  });
  const found = await findings(['notes'], { patienceMs: 20_000, destinations: 2 });
  expect(found.checks.map(({ subject }) => subject)).toEqual([
    'destination a',
    'destination last',
    'destinations',
  ]);
  expect(found.checks[2].message).toContain('Not tried: 4 destinations');
  const [effect] = effectsOf({ ...share, tables: {} }, share, ['notes'], () => false, {
    ...found,
    secrets: new Map(),
  });
  expect(effect.message).toMatch(/go on to d \(.*\), e \(.*meant for a .* b .* c .* last /);
});

test('a destination that does not answer fails the check in time, with what was found before it', async () => {
  const sockets = [];
  const silent = createServer((socket) => sockets.push(socket.on('error', () => {})));
  await once(silent.listen(0, '127.0.0.1'), 'listening');
  const url = `postgres://luge@127.0.0.1:${(silent.address() as any).port}/mart?sslmode=disable`;
  const destinations = { globex: european, frozen: { connection: 'mart' } };
  const { review } = await shop({ destinations }, { mart: { type: 'postgres', url } });
  try {
    expect(await review(['notes'], { patienceMs: 5000, destinations: 20 })).toMatchObject([
      { subject: 'destination globex' },
      { level: 'error', message: 'The check did not finish in time.' },
    ]);
  } finally {
    silent.close();
    for (const socket of sockets) socket.destroy();
  }
});

test('an edit cannot make the key or the cursor the delete flag, and "luge check" warns of a file that does', async () => {
  const t = { method: 'update-append', key: 'id', cursor: 'at_time' };
  const { share } = await shop({ tables: { t } });
  const saving = (before, patch) => () => edited(before, { revision: 1, tables: { t: patch } });
  expect(saving(share, { deleteFlag: 'ID' })).toThrow('"ID" is both the key and the delete flag');
  expect(saving(share, { deleteFlag: 'at_time' })).toThrow('both the cursor and the delete flag');

  const running = await shop({ tables: { t: { ...t, deleteFlag: 'id' } } });
  expect(await running.check()).toMatchObject([
    { level: 'warning', message: expect.stringContaining('both the key') },
  ]);
  expect(saving(running.share, { history: 'type1' })).not.toThrow();
});

test.each([
  [{ key: null }, 'In the table "t", the method diff needs a key'],
  [
    { key: ['region'] },
    'In the table "t" of the destination "globex", "exclude" leaves out the key "region"',
  ],
])('a refusal of %j says where in words', async (patch, words) => {
  const { share } = await shop({
    tables: { t: { method: 'diff', key: 'id' } },
    destinations: { globex: folder('globex', { tables: { t: { exclude: ['region'] } } }) },
  });
  expect(() => edited(share, { revision: 1, tables: { t: patch } })).toThrow(words);
});

test.each([
  [['password_changed_at', 'updated_at'], 'updated_at', undefined],
  [['password_changed_at', 'email_updated_at', 'account_created_at'], undefined, undefined],
  [['user_updated_at', 'LastModifiedDate', 'CreatedDate'], 'LastModifiedDate', 'CreatedDate'],
  [['user_updated_at', 'user_created_at'], 'user_updated_at', 'user_created_at'],
  [['SystemModstamp', '_loaded_at'], 'SystemModstamp', '_loaded_at'],
  [['last_update', 'create_date'], 'last_update', 'create_date'],
])('among %j of "users", the cursors that are suggested are %s and %s', (names, updatedAt, createdAt) => {
  const columns = names.map((name) => ({ name, type: { kind: 'timestamp' } })) as any;
  expect(suggestSettings({ columns, primaryKey: [], path: ['main', 'users'] })).toMatchObject({
    updatedAt,
    createdAt,
  });
});
