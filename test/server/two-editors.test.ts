import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { methodNames } from '../../src/core/method.ts';
import { edited } from '../../src/server/edit.ts';
import { edit as editSchema } from '../../src/server/schemas/edit.ts';
import { sameSettings, settingChanges } from '../../src/settings/changes.ts';
import { historyNames, mergeNames } from '../../src/settings/merges.ts';
import { namedShare } from '../../src/settings/share.ts';
import { applyEdits, editChanges, newTable, tableStates } from '../../src/settings/table-edits.ts';
import { afterSave, caughtUp, hasLanded } from '../../web/catalog/draft.ts';
import { choose, needsOf, settingsOf } from '../../web/catalog/edits.ts';
import { faultsOf } from '../../web/catalog/faults.ts';
import { rebased } from '../../web/catalog/rebase.ts';
import { catalogRows } from '../../web/catalog/rows.ts';
import { tiePatch } from '../../web/catalog/ties.ts';
import { draws } from '../support/draws.ts';

const names = ['flagged', 'child', 'off', 'fresh'];
const source = names.map((name) => ({
  names: [name],
  kind: 'table',
  columns: [],
  suggestions: name === 'child' ? {} : { key: ['id'], updatedAt: 'updated_at', createdAt: 'created_at' },
  ties: { columns: ['tenant_id', 'org'], suggestedColumn: 'tenant_id', keys: [] },
}));
const lists = { flagged: { mask: ['email'] }, off: { where: 'id > 1' } };
const base = namedShare.parse({
  name: 'acme',
  source: 'shop',
  store: 'out',
  tenantColumn: 'tenant_id',
  tables: {
    flagged: { method: 'update-append', key: 'id', cursor: 'seq', deleteFlag: 'gone', lookback: 5 },
    child: { tenantVia: { parent_id: 'flagged.id' } },
  },
  switchedOff: { off: { method: 'append', cursor: 'seq', keepVersions: 2 } },
  destinations: { globex: { connection: 'inbox', tenant: 17, tables: lists } },
});

const ties = [{}, { tenantColumn: 'org' }, { everyTenant: true }, { tenantVia: { parent_id: 'flagged.id' } }];
const choice = fc.oneof(
  fc.constantFrom(true, true, false, null),
  fc.record({ method: fc.constantFrom(...methodNames) }),
  fc.record({ merge: fc.constantFrom(...mergeNames) }),
  fc.record({ history: fc.constantFrom(...historyNames) }),
  fc.constantFrom({ key: ['id', 'n'] }, { cursor: ['gone'] }, { deleteFlag: 'gone' }, { deleteFlag: null }),
  fc.constantFrom(...ties.map(tiePatch)),
);
const choices = fc.array(fc.tuple(fc.constantFrom(...names), choice), { maxLength: 8, size: 'max' });

function editing(share, steps, begun = new Map()) {
  const edits = new Map(begun);
  for (const [name, step] of steps) {
    const row = catalogRows(share, source, edits).find((each) => each.name === name);
    const edit = choose(row, edits.get(name), step);
    if (edit === undefined) edits.delete(name);
    else edits.set(name, edit);
  }
  return edits;
}

/** Mends each fault with a control that its row shows. */
function mended(share, edits, rounds = 4) {
  const rows = catalogRows(share, source, edits);
  const faults = [...faultsOf(rows, edits, share, applyEdits(share, edits))];
  if (faults.length === 0) return edits;
  expect(rounds).toBeGreaterThan(0);
  const steps = faults.map(([name, fault]) => {
    const row = rows.find((each) => each.name === name);
    const needs = needsOf(row, settingsOf(row, edits.get(name)));
    const columns = Object.fromEntries(needs.map((need) => [need, [`some_${need}`]]));
    return [
      name,
      { columns, deleteFlag: { deleteFlag: null }, tenant: tiePatch({}), parent: tiePatch({}) }[fault],
    ];
  });
  return mended(share, editing(share, steps, edits), rounds - 1);
}

const saved = (share, edits) =>
  edited(share, editSchema.parse({ revision: 1, tables: Object.fromEntries(edits) }));

/** The settings of one table that a person changed, and saw. */
function changedBy(before, after) {
  const settings = settingChanges(before ?? newTable, after).map(({ path: [setting] }) => setting);
  const isSeen = (setting) =>
    !['key', 'cursor'].includes(setting) || needsOf({} as any, after).includes(setting as any);
  return (before ? settings : [...settings, ...Object.keys(newTable)]).filter(isSeen);
}

test("no mix of two people's edits loses either's without a word, or cannot be mended and saved", () => {
  const property = fc.property(choices, choices, (theirSteps, mySteps) => {
    const running = saved(base, mended(base, editing(base, theirSteps)));
    const myEdits = editing(base, mySteps);
    const { edits, notes } = rebased(base, myEdits, running);
    const [was, theirs, mine, result] = [
      base,
      running,
      applyEdits(base, myEdits),
      applyEdits(running, edits),
    ].map(tableStates);

    for (const name of names) {
      const said = notes.filter((note) => note.includes(`"${name}"`)).join();
      const holds = (wanted) =>
        sameSettings(was.get(name), wanted.get(name)) ||
        (wanted.has(name) && result.has(name)
          ? changedBy(was.get(name), wanted.get(name)).every((setting) =>
              sameSettings(result.get(name)[setting], wanted.get(name)[setting]),
            )
          : wanted.has(name) === result.has(name));
      if (!holds(mine)) expect(said).toContain('your edit of it is dropped');
      if (!holds(theirs)) expect(said).toContain('replaces theirs');
      if (myEdits.has(name) && !edits.has(name)) expect(said).not.toBe('');
    }
    const reviewed = editChanges(running, applyEdits(running, edits)).map(({ path }) => path[1]);
    expect(reviewed).toEqual(expect.arrayContaining([...edits.keys()]));

    const { tables, destinations } = saved(running, mended(running, edits));
    // Only a table that someone forgot, and then shared anew, is without its mask or filter.
    for (const [name, entry] of Object.entries(lists))
      if (tables[name] && theirs.has(name)) expect(destinations.globex.tables[name]).toEqual(entry);
  });
  fc.assert(property, draws(700, 21));
});

test('what is chosen while a save is on its way is left to save once it lands', () => {
  const property = fc.property(choices, choices, (first, later) => {
    const sent = mended(base, editing(base, first));
    fc.pre(sent.size > 0);
    const draft = { base: { share: base, revision: 1 }, sent, edits: editing(base, later, sent) };
    const running = { share: saved(base, sent), revision: 2 };
    expect([hasLanded(draft, { share: base, revision: 2 }), hasLanded(draft, running)]).toEqual([
      false,
      true,
    ]);

    const { notes, ...rest } = afterSave(draft);
    const next = caughtUp(rest, running);
    expect(next.base).toBe(running);
    editSchema.parse({ revision: 2, tables: Object.fromEntries(next.edits) });
    const [wanted, result] = [applyEdits(base, draft.edits), applyEdits(running.share, next.edits)];
    for (const name of names.filter((each) => !notes.join().includes(`"${each}"`)))
      expect(result.tables[name]).toEqual(wanted.tables[name]);
  });
  fc.assert(property, draws(300, 22));
});
