import { describe, expect, jest, test } from '@jest/globals';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { checkShare } from '../../../src/client/check-share.ts';
import { withJob } from '../../../src/engine/scratch.ts';
import { sharedTables } from '../../../src/settings/shared-table.ts';
import { probeTables } from '../../../src/sync/probe-tables.ts';
import { endTracking, lookAfterSlot, tidyTracking } from '../../../src/sync/tracking/slot-upkeep.ts';
import { eventually } from '../../support/eventually.ts';
import { keyedScenarios } from './keyed-scenarios.ts';
import { hundredRows, keyedShops, partitioned } from './keyed-shop.ts';

const shop = keyedShops('change-tracking');

const twoTables = `${hundredRows}; CREATE TABLE u (LIKE t INCLUDING ALL); INSERT INTO u TABLE t`;
const slots = 'SELECT slot_name FROM pg_replication_slots WHERE database = current_database()';
const published = async (query) =>
  (await query('SELECT tablename FROM pg_publication_tables ORDER BY 1')).map(({ tablename }) => tablename);
const check = (share) => withJob({}, (job) => checkShare(share.connections, share.share, job));
const errorsOf = async (share) => (await check(share)).filter(({ level }) => level === 'error');
const backlog = (share) => share.files('_luge/.backlog/acme');

