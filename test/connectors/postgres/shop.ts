import { afterAll, afterEach, beforeAll } from '@jest/globals';
import { postgresSettings } from '../../../src/connectors/postgres/settings.ts';
import { PostgresSource } from '../../../src/connectors/postgres/source/postgres-source.ts';
import { Engine } from '../../../src/engine/engine.ts';
import { readParquet } from '../../../src/engine/sql.ts';
import { namedShare } from '../../../src/settings/share.ts';
import { sharedTable } from '../../../src/settings/shared-table.ts';
import { planner } from '../../../src/sync/plan-read.ts';
import { startPostgres } from '../../support/postgres.ts';
import { testJob } from '../../support/temporary-folder.ts';

const sources = [];

afterEach(() => Promise.all(sources.splice(0).map((source) => source.close())));

/** A Postgres source, driven as a sync drives it. `table` is a table's settings, and reads "t" by default. */
export function sourceAt(url, settings = {}) {
  const source = new PostgresSource(postgresSettings.parse({ type: 'postgres', url, ...settings }), 'shop');
  sources.push(source);

  async function plan(table = {}) {
    const share = namedShare.parse({ name: 'acme', source: 'shop', store: 'out', tables: { t: table } });
    const shared = sharedTable(share, 't');
    return (await planner(source, [shared], testJob()))(shared);
  }

  const extract = async (table?, request = {}, job = testJob()) =>
    source.extract(
      { plan: await plan(table), rows: { kind: 'all' }, markDeletes: false, partBytes: 250e6, ...request },
      job,
    );

  /** Pulls every part. `select` queries them in DuckDB, as the table "parts". */
  async function drain(extraction) {
    try {
      const parts = [];
      for await (const part of extraction.parts) parts.push(part);
      const from = readParquet(parts.map(({ file }) => file));
      const select = (sql): Promise<any[]> =>
        Engine.use(testJob(), (engine) => engine.all(`WITH parts AS (FROM ${from}) ${sql}`));
      const rows = parts.reduce((sum, part) => sum + part.rows, 0);
      return { parts, rows, select, keyIsUnique: extraction.keyIsUnique, ...(await extraction.summary()) };
    } finally {
      await extraction.close();
    }
  }

  return {
    source,
    plan,
    extract,
    drain,
    read: async (table?, request?, job?) => drain(await extract(table, request, job)),
    check: async (table?) => source.check(await plan(table)),
    async token(table?, low?) {
      const planned = await plan(table);
      const window = low && { column: planned.cursor[0], low };
      return (await source.changeTokens([{ plan: planned, window }], testJob()))[0];
    },
    /** Whether a tick would find a `full` table as it was at the read that gave this token. */
    async isUnchanged(previous, table?) {
      const [token] = await source.changeTokens([{ plan: await plan(table), previous }], testJob());
      return token !== undefined && token === previous;
    },
    async highMark(cursor, { low, waitingFor = [], ...table }: any = {}) {
      const planned = await plan({ method: 'append', cursor, ...table });
      return source.highMark(
        { plan: planned, window: { column: planned.cursor[0], low }, waitingFor },
        testJob(),
      );
    },
  };
}

/** Starts a server for the test file. Each call of the result gives a new database, set up by `sql`, and its source. */
export function postgresShops(serverSettings = {}) {
  let server;
  let users = 0;
  beforeAll(async () => (server = await startPostgres({ fsync: 'off', ...serverSettings })));
  afterAll(() => server.stop());

  return async (sql, settings?) => {
    const database = await server.createDatabase();
    await database.query(sql);
    return {
      server,
      ...database,
      ...sourceAt(database.url, settings),
      /** A new user with no rights but these, in which "reader" stands for its name. */
      async asUser(grants = '') {
        const user = `reader_${++users}`;
        await database.query(`CREATE USER ${user} PASSWORD 'pw'; ${grants.replaceAll('reader', user)}`);
        const url = database.url.replace(/\/\/[^@]*@/, `//${user}:pw@`);
        return { url, ...sourceAt(url, settings) };
      },
    };
  };
}
