import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import { startPostgres } from '../../support/postgres.ts';
import { sorted, testShare } from '../../support/test-share.ts';

/** Starts a server for the test file. Each call of the result gives a database set up by `sql`, and a share of it. */
export function keyedShops(method, serverSettings = {}) {
  let server;
  const made = [];
  beforeAll(
    async () => (server = await startPostgres({ fsync: 'off', wal_level: 'logical', ...serverSettings })),
  );
  afterEach(async () => {
    for (const { query } of made.splice(0))
      await query(
        'SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = current_database()',
      );
  });
  afterAll(() => server.stop());

  return async (sql, tables: object = { t: {} }, settings = {}) => {
    const database = await server.createDatabase();
    made.push(database);
    await database.query(sql);
    const keyed = Object.entries(tables).map(([name, table]) => [name, { method, key: 'id', ...table }]);
    const shareAt = (url, connection = {}) =>
      testShare(
        { source: { type: 'postgres', url, ...connection } },
        { tables: Object.fromEntries(keyed), ...settings },
      );
    const share = shareAt(database.url);

    /** The copy must hold what Postgres has, as its own text. Values that DuckDB spells otherwise need a `query`. */
    async function expectEqual(table = 't', query = `SELECT * FROM ${table}`) {
      const types = { getTypeParser: () => (value) => value };
      expect(await share.read(table)).toEqual(
        sorted(await database.query({ text: query, rowMode: 'array', types })),
      );
    }

    return {
      server,
      ...database,
      share,
      shareAt,
      expectEqual,
      /** Runs SQL and syncs. Gives how many rows were delivered and the notices, once the copy is seen to be right. */
      async change(statements, table = 't') {
        await database.query(statements);
        const { delivered, notices } = await share.sync(table);
        await expectEqual(table);
        return { rows: delivered?.rows ?? 0, kind: delivered?.kind, notices };
      },
    };
  };
}

export const hundredRows = `CREATE TABLE t (id int PRIMARY KEY, v text);
  INSERT INTO t SELECT i, 'row ' || i FROM generate_series(1, 100) i`;

export const partitioned = `CREATE TABLE t (id int PRIMARY KEY, v text) PARTITION BY RANGE (id);
  CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (100);
  CREATE TABLE high (v text, id int NOT NULL); ALTER TABLE t ATTACH PARTITION high FOR VALUES FROM (100) TO (200);
  INSERT INTO t SELECT i * 10, 'row ' || i FROM generate_series(1, 19) i`;
