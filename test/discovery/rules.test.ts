import { expect, test } from '@jest/globals';
import { addTables } from '../../src/config/add-tables.ts';
import { Connections } from '../../src/connectors/connections.ts';
import { driverFor } from '../../src/destinations/drivers.ts';
import { includeTables } from '../../src/discovery/include-tables.ts';
import { stateToCarry } from '../../src/scheduler/carry.ts';
import { checkConfiguration } from '../../src/scheduler/configure.ts';
import { searchIfStale, searchTicket, wantSearch } from '../../src/scheduler/inclusion.ts';
import { ShareScheduler } from '../../src/scheduler/share-scheduler.ts';
import { edited } from '../../src/server/edit.ts';
import { isIncluded } from '../../src/settings/include.ts';
import { withIncluded } from '../../src/settings/included-tables.ts';
import { namedShare, workflowShare } from '../../src/settings/share.ts';
import { sharedTable } from '../../src/settings/shared-table.ts';
import { duckdbFile } from '../support/duckdb.ts';
import { temporaryFolder, testJob } from '../support/temporary-folder.ts';

const base = { name: 'app', source: 'shop', store: 'out', tables: {} };
const shareWith = (settings) => namedShare.parse({ ...base, ...settings });

test.each([
  [['public.*'], 'public.orders', true],
  [['public.*'], 'publicity.orders', false],
  [['public.*'], 'PUBLIC.ORDERS', true],
  [['orders'], 'sales.orders', true],
  [['orders'], 'sales.old_orders', false],
  [['*.a*a'], 'x.a', false],
  [['!tmp_*', 'public.*'], 'public.tmp_1', false],
  [['public.*', '!tmp_*'], 'public.no_tmp_1', true],
  [['!tmp_*'], 'public.orders', false],
])('%j matching %s is %s', (include, name, expected) => {
  expect(isIncluded(include, name)).toBe(expected);
});

test.each(['!tmp_%', '!db.public.x', '! tmp', '!tmp ', '!', '!a?', '!"Tmp"', '!a, b'])(
  'the pattern %j, which would leave nothing out, is refused',
  (pattern) => expect(() => shareWith({ include: [pattern] })).toThrow(/SCHEMA\.TABLE or TABLE/),
);

test('ticks search once an hour with include, and never without', () => {
  const plain = new ShareScheduler(shareWith({}), 0);
  wantSearch(plain);
  searchIfStale(plain, 1e12);
  expect(searchTicket(plain)).toBeUndefined();

  const scheduler = new ShareScheduler(shareWith({ include: ['*'] }), 0);
  scheduler.inclusion = { searchedAt: 0 };
  searchIfStale(scheduler, 30 * 60_000);
  expect(searchTicket(scheduler)).toBeUndefined();
  searchIfStale(scheduler, 60 * 60_000);
  expect(searchTicket(scheduler)).toBe(0);
});

test('a search that is cut off by continuing as new starts again', () => {
  const scheduler = new ShareScheduler(shareWith({ include: ['*'] }), 0);
  scheduler.inclusion = { running: 3, due: 5 };
  expect(searchTicket(new ShareScheduler(scheduler.settings, 0, stateToCarry(scheduler)))).toBe(3);
});

test('a full share includes no more, says which, and refuses an edit past the limit', async () => {
  const database = duckdbFile();
  await database.query('CREATE TABLE a (id INT); CREATE TABLE b (id INT); CREATE TABLE c (id INT)');
  const connections = new Connections(
    { shop: { ...database.connection, maxConnections: 2 }, out: { type: 'local', path: '.' } },
    temporaryFolder(),
  );
  const listing = (count) =>
    shareWith({
      include: ['*'],
      tables: Object.fromEntries(Array.from({ length: count }, (_, n) => [`t${n}`, {}])),
    });

  const { tables, warnings } = await includeTables(connections, listing(1998), testJob()).finally(() =>
    connections.close(),
  );

  expect(Object.keys(tables)).toEqual(['a', 'b']);
  expect(warnings).toEqual([expect.stringContaining('Not included: main.c. A share holds 2000 tables')]);
  const running = workflowShare.parse(withIncluded(listing(1998), tables));
  const edit = { share: listing(1999), revision: 1 };
  expect(() => checkConfiguration(new ShareScheduler(running, 0), edit)).toThrow(/2001 entries/);
  expect(() => edited(running, { revision: 1, tables: { a: null } })).toThrow('"a" is shared by "include"');
});

test('no driver sends an included table to a restricted destination, whoever asks', async () => {
  const connections = new Connections({ out: { type: 'local', path: '.' } }, temporaryFolder());
  const share = shareWith({ include: ['*'], tables: { a: {} }, included: { a: 'main.a' } });
  const task = {
    connections,
    destination: { name: 'few', connection: 'out', where: 'id > 0' },
    job: testJob(),
  };
  await expect(driverFor(task).follow(task, sharedTable(share, 'a'), {})).rejects.toThrow('does not get "a"');
});

const added: any = [
  { name: 'b', from: 'b', settings: {}, remarks: [], table: { columns: [], primaryKey: [] } },
];

test.each([
  [
    'shares:\n  app:\n    tables: {} # none\n    x: 1\n',
    'shares:\n  app:\n    tables: # none\n      b: {}\n    x: 1\n',
  ],
  [
    'shares:\r\n  app:\r\n    tables:\r\n      a:\r\n',
    'shares:\r\n  app:\r\n    tables:\r\n      a:\r\n      b: {}\r\n',
  ],
  ['shares:\n  app:\n    tables:\n      a: {}', 'shares:\n  app:\n    tables:\n      a: {}\n      b: {}'],
  ['shares:\n  app: { tables: { a: {}, } } # c\n', 'shares:\n  app: { tables: { a: {}, b: {}, } } # c\n'],
  ['shares:\n  app: { tables: {} }\n', 'shares:\n  app: { tables: {b: {}} }\n'],
])('a table is added to %j', (before, after) => {
  expect(addTables(before, 'luge.yaml', 'app', added)).toBe(after);
});

test.each(['one', 'two'])(
  'tables that two shares have by an anchor are not added to, for share %s',
  (share) => {
    const text = 'shares:\n  one:\n    tables: &both\n      a: {}\n  two:\n    tables: *both\n';
    expect(() => addTables(text, 'luge.yaml', share, added)).toThrow(/cannot add to the "tables"/);
  },
);
