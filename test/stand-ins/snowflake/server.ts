import { DuckDBInstance } from '@duckdb/node-api';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { duckdbSettings } from '../../../src/engine/databases.ts';
import { createSchema } from './definitions.ts';
import { macros } from './functions.ts';
import { answer, openSession } from './protocol.ts';
import { credentials } from './sign-in.ts';
import { filesAt } from './stages.ts';
import { execute } from './statements.ts';

/**
 * A Snowflake account on loopback: its HTTP protocol for the unmodified SDK, with queries run on DuckDB.
 * It follows Snowflake's documentation and what others measured, and refuses what it does not know.
 * `putObject(url, file)` receives what is unloaded to external locations.
 */
export async function startSnowflake({ putObject }: any = {}) {
  let offset = 0;
  const account: any = {
    instance: await DuckDBInstance.create(':memory:', {
      ...duckdbSettings,
      threads: '1',
      preserve_insertion_order: 'true',
      default_null_order: 'nulls_last_on_asc_first_on_desc',
    }),
    folder: mkdtempSync(join(tmpdir(), 'luge-snowflake-')),
    now: () => Date.now() + offset,
    /** Moves the account's clock on by some milliseconds. */
    advance: (milliseconds) => void (offset += milliseconds),
    /** A time that is past, and that nothing else has had. */
    tick: () => Date.now() + offset++,
    putObject,
    // The least convenient that an account may choose.
    parameters: { TIMEZONE: 'America/Los_Angeles', QUOTED_IDENTIFIERS_IGNORE_CASE: 'TRUE' },
    warehouses: ['SMALL', 'LARGE'],
    /** Each storage integration, and how the locations that it allows begin. */
    integrations: { LAKE: 's3://', GOV: 's3gov://', CHINA: 's3china://' },
    grants: new Set(),
    /** The names of the databases that are imported from a share. */
    imported: new Set(),
    stampSkew: 1000,
    /** The least number of files that an unload writes, rows permitting. */
    threads: 1,
    marksTimestampsUtc: false,
    /** Whether an unload declares a column required wherever it holds no NULL. */
    marksRequired: false,
    /** A fault for checks to find: unloads and loads keep 15 digits of a float. */
    roundsFloats: false,
    commits: 0,
    emptyUnloads: 0,
    schemas: new Map(),
    objects: new Map(),
    stages: new Map(),
    locks: new Map(),
    lastDefinition: Promise.resolve(),
    sessions: new Set(),
    queries: [],
    hooks: [],
  };
  const refused = new Set();
  await (await account.instance.connect()).run(macros);

  const server = createServer(async (request, response) => {
    const content = await text(request);
    const reply = await answer(account, {
      method: request.method,
      url: new URL(request.url, account.url),
      token: /Token="(.*)"/.exec(request.headers.authorization)?.[1],
      body: content.startsWith('{') ? JSON.parse(content) : Object.fromEntries(new URLSearchParams(content)),
    });
    if (reply === undefined) refused.add(request.url.split('?')[0]);
    const isText = typeof reply === 'string';
    response.writeHead(reply === undefined ? 404 : 200, {
      'content-type': isText ? 'text/plain' : 'application/json',
    });
    response.end(isText ? reply : JSON.stringify(reply));
  }).listen(0, '127.0.0.1');
  server.keepAliveTimeout = 0;
  await once(server, 'listening');
  account.url = `http://127.0.0.1:${(server.address() as any).port}`;
  let databases = 0;

  return {
    account,
    /** The addresses of requests that it did not know. */
    refused,
    advance: account.advance,

    /** A new, empty database. `query` runs Snowflake SQL as its owner, and gives rows of text. */
    async createDatabase({ retention = 1 } = {}) {
      const database = `SHOP_${++databases}`;
      const session: any = await openSession(account, [database, 'PUBLIC'], 'SMALL');
      Object.assign(session.parameters, { QUOTED_IDENTIFIERS_IGNORE_CASE: 'FALSE' });
      await createSchema(session, session.path, retention);
      return {
        connection: {
          type: 'snowflake',
          ...credentials,
          url: account.url,
          database: database.toLowerCase(),
          warehouse: 'small',
        },
        query: async (sql) => ((await execute(session, { id: randomUUID(), sql })) as any).rows,
        /** Runs DuckDB's own SQL, for what the stand-in's SQL cannot set up. */
        duck: (sql) => session.duck.run(sql.replaceAll('$schema', `"${database}"."PUBLIC"`)),
        /** The catalog's entry for a table, to change what SHOW says of it. */
        entry: (name) => account.objects.get(`"${database}"."PUBLIC"."${name}"`),
      };
    },

    /** Runs `action` once, when the next matching statement has begun. The statement waits for it, and does not run if it sets `query.result`. */
    before: (pattern, action) => void account.hooks.push({ pattern, action }),

    /** Keeps the next matching statement running. Gives its query once it has begun, with `release`. */
    hold(pattern): Promise<any> {
      return new Promise((began) =>
        this.before(pattern, (query) => new Promise((release) => began(Object.assign(query, { release })))),
      );
    },

    /** The queries that `work` sent. Those that read or wrote a table have a `warehouse`. */
    async during(work) {
      const first = account.queries.length;
      await work();
      return account.queries.slice(first);
    },

    /** As after an hour: each session must renew its token. */
    expireTokens: () => account.sessions.forEach((session) => (session.token = randomUUID())),

    stagedFiles: () => filesAt({ root: join(account.folder, 'stages'), path: '' }),

    async stop() {
      server.closeAllConnections();
      server.close();
      account.instance.closeSync();
      rmSync(account.folder, { recursive: true, force: true });
    },
  };
}
