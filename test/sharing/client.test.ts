import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { installFromConda } from '../../src/system/find-program.ts';
import { values } from '../connectors/sources/every-type/duckdb.ts';
import { startMinio } from '../support/minio.ts';
import { lake, served, statusOf, tenants } from './served.ts';

let bin, minio;

beforeAll(async () => {
  [bin, minio] = await Promise.all([installFromConda('delta-sharing-python'), startMinio()]);
  if (!bin) throw new Error('These tests need micromamba on PATH.');
}, 600_000);
afterAll(() => minio?.stop());

/** Puts requests to the real client. It must not block, as the server runs in this process. */
async function ask(...requests) {
  const script = fileURLToPath(new URL('client.py', import.meta.url));
  const running = promisify(execFile)(join(bin, 'python3'), ['-B', script], { env: { LANG: 'C.UTF-8' } });
  running.child.stdin.end(JSON.stringify(requests));
  return JSON.parse((await running).stdout);
}

const refused = (status) => ({ error: expect.stringContaining(`${status} Client Error`) });

describe('the Python client', () => {
  test.each(['a local store', 'MinIO'])(
    'lists and loads its own tables from %s, and no others',
    async (store) => {
      const s = await served({
        connections: store === 'MinIO' ? { inbox: await minio.createBucket() } : {},
        destinations: { ...tenants, globex: { ...tenants.globex, prefix: 'für a+b&c=d' } },
      });
      const between = new Date().toISOString();
      await s.change(`UPDATE t SET cost = 11, seen = 4 WHERE id = 1`);
      const [globex, initech, revoked, expired] = await Promise.all([
        s.recipient(),
        s.recipient('initech'),
        s.recipient(),
        s.recipient('globex', 1),
      ]);
      await revoked.revoke();
      const [{ profile }, table] = [globex, 'acme.default.orders'];
      const columns = ['id', 'seen', 'tenant', 'email', 'cost'];
      const third = ['3', '3', 'globex', null, '30'];
      const first = { columns, rows: [['1', '1', 'globex', 'a@globex', '10'], third] };

      expect(
        await ask(
          { profile },
          { profile, table },
          { profile, table, version: 0 },
          { profile, table, timestamp: between },
          { profile, table, limit: 0 },
          { profile: initech.profile },
          { profile: initech.profile, table },
          { profile: revoked.profile, table },
          { profile: expired.profile, table },
        ),
      ).toEqual([
        [table],
        { columns, rows: [['1', '4', 'globex', 'a@globex', '11'], third] },
        first,
        first,
        { columns, rows: [] },
        ['acme.default.invoices'],
        refused(404),
        refused(401),
        refused(401),
      ]);

      const [{ url }] = (await globex.query()).files;
      expect(url.startsWith(store === 'MinIO' ? minio.endpoint : s.url)).toBe(true);
      expect(await statusOf(url)).toBe(200);
      const altered = url.replace(/(signature=)(.)/i, (_, name, digit) => name + (digit === '0' ? '1' : '0'));
      expect(await statusOf(altered)).toBe(403);
    },
  );

  test('loads every type', async () => {
    const s = await served({
      sql: `CREATE TABLE t (${values.map(([type], index) => `c${index} ${type}`)});
        INSERT INTO t VALUES (${values.map(([, value]) => value)})`,
      table: {},
      destinations: { globex: lake },
    });
    // Where pandas shows a value in its own way.
    const inPandas = {
      true: 'True',
      '2024-03-01 08:00:00.5+00': '2024-03-01 08:00:00.500000+00:00',
      '2024-03-01 10:00:00.5': '2024-03-01 10:00:00.500000',
      AP9h: '00ff61',
      YQ: '61',
      NaN: null,
    };
    const expected = JSON.parse(JSON.stringify(values.map(([, , seen]) => seen)), (_, value) =>
      typeof value === 'string' && value.replace('==', '') in inPandas
        ? inPandas[value.replace('==', '')]
        : value,
    );
    const [loaded] = await ask({ profile: (await s.recipient()).profile, table: 'acme.default.t' });
    expect(loaded).toEqual({ columns: values.map((_, index) => `c${index}`), rows: [expected] });
  });

  test('loads old files that lack a column, text that Python takes for a line end, and an emptied table', async () => {
    const s = await served({
      sql: `CREATE TABLE t (id INT, "no\u2028te" TEXT); INSERT INTO t VALUES (1, 'a\u2028b\u0085c')`,
      table: { method: 'append', cursor: 'id', onSchemaChange: 'continue' },
      destinations: { globex: { ...lake, tables: { t: { as: 'shop.new orders é' } } } },
    });
    await s.change(`ALTER TABLE t ADD made TIMESTAMP; INSERT INTO t VALUES (2, 'd', '2024-03-01 10:00')`);
    const { profile, query } = await s.recipient();
    expect((await query({}, 'shop_new_orders_é')).files).toHaveLength(2);
    await s.source.query('DELETE FROM t');
    await s.acme.backfill();
    await s.change();

    const table = 'acme.default.shop_new_orders_é';
    const columns = ['id', 'no\u2028te', 'made'];
    expect(await ask({ profile }, { profile, table, version: 1 }, { profile, table })).toEqual([
      [table],
      {
        columns,
        rows: [
          ['1', 'a\u2028b\u0085c', null],
          ['2', 'd', '2024-03-01 10:00:00'],
        ],
      },
      { columns, rows: [] },
    ]);
  });
});
