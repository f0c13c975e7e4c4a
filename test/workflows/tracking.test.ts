import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { eventually } from '../support/eventually.ts';
import { logicalWal, startPostgres } from '../support/postgres.ts';
import { project } from '../support/project.ts';
import { sparePort } from '../support/spare-port.ts';

let postgres;
beforeAll(async () => (postgres = await startPostgres({ ...logicalWal, max_replication_slots: '30' })));
afterAll(() => postgres.stop());

const tracked = { method: 'change-tracking', key: 'id' };
const twoTables = `CREATE TABLE t (id int PRIMARY KEY, v text, n int DEFAULT 1);
  INSERT INTO t SELECT i, 'row ' || i FROM generate_series(1, 10) i;
  CREATE TABLE u (LIKE t INCLUDING ALL); INSERT INTO u TABLE t`;

/** The share "acme", of a new database that `sql` sets up. It is loaded into another database, the mart. */
async function acme(tables, settings = {}, sql = twoTables) {
  const [shop, mart] = [await postgres.createDatabase(), await postgres.createDatabase()];
  await shop.query(sql);
  const monitor = `127.0.0.1:${await sparePort()}`;
  const luge = project(undefined, { LUGE_METRICS_ADDRESS: monitor });
  const configure = (newTables, edits = {}, name = 'acme') =>
    luge.write({
      connections: {
        shop: { type: 'postgres', url: shop.url },
        mart: { type: 'postgres', url: mart.url },
        out: { type: 'local', path: 'out' },
      },
      shares: {
        [name]: {
          source: 'shop',
          store: 'out',
          schedule: 'manual',
          tables: newTables,
          destinations: { mart: { connection: 'mart' } },
          ...settings,
          ...edits,
        },
      },
    });
  configure(tables);
  const rowsIn = (database, table) => database.query(`SELECT id::text, v, n FROM ${table} ORDER BY v, id`);
  const status = async () => (await luge.json('status')).shares[0];

  return {
    ...luge,
    shop,
    mart,
    configure,
    status,
    metrics: async () => (await fetch(`http://${monitor}/metrics`)).text(),
    slots: () => shop.query('SELECT slot_name FROM pg_replication_slots WHERE database = current_database()'),
    published: async () =>
      (await shop.query('SELECT tablename FROM pg_publication_tables ORDER BY 1')).map(
        (row) => row.tablename,
      ),
    publications: () => shop.query('SELECT pubname FROM pg_publication'),
    /** What a busy server does meanwhile, in other tables. */
    writeWal: (megabytes) =>
      shop.query(`SELECT pg_logical_emit_message(true, '', repeat('x', ${megabytes * 1e6}))`),
    /** Gives the report on each table, by name. */
    async sync() {
      const { shares } = await luge.json('sync');
      return Object.fromEntries(shares[0].tables.map((table) => [table.name, table]));
    },
    expectLoaded: async (table = 't') => expect(await rowsIn(mart, table)).toEqual(await rowsIn(shop, table)),
    async expectRightCopies(table = 't') {
      const source = await rowsIn(shop, table);
      const read = (await luge.read('out/acme', table)).map((row) => ({ ...row, id: String(row.id) }));
      expect(read).toHaveLength(source.length);
      expect(read).toEqual(expect.arrayContaining(source));
      expect(await rowsIn(mart, table)).toEqual(source);
    },
  };
}

const everyKindOfChange = `INSERT INTO t VALUES (11, 'new'); UPDATE t SET v = 'changed' WHERE id = 2;
  DELETE FROM t WHERE id = 3; UPDATE t SET id = 40 WHERE id = 4`;

