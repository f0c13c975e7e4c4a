import { describe, test } from '@jest/globals';
import fc from 'fast-check';
import { draws } from '../../support/draws.ts';
import { duckdbFile } from '../../support/duckdb.ts';
import { ChangingTable, keys } from './changing-table.ts';
import { kinds } from './column-kinds.ts';
import { allSteps, appendSteps } from './steps.ts';

const methods = {
  full: () => ({}),
  append: () => ({ cursor: 'seen' }),
  'update-append': (key) => ({ key, cursor: 'seen', deleteFlag: 'gone' }),
  diff: (key) => ({ key }),
};

const restricted = { where: `tenant = 'globex'`, tables: { t: { mask: 'email', newColumns: 'send' } } };

export function historyScenarios(readers, lakeOf) {
  describe('after each step of a random history, readers find the rows of the source', () => {
    test.each([
      ['diff', 'a folder', 'continue', 'all rows', 1],
      ['update-append', 'MinIO', 'backfill', 'where and mask', 2],
      ['append', 'MinIO', 'continue', 'all rows', 3],
      ['full', 'a folder', 'backfill', 'where and mask', 4],
    ])(
      'under %s, on %s, with onSchemaChange: %s and %s',
      async (method, store, onSchemaChange, sent, seed) => {
        const steps = method === 'append' ? appendSteps : allSteps;
        const names = Object.keys(steps);
        const histories = fc.record({
          key: fc.constantFrom(...Object.keys(keys)),
          kinds: fc.shuffledSubarray(Object.keys(kinds), { minLength: 7, maxLength: 7 }),
          order: fc.shuffledSubarray(names, { minLength: names.length }),
          picks: fc.array(fc.nat(9999), { minLength: names.length, maxLength: names.length }),
          seed: fc.nat(9999),
        });

        const property = fc.asyncProperty(fc.noBias(histories), async ({ order, picks, ...drawn }) => {
          const source = duckdbFile();
          const table = { method, ...methods[method](Object.keys(keys[drawn.key])) };
          const isRestricted = sent === 'where and mask';
          const destination = {
            format: { type: 'lake', targetFileSize: '20kB' },
            ...(isRestricted && restricted),
          };
          const lake = await lakeOf(store, source, table, { destination, onSchemaChange });
          const changing = new ChangingTable(readers, source, lake, { ...drawn, table, isRestricted });
          await changing.create();
          for (const [index, name] of order.entries())
            await steps[name](changing, picks[index]).catch((error) => {
              throw new Error(`At "${name}": ${error.message}`, { cause: error });
            });
          await lake.acme.connections.close();
        });
        await fc.assert(property, { ...draws(1, seed), includeErrorInReport: true });
      },
      draws(1, 0).numRuns * 300_000,
    );
  });
}
