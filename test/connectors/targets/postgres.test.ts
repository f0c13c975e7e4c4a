import { expect, test } from '@jest/globals';
import pg from 'pg';
import { markAsFilling } from '../../../src/connectors/postgres/target/stalled-fills.ts';
import { migrate } from '../../../src/destinations/database/schema/migrate.ts';
import { verifyLoaded } from '../../../src/destinations/database/verify-loaded.ts';
import { withJob } from '../../../src/engine/scratch.ts';
import { manyRuns } from '../../support/draws.ts';
import { describeTarget } from './conformance.ts';
import { interrupting } from './interrupting.ts';
import { loading, table } from './loading.ts';
import { postgresTargets } from './real-targets.ts';

const postgresTarget = postgresTargets();

describeTarget('Postgres', postgresTarget, manyRuns);

const keyed = { method: 'update-append', key: 'id', cursor: 'n' };

test('two attempts that have both found a column missing both get past adding it', async () => {
  const t = await loading(postgresTarget, 'id INT, n INT', keyed);
  await t.change('INSERT INTO t VALUES (1, 1)');
  await t.run('CREATE TABLE {u} (id INT)');
  const definition = { name: 'u', columns: [{ name: 'note', type: { kind: 'text' } }] } as const;
  await t.inTarget(async (session) => {
    const seen = (await session.describe(['u'])).get('u');
    await migrate(session, { definition }, seen);
    await migrate(session, { definition }, seen);
  });
  expect(await t.columns('u')).toEqual(['id', 'note']);
});

test('readers keep just the grants that they had, when a column is widened or the history option changes', async () => {
  const t = await loading(postgresTarget, 'id INT, n INT', keyed);
  const { query, schema } = t.place as any;
  await t.change('INSERT INTO t VALUES (1, 1)');
  await query(`CREATE ROLE "Reader's"; CREATE ROLE narrow; CREATE ROLE barred;
    GRANT SELECT ON t TO "Reader's"; GRANT SELECT (id) ON t TO narrow;
    ALTER DEFAULT PRIVILEGES IN SCHEMA ${schema} GRANT SELECT ON TABLES TO barred`);
  await t.deliver('ALTER TABLE t ALTER id TYPE BIGINT');
  for (const history of ['type2', 'type1', 'type2']) {
    t.set({ history });
    await t.load();
    const readable = await query(`SELECT rolname, name FROM pg_roles, unnest('{id,n}'::text[]) AS name
      WHERE rolname IN ('Reader''s', 'narrow', 'barred') AND has_column_privilege(oid, 't', name, 'SELECT') ORDER BY 1, 2`);
    expect(readable.map(Object.values)).toEqual([
      ["Reader's", 'id'],
      ["Reader's", 'n'],
      ['narrow', 'id'],
    ]);
  }
});

test.each(['type1', 'type2'])(
  "under %s, a reader's view that is in a migration's way is named, and left alone",
  async (history) => {
    const t = await loading(postgresTarget, 'id INT, n INT', { ...keyed, history });
    await t.change('INSERT INTO t VALUES (1, 1)');
    await t.run('CREATE VIEW {report} AS SELECT id FROM {t}');
    await expect(
      t.change('ALTER TABLE t ALTER id TYPE BIGINT; INSERT INTO t VALUES (5000000000, 2)'),
    ).rejects.toMatchObject({
      code: 'not-ours',
      message: expect.stringContaining('.report depends on'),
    });
    await t.run('DROP VIEW {report}');
    await t.load();
    expect(await t.rows('id')).toEqual([['1'], ['5000000000']]);
  },
);

test('a filtered table gets only its rows, masked, and loses one that leaves', async () => {
  const t = await loading(postgresTarget, 'id INT, n INT, tenant TEXT, cost INT', keyed);
  const portion = { where: "tenant = 'g'", tables: { t: { exclude: 'cost', mask: 'id' } } };
  t.acme.configure({ destinations: { mart: { ...t.acme.share.destinations.mart, ...portion } } });
  await t.change(`INSERT INTO t VALUES (1, 1, 'g', 0), (2, 2, 'i', 0)`);
  await t.change(`UPDATE t SET tenant = if(id = 1, 'i', 'g'), n = n + 2`);
  const hash = expect.stringMatching(/^[\da-f]{64}$/);
  expect(await t.history('n, tenant, id')).toEqual([
    ['1', 'g', hash, 'closed'],
    ['4', 'g', hash, 'current'],
  ]);
  expect(await t.columns('t_history')).not.toContain('cost');
});

test('a value that Postgres cannot store, far into a delivery, fails all of it and names its column', async () => {
  const t = await loading(postgresTarget, 'id INT, note TEXT');
  await t.change(`INSERT INTO t VALUES (0, 'first')`);
  const many = `INSERT INTO t SELECT n, if(n = 39999, chr(0), md5(n::TEXT)) FROM range(1, 40000) AS numbers(n)`;
  await expect(t.change(many)).rejects.toThrow('Column "note" holds text with a NUL character');
  expect(await t.rows('id')).toEqual([['0']]);
  await t.change(`UPDATE t SET note = '' WHERE id = 39999`);
  expect(await t.query('SELECT COUNT(DISTINCT note) FROM {t}')).toEqual([['40000']]);
});

