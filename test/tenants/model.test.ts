import { afterAll, beforeAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { join } from 'node:path';
import { StorePath } from '../../src/log/store-path.ts';
import { LocalStore } from '../../src/stores/local/local-store.ts';
import { draws } from '../support/draws.ts';
import { duckdbFile } from '../support/duckdb.ts';
import { everythingIn } from '../support/everything-in.ts';
import { lakeReader } from '../support/lake-reader.ts';
import { startPostgres } from '../support/postgres.ts';
import { cleanUp, project } from '../support/project.ts';
import { filesUnder } from '../support/test-share.ts';

let postgres;
beforeAll(async () => (postgres = await startPostgres({ wal_level: 'logical' })));
afterAll(() => postgres.stop());

const tenants = ['globex', 'initech', 'hooli'];
const levels = ['orders', 'items', 'parts'];

/** Sets a row's tenant, or its parent, which need not exist. Null is a NULL. */
const write = fc.record({
  table: fc.constantFrom(...levels, 'orders'),
  row: fc.nat(3),
  owner: fc.option(fc.nat(3), { freq: 8 }),
  deletes: fc.nat(4).map((n) => n === 0),
});

const step = fc.record({
  writes: fc.array(write, { minLength: 1, maxLength: 5 }),
  request: fc.constantFrom('sync', 'sync', 'sync', 'sync', 'backfill', 'compact'),
});

const start = levels.flatMap((table) => [0, 1, 2].map((row) => ({ table, row, owner: row, deletes: false })));

const keyed = (method) => ({ method, key: 'id' });
const byCursor = { ...keyed('update-append'), cursor: 'seen', deleteFlag: 'gone' };

test.each([
  ['diff', keyed('diff'), keyed('diff'), keyed('diff')],
  ['full, cursors and change tracking', {}, byCursor, keyed('change-tracking')],
  ['cursors, full and full', byCursor, {}, {}],
])(
  'as parents, children and grandchildren move, are orphaned and are deleted under %s, each tenant has just its own',
  async (_, ...methods) => {
    const property = fc.asyncProperty(fc.array(step, { minLength: 6, maxLength: 8 }), async (steps) => {
      const cleanups = [];
      await run(
        Object.fromEntries(levels.map((table, index) => [table, methods[index]])),
        steps,
        cleanups,
      ).finally(() => cleanUp(cleanups));
    });
    await fc.assert(property, draws(1, 19));
  },
  600_000,
);

async function run(methods, steps, cleanups) {
  const [source, mart] = [await postgres.createDatabase(), await postgres.createDatabase()];
  const common = 'seen bigint, note text, gone bool';
  // An item's key is composite, and its part refers to both halves.
  await source.query(`CREATE TABLE orders (id text PRIMARY KEY, tenant text, ${common});
    CREATE TABLE items (id text PRIMARY KEY, order_id text, shop int DEFAULT 1, ${common});
    CREATE TABLE parts (id text PRIMARY KEY, item_id text, shop bigint DEFAULT 1, ${common})`);
  const inbox = (name, tenant, settings = {}) => ({
    kind: 'folder',
    name,
    tenant,
    settings: { connection: 'inbox', prefix: name, ...settings },
  });
  const recipients = [
    inbox('a', 'globex'),
    inbox('b', 'initech', { format: { type: 'csv' } }),
    inbox('c', ['initech', 'hooli'], { where: 'seen % 3 > 0' }),
    { ...inbox('d', 'hooli', { format: { type: 'lake' } }), kind: 'lake' },
    { kind: 'postgres', name: 'e', tenant: 'globex', settings: { connection: 'mart', schema: 'e' } },
    { kind: 'duckdb', name: 'f', tenant: ['globex', 'hooli'], settings: { connection: 'duck' } },
  ];
  const luge = project(undefined, {}, cleanups);
  const duck = duckdbFile(join(luge.directory, 'f.duckdb'));
  luge.write({
    connections: {
      shop: { type: 'postgres', url: source.url },
      mart: { type: 'postgres', url: mart.url },
      duck: duck.connection,
      out: { type: 'local', path: 'out' },
      inbox: { type: 'local', path: 'inbox' },
    },
    shares: {
      app: {
        source: 'shop',
        store: 'out',
        schedule: 'manual',
        tenantColumn: 'tenant',
        tables: {
          orders: methods.orders,
          items: { ...methods.items, tenantVia: { order_id: 'orders.id' } },
          parts: { ...methods.parts, tenantVia: { item_id: 'items.id', shop: 'items.shop' } },
        },
        destinations: Object.fromEntries(
          recipients.map(({ name, tenant, settings }) => [name, { ...settings, tenant }]),
        ),
      },
    },
  });
  await luge.worker();
  await luge.luge('apply');
  const client = await luge.client();
  const share = client.share('app');
  cleanups.push(() => share.remove());

  const rows = new Map();
  const markers = new Set(tenants);
  let clock = 7_000_000_000_000;
  async function apply({ table, row, owner, deletes }) {
    const [id, level] = [`${table}-${row}.`, levels.indexOf(table)];
    if (deletes) {
      rows.delete(id);
      const soft = `UPDATE ${table} SET gone = true, seen = ${++clock} WHERE id = '${id}'`;
      return source.query(methods[table].deleteFlag ? soft : `DELETE FROM ${table} WHERE id = '${id}'`);
    }
    const parent =
      owner === null ? null : level === 0 ? (tenants[owner] ?? 'nobody') : `${levels[level - 1]}-${owner}.`;
    const value = { table, id, parent, seen: ++clock, note: `note-${clock}.` };
    rows.set(id, value);
    [id, `${value.seen}`, value.note].forEach((marker) => markers.add(marker));
    const column = ['tenant', 'order_id', 'item_id'][level];
    await source.query(`INSERT INTO ${table} (id, ${column}, seen, note, gone) VALUES ('${id}', ${parent && `'${parent}'`}, ${clock}, '${value.note}', false)
      ON CONFLICT (id) DO UPDATE SET ${column} = excluded.${column}, seen = excluded.seen, note = excluded.note, gone = false`);
  }
  const tenantOf = (row) => row && (row.table === 'orders' ? row.parent : tenantOf(rows.get(row.parent)));
  const expectedOf = ({ tenant, settings }) =>
    [...rows.values()].filter(
      (row) => [tenant].flat().includes(tenantOf(row)) && (!settings.where || row.seen % 3 > 0),
    );

  async function notesIn({ kind, name }, table) {
    const root = join(luge.directory, 'inbox', name);
    if (kind === 'postgres') return mart.query(`SELECT note FROM e.${table}`);
    if (kind === 'duckdb') return duck.query(`SELECT note FROM ${table}`);
    if (kind === 'folder') return filesUnder(join(root, table)).length === 0 ? [] : luge.read(root, table);
    const reader = lakeReader(new StorePath(new LocalStore(root), table));
    return reader.rows(await reader.delta());
  }
  async function everythingOf({ kind, name }) {
    const dump = (query, schema) =>
      Promise.all(levels.map((table) => query(`SELECT r::text AS text FROM ${schema}.${table}_history r`)));
    if (kind === 'postgres') return JSON.stringify(await dump(mart.query, 'e'));
    if (kind === 'duckdb') return JSON.stringify(await dump(duck.query, 'main'));
    return everythingIn(join(luge.directory, 'inbox', name));
  }

  const allowed = new Map(recipients.map(({ name, tenant }) => [name, new Set([tenant].flat())]));
  for (const { writes, request } of [{ writes: start, request: 'sync' }, ...steps]) {
    for (const each of writes) await apply(each);
    if (request === 'compact') await share.compact();
    const report = await (request === 'backfill' ? share.backfill() : share.sync());
    expect(report.recipients).toMatchObject({ health: { upToDate: true }, count: recipients.length });
    for (const recipient of recipients) {
      const expected = expectedOf(recipient);
      const held = (await Promise.all(levels.map((table) => notesIn(recipient, table)))).flat();
      expect([recipient.name, held.map(({ note }) => note).sort()]).toEqual([
        recipient.name,
        expected.map(({ note }) => note).sort(),
      ]);
      // A child that passes the `where` names its parent, which may not.
      for (const { id, parent, seen, note } of expected)
        [id, parent, `${seen}`, note].forEach((marker) => allowed.get(recipient.name).add(marker));
    }
  }

  for (const recipient of recipients) {
    const everything = await everythingOf(recipient);
    const found = [...markers].filter((marker) => everything.includes(marker));
    expect([recipient.name, found.filter((marker) => !allowed.get(recipient.name).has(marker))]).toEqual([
      recipient.name,
      [],
    ]);
    expect(found).toEqual(expect.arrayContaining(expectedOf(recipient).map(({ note }) => note)));
  }
}
