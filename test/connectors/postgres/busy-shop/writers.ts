// The shop's application. Its transactions overlap, but commit one at a time, so each table's states are known in order.
import { setTimeout } from 'node:timers/promises';
import { idsPerWriter, writerCount } from './histories.ts';

const idCount = idsPerWriter * writerCount;
const lowIds = `FROM (0) TO (${idCount / 2})`;
/** Mostly a value that no row has had. */
const fresh = `CASE nextval('marks') % 9 WHEN 0 THEN NULL WHEN 1 THEN '' ELSE 'a "b", ' || currval('marks') END`;
const rowsBelow = (end) => `SELECT id, 'x', ${fresh} FROM generate_series(0, ${end - 1}) id WHERE id % 5 < 3`;

function creation(table, { isPartitioned, key }) {
  const columns = `${table} (id int, tag text NOT NULL, v text, PRIMARY KEY (${key}))`;
  const partitions = `PARTITION BY RANGE (id); CREATE TABLE ${table}_low PARTITION OF ${table} FOR VALUES ${lowIds};
    CREATE TABLE ${table}_high PARTITION OF ${table} FOR VALUES FROM (${idCount / 2}) TO (${idCount})`;
  return `CREATE TABLE ${columns} ${isPartitioned ? partitions : ''}; INSERT INTO ${table} ${rowsBelow(idCount)}`;
}

/** `id` and `other` are the writer's own, and `some` picks a few of its rows. */
const writes = {
  insert: ({ table, id, other }) =>
    `INSERT INTO ${table} VALUES (${id}, 'x', ${fresh}), (${other}, 'y, "z"', ${fresh}) ON CONFLICT DO NOTHING`,
  update: ({ table, some }) => `UPDATE ${table} SET v = ${fresh} WHERE ${some}`,
  rewrite: ({ table, some }) => `UPDATE ${table} SET v = v WHERE ${some}`,
  delete: ({ table, id }) => `DELETE FROM ${table} WHERE id = ${id}`,
  'change id': ({ table, id, other }) =>
    `UPDATE ${table} SET id = ${other} WHERE id = ${id} AND ${other} NOT IN (SELECT id FROM ${table})`,
  'change tag': ({ table, some }) => `UPDATE ${table} SET tag = 'tag ' || nextval('marks') WHERE ${some}`,
  'delete and put back': ({ table, some }) =>
    `WITH gone AS (DELETE FROM ${table} WHERE ${some} RETURNING *) INSERT INTO ${table} TABLE gone`,
};

const savepoints = {
  none: (sql) => sql,
  released: (sql) => `SAVEPOINT a; ${sql}; RELEASE a`,
  'rolled back': (sql) => `SAVEPOINT a; ${sql}; ROLLBACK TO a`,
};

const upheavals = {
  truncate: (table) => `TRUNCATE ${table}; INSERT INTO ${table} ${rowsBelow(idCount / 3)}`,
  'truncate a partition': (table) => `TRUNCATE ${table}_high`,
  'swap a partition': (table) =>
    `DROP TABLE ${table}_low; CREATE TABLE ${table}_low (LIKE ${table}); INSERT INTO ${table}_low ${rowsBelow(idCount / 2)};
     ALTER TABLE ${table} ATTACH PARTITION ${table}_low FOR VALUES ${lowIds}`,
};

export async function openShop({ query, connect }, layouts) {
  /** For each table, its rows after each commit. A row's `xmin` tells a rewrite with the same values. */
  const states = {};
  const rowsOf = async (session, table, where = 'true') =>
    (await session.query(`SELECT id::text, tag, v, xmin::text FROM ${table} WHERE ${where}`)).rows;
  const owner = await connect();
  await query('CREATE SEQUENCE marks');
  for (const [table, layout] of Object.entries(layouts)) {
    await query(creation(table, layout));
    states[table] = [await rowsOf(owner, table)];
  }

  let lastCommit = Promise.resolve();
  function commit(session, record) {
    return (lastCommit = lastCommit.then(() => session.query('COMMIT')).then(record));
  }

  async function openWriter(number: number) {
    const session = await connect();
    await session.query(`SET synchronous_commit = ${number === 0 ? 'off' : 'on'}`);
    const idAt = (place) => (place % idsPerWriter) * writerCount + number;
    const isOwn = `id % ${writerCount} = ${number}`;
    let open;

    async function begin(shift, turn) {
      open = shift;
      await session.query('BEGIN');
      for (const { table, kind, place, other, savepoint } of shift.writes) {
        const id = idAt(place + turn);
        const some = `${isOwn} AND id BETWEEN ${id} AND ${id + 2 * writerCount}`;
        await session.query(
          savepoints[savepoint](writes[kind]({ table, id, other: idAt(other + 5 * turn), some })),
        );
      }
    }

    async function end() {
      const shift = open;
      open = undefined;
      if (shift?.end !== 'COMMIT') return shift && session.query('ROLLBACK');
      const own = new Map();
      for (const { table } of shift.writes) own.set(table, await rowsOf(session, table, isOwn));
      await commit(session, () => {
        for (const [table, rows] of own)
          states[table].push([
            ...states[table].at(-1).filter(({ id }) => id % writerCount !== number),
            ...rows,
          ]);
      });
    }

    return {
      end,
      async work(shift, lugeIsDone: AbortSignal) {
        if (shift.pace === 'idle') return;
        await setTimeout(shift.delay);
        await end();
        for (let turn = 0; turn === 0 || (shift.pace === 'busy' && !lugeIsDone.aborted); turn++) {
          await begin(shift, turn);
          if (shift.pace === 'stays open') return;
          await setTimeout(shift.delay / 4);
          await end();
        }
      },
    };
  }

  return {
    states,
    writers: await Promise.all(Array.from({ length: writerCount }, (_, number) => openWriter(number))),
    async upset({ table, kind }) {
      const statement = upheavals[layouts[table].isPartitioned ? kind : 'truncate'](table);
      await owner.query(`BEGIN; LOCK ${table}; ${statement}`);
      const rows = await rowsOf(owner, table);
      await commit(owner, () => void states[table].push(rows));
    },
  };
}
