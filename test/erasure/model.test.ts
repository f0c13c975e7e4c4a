import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { join } from 'node:path';
import { loading } from '../connectors/targets/loading.ts';
import { duckdbFile } from '../support/duckdb.ts';
import { everythingIn } from '../support/everything-in.ts';
import { erase, keys } from './scenarios.ts';

const id = fc.integer({ min: 1, max: 4 });
const step = fc.tuple(fc.constantFrom('write', 'write', 'delete', 'backfill', 'erase'), id);
const methods = [{}, { method: 'diff', key: 'id' }, { method: 'update-append', key: 'id', cursor: 'n' }];
const newTarget = async () => ({ connections: { target: duckdbFile().connection } });

test('after any history, an erasure leaves nothing of its key, and every state of the others', () =>
  fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...methods),
      fc.array(step, { minLength: 4, maxLength: 8 }),
      async (settings, steps) => {
        const t = await loading(newTarget, 'id INT PRIMARY KEY, v TEXT, n INT', settings);
        await t.change(`INSERT INTO t SELECT range, 'of-' || range || '-', 0 FROM range(1, 5)`);
        for (const [n, [kind, key]] of [...steps, ['erase', 1] as const].entries()) {
          if (kind === 'write')
            await t.change(`INSERT OR REPLACE INTO t VALUES (${key}, 'of-${key}-', ${n + 1})`);
          else if (kind === 'backfill') await t.acme.backfill().then(() => t.load());
          else await t.change(`DELETE FROM t WHERE id = ${key}`);
          if (kind !== 'erase') continue;

          const others = (rows) => rows.filter(([own]) => own !== String(key));
          const [history, state] = [others(await t.history('id, n')), others(await t.acme.read())];
          await erase(t.acme, keys('id', String(key)), t.load);
          await t.acme.sync().then(() => t.load());
          expect([await t.history('id, n'), await t.acme.read()]).toEqual([history, state]);
          expect(await everythingIn(join(t.acme.directory, 'out'))).not.toContain(`of-${key}-`);
        }
      },
    ),
    { seed: Number(process.env.LUGE_TEST_SEED ?? 1), numRuns: Number(process.env.LUGE_TEST_RUNS ?? 3) },
  ));