describe('the WAL that a share holds', () => {
  test('is shown, is given up past its limit while the share is paused, and the share then catches up', async () => {
    const luge = await acme({ t: tracked }, { schedule: '1s', maxRetainedWal: '20MB' });
    await luge.start('up', '--port', '0').printed(/Luge is running/);
    async function metric(name) {
      const text = await luge.metrics();
      return Number(new RegExp(`^luge_share_wal_${name}\\{share="acme"\\} (\\S+)`, 'm').exec(text)?.[1]);
    }
    await eventually(() => luge.expectLoaded());
    await luge.shop.query('DELETE FROM t WHERE id = 1');
    await eventually(() => luge.expectLoaded());

    await luge.luge('pause', 'acme');
    await luge.writeWal(8);
    await eventually(async () => expect(await metric('held_bytes')).toBeGreaterThan(8e6));
    expect(await metric('limit_bytes')).toBe(20e6);
    expect(await metric('age_seconds')).toBeLessThan(30);
    const { wal } = await luge.status();
    expect(wal).toEqual({ heldBytes: expect.any(Number), limitBytes: 20e6, checkedAt: expect.any(String) });
    expect(wal.heldBytes).toBeGreaterThan(8e6);
    expect(await luge.luge('status')).toMatch(/paused.*WAL held [\d.]+ MB of 20(\.0)? MB/);
    expect(await luge.slots()).toHaveLength(1);

    await luge.shop.query(everyKindOfChange);
    await luge.writeWal(13);
    await eventually(async () => expect(await luge.slots()).toEqual([]));
    await eventually(async () => expect(await metric('held_bytes')).toBe(0));
    expect(await luge.luge('status')).toMatch(/paused.*no replication slot/);
    await luge.shop.query('DELETE FROM t WHERE id = 5');

    await luge.luge('resume', 'acme');
    await eventually(() => luge.expectRightCopies());
    expect((await luge.status()).tables).toMatchObject([{ version: 1, lastDelivery: { rows: 6 } }]);
    expect(await luge.luge('status')).toMatch(/t: The replication slot was given up.*"maxRetainedWal"/);

    await luge.shop.query('DELETE FROM t WHERE id = 6');
    await eventually(() => luge.expectRightCopies());
    expect((await luge.status()).tables).toMatchObject([{ lastDelivery: { rows: 1 }, warnings: [] }]);
    expect(await luge.slots()).toHaveLength(1);
  });

  test('is kept within its limit by syncs from cron, also while the share is paused', async () => {
    const luge = await acme({ t: tracked }, { maxRetainedWal: '20MB' });
    await luge.sync();
    await luge.shop.query(everyKindOfChange);
    expect((await luge.sync()).t).toMatchObject({ delivered: { kind: 'increment', rows: 5 }, warnings: [] });
    expect((await luge.sync()).t.delivered).toBeUndefined();
    await luge.expectRightCopies();

    await luge.luge('pause', 'acme');
    await luge.shop.query('DELETE FROM t WHERE id = 5');
    expect((await luge.run('sync')).stderr).toContain('paused');
    expect(await luge.slots()).toHaveLength(1);
    await luge.writeWal(21);
    expect((await luge.run('sync')).stderr).toContain('paused');
    expect(await luge.slots()).toEqual([]);

    await luge.shop.query('DELETE FROM t WHERE id = 6');
    await luge.luge('resume', 'acme');
    expect(await luge.luge('sync')).toContain('"maxRetainedWal"');
    await luge.expectRightCopies();
    await luge.shop.query('DELETE FROM t WHERE id = 7');
    expect((await luge.sync()).t).toMatchObject({ version: 1, delivered: { rows: 1 }, warnings: [] });
  });

  test('is kept within its limit by syncs of an untracked table', async () => {
    const luge = await acme({ t: tracked, u: {} }, { maxRetainedWal: '20MB' });
    await luge.sync();
    expect(await luge.luge('status')).not.toContain('no replication slot');
    await luge.writeWal(21);
    await luge.luge('sync', 'acme/u');
    expect(await luge.slots()).toEqual([]);
  });

  test('is kept within its limit, with a warning, once the share is renamed in the file', async () => {
    const luge = await acme({ t: tracked }, { maxRetainedWal: '20MB', destinations: {} });
    await luge.sync();
    luge.configure({ t: {} }, {}, 'renamed');
    await luge.writeWal(21);
    expect(await luge.run('sync')).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('luge remove acme'),
    });
    expect(await luge.slots()).toEqual([]);
  });
});

