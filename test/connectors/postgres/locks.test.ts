import { expect, test } from '@jest/globals';
import { eventually } from '../../support/eventually.ts';
import { testJob } from '../../support/temporary-folder.ts';
import { postgresShops } from './shop.ts';

const shop = postgresShops({ max_prepared_transactions: '1' });

async function hold({ connect }, sql) {
  const session = await connect();
  await session.query(`SET application_name = 'migration'; BEGIN; ${sql}; SELECT 'ada@example.com'`);
  return session;
}
const failureOf = (work) => work.catch((error) => error);

test('every read gives up on a lock after a few seconds, and says whose it is', async () => {
  const database = await shop(
    `CREATE TABLE t (id int); CREATE VIEW v AS TABLE t; CREATE MATERIALIZED VIEW m AS SELECT 1 AS id;
     CREATE TABLE whole (id int) PARTITION BY LIST (id); CREATE TABLE part PARTITION OF whole DEFAULT;
     CREATE TABLE indexed (id int PRIMARY KEY); CREATE TABLE queued (id int); CREATE TABLE prepared (id int);
     CREATE TABLE free (id int)`,
    { maxConnections: 20 },
  );
  const { read, highMark, check, token, query, connect, asUser } = database;
  const stranger = await asUser('GRANT SELECT ON t TO reader');
  const holders = {};
  for (const [from, sql] of Object.entries({
    t: 'LOCK t',
    m: 'REFRESH MATERIALIZED VIEW m',
    whole: 'LOCK part',
    indexed: 'REINDEX INDEX indexed_pkey',
    queued: 'TABLE queued',
  })) {
    holders[from] = (await hold(database, sql)).processID;
  }
  await query(`BEGIN; LOCK prepared; PREPARE TRANSACTION 'one'`);
  const altering = await connect();
  altering.query('ALTER TABLE queued ADD more int').catch(() => {});
  await eventually(async () => expect(await query('SELECT FROM pg_locks WHERE NOT granted')).toHaveLength(1));
  const steps = [];
  const named = (from) => `pid ${holders[from]} (user "luge", application "migration", in a transaction for `;
  const cases = [
    [read({}, {}, testJob({ report: ({ step }) => steps.push(step) })), named('t')],
    [highMark('id'), named('t')],
    [read({ from: 'v' }), named('t')],
    ...['m', 'whole', 'indexed'].map((from) => [read({ from }), named(from)]),
    [read({ from: 'queued' }), `pid ${altering.processID} (`],
    [read({ from: 'queued' }), `which waits for ${named('queued')}`],
    [read({ from: 'prepared' }), 'a prepared transaction'],
    [stranger.read(), `pid ${holders['t']} (user "luge", application "migration")`],
  ];
  const started = Date.now();

  const [findings, ...errors] = await Promise.all([check(), ...cases.map(([work]) => failureOf(work))]);

  expect(Date.now() - started).toBeLessThan(15_000);
  expect(errors.map(({ code, message }) => [code, message])).toEqual(
    cases.map(([, words]) => ['locked', expect.stringContaining(words)]),
  );
  expect(errors.map(({ message }) => message).join()).not.toMatch(/ada@|perhaps/);
  expect(findings).toMatchObject([{ level: 'error', message: expect.stringContaining(named('t')) }]);
  expect(steps[0]).toContain(`waiting for a lock of ${named('t')}`);
  const byCursor = { method: 'append', cursor: 'id' };
  expect(await token(byCursor)).toBeUndefined();
  expect(await token({ ...byCursor, from: 'free' })).toBeDefined();
});

test('a lock that ends soon is waited for, on a single connection', async () => {
  const database = await shop('CREATE TABLE t AS SELECT 1 AS id', { maxConnections: 1 });
  const holder = await hold(database, 'LOCK t');
  const job = testJob({ report: ({ step }) => step.startsWith('waiting') && holder.query('COMMIT') });
  expect((await database.read({}, {}, job)).rows).toBe(1);
});

test("a lock that a view's function meets in the middle of a read ends it", async () => {
  const database = await shop(`CREATE TABLE base (id int);
    CREATE FUNCTION f() RETURNS SETOF int LANGUAGE plpgsql AS 'BEGIN RETURN QUERY TABLE base; END';
    CREATE VIEW t AS SELECT * FROM f()`);
  const { processID } = await hold(database, 'LOCK base');
  await expect(database.read()).rejects.toMatchObject({
    code: 'locked',
    message: expect.stringContaining(`perhaps pid ${processID}`),
  });
});
