import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { haveSameRows } from '../../src/engine/content-digest.ts';
import { Engine } from '../../src/engine/engine.ts';
import { exactColumns, exactRows } from '../../src/engine/exact-columns.ts';
import { literal } from '../../src/engine/sql.ts';
import { testJob } from '../support/temporary-folder.ts';

function areSame(first, second) {
  return Engine.use(testJob(), async (engine) => {
    const columns = await exactColumns(engine, first);
    return haveSameRows(engine, [exactRows(first, columns), exactRows(second, columns)], columns);
  });
}

const md5Twin = (letter) =>
  `'TEXTCOLLBYfGiJUETHQ4h${letter}cKSMd5zYpgqf1YRDhkmxHkhPWptrkoyz28wnI9V0aHeAuaKnak'`;

test.each([
  ['the sign of a zero', `0::DOUBLE`, `'-0'::DOUBLE`],
  ['a wide decimal whose halves are equal', `0::DECIMAL(38,0)`, `-1::DECIMAL(38,0)`],
  [
    'a UUID whose halves change places',
    `UUID '80000000-0000-0001-0000-000000000002'`,
    `UUID '80000000-0000-0002-0000-000000000001'`,
  ],
  [
    'two changed bytes, eight apart',
    `'\\x00aaaaaa\\x00aaaaaaa\\x00'::BLOB`,
    `'\\x00aaaaaa\\x80aaaaaaa\\x80'::BLOB`,
  ],
  ['two texts with one MD5', md5Twin('A'), md5Twin('E')],
  ['an empty text and NULL', `''`, `NULL::TEXT`],
  ['letter case, under a collation', `'a' COLLATE nocase`, `'A' COLLATE nocase`],
  ['an empty list and one of a NULL', `[]::INT[]`, `[NULL]::INT[]`],
  [
    'a nanosecond',
    `TIMESTAMP_NS '2024-01-01 00:00:00.000000001'`,
    `TIMESTAMP_NS '2024-01-01 00:00:00.000000002'`,
  ],
])('%s makes a difference', async (_, one, other) => {
  const [first, second] = [one, other].map((value) => `SELECT ${value} AS v`);
  expect([await areSame(first, first), await areSame(first, second)]).toEqual([true, false]);
});

test('every NaN is the same', async () => {
  expect(await areSame(`SELECT 'nan'::DOUBLE AS v`, `SELECT -('nan'::DOUBLE) AS v`)).toBe(true);
});

test('two sets of rows are the same exactly when each row is in both as often', async () => {
  const number = fc.option(fc.integer({ min: -1, max: 1 }));
  const rows = fc.array(fc.tuple(number, number, fc.constantFrom(null, '', '0')), {
    minLength: 1,
    maxLength: 4,
  });
  const query = (values) =>
    `SELECT a::INT AS a, b::INT AS b, c::TEXT AS c FROM (VALUES ${values.map(([a, b, c]) => `(${a}, ${b}, ${c === null ? null : literal(c)})`)}) AS t(a, b, c)`;
  const bag = (values) => String(values.map((row) => JSON.stringify(row)).sort());
  // Values change rows, and columns, which is what a careless sum misses.
  const upsets = [
    (values) => values.toReversed(),
    (values) => values.map(([a, b, c]) => [b, a, c]),
    (values) => values.map(([a, , c], index) => [a, values.at(index - 1)[1], c]),
    (values) => values.map(([a, b], index) => [a, b, values.at(index - 1)[2]]),
    (values) => [...values, values[0], values[0]],
  ];
  await fc.assert(
    fc.asyncProperty(rows, fc.constantFrom(...upsets), async (values, upset) => {
      expect(await areSame(query(values), query(upset(values)))).toBe(bag(values) === bag(upset(values)));
    }),
    { seed: 22, numRuns: 150 },
  );
});
