import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { draws } from '../../support/draws.ts';
import { everythingIn } from '../../support/everything-in.ts';
import { sorted } from '../../support/test-share.ts';
import { sharing } from '../sharing.ts';

const formats = { globex: 'parquet', initech: 'csv', hooli: 'json' };
const tenants = Object.keys(formats);

const step = fc.record({
  writes: fc.uniqueArray(
    fc.record({
      row: fc.nat(5),
      tenant: fc.constantFrom(...tenants, null),
      gone: fc.nat(4).map((n) => n === 0),
    }),
    { selector: ({ row }) => row, minLength: 1, maxLength: 4 },
  ),
  /** The others are behind, and later catch up on several deliveries at once. */
  following: fc.subarray(tenants, { minLength: 1 }),
  backfill: fc.nat(5).map((n) => n === 0),
});

/** Every value that a write sets names the write, so that it can be told wherever it turns up. */
function written({ row, tenant, gone }, clock) {
  const mark = `${row}-${clock}`;
  const seen = 7_000_000_000_000 + clock;
  return {
    id: `key-${row}.`,
    seen,
    tenant,
    note: `note-${mark}.`,
    email: `mail-${mark}.`,
    cost: `cost-${mark}.`,
    gone,
  };
}

test.each([
  ['update-append', { method: 'update-append', key: 'id', cursor: 'seen', deleteFlag: 'gone' }, 3],
  ['full', {}, 1],
])(
  "as rows move between tenants under %s, each has its own and no trace of the others'",
  async (method, table, numRuns) => {
    const property = fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 6 }), async (steps) => {
      const settings = (tenant) => ({
        where: `tenant = '${tenant}'`,
        format: { type: formats[tenant] },
        tables: { t: { exclude: ['cost', 'gone'], mask: 'email' } },
      });
      const { acme, source, to } = await sharing(
        'CREATE TABLE t (id TEXT PRIMARY KEY, seen BIGINT, tenant TEXT, note TEXT, email TEXT, cost TEXT, gone BOOL)',
        table,
        Object.fromEntries(tenants.map((tenant) => [tenant, settings(tenant)])),
      );
      const history = [];
      const isTheirs = (row, tenant) => row.tenant === tenant && (method === 'full' || !row.gone);
      const rowsOf = (tenant) =>
        [...new Map(history.map((row) => [row.id, row])).values()].filter((row) => isTheirs(row, tenant));
      const had = new Map();

      for (const [index, { writes, following, backfill }] of steps.entries()) {
        const rows = writes.map((write, offset) => written(write, history.length + offset + 1));
        history.push(...rows);
        const values = rows.map(
          (row) => `(${JSON.stringify(Object.values(row)).slice(1, -1).replaceAll('"', "'")})`,
        );
        await source.query(`INSERT OR REPLACE INTO t VALUES ${values.join(', ')}`);
        await (backfill ? acme.backfill() : acme.sync());

        for (const tenant of index === steps.length - 1 ? tenants : following) {
          const before = to(tenant).footprint();
          await to(tenant).follow();
          const secret = readFileSync(join(acme.directory, '.luge', 'mask-secret'), 'utf8').trim();
          const key = createHmac('sha256', secret).update(`mask/acme/${tenant}`).digest();
          const masked = (value) => createHmac('sha256', key).update(value).digest('hex');
          const expected = sorted(
            rowsOf(tenant).map((row) => [row.id, `${row.seen}`, tenant, row.note, masked(row.email)]),
          );
          expect(await to(tenant).read()).toEqual(expected);
          if (had.get(tenant) === JSON.stringify(expected)) expect(to(tenant).footprint()).toEqual(before);
          had.set(tenant, JSON.stringify(expected));
        }
      }

      for (const tenant of tenants) {
        const everything = await everythingIn(to(tenant).root);
        const markers = (rows) => rows.flatMap((row) => [row.id, `${row.seen}`, row.note]);
        const own = markers(history.filter((row) => isTheirs(row, tenant)));
        const forbidden = [
          ...markers(history).filter((marker) => !own.includes(marker)),
          ...tenants.filter((other) => other !== tenant),
          ...['mail-', 'cost', (await acme.last()).log],
        ];
        expect(forbidden.filter((marker) => everything.includes(marker))).toEqual([]);
        expect(markers(rowsOf(tenant)).filter((marker) => !everything.includes(marker))).toEqual([]);
      }
    });
    await fc.assert(property, draws(numRuns, 6));
  },
);
