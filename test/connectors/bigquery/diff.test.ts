import { expect, test } from '@jest/globals';
import { hour } from '../../stand-ins/bigquery/warehouse.ts';
import { ids, sharedDataset, upTo, useBigQuery } from './dataset.ts';
import { watch } from './watch.ts';

const server = useBigQuery();
const { duringSession } = watch(server);

const diff = { method: 'diff', key: 'id' };
const view = `CREATE TABLE base AS SELECT id, id AS stamp FROM ${ids(3)}; CREATE VIEW t AS SELECT id, stamp FROM base`;
const inSlices = () =>
  sharedDataset(server, `CREATE TABLE t AS SELECT id FROM ${ids(200)}`, diff, {
    connection: { sessionSize: 400 },
  });

test.each([
  ['the tables beneath it', {}, ['ok', 'warning']],
  ['lastModifiedAt', { lastModifiedAt: 'stamp' }, ['ok']],
])('a view is read again only after a change in %s', async (_, settings, levels) => {
  const t = await sharedDataset(server, view, { ...diff, ...settings });
  await t.sync();
  expect((await t.probe()).changed).toBe(false);
  await t.query('UPDATE base SET stamp = 9 WHERE id = 1');
  expect((await t.sync()).delivered).toMatchObject({ rows: 1, bytesBilled: expect.any(Number) });
  expect((await t.probe()).changed).toBe(false);
  const findings = await t.check();
  expect(findings.map(({ level }) => level)).toEqual(levels);
  expect(findings[0].message).toContain('no direct export, as method diff keeps a hash of each row');
});

test('an increment that takes several sessions is one state of the table', async () => {
  const t = await inSlices();
  await t.sync();
  await t.query('INSERT INTO t VALUES (201)');
  const opened = server.sessions.opened.length;
  duringSession(1, () => t.query('DELETE FROM t WHERE id > 50'));
  expect((await t.attempt()).delivered.rows).toBe(1);
  expect(server.sessions.opened.length - opened).toBeGreaterThan(3);
  expect(await t.readIds()).toEqual(upTo(201));
});

test('a first sync that goes on past an expired session leaves a whole index', async () => {
  const t = await inSlices();
  duringSession(3, () => server.warehouse.advance(7 * hour));
  await expect(t.attempt()).rejects.toMatchObject({ code: 'unavailable' });
  const served = server.sessions.rowsServed;
  expect((await t.attempt()).delivered.rows).toBe(200);
  expect(server.sessions.rowsServed - served).toBeLessThan(115);
  await t.query('DELETE FROM t WHERE id IN (1, 200)');
  expect((await t.sync()).delivered.rows).toBe(2);
});