describe('the slot and the publication', () => {
  test('go with "luge remove", and the share catches up when it is started again', async () => {
    const luge = await acme({ t: tracked });
    await luge.worker();
    await luge.sync();
    expect(await luge.slots()).toHaveLength(1);
    await luge.luge('remove', 'acme');
    expect([await luge.slots(), await luge.publications()]).toEqual([[], []]);

    await luge.shop.query(everyKindOfChange);
    expect((await luge.sync()).t).toMatchObject({ delivered: { kind: 'increment', rows: 5 } });
    await luge.expectRightCopies();
  });

  test('are said to be left when "luge remove" cannot reach the source', async () => {
    const luge = await acme({ t: tracked });
    await luge.sync();
    const name = new URL(luge.shop.url).pathname.slice(1);
    await luge.mart.query(`ALTER DATABASE ${name} ALLOW_CONNECTIONS false`);
    const { code, stderr } = await luge.run('remove', 'acme');
    expect(code).not.toBe(0);
    expect(stderr).toMatch(/replication slot of "acme" may be left[^]*pg_drop_replication_slot/);
    expect(await luge.slots()).toHaveLength(1);
  });

  test("go but for another role's publication, whose owner is told what to run", async () => {
    const luge = await acme({ t: tracked }, { destinations: {} });
    await luge.sync();
    await luge.shop.query(
      `CREATE ROLE reader LOGIN REPLICATION PASSWORD 'test-only'; GRANT SELECT ON t TO reader`,
    );
    luge.shop.url = luge.shop.url.replace(/\/\/[^@]*@/, '//reader:test-only@');
    luge.configure({ t: tracked });
    const { stderr } = await luge.run('remove', 'acme');
    expect([await luge.slots(), await luge.published()]).toEqual([[], ['t']]);
    await luge.shop.query(/DROP PUBLICATION .*;/.exec(stderr)[0]);
    expect(await luge.publications()).toEqual([]);
  });

  test('go when one edit ends tracking and moves the files', async () => {
    const luge = await acme({ t: tracked }, { destinations: {} });
    await luge.sync();
    luge.configure({ t: { method: 'diff', key: 'id' } }, { prefix: 'elsewhere' });
    await luge.sync();
    expect([await luge.slots(), await luge.publications()]).toEqual([[], []]);
  });

  test('lose a table that is taken out of the file, and go with the last', async () => {
    const luge = await acme({ t: tracked, u: tracked });
    await luge.worker();
    await luge.sync();
    expect(await luge.published()).toEqual(['t', 'u']);

    luge.configure({ t: tracked });
    await luge.luge('apply');
    await eventually(async () => expect(await luge.published()).toEqual(['t']));
    await luge.shop.query(everyKindOfChange);
    expect((await luge.sync()).t).toMatchObject({ delivered: { rows: 5 }, warnings: [] });

    luge.configure({ whole: { from: 'u' } });
    await luge.luge('apply');
    await eventually(async () => expect([await luge.slots(), await luge.publications()]).toEqual([[], []]));
    expect((await luge.status()).wal).toBeUndefined();
  });
});

test('a table that is paused or failing holds back neither the other nor the slot, and loses no change', async () => {
  const luge = await acme({ t: tracked, u: { ...tracked, maxRemoved: '30%' } });
  await luge.worker();
  await luge.sync();
  async function expectOtherToGoOn(id) {
    const [{ end }] = await luge.shop.query(
      `DELETE FROM t WHERE id = ${id}; DELETE FROM u WHERE id = ${id}; SELECT pg_current_wal_lsn() AS end`,
    );
    const { shares } = JSON.parse((await luge.run('sync', '--json')).stdout);
    expect(shares[0].tables[0]).toMatchObject({ name: 't', delivered: { rows: 1 }, warnings: [] });
    await luge.expectLoaded('t');
    const past = `SELECT FROM pg_replication_slots WHERE database = current_database() AND confirmed_flush_lsn > '${end}'`;
    expect(await luge.shop.query(past)).toHaveLength(1);
    return shares[0].tables[1];
  }

  await luge.luge('pause', 'acme/u');
  for (const id of [1, 2]) expect(await expectOtherToGoOn(id)).toMatchObject({ paused: true });
  expect(await luge.mart.query('TABLE u')).toHaveLength(10);
  await luge.luge('resume', 'acme/u');
  await luge.sync();
  await luge.expectRightCopies('u');

  await luge.shop.query('CREATE TABLE saved AS TABLE u; DELETE FROM u WHERE id > 5');
  for (const id of [3, 4])
    expect(await expectOtherToGoOn(id)).toMatchObject({ failure: { code: 'removal-held' } });
  await luge.shop.query('INSERT INTO u SELECT * FROM saved WHERE id > 5');
  expect((await luge.sync()).u).toMatchObject({ version: 1, warnings: [] });
  await luge.expectRightCopies('u');
});

