import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Database } from '../../../src/connectors/postgres/database.ts';
import { postgresSettings, urlSecrets } from '../../../src/connectors/postgres/settings.ts';
import { eventually } from '../../support/eventually.ts';
import { startPostgres } from '../../support/postgres.ts';
import { sparePort } from '../../support/spare-port.ts';

let server, shop;
const opened = [];

beforeAll(async () => {
  server = await startPostgres();
  shop = await server.createDatabase();
});
afterAll(async () => {
  await Promise.all(opened.map((database) => database.close()));
  await server.stop();
});

function open(url = shop.url, maxConnections = 2) {
  opened.push(new Database({ url, maxConnections }, 'shop'));
  return opened.at(-1);
}
const run = (database, sql, signal?) => database.use(signal, (session) => session.query(sql));
const failureOf = (database, sql = 'SELECT 1') => run(database, sql).catch((error) => error);

describe('settings', () => {
  test.each(['mysql://u:p@host/db', 'host=db user=me', 'postgres://u:pa/ss@host/db'])(
    '%s is refused',
    (url) => {
      expect(postgresSettings.safeParse({ type: 'postgres', url }).error.message).toContain(
        'postgres://user',
      );
    },
  );

  test('a URL for a Unix socket is taken', () => {
    const url = 'postgresql://me@/shop?host=/run/postgresql';
    expect(postgresSettings.parse({ type: 'postgres', url })).toMatchObject({ url });
  });

  test('the password is a secret however it is written', () => {
    expect(urlSecrets({ url: 'postgres://u:p%40s@s@host/db?password=100%' })).toEqual(
      expect.arrayContaining(['p%40s@s', 'p@s@s', '100%']),
    );
    expect(urlSecrets({ url: 'postgres://u@host:5432/db' })).toEqual([]);
    expect(urlSecrets({ url: 'postgres://a,b/db?sslpassword=key' })).toContain('key');
  });
});

describe('errors', () => {
  test('a wrong password is final, and is not repeated in the message', async () => {
    const error = await failureOf(open(shop.url.replace(/:[^:]*@/, ':hunter2@')));
    expect(error).toMatchObject({ code: 'login-failed', message: expect.stringContaining('"shop"') });
    expect(error.message + error.hint).not.toContain('hunter2');
  });

  test.each([
    ['no password', (url) => url.replace(/:[^:]*@/, '@'), 'login-failed'],
    ['a database that is not there', (url) => `${url}_typo`, 'not-found'],
    ['TLS that the server lacks', (url) => `${url}?sslmode=require`, 'login-failed'],
    ['a certificate file that is not there', (url) => `${url}?sslrootcert=absent.pem`, 'config-invalid'],
  ])('%s is final', async (_, edit, code) => {
    expect(await failureOf(open(edit(shop.url)))).toMatchObject({ code });
  });

  test('a server that is down is passing', async () => {
    const url = shop.url.replace(`:${server.port}/`, `:${await sparePort()}/`);
    expect(await failureOf(open(url))).toMatchObject({ code: 'unavailable' });
  });

  test.each([
    `SELECT 'ada@example.com'::int`,
    `SELECT '98765432100'::int`,
    `SELECT chr(98765432)`,
    `SELECT 'x" column "ada'::int`,
    `SELECT 'encoding "ada"'::date`,
    `SELECT make_date(98765432, 13, 1)`,
    `SELECT 'ada lovelace'::tsquery`,
    `SELECT 'ada:x'::tsvector`,
    `SELECT '$ ada'::jsonpath`,
    `DO $$ BEGIN RAISE insufficient_privilege USING MESSAGE = 'ada', HINT = 'ada'; END $$`,
    `DO $$ BEGIN RAISE 'no card for ada@example.com'; END $$`,
  ])('the value that fails in %s stays out of the message', async (sql) => {
    const error = await failureOf(open(), sql);
    expect(error.message).toContain('SQLSTATE');
    expect(error.message + error.hint).not.toMatch(/ada|98765432/);
  });

  test.each([
    [`SELECT convert_from('\\xe9', 'UTF8')`, 'invalid byte sequence for encoding "UTF8" … ', 'encoding'],
    [
      `SELECT convert_to('€', 'LATIN1')`,
      '… in encoding "UTF8" has no equivalent in encoding "LATIN1"',
      'encoding',
    ],
    [`CREATE TEMP TABLE a (v varchar(2)); INSERT INTO a VALUES ('ada')`, 'character varying(2)', 'log'],
    ['SELECT 98765432::numeric(4,2)', 'overflow in a field with precision 4, scale 2', 'log'],
    [`SELECT '98765432100'::int`, 'value … is out of range for type integer', 'log'],
    [`SELECT '{{{{{{{1}}}}}}}'::int[]`, 'maximum allowed (6)', 'shorten'],
    [
      `CREATE TEMP TABLE b (v name, ${Array.from({ length: 200 }, (_, n) => `c${n} name DEFAULT ''`)}); INSERT INTO b VALUES ('')`,
      'maximum size 8160',
      'shorten',
    ],
    ['SET statement_timeout = 10; SELECT pg_sleep(5)', 'statement timeout', 'time limit'],
    ['CREATE MATERIALIZED VIEW m AS SELECT 1 WITH NO DATA; TABLE m', '"m"', 'REFRESH MATERIALIZED VIEW'],
    [`CREATE TEMP SEQUENCE s; SELECT currval('s')`, 'sequence "s"', 'log'],
    [
      'SET temp_file_limit = 1; SET work_mem = 64; SELECT count(*) FROM generate_series(1, 100000)',
      '(1kB)',
      'Raise that limit',
    ],
  ])('%s keeps its cause, and gets a hint that fits', async (sql, cause, hint) => {
    expect(await failureOf(open(), sql)).toMatchObject({
      message: expect.stringContaining(cause),
      hint: expect.stringContaining(hint),
    });
  });
});

describe('the pool', () => {
  test('a failed transaction does not spoil its connection', async () => {
    const database = open(shop.url, 1);
    await failureOf(database, 'BEGIN; SELECT 1/0');
    expect(await run(database, 'SELECT 1 AS one')).toEqual([{ one: 1 }]);
  });

  test('a connection that the server ends fails in passing, and is replaced', async () => {
    const database = open(shop.url, 1);
    const error = await failureOf(database, 'SELECT pg_terminate_backend(pg_backend_pid())');
    expect(error.code).toBe('unavailable');
    expect(await run(database, 'SELECT 1 AS one')).toEqual([{ one: 1 }]);
  });

  test('an abort stops the statement on the server, and the wait for a connection', async () => {
    const database = open(shop.url, 1);
    const controller = new AbortController();
    const sleepers = () => shop.query(`SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'`);
    const both = Promise.allSettled(
      [1, 2].map(() => run(database, 'SELECT pg_sleep(600)', controller.signal)),
    );
    await eventually(async () => expect(await sleepers()).toHaveLength(1));

    controller.abort('paused');

    expect(await both).toEqual([1, 2].map(() => ({ status: 'rejected', reason: 'paused' })));
    await eventually(async () => expect(await sleepers()).toHaveLength(0));
    expect(await run(database, 'SELECT 1 AS one')).toEqual([{ one: 1 }]);
  });
});
