// Shares that go through as many of the workflows' paths as a short life allows.
import { expect } from '@jest/globals';
import { eventually } from '../support/eventually.ts';

const keyed = { method: 'update-append', key: 'id', cursor: 'id' };
const own = { source: 'shop', store: 'out' };

export const schema = `CREATE TABLE orders AS SELECT 1 AS id, 1 AS code;
  CREATE TABLE stock AS SELECT 1 AS id, 1 AS code;
  CREATE TABLE prices AS SELECT 1 AS id;
  CREATE TABLE payments (id int PRIMARY KEY); INSERT INTO payments VALUES (1), (2);
  CREATE VIEW slow AS SELECT 1 AS id FROM pg_advisory_xact_lock_shared(1)`;

/** Each has its settings, and a life that is given its client, its workflow, its source and its target. */
export const recordedShares = {
  busy: {
    settings: {
      ...own,
      tables: { orders: { ...keyed, keepVersions: 1, freshness: '1d' }, slow: {}, missing: {} },
      destinations: {
        mart: { connection: 'mart', tables: { orders: {} } },
        globex: { connection: 'out', prefix: 'globex', where: 'id > 0', tables: { orders: {} } },
      },
      webhooks: { flaky: {}, down: {} },
    },
    async live({ share, handle, shop, mart }) {
      const change = (sql) => shop.query(sql).then(() => share.sync({ table: 'orders' }));
      await share.sync();

      // A child that outlives its share's run, and is then stopped.
      await shop.query('SELECT pg_advisory_lock(1)');
      await handle.signal('backfill', { table: 'slow' });
      let id = 1;
      await untilNextRun(handle, () => change(`INSERT INTO orders VALUES (${++id}, 1)`));
      await share.pause({ table: 'slow' });

      await share.pause({ destination: 'globex' });
      await change('ALTER TABLE orders ADD note TEXT; INSERT INTO orders VALUES (100, 1)');
      await untilNextRun(handle, () => change(`INSERT INTO orders VALUES (${100 + ++id}, 1)`));
      await share.resume({ destination: 'globex' });
      await share.compact({ table: 'orders' });

      await shop.query('DELETE FROM orders WHERE id = 1');
      await share.verify({ table: 'orders' }, { repair: true });
      await mart.query('DELETE FROM orders_history WHERE id = 2');
      await share.verify({ table: 'orders', destination: 'mart' }, { repair: true });

      // A diversion to a recovery table, and a destination that is taken out.
      await change('ALTER TABLE orders ALTER code TYPE TEXT');
      await edit(share, ({ destinations }) => ({ destinations: { mart: destinations.mart } }));
      await untilNextRun(handle, () => change(`INSERT INTO orders VALUES (${200 + ++id}, 'A')`));
      await edit(share, () => ({ schedule: 'manual' }));
      await share.remove();
    },
  },

  /** Deadlines fall due, also on a paused table, and a sync and a destination fail and recover. It stays running. */
  watched: {
    settings: {
      ...own,
      schedule: '3s',
      tables: {
        stock: { ...keyed, verifyEvery: '4s', autoRepair: true, freshness: '5s', onSchemaChange: 'stop' },
        prices: { freshness: '1s' },
      },
      destinations: { mart: { connection: 'mart', tables: { stock: { mask: 'code' } } } },
      webhooks: { flaky: {} },
    },
    async live({ share, handle, shop, heard }) {
      const hear = (type) =>
        eventually(() => expect(heard).toContainEqual({ type, share: 'watched', table: 'stock' }));
      await share.sync();
      await eventually(async () =>
        expect((await share.status()).tables.filter(({ verification }) => verification)).not.toEqual([]),
      );
      await share.pause({ table: 'stock' });
      await hear('lateness.started');
      await share.resume({ table: 'stock' });
      await hear('lateness.ended');

      await shop.query('ALTER TABLE stock RENAME code TO label');
      await share.sync();
      await share.backfill({ table: 'stock' });
      await untilNextRun(handle, () => share.sync());
      await shop.query('ALTER TABLE stock RENAME label TO code');
      await share.backfill({ table: 'stock' });
      await edit(share, () => ({
        schedule: '0 6 1 1 *',
        tables: { stock: { ...keyed, verifyEvery: '1d' } },
      }));
      await share.pause();
      await handle.signal('sync');
    },
  },

  /** Its slot is looked at between ticks, and given up during a pause, and a row is erased. It stays running. */
  tracked: {
    settings: {
      ...own,
      schedule: '2s',
      maxRetainedWal: '20MB',
      tables: { payments: { method: 'change-tracking', key: 'id' } },
    },
    async live({ share, luge, handle, shop }) {
      await share.sync();
      await untilNextRun(handle, () => share.sync());
      await share.pause();
      await shop.query(`DELETE FROM payments WHERE id = 1;
        SELECT pg_logical_emit_message(true, '', repeat('x', 21000000))`);
      await eventually(async () => expect(await shop.query('TABLE pg_replication_slots')).toEqual([]));
      await share.resume();
      await share.sync();
      await luge.luge('erase', 'tracked/payments', '--key', 'id=1', '--yes');
      await edit(share, () => ({ schedule: 'manual' }));
    },
  },

  /** A child waits for its parent, and a tenant's load outlives the share's run and is then stopped. */
  tenants: {
    settings: {
      ...own,
      schedule: 'manual',
      tenantColumn: 'id',
      tables: { prices: {}, lines: { from: 'payments', tenantVia: { id: 'prices.id' } } },
      destinations: { one: { connection: 'mart', schema: 'one', tenant: 1 } },
    },
    async live({ share, handle, shop, mart }) {
      await share.sync();
      await shop.query('INSERT INTO payments VALUES (1000)');
      await share.verify();
      await mart.query('BEGIN; LOCK one._luge_loads');
      await handle.signal('backfill', { destination: 'one' });
      await untilNextRun(handle, () => share.resume({ table: 'prices' }));
      await share.pause({ destination: 'one' });
      await share.sync();
      await mart.query('ROLLBACK');
      await share.remove();
    },
  },

  /** Its source is the folder of "watched". */
  received: {
    settings: {
      source: 'out',
      prefix: 'watched',
      tables: { prices: {} },
      destinations: { mart: { connection: 'mart' } },
    },
    async live({ share, destinations }) {
      await share.sync();
      await share.verify();
      await share.backfill();
      await destinations.purge('mart');
    },
  },

  /** Its settings are so large that only some of its destinations are probed at once. */
  large: {
    settings: {
      ...own,
      schedule: 'manual',
      tables: {
        prices: {},
        stock: { ...keyed, deleteFlag: 'code', deleteValues: ['x'.repeat(320_000)], paused: true },
      },
      destinations: Object.fromEntries(
        [...'abcdef'].map((name) => [name, { connection: 'out', prefix: name, tables: { prices: {} } }]),
      ),
    },
    live: ({ share }) => share.sync(),
  },
};

async function untilNextRun(handle, work) {
  const { runId } = await handle.describe();
  while ((await handle.describe()).runId === runId) await work();
}

async function edit(share, changes) {
  const { share: settings, revision } = await share.settings();
  await share.configure({ ...settings, ...changes(settings) }, revision);
}