test("changing a table's method keeps its history, and adds nothing to it for a row that has not changed", async () => {
  const settingsFor = (method) => ({
    t: { method, key: 'id', ...(method === 'update-append' && { cursor: 'n' }) },
  });
  const luge = await acme(settingsFor('update-append'));
  await luge.worker();
  await luge.sync();
  const history = () => luge.mart.query('SELECT id, v, _valid_from::text FROM t_history ORDER BY 3, 1');
  // Each method follows each other one.
  const methods = ['diff', 'change-tracking', 'update-append', 'change-tracking', 'diff', 'update-append'];

  for (const [step, method] of methods.entries()) {
    const before = await history();
    await luge.shop.query(
      `UPDATE t SET v = 'before ${step}', n = n + 1 WHERE id = 1; DELETE FROM t WHERE id = ${step + 2}`,
    );
    luge.configure(settingsFor(method));
    await luge.sync();
    await luge.shop.query(`UPDATE t SET v = 'after ${step}', n = n + 1 WHERE id = 1`);
    expect((await luge.sync()).t.delivered).toMatchObject({ kind: 'increment', rows: 1 });

    await luge.expectLoaded();
    expect(await history()).toMatchObject([
      ...before,
      { id: 1, v: `before ${step}` },
      { id: 1, v: `after ${step}` },
    ]);
    expect(await luge.slots()).toHaveLength(method === 'change-tracking' ? 1 : 0);
  }
});

describe.each(['diff', 'change-tracking'])('under %s, a Postgres target', (method) => {
  test('has one row for a numeric key that is respelled, with and without history', async () => {
    const luge = await acme(
      { t: { method, key: 'id' }, plain: { from: 't', method, key: 'id', history: 'type1' } },
      {},
      `CREATE TABLE t (id numeric PRIMARY KEY, v text, n int); INSERT INTO t VALUES (1.0, 'one', 1), (2, 'two', 1)`,
    );
    await luge.worker();
    for (const change of [
      'SELECT',
      'UPDATE t SET id = 1.00 WHERE id = 1',
      `UPDATE t SET id = 1.0, v = 'back' WHERE id = 1`,
      'UPDATE t SET id = 1.000 WHERE id = 1; DELETE FROM t WHERE id = 1',
    ]) {
      await luge.shop.query(change);
      expect((await luge.sync()).t.warnings).toEqual([]);
      await luge.expectRightCopies();
      const rows = (table) => luge.mart.query(`SELECT id::text, v FROM ${table} ORDER BY v`);
      expect(await rows('plain')).toEqual(await rows('t'));
    }
    expect(
      await luge.mart.query('SELECT id::text FROM t_history WHERE NOT _is_current ORDER BY _valid_from'),
    ).toEqual(['1.0', '1.00', '1.0'].map((id) => ({ id })));
  });

  test('with "merge: incremental" takes hard deletes and changed keys, and turns down an older cursor', async () => {
    const luge = await acme({ t: { method, key: 'id', cursor: 'n', merge: 'incremental' } });
    await luge.worker();
    await luge.sync();
    await luge.shop.query(`${everyKindOfChange}; UPDATE t SET v = 'newer', n = 2 WHERE id = 5`);
    await luge.sync();
    await luge.expectRightCopies();

    await luge.shop.query(
      `UPDATE t SET v = 'older', n = 1 WHERE id = 5; INSERT INTO t VALUES (3, 'back', 1)`,
    );
    await luge.sync();
    expect(await luge.mart.query('SELECT v FROM t WHERE id IN (3, 5) ORDER BY id')).toEqual([
      { v: 'back' },
      { v: 'newer' },
    ]);
    await luge.shop.query('DELETE FROM t WHERE id = 5');
    await luge.sync();
    await luge.expectRightCopies();
  });
});
