import { describe, expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkShare } from '../../../src/client/check-share.ts';
import { withJob } from '../../../src/engine/scratch.ts';
import { testShare } from '../../support/test-share.ts';
import { same, withUpkeep } from '../../verify/upkeep.ts';

export const methodSettings = {
  full: {},
  diff: { key: 'id' },
  append: { cursor: 'seq' },
  'update-append': { key: 'id', cursor: 'seq' },
  'change-tracking': { key: 'id' },
};

export async function problemsOf({ connections, share }) {
  const findings = await withJob({}, (job) => checkShare(connections, share, job));
  return findings.filter(({ level }) => level === 'error');
}

/** The files of a share's own folder that match, be they deliveries, manifests or working files. */
export function filesWith(share, pattern) {
  return share.files().filter((path) => pattern.test(readFileSync(join(share.root, path), 'latin1')));
}

export function selectionScenarios(source) {
  const { integer, text } = source.types;
  const methods = Object.keys(methodSettings).filter((name) => name !== 'change-tracking' || source.tracking);

  async function shared(table, share = {}) {
    const { connection, query } = await source.create();
    await query(`CREATE TABLE t (id ${integer}, pass ${text}, v ${text}, seq ${integer})`);
    if (table.method === 'change-tracking') await query(source.tracking);
    await query(`INSERT INTO t VALUES (1, 'hunter1', 'a', 1), (2, 'hunter2', 'b', 2)`);
    const t = withUpkeep(testShare({ source: connection }, { tables: { t: table }, ...share }));
    return Object.assign(t, { query });
  }

  /** What Luge asks of the source during `work`, as against the test's own statements. */
  async function asked(work) {
    const before = source.requests?.() ?? [];
    await work();
    const after = source.requests?.() ?? [];
    for (const request of before) after.splice(after.indexOf(request), 1);
    return after;
  }

  describe('columns that are left out', () => {
    test.each(methods)(
      'are not asked for or stored under %s, and their changes deliver nothing',
      async (method) => {
        const t = await shared({ method, ...methodSettings[method], exclude: 'pass' });
        const requests = await asked(async () => {
          expect(await problemsOf(t)).toEqual([]);
          expect((await t.sync()).delivered.rows).toBe(2);
        });
        await t.query(`UPDATE t SET pass = 'hunter3' WHERE true`);
        requests.push(...(await asked(async () => expect((await t.sync()).delivered).toBeUndefined())));
        await t.query(`UPDATE t SET pass = 'hunter4' WHERE true`);
        await t.query(`INSERT INTO t VALUES (3, 'hunter5', 'c', 3)`);
        requests.push(
          ...(await asked(async () => {
            expect((await t.sync()).delivered.rows).toBe(method === 'full' ? 3 : 1);
            expect(await t.verify()).toMatchObject({ verdict: same });
          })),
        );

        expect((await t.read()).join(' ')).toBe('1,a,1 2,b,2 3,c,3');
        expect(requests.filter((sql) => /\bpass\b|(SELECT |\.)\*/i.test(sql))).toEqual([]);
        expect(filesWith(t, /hunter|\bpass\b/i)).toEqual([]);
      },
      120_000,
    );

    test('under "columns" include those that come later', async () => {
      const t = await shared({ method: 'diff', key: 'id', columns: ['v', 'id'] }, { onSchemaChange: 'stop' });
      await t.sync();
      await t.query(`ALTER TABLE t ADD COLUMN pin ${text}`);
      await t.query(`UPDATE t SET pin = 'hunter3' WHERE true`);
      const { kind, delivered } = await t.attempt();
      expect([kind, delivered]).toEqual(['synced', undefined]);
      expect((await t.read()).join(' ')).toBe('1,a 2,b');
    });

    test('start a new version, though the table is set to continue', async () => {
      const table = { method: 'diff', key: 'id', onSchemaChange: 'continue' };
      const t = await shared(table);
      await t.sync();
      t.configure({ tables: { t: { ...table, exclude: 'pass' } } });
      expect(await t.attempt()).toMatchObject({
        kind: 'needs-backfill',
        reason: { kind: 'settings-changed' },
      });
      await t.sync();
      expect([(await t.last()).version.number, (await t.read()).join(' ')]).toEqual([2, '1,a,1 2,b,2']);
    });

    test("are taken out of an append table's archive too", async () => {
      const table = { method: 'append', cursor: 'seq' };
      const t = await shared(table);
      await t.sync();
      await t.query('DELETE FROM t WHERE id = 1');
      t.configure({ tables: { t: { ...table, exclude: 'pass' } } });
      await t.sync();
      expect((await t.read()).join(' ')).toBe('1,a,1 2,b,2');
    });

    if (source.tracking) {
      test('hide no tracked update, delete or change of key', async () => {
        const t = await shared({ method: 'change-tracking', key: 'id', exclude: 'pass' });
        await t.sync();
        await t.query(`UPDATE t SET v = 'A' WHERE id = 1`);
        await t.query('UPDATE t SET id = 20 WHERE id = 2');
        expect((await t.sync()).delivered.rows).toBe(3);
        expect((await t.read()).join(' ')).toBe('1,A,1 20,b,2');
      });
    }

    test('stop the table once renamed, also where another column takes the name', async () => {
      const t = await shared({ exclude: 'pass' });
      await t.sync();
      await t.query('ALTER TABLE t RENAME COLUMN pass TO former');
      await expect(t.sync()).rejects.toMatchObject({ code: 'column-not-found' });

      await t.query(`ALTER TABLE t ADD COLUMN pass ${text}`);
      const renamed = { message: expect.stringMatching(/"former" .* left out, under a new name/i) };
      await expect(t.sync()).rejects.toMatchObject({ code: 'schema-changed', ...renamed });
      await expect(t.backfill()).rejects.toMatchObject(renamed);
      expect(await problemsOf(t)).toMatchObject([renamed]);

      t.configure({ tables: { t: { exclude: ['pass', 'former'] } } });
      await t.sync();
      expect((await t.read()).join(' ')).toBe('1,a,1 2,b,2');
    });
  });
}
