import { createHash } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { dice } from './options.ts';

const byTime = { method: 'update-append', key: 'id', cursor: 'at', lookback: '1s', deleteFlag: 'gone' };

export const tables = {
  orders: byTime,
  stock: { ...byTime, history: 'type1' },
  events: { method: 'append', cursor: 'id' },
  prices: { method: 'full', key: 'id' },
  customers: byTime,
  products: { method: 'full', key: 'id', history: 'type1' },
  visits: { method: 'append', cursor: 'at', lookback: '1s' },
  carts: { method: 'diff', key: 'id' },
  payments: { method: 'change-tracking', key: 'id' },
  tickets: { method: 'change-tracking', key: 'id' },
  reviews: { method: 'change-tracking', key: 'id' },
};

/** These deliver every change with no cursor, so their rows are deleted outright and their keys are changed. */
export const exact = ['carts', 'payments', 'tickets', 'reviews'];

/** These have their columns changed. The others get transactions that commit late. */
export const altered = ['customers', 'products', 'visits', 'reviews'];

export const shareSettings = {
  source: 'shop',
  store: 'out',
  schedule: '2s',
  concurrency: Object.keys(tables).length,
  format: { type: 'parquet', targetFileSize: '3KB' },
  tables,
  destinations: {
    mart: { connection: 'mart' },
    globex: {
      connection: 'globex',
      where: "tenant = 'globex'",
      format: { type: 'csv' },
      tables: { orders: {}, prices: {}, carts: {}, payments: {}, tickets: {} },
    },
    initech: { connection: 'initech', tables: { events: {}, customers: {} } },
    lake: {
      connection: 'lake',
      format: { type: 'lake', targetFileSize: '3KB' },
      keepHistory: '45s',
      tables: { events: {}, prices: {}, customers: {}, payments: {} },
    },
  },
};

/** In every row, and so in no log. */
export const marker = 'marker-in-a-row';

/** A query whose values all come as Postgres's own text. */
export const asText = (text) => ({ text, types: { getTypeParser: () => (value) => value } });

/** Tells one state of a table from another, whatever columns it has gained or lost. */
export function digestOf(rows) {
  const lines = rows.map(({ id, tenant, note, at }) => JSON.stringify([id, tenant, note, at]));
  return createHash('sha256').update(lines.sort().join()).digest('hex');
}

export const globexOnly = (rows) => rows.filter(({ tenant }) => tenant === 'globex');

/** A source that keeps changing, and remembers every state that each of its tables has been in. */
export async function openShop(database) {
  const { below, pick } = dice('shop');
  const query = (sql) => database.query(sql);
  let [late, admin] = [await database.connect(), await database.connect()];
  const states = new Set<string>();
  const counts = { transactions: 0, alterations: 0 };
  const added = Object.fromEntries(altered.map((table) => [table, 1]));
  const tenant = () => `'${pick(['globex', 'acme'])}'`;
  const note = () => `'${marker} ${counts.transactions}, ' || md5(id::text)`;
  let lateTable;

  const rows = (table) => query(asText(`SELECT * FROM ${table} WHERE NOT gone`));
  const insert = (table, count) =>
    `INSERT INTO ${table} (id, tenant, note) SELECT id, ${tenant()}, ${note()}
     FROM (SELECT nextval('ids') AS id FROM generate_series(1, ${count})) AS fresh`;

  function change(table) {
    const { method, cursor } = tables[table];
    const some = () => `id % 37 = ${below(37)} AND NOT gone`;
    const remove = cursor ? `UPDATE ${table} SET gone = true, at = now()` : `DELETE FROM ${table}`;
    const edits = [
      `UPDATE ${table} SET tenant = ${tenant()}, note = ${note()}, at = now() WHERE ${some()}`,
      `${remove} WHERE ${some()}`,
      ...(exact.includes(table) ? [`UPDATE ${table} SET id = nextval('ids') WHERE ${some()}`] : []),
    ];
    return [insert(table, 1 + below(3)), ...(method === 'append' ? [] : edits)].join(';');
  }

  function alteration(table) {
    const last = added[table];
    return `ALTER TABLE ${table} ADD extra_${last + 1} INT DEFAULT ${last};
      ALTER TABLE ${table} ALTER extra_${last} TYPE BIGINT, DROP IF EXISTS extra_${last - 1}`;
  }

  async function committed(table) {
    counts.transactions++;
    const now = await rows(table);
    states.add(`${table}/${digestOf(now)}`).add(`${table}/globex/${digestOf(globexOnly(now))}`);
  }

  async function commitLate() {
    await late.query('COMMIT');
    await committed(lateTable);
    lateTable = undefined;
  }

  async function alter(table) {
    try {
      await query(`SET LOCAL lock_timeout = '300ms'; ${alteration(table)}`);
      added[table]++;
      counts.alterations++;
    } catch (error) {
      // A frozen worker is in the middle of reading it.
      if (error.code !== '55P03') throw error;
    }
  }

  async function step() {
    const roll = below(100);
    const table = pick(Object.keys(tables));
    if (roll < 12) return alter(pick(altered));
    if (roll < 20 && lateTable) return commitLate();
    if (roll < 30 && !lateTable && !altered.includes(table))
      return late.query(`BEGIN; ${insert((lateTable = table), 2)}`);
    await query(change(table));
    await committed(table);
  }

  await query('CREATE SEQUENCE ids');
  for (const table of Object.keys(tables)) {
    await query(`CREATE TABLE ${table} (id BIGINT PRIMARY KEY, tenant TEXT, note TEXT,
      at TIMESTAMP DEFAULT now(), gone BOOLEAN DEFAULT false, extra_1 INT); ${insert(table, 60)}; ${insert(table, 60)}`);
    await committed(table);
  }

  return {
    get url() {
      return database.url;
    },
    query,
    rows,
    counts,
    /** `view` is a table's name, or for what Globex gets of it, that and "/globex". */
    hasBeen: (view, digest) => states.has(`${view}/${digest}`),

    async changeUntil(signal: AbortSignal) {
      while (!signal.aborted) await Promise.all([step(), setTimeout(200)]);
      if (lateTable) await commitLate();
    },

    /** One transaction on each of these tables. */
    async change(some: string[]) {
      for (const table of some) {
        await query(change(table));
        await committed(table);
      }
    },

    /** False if there is none, or a worker is reading from it. */
    async dropSlot() {
      const drop = 'SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots';
      try {
        return (await admin.query(drop)).rowCount > 0;
      } catch (error) {
        if (!['55006', '42704'].includes(error.code)) throw error;
        return false;
      }
    },

    /** Goes on in the same database of another server. */
    async moveTo(promoted) {
      database = promoted;
      [late, admin] = [await database.connect(), await database.connect()];
    },

    async addRowEverywhere() {
      for (const table of Object.keys(tables)) {
        await query(`INSERT INTO ${table} (id, tenant) VALUES (nextval('ids'), 'globex')`);
        await committed(table);
      }
    },
  };
}
