import { copies } from './copy.ts';
import { definitions, drop } from './definitions.ts';
import { compile, fullPath, planOfScan, recordCommit } from './history.ts';
import { enterSchema, grant } from './privileges.ts';
import { queryResult, records } from './results.ts';
import { shows } from './show.ts';
import { stageCommands } from './stages.ts';
import { duckText, grammar, parse, parseOptions, SqlError, unknown } from './syntax.ts';

const sessionParameters = `ABORT_DETACHED_QUERY AUTOCOMMIT DATE_INPUT_FORMAT DATE_OUTPUT_FORMAT
  ENABLE_UNLOAD_PHYSICAL_TYPE_OPTIMIZATION QUERY_TAG QUOTED_IDENTIFIERS_IGNORE_CASE ROWS_PER_RESULTSET
  TIME_INPUT_FORMAT TIME_OUTPUT_FORMAT TIMESTAMP_INPUT_FORMAT TIMESTAMP_LTZ_OUTPUT_FORMAT
  TIMESTAMP_NTZ_OUTPUT_FORMAT TIMESTAMP_TZ_OUTPUT_FORMAT TIMEZONE STRICT_JSON_OUTPUT`.split(/\s+/);

export async function setParameters(session, parameters) {
  Object.assign(session.parameters, parameters);
  await session.duck.run(`SET TimeZone = ${duckText(session.parameters.TIMEZONE)}`);
}

/**
 * Writers to one database wait for each other, and then see what the other left. Snowflake's lock is on a table, and
 * neither an INSERT nor a statement that changes no row waits for it (frostlake, TableLockWaitTest.java).
 */
async function lock(session, query) {
  const { locks } = session.account;
  const [database] = query.writes.path;
  const earlier = locks.get(database);
  locks.set(database, new Promise((resolve) => (session.unlock = resolve)));
  query.status = 'BLOCKED';
  await earlier;
  query.status = 'RUNNING';
}

async function endTransaction(session, how) {
  const { written, unlock } = session;
  Object.assign(session, { written: undefined, unlock: undefined });
  try {
    if (unlock) await session.duck.run(how);
    for (const table of how === 'COMMIT' ? (written ?? []) : []) await recordCommit(session, table);
  } finally {
    unlock?.();
  }
}

async function change(session, query) {
  const sql = compile(session, query, query.sql);
  if (query.writes.query) throw new SqlError('001759', '42601', "The statement's target must be a table");
  const autocommit = !session.written;
  (session.written ??= new Set()).add(query.writes);
  if (!session.unlock) {
    await lock(session, query);
    await session.duck.run('BEGIN');
  }
  try {
    const { rowsChanged } = await session.duck.run(sql);
    if (autocommit) await endTransaction(session, 'COMMIT');
    return records([{ 'number of rows': rowsChanged }]);
  } catch (error) {
    if (autocommit) await endTransaction(session, 'ROLLBACK');
    throw error;
  }
}

const commands: [RegExp, (session, query, ...groups) => unknown][] = [
  [
    grammar('SELECT .*'),
    async (session, query) =>
      queryResult(await session.duck.runAndReadAll(compile(session, query, query.sql))),
  ],
  [grammar('(?:INSERT INTO|UPDATE|DELETE FROM) .*'), change],
  [
    grammar('ALTER SESSION SET (.*)'),
    (session, _, options) => setParameters(session, parseOptions(parse(options), sessionParameters)),
  ],
  [
    grammar('EXPLAIN USING TABULAR SELECT (?:\\*|<NAME>(?:, <NAME>)*) FROM (.*)'),
    (session, _, name) => records(planOfScan(session, name)),
  ],
  [
    grammar('GRANT (.+?) ON (.+?) (<NAME>) TO ROLE (<NAME>);?'),
    (session, _, ...parts: [string, string, string, string]) => grant(session, ...parts),
  ],
  [
    grammar('USE SCHEMA (<NAME>)'),
    (session, _, name) => void (session.path = enterSchema(session, fullPath(session, name, 2)).path),
  ],
  [grammar('BEGIN'), (session) => void (session.written ??= new Set())],
  [grammar('(COMMIT|ROLLBACK)'), (session, _, how) => endTransaction(session, how)],
  ...shows,
  ...stageCommands,
  ...copies,
  ...definitions,
];

/** DDL commits what came before it, and is a transaction of its own. Here it has several steps, so it takes turns. */
async function define(session, work) {
  await endTransaction(session, 'COMMIT');
  const done = session.account.lastDefinition.then(work);
  session.account.lastDefinition = done.catch(() => {});
  return done;
}

export async function execute(session, query) {
  const [pattern, run] = commands.find(([pattern]) => pattern.test(query.sql)) ?? [];
  if (!pattern) throw unknown(`the statement ${query.sql.slice(0, 60)}`);
  const work = () => run(session, query, ...pattern.exec(query.sql).slice(1));
  try {
    return (
      (await (definitions.some(([ddl]) => ddl === pattern) ? define(session, work) : work())) ??
      records([{ status: 'Statement executed successfully.' }])
    );
  } catch (error) {
    if (error instanceof SqlError) throw error;
    const [, typed, tooLong] =
      /^Invalid Input Error: (?:(invalid type .*)|(String .* truncated))/s.exec(error.message) ?? [];
    if (typed) throw new SqlError('001007', '22023', `SQL compilation error:\n${typed}`);
    if (tooLong) throw new SqlError('100078', '22000', tooLong);
    const aboutData = /^(Conversion|Constraint|Out of Range)/.test(error.message);
    throw aboutData
      ? new SqlError('100038', '22018', error.message)
      : new SqlError('000904', '42000', error.message);
  }
}

export async function endSession(session) {
  await endTransaction(session, 'ROLLBACK');
  for (const object of session.account.objects.values())
    if (object.owner === session) await drop(session, object);
  session.duck.closeSync();
}
