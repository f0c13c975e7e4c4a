import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { methodNames } from '../../src/core/method.ts';
import { edited } from '../../src/server/edit.ts';
import { effectsOf } from '../../src/server/effects/effects.ts';
import { edit as editSchema } from '../../src/server/schemas/edit.ts';
import { historyNames, mergeNames } from '../../src/settings/merges.ts';
import { namedShare } from '../../src/settings/share.ts';
import { choose, columnsRead, isIncomplete, settingsOf } from '../../web/catalog/edits.ts';
import { catalogRows } from '../../web/catalog/rows.ts';

const suggestions = { key: ['id'], updatedAt: 'updated_at', createdAt: 'created_at' };
const sourceTable = (name) => ({ names: [name], kind: 'table', columns: [], suggestions });
const shareOf = (tables, destinations = {}) =>
  namedShare.parse({ name: 'acme', source: 'shop', store: 'out', tables, destinations });
const saving = (share, tables) => edited(share, editSchema.parse({ revision: 1, tables }));

function chosen(settings, ...choices) {
  const share = shareOf(
    { orders: settings },
    { globex: { connection: 'inbox', tables: { orders: { mask: 'email' } } } },
  );
  const [row] = catalogRows(share, [sourceTable('orders')]);
  return { share, row, edit: choices.reduce((last, choice) => choose(row, last, choice), undefined) };
}

describe("the catalog's edits", () => {
  const flagged = {
    method: 'update-append',
    key: 'id',
    cursor: 'seq',
    deleteFlag: 'state',
    deleteValues: ['gone'],
  };

  test('a choice that is taken back leaves no edit', () => {
    expect(chosen({}, { method: 'update-append' }, { method: 'full' }).edit).toBeUndefined();
    expect(chosen(flagged, { method: 'full' }, { method: 'update-append' }).edit).toBeUndefined();
    expect(chosen(flagged, false, true).edit).toBeUndefined();
  });

  test('a table that starts to follow updates no longer goes by its creation time', () => {
    expect(chosen({ method: 'append', cursor: 'created_at' }, { method: 'update-append' }).edit).toEqual({
      method: 'update-append',
      key: ['id'],
      cursor: ['updated_at'],
    });
  });

  test.each([{ exclude: ['Updated_At'] }, { columns: ['id', 'note'] }])(
    'a column that %j leaves in the source is neither offered nor suggested',
    (settings) => {
      const columns = ['id', 'note', 'updated_at'].map((name) => ({ name }));
      const [row] = catalogRows(shareOf({ orders: settings }), [{ ...sourceTable('orders'), columns }]);
      expect(columnsRead(row)).toEqual([{ name: 'id' }, { name: 'note' }]);
      expect(choose(row, undefined, { method: 'update-append' })).toEqual({
        method: 'update-append',
        key: ['id'],
      });
    },
  );

  test('a bulk choice of the method that a table already has keeps its merge', () => {
    expect(chosen({ merge: 'append' }, { method: 'full', merge: 'auto' }).edit).toBeUndefined();
  });

  test('a received table keeps its confirmed full merge, also before the folder has been read', () => {
    const tables = { orders: { merge: 'full', keepOnlyLatestBatch: true } };
    const [row] = catalogRows(namedShare.parse({ name: 'acme', source: 'inbox', tables }), []);
    expect(choose(row, undefined, { history: 'type1' })).toEqual({ history: 'type1' });
  });

  test.each([
    [{ notes: {} }, 'go on to mart (where id > 1).'],
    [{ notes: {} }, '"adopt" is set for mart,'],
    [{ orders: { deleteFlag: 'void', deleteValues: null } }, '"state" is no longer the delete flag'],
    [{ orders: { from: 'salaries' } }, 'gets "salaries" instead'],
    [{ log: { merge: 'auto' } }, 'the append merge kept in mart'],
  ])('the review of %j says: %s', (tables, words) => {
    const share = shareOf(
      { orders: flagged, log: { merge: 'append' } },
      { mart: { connection: 'mart', where: 'id > 1', adopt: true } },
    );
    const effects = effectsOf(share, saving(share, tables), Object.keys(tables), () => true);
    expect(effects.map(({ message }) => message).join()).toContain(words);
  });

  test('whatever is chosen saves as it was shown, and keeps the settings that are not shown', () => {
    const hidden = { lookback: '1h', keepVersions: 3, cast: { total: 'text' }, paused: true };
    const choice = fc.oneof(
      fc.record({ method: fc.constantFrom(...methodNames) }),
      fc.record({ merge: fc.constantFrom(...mergeNames) }),
      fc.record({ history: fc.constantFrom(...historyNames) }),
      fc.constantFrom(
        { key: null },
        { key: ['a', 'b'] },
        { cursor: ['c'] },
        { deleteFlag: 'd' },
        { deleteFlag: null },
      ),
    );
    const start = fc.constantFrom({}, flagged, {
      method: 'append',
      cursor: 'seq',
      merge: 'full',
      keepOnlyLatestBatch: true,
    });
    fc.assert(
      fc.property(start, fc.array(choice), (settings, choices) => {
        const { share, row, edit } = chosen({ ...settings, ...hidden }, ...choices);
        const save = () => saving(share, { orders: edit ?? {} });
        if (isIncomplete(row, edit)) return void expect(save).toThrow(/needs a (key|cursor)/);
        expect(save()).toEqual({ ...share, tables: { orders: { ...settingsOf(row, edit), ...hidden } } });
      }),
      { seed: 7, numRuns: 300 },
    );
  });

  test("any of the source's tables can be shared, whatever their names", () => {
    const name = fc.oneof(
      fc.constantFrom(
        'orders',
        'Orders',
        'a/b',
        'a_b',
        '_luge',
        '.luge',
        '__proto__',
        'constructor',
        'x'.repeat(200),
      ),
      fc.string({ minLength: 1, unit: fc.constantFrom('.', ' ', '/', '\\', '\n', 'a', 'A', 'é') }),
    );
    fc.assert(
      fc.property(fc.uniqueArray(name), (names) => {
        const share = shareOf({});
        const rows = catalogRows(share, names.map(sourceTable));
        const { tables } = saving(
          share,
          Object.fromEntries(rows.map((row) => [row.name, choose(row, undefined, true)])),
        );
        expect(Object.entries(tables).map(([delivered, { from = delivered }]) => from)).toEqual(names);
      }),
      { seed: 7, numRuns: 200 },
    );
  });
});