describe('change tracking on Postgres', () => {
  keyedScenarios(shop);

  test('one slot serves all tables, and a table that is left alone holds back neither it nor the others', async () => {
    const { share, query, change } = await shop(twoTables, { t: {}, u: {} });
    await Promise.all([share.sync('t'), share.sync('u')]);
    expect(await query(slots)).toEqual([{ slot_name: expect.stringMatching(/^luge_acme_\d+$/) }]);
    for (let id = 1; id <= 40; id++) {
      const [{ before }] = await query(
        `DELETE FROM u WHERE id = ${id}; SELECT pg_current_wal_lsn() AS before`,
      );
      expect(await change(`DELETE FROM t WHERE id = ${id}`)).toMatchObject({ rows: 1, notices: [] });
      expect(await query(`${slots} AND confirmed_flush_lsn > '${before}'`)).toHaveLength(1);
    }
    expect(backlog(share).length).toBeLessThan(22);
    expect(await change('SELECT', 'u')).toMatchObject({ rows: 40, notices: [] });
    await share.probe();
    expect(backlog(share).filter((path) => !path.startsWith('log/'))).toEqual([]);
  });

  test('a tick decodes the log once, and finds just the tables that were written to', async () => {
    const { share, query } = await shop(`${twoTables}; CREATE TABLE w (LIKE t INCLUDING ALL)`, {
      t: {},
      u: {},
      w: {},
    });
    for (const table of 'tuw') await share.sync(table);
    const log = (await share.connections.open('source', 'source')).changeLog('acme');
    const decode = jest.spyOn(log, 'decode');
    await query('DELETE FROM t WHERE id = 1; DELETE FROM u WHERE id = 1');
    const probes = await withJob({}, (job) => probeTables(share.connections, sharedTables(share.share), job));
    expect(probes.map(({ changed }) => changed)).toEqual([true, true, false]);
    for (const table of 'tu') expect((await share.attempt(table)).delivered.rows).toBe(1);
    expect(decode).toHaveBeenCalledTimes(1);
  });

  test('the slot moves on while only other tables change, and the log gets no entry for that', async () => {
    const { share, query, change } = await shop(twoTables);
    await change('SELECT');
    const { entry } = await share.last();
    const [{ before }] = await query(`UPDATE u SET v = 'a'; SELECT pg_current_wal_lsn() AS before`);
    expect((await share.probe()).changed).toBe(false);
    expect(await query(`${slots} AND confirmed_flush_lsn > '${before}'`)).toHaveLength(1);
    expect((await share.last()).entry).toBe(entry);
  });

  test('a commit that is in the log but waits for a standby is delivered once it can be seen', async () => {
    const { query, change, connect } = await shop(hundredRows);
    await change('SET synchronous_commit = local');
    const standby = async (name) => {
      await query(`ALTER SYSTEM SET synchronous_standby_names = '${name}'`);
      await query('SELECT pg_reload_conf(), pg_sleep(0.2)');
    };
    await standby('absent');
    const waiting = (await connect()).query(
      `UPDATE t SET v = 'late' WHERE id = 1; DELETE FROM t WHERE id = 2`,
    );
    try {
      await eventually(async () =>
        expect(await query(`SELECT FROM pg_stat_activity WHERE wait_event = 'SyncRep'`)).toHaveLength(1),
      );
      expect(await change('DELETE FROM t WHERE id = 3')).toMatchObject({ rows: 1, notices: [] });
      expect(await change('DELETE FROM t WHERE id = 4')).toMatchObject({ rows: 1, notices: [] });
    } finally {
      await standby('');
    }
    await waiting;
    expect(await change('SELECT')).toMatchObject({ rows: 2, notices: [] });
  });

  test('a table that joins later waits for the transactions that wrote to it before', async () => {
    const { share, connect, change } = await shop(twoTables, { t: {}, u: {} });
    await share.sync('t');
    const slow = await connect();
    await slow.query('BEGIN; DELETE FROM u WHERE id = 1');
    const steps = [];
    const first = share.attempt('u', undefined, { report: ({ step }) => steps.push(step) });
    await eventually(() => expect(steps.join()).toContain(`waiting for pid ${slow.processID}`));
    expect(await change('DELETE FROM t WHERE id = 1')).toMatchObject({ rows: 1 });
    await slow.query('COMMIT');
    expect((await first).delivered.rows).toBe(99);
    expect(await change('DELETE FROM u WHERE id = 2', 'u')).toMatchObject({ rows: 1, notices: [] });
  });

  test('a partition can be shared beside its parent, and a whole row can be the replica identity', async () => {
    const { change } = await shop(`${partitioned}; ALTER TABLE high REPLICA IDENTITY FULL`, {
      t: {},
      high: {},
    });
    for (const table of ['t', 'high']) await change('SELECT', table);
    expect(
      await change(`UPDATE t SET v = 'a' WHERE id IN (10, 110); DELETE FROM t WHERE id = 120`),
    ).toMatchObject({ rows: 3, notices: [] });
    expect(await change('SELECT', 'high')).toMatchObject({ rows: 2, notices: [] });
  });

  test('a row too large to send whole does not stop the log', async () => {
    const { share, query } = await shop(
      `CREATE TABLE t (v text, id int PRIMARY KEY); CREATE TABLE u (id int PRIMARY KEY, v text);
      INSERT INTO t VALUES ('', 0); INSERT INTO u VALUES (0, '')`,
      { t: {}, u: {} },
    );
    for (const table of 'tu') await share.sync(table);
    await query(
      `INSERT INTO t VALUES (repeat('x', 34000000), 1); INSERT INTO u VALUES (1, repeat('x', 34000000))`,
    );
    expect(await share.sync('u')).toMatchObject({ delivered: { rows: 1 }, notices: [] });
    expect(await share.sync('t')).toMatchObject({
      delivered: { rows: 1 },
      notices: [expect.stringContaining('did not have the key')],
    });
  });

  describe('catches up by itself, and says why,', () => {
    const change = 'DELETE FROM t WHERE id = 1';
    const ofSlot = (call) => `SELECT ${call} FROM pg_replication_slots WHERE database = current_database()`;
    test.each([
      ['once the slot was dropped', [change, ofSlot('pg_drop_replication_slot(slot_name)')], 'slot is gone'],
      [
        'once someone else has advanced it',
        [change, ofSlot('pg_replication_slot_advance(slot_name, pg_current_wal_lsn())')],
        'Something else has read',
      ],
      ['once the publication was dropped', ['DROP PUBLICATION luge_acme', change], 'publication'],
      [
        'after a spell out of the publication',
        ['ALTER PUBLICATION luge_acme DROP TABLE t', change, 'ALTER PUBLICATION luge_acme ADD TABLE t'],
        'publication',
      ],
      [
        'after a spell of unpublished deletes',
        [
          `ALTER PUBLICATION luge_acme SET (publish = 'insert')`,
          change,
          `ALTER PUBLICATION luge_acme SET (publish = 'insert, update, delete')`,
        ],
        'publication',
      ],
      [
        'after a spell of another replica identity',
        ['ALTER TABLE t REPLICA IDENTITY USING INDEX by_v', change, 'ALTER TABLE t REPLICA IDENTITY DEFAULT'],
        'replica identity',
      ],
      [
        'after a TRUNCATE',
        [`TRUNCATE t; INSERT INTO t SELECT i, 'row ' || i FROM generate_series(2, 100) i`],
        'truncated',
      ],
    ])('%s', async (_, statements, reason) => {
      const table = await shop(
        `${hundredRows}; ALTER TABLE t ALTER v SET NOT NULL; CREATE UNIQUE INDEX by_v ON t (v)`,
      );
      await table.change('SELECT');
      for (const statement of statements) await table.query(statement);
      expect(await table.change('SELECT')).toEqual({
        rows: 1,
        kind: 'increment',
        notices: [expect.stringContaining(reason)],
      });
      expect(await table.change('DELETE FROM t WHERE id = 2')).toMatchObject({ rows: 1, notices: [] });
    });

    test.each(['keys', 'log'])('once the %s of its backlog are lost', async (folder) => {
      const table = await shop(hundredRows);
      await table.change('SELECT');
      await table.query(change);
      await table.share.probe();
      rmSync(join(table.share.root, '_luge/.backlog/acme', folder), { recursive: true });
      expect(await table.change('SELECT')).toMatchObject({
        rows: 1,
        notices: [expect.stringContaining("Luge's record")],
      });
      expect(await table.change('DELETE FROM t WHERE id = 2')).toMatchObject({ rows: 1, notices: [] });
    });

    test('after a restore that brings the slot back too', async () => {
      const table = await shop(hundredRows);
      await table.change('SELECT');
      await table.server.restart('cp -a data saved');
      await table.change(change);
      await table.server.restart('rm -r data && mv saved data');
      expect(await table.change(`UPDATE t SET v = 'a' WHERE id > 90`)).toMatchObject({
        rows: 11,
        notices: [expect.stringContaining('restored')],
      });
    });

    test('once the server has removed its WAL', async () => {
      const table = await shop(hundredRows);
      await table.change('SELECT');
      await table.query('ALTER SYSTEM SET max_slot_wal_keep_size = 1');
      await table.query(`SELECT pg_reload_conf(); ${change}`);
      await eventually(async () => {
        await table.query(`SELECT pg_logical_emit_message(false, '', ''), pg_switch_wal(); CHECKPOINT`);
        expect(await table.query(`${slots} AND wal_status = 'lost'`)).toHaveLength(1);
      });
      await table.query('ALTER SYSTEM RESET max_slot_wal_keep_size');
      expect(await table.change('SELECT pg_reload_conf()')).toMatchObject({
        rows: 1,
        notices: [expect.stringContaining('removed WAL')],
      });
    });
  });

  describe('never harms the source:', () => {
    test.each([
      ['has no primary key', 'CREATE TABLE t (id int NOT NULL UNIQUE, v text)', 'updates and deletes fail'],
      [
        'has no replica identity',
        'CREATE TABLE t (id int PRIMARY KEY, v text); ALTER TABLE t REPLICA IDENTITY NOTHING',
        'updates and deletes fail',
      ],
      [
        'has a deferrable key',
        'CREATE TABLE t (id int PRIMARY KEY DEFERRABLE, v text)',
        'updates and deletes fail',
      ],
      [
        'has a partition with no replica identity',
        `${partitioned}; ALTER TABLE low REPLICA IDENTITY NOTHING`,
        'public.low has no replica identity',
      ],
      [
        'would give new partitions none',
        'CREATE TABLE t (id int NOT NULL UNIQUE, v text) PARTITION BY LIST (id); CREATE TABLE p PARTITION OF t DEFAULT; ALTER TABLE p REPLICA IDENTITY FULL',
        'each new partition',
      ],
      [
        'would give new partitions a deferrable key',
        'CREATE TABLE t (id int PRIMARY KEY DEFERRABLE, v text) PARTITION BY LIST (id); CREATE TABLE p PARTITION OF t DEFAULT; ALTER TABLE p REPLICA IDENTITY FULL',
        'each new partition',
      ],
      ['has an unlogged partition', `${partitioned}; ALTER TABLE low SET UNLOGGED`, 'unlogged'],
      [
        'may repeat its key',
        'CREATE TABLE t (id int, v text); ALTER TABLE t REPLICA IDENTITY FULL',
        'No unique index',
      ],
      ['has a child', `${hundredRows}; CREATE TABLE child () INHERITS (t)`, 'inherits'],
      [
        'logs another key',
        'CREATE TABLE t (n serial PRIMARY KEY, id int NOT NULL UNIQUE, v text)',
        'does not have the key',
      ],
      ['is a view', 'CREATE TABLE u (id int PRIMARY KEY, v text); CREATE VIEW t AS TABLE u', 'is a view'],
    ])('a table that %s is refused', async (_, sql, cause) => {
      const { share, query } = await shop(sql);
      const refusal = {
        message: expect.stringContaining(cause),
        hint: expect.stringContaining('method: diff'),
      };
      expect(await errorsOf(share)).toMatchObject([refusal]);
      await expect(share.sync()).rejects.toMatchObject({ code: 'config-invalid', ...refusal });
      await query(`UPDATE t SET v = 'still works'`);
      expect([await query(slots), await published(query)]).toEqual([[], []]);
    });

    test('a whole row with a generated column is refused where the server would fail its writes', async () => {
      const { share, query } = await shop(
        `${hundredRows}; ALTER TABLE t ADD twice int GENERATED ALWAYS AS (2 * id) STORED, REPLICA IDENTITY FULL`,
      );
      const [{ refuses }] = await query(
        `SELECT current_setting('server_version_num')::int >= 180000 AS refuses`,
      );
      expect(
        await share.sync().then(
          () => 'synced',
          ({ code }) => code,
        ),
      ).toBe(refuses ? 'config-invalid' : 'synced');
      await query(`UPDATE t SET v = 'still works'`);
    });

    test('a table that loses its primary key is taken out of the publication', async () => {
      const { share, query } = await shop(hundredRows);
      await share.sync();
      await query('ALTER TABLE t DROP CONSTRAINT t_pkey');
      await expect(share.sync()).rejects.toMatchObject({ code: 'config-invalid' });
      await query(`UPDATE t SET v = 'still works'`);
      expect(await published(query)).toEqual([]);
    });

    test('a table that another has replaced under its name leaves the publication', async () => {
      const { query, change } = await shop(twoTables);
      await change('SELECT');
      await change('ALTER TABLE t RENAME TO retired; ALTER TABLE u RENAME TO t');
      expect(await published(query)).toEqual(['t']);
      expect(await change('DELETE FROM t WHERE id = 1')).toMatchObject({ rows: 1, notices: [] });
    });

    test('between ticks the keys are collected, and while paused the slot is given up past its limit', async () => {
      const { share, query, change } = await shop(twoTables, { t: {} }, { maxRetainedWal: '2MB' });
      const look = (isPaused) =>
        withJob({}, (job) => lookAfterSlot(share.connections, share.share, isPaused, job));
      const write = (id) =>
        query(
          `DELETE FROM t WHERE id = ${id}; SELECT pg_logical_emit_message(true, '', repeat('x', 300000)); CHECKPOINT`,
        );
      await change('SELECT');
      for (let id = 1; id <= 12; id++)
        expect(await write(id).then(() => look(false))).toEqual({ bytes: expect.any(Number), limit: 2e6 });
      expect(await change('SELECT')).toMatchObject({ rows: 12, notices: [] });
      for (let id = 21; id <= 32; id++) await write(id).then(() => look(true));
      expect(await query(slots)).toEqual([]);
      expect(await change('SELECT')).toMatchObject({
        rows: 12,
        notices: [expect.stringContaining('maxRetainedWal')],
      });
    });

    test('what is no longer tracked leaves the publication, and the slot goes with the last table', async () => {
      const { share, query } = await shop(twoTables, { t: {}, u: {} });
      for (const table of 'tu') await share.sync(table);
      const edit = (tables) => (
        share.configure({ tables }),
        withJob({}, (job) => tidyTracking(share.connections, share.share, job))
      );
      await edit({ t: share.share.tables.t });
      expect(await published(query)).toEqual(['t']);
      await edit({ t: { method: 'diff', key: 'id' } });
      expect([await query(slots), await query('TABLE pg_publication'), backlog(share)]).toEqual([[], [], []]);
    });
  });

  test('"check" makes nothing, warns of a server with no cap, and prints the SQL that a reader needs', async () => {
    const { url, shareAt, query } = await shop(
      `${twoTables}; CREATE USER "A reader" PASSWORD 'pw'; GRANT SELECT ON t, u TO "A reader"`,
      { t: {}, u: {} },
    );
    const share = shareAt(url.replace(/\/\/[^@]*@/, '//A%20reader:pw@'));
    const statements = (await errorsOf(share)).flatMap(({ hint }) => hint.split(/run: /i)[1].split('; '));
    for (const statement of new Set(statements)) await query(statement);
    expect((await check(share)).filter(({ level }) => level !== 'ok')).toMatchObject(
      Array(2).fill({ level: 'warning', hint: expect.stringContaining('max_slot_wal_keep_size') }),
    );
    expect(await query(slots)).toEqual([]);

    await share.sync();
    await query('DELETE FROM t WHERE id = 1');
    expect((await share.sync()).delivered.rows).toBe(1);
    await withJob({}, (job) => endTracking(share.connections, share.share, job));
    expect([await query(slots), await published(query)]).toEqual([[], ['t', 'u']]);
  });
});

describe('change tracking on a server that is not set up for it', () => {
  const plainShop = keyedShops('change-tracking', { wal_level: 'replica' });

  test('names the setting, and holds back no other table', async () => {
    const { share } = await plainShop(twoTables, { t: {}, u: { method: 'diff' } });
    await expect(share.sync()).rejects.toMatchObject({
      hint: expect.stringContaining('wal_level = logical'),
    });
    expect((await share.sync('u')).delivered.rows).toBe(100);
  });
});