test.each([
  ['the first load', 100, 'type2'],
  ['a later load', 100, 'type1'],
  ['a later load', 300, 'type2'],
])(
  'a key that is too long for a B-tree comes with %s: %d hashes, under %s',
  async (when, hashes, history) => {
    const t = await loading(postgresTarget, 'shop INT, id TEXT, n INT', {
      ...keyed,
      key: ['shop', 'id'],
      history,
    });
    const insert = `INSERT INTO t SELECT 1, string_agg(md5(range::TEXT), ''), 2 FROM range(${hashes})`;
    await t.source.query(`INSERT INTO t VALUES (1, 'short', 1)`);
    if (when === 'a later load') await t.change('SELECT 1');
    await t.change(insert);
    await t.change('UPDATE t SET n = n + 2');
    expect(await t.query('SELECT length(id), n FROM {t}')).toEqual(table('5 3', `${hashes * 32} 4`));
    expect(await t.query(`SELECT indexdef FROM pg_indexes WHERE schemaname = '${t.place.schema}'`)).toEqual([
      [expect.stringContaining('USING hash (id)')],
    ]);
  },
);

/** How many rows each staging of a load sent. */
async function stagedBy(t, load) {
  const counts = [];
  const count = async ({ engine, query }) => void counts.push(await engine.count(query));
  await interrupting(await t.acme.connections.open('target', 'target'), 'stage', count, load);
  return counts;
}

test('a new version of a full table sends only the rows that differ, and still puts right what was done by hand', async () => {
  const t = await loading(postgresTarget, 'id INT, n INT');
  await t.change('INSERT INTO t SELECT range // 2, 0 FROM range(1000)');
  await t.run(`DELETE FROM {t_history} WHERE id = 1`);
  await t.run(`INSERT INTO {t_history} SELECT -1, 0, gen_random_uuid(), now(), NULL, true`);
  await t.deliver('UPDATE t SET n = 1 WHERE rowid = 10');
  // The two that were deleted, and both rows of the pair that no longer is one.
  expect(await stagedBy(t, t.load)).toEqual([4]);
  expect(await t.query('SELECT count(*), min(id), sum(n), count(*) FILTER (WHERE id = 1) FROM {t}')).toEqual(
    table('1000 0 1 2'),
  );
  expect(await t.query('SELECT id FROM {t_history} WHERE NOT _is_current')).toEqual(table('-1', '5'));
});

test('a first load that another gets ahead of leaves none of its rows', async () => {
  const t = await loading(postgresTarget, 'id INT');
  await t.deliver('INSERT INTO t VALUES (1), (2)');
  await interrupting(
    await t.acme.connections.open('target', 'target'),
    'commit',
    () => t.load(),
    () => t.load(),
    (_guard, _statements, filling) => filling,
  );
  expect(await t.history('id')).toEqual(table('1 current', '2 current'));
});

test("a first load that has frozen is ended by its retry's, and so holds up no index", async () => {
  const t = await loading(postgresTarget, 'id INT, n INT', keyed);
  await t.deliver('INSERT INTO t VALUES (1, 1)');
  const { connections, schema } = t.place as any;
  const frozen = new pg.Client(connections.target.url).on('error', () => {});
  await frozen.connect();
  const freeze = () =>
    frozen.query(
      `BEGIN; ${markAsFilling}; INSERT INTO ${schema}.t_history VALUES (9, 9, gen_random_uuid(), now(), NULL, true)`,
    );
  await interrupting(
    await t.acme.connections.open('target', 'target'),
    'commit',
    freeze,
    () => t.load(),
    (_guard, _statements, filling) => filling,
  );
  await expect(frozen.query('COMMIT')).rejects.toThrow();
  expect(await t.history('id')).toEqual(table('1 current'));
  expect(await t.query(`SELECT count(*) FROM pg_indexes WHERE schemaname = '${schema}'`)).toEqual([['1']]);
});

test.each([
  ['a last digit', 'price = 1.51'],
  ['a value that no delivery could hold', `price = 'NaN'`],
  ['the sign of a zero', `share = '-0'`],
])('verify finds %s that was edited by hand', async (_, edit) => {
  const t = await loading(postgresTarget, 'id INT, price DECIMAL(9,2), share DOUBLE', { key: 'id' });
  await t.change('INSERT INTO t SELECT range, 1.5, 0 FROM range(20000)');
  const verdict = async () => (await withJob({}, (job) => verifyLoaded(t.request(), job))).verdict;
  expect(await verdict()).toEqual({ kind: 'same' });
  await t.run(`UPDATE {t_history} SET ${edit} WHERE id = 7`);
  expect(await verdict()).toEqual({ kind: 'differs', missing: 0, extra: 0, changed: 1 });
});

test('a row that was added by hand with no hash is removed, where a numeric tells it apart', async () => {
  const t = await loading(postgresTarget, 'id INT, n BIGNUM');
  await t.change('INSERT INTO t VALUES (1, 1), (2, 2)');
  await t.run(`INSERT INTO {t_history} (id, n, _is_current) VALUES (9, 9, true)`);
  await t.change('UPDATE t SET n = 3 WHERE id = 2');
  expect(await t.rows('id, n')).toEqual(table('1 1', '2 3'));
});

test('a column that failed the first load, and is then left out, is not in the table', async () => {
  const t = await loading(postgresTarget, 'id INT, note TEXT');
  await expect(t.change('INSERT INTO t VALUES (1, chr(0))')).rejects.toMatchObject({ code: 'load-failed' });
  const mart = { ...t.acme.share.destinations.mart, tables: { t: { exclude: 'note' } } };
  t.acme.configure({ destinations: { mart } });
  await t.load();
  expect([await t.columns('t'), await t.rows('id')]).toEqual([['id'], [['1']]]);
});
