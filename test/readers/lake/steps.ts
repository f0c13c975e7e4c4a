// The ways in which a source's table, its share and its lake can change.
import { identifier } from '../../../src/engine/sql.ts';
import { kinds, valueOf } from './column-kinds.ts';

/** What a table that is only appended to can go through. Each step gets a `ChangingTable`, and a drawn number. */
export const appendSteps = {
  'insert a few rows': (t, pick) => t.deliver(t.insert(1 + (pick % 3))),

  'insert enough rows for several files': (t) => t.deliver(t.insert(4500)),

  async 'add a column'(t, pick) {
    await t.deliver(t.add(t.freeName(), pickFrom(Object.keys(kinds), pick)));
    await t.deliver(t.insert(2));
  },

  async 'drop a column, and add one of its name'(t, pick) {
    const [name, kind] = pickFrom([...t.columns], pick);
    t.forget(name);
    await t.deliver(`ALTER TABLE t DROP ${identifier(name)}`);
    await t.deliver(`${t.add(name, pick % 2 ? kind : pickFrom(Object.keys(kinds), pick))}; ${t.insert(2)}`);
  },

  async 'widen or retype a column'(t, pick) {
    const choices = [...t.columns].flatMap(([name, kind]) =>
      (kinds[kind].becomes ?? []).map((to) => [name, to]),
    );
    const [name, kind] = pickFrom(choices, pick) ?? [pickFrom([...t.columns.keys()], pick), 'text'];
    if (t.columns.get(name) !== kind) t.forget(name);
    t.columns.set(name, kind);
    await t.deliver(`ALTER TABLE t ALTER ${identifier(name)} TYPE ${kinds[kind].type}; ${t.insert(2)}`);
  },

  async 'insert a time that the formats cannot hold'(t, pick) {
    const [name, kind] =
      pickFrom(
        [...t.columns].filter(([, each]) => kinds[each].odd),
        pick,
      ) ?? [];
    await t.deliver(t.insert(2, name && { [name]: kinds[kind].odd }));
  },

  async 'backfill the table'(t) {
    await t.lake.acme.backfill();
    await t.deliver(t.insert(0));
  },

  async 'backfill the destination'(t, pick) {
    t.asText.clear();
    await t.lake.acme.follow('globex', { backfill: `request-${pick}` });
    await t.check();
  },

  async compact(t) {
    await t.lake.acme.compact();
    await t.deliver(t.insert(0));
  },

  async 'let old versions expire'(t) {
    await t.lake.expire();
    t.expire();
    await t.check();
  },
};

export const allSteps = {
  ...appendSteps,

  async 'update rows'(t, pick) {
    const values = [...t.columns].map(
      ([name, kind]) => `${identifier(name)} = ${valueOf(kind, `n + ${pick}`)}`,
    );
    await t.deliver(t.update(values.join(), someRows(pick)));
  },

  'move rows to another tenant': (t, pick) =>
    t.deliver(t.update(`tenant = if(tenant = 'globex', 'initech', 'globex')`, someRows(pick))),

  'delete rows': (t, pick) => t.deliver(t.remove(someRows(pick))),

  'change keys': (t, pick) => t.deliver(t.changeKeys(someRows(pick))),

  async 'delete every row, and start again'(t) {
    await t.deliver(t.remove('true'));
    await t.deliver(t.insert(6));
  },
};

export function pickFrom(choices, pick) {
  return choices[pick % choices.length];
}

/** The first, the last, or rows scattered over every file. */
function someRows(pick) {
  const live = 'FROM t WHERE NOT gone';
  return pickFrom(
    [`n < (SELECT min(n) + 3 ${live})`, `n > (SELECT max(n) - 3 ${live})`, `n % 5 = ${pick % 5}`],
    pick,
  );
}
