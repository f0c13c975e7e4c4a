import { sorted } from '../../../support/test-share.ts';
import { sharedInEveryFormat } from '../cursor-scenarios.ts';

/** A type, a value of it, and what a reader without Luge sees. */
export const values = [
  ['HUGEINT', `'-170141183460469231731687303715884105727'`, '-170141183460469231731687303715884105727'],
  ['UBIGINT', '18446744073709551615', '18446744073709551615'],
  ['UTINYINT', '255', '255'],
  ['DECIMAL(2,2)', '-0.5', '-0.50'],
  ['FLOAT', '0.5', '0.5'],
  ['DOUBLE', `'-0.0'`, '-0.0'],
  ['BOOLEAN', 'true', 'true'],
  ['INTERVAL', `'1 month 2 days 3.000001 seconds'`, '1 month 2 days 00:00:03.000001'],
  ['TIMETZ', `'10:00:00+05:30'`, '10:00:00+05:30'],
  ['TIME', `'10:00:00.000001'`, '10:00:00.000001'],
  ['TIMESTAMP_NS', `'2024-03-01 10:00:00.123456789'`, '2024-03-01 10:00:00.123456789'],
  ['TIMESTAMP_S', `'2024-03-01 10:00:00'`, '2024-03-01 10:00:00'],
  ['TIMESTAMPTZ', `'2024-03-01 10:00:00.5+02'`, '2024-03-01 08:00:00.5+00'],
  ['DATE', `'-infinity'`, '-infinity'],
  ['BLOB', `'\\x00\\xFFa'`, 'AP9h'],
  ['UUID', `'ffffffff-0000-4000-8000-000000000001'`, 'ffffffff-0000-4000-8000-000000000001'],
  ['JSON', `'null'`, 'null'],
  ['JSON', `'{"n":  1.00000000000000000001}'`, '{"n":  1.00000000000000000001}'],
  [`ENUM('on', 'off')`, `'off'`, 'off'],
  ['BIT', `'0101'`, '0101'],
  ['TEXT', `e'a,"b"\\\\;|\\t\\r\\n é😀'`, 'a,"b"\\;|\t\r\n é😀'],
  ['UNION(n INT, s TEXT)', `'x'::TEXT`, '{"s":"x"}'],
  ['DOUBLE[][]', `[['NaN'::DOUBLE, NULL], [], NULL]`, [['NaN', null], [], null]],
  ['INT[2]', '[1, 2]', ['1', '2']],
  [
    'STRUCT("a b" BLOB, n HUGEINT, j JSON)',
    `{'a b': 'a', n: 1, j: NULL}`,
    { 'a b': 'YQ==', n: '1', j: null },
  ],
  [
    'MAP(INT, DECIMAL(38,30))',
    `MAP {1: 0.333333333333333333333333333333}`,
    [['1', '0.333333333333333333333333333333']],
  ],
  ['TINYINT', '-128', '-128'],
  ['SMALLINT', '-32768', '-32768'],
  ['USMALLINT', '65535', '65535'],
  ['UINTEGER', '4294967295', '4294967295'],
  ['BIGINT', '9007199254740993', '9007199254740993'],
  ['TIME', `'24:00'`, '24:00:00'],
  ['TIME_NS', `'10:00:00.123456789'`, '10:00:00.123456789'],
  ['TIMESTAMP_MS', `'2024-03-01 10:00:00.5'`, '2024-03-01 10:00:00.5'],
  ['DATE', `'1500-02-28'`, '1500-02-28'],
  ['TIMESTAMP', `'0001-01-01'`, '0001-01-01 00:00:00'],
  [
    'STRUCT(u UUID, t TIME[], n TIMESTAMP_NS)',
    `{u: '0f8fad5b-d9cb-469f-a165-70867728950e', t: ['24:00', NULL], n: '2024-03-01 10:00:00.000000001'}`,
    { u: '0f8fad5b-d9cb-469f-a165-70867728950e', t: ['24:00:00', null], n: '2024-03-01 10:00:00.000000001' },
  ],
  [
    'MAP(UUID, TIME)',
    `MAP {'0f8fad5b-d9cb-469f-a165-70867728950e': '10:00:00.5'}`,
    [['0f8fad5b-d9cb-469f-a165-70867728950e', '10:00:00.5']],
  ],
];

/** A table of every type, shared in every format, and the rows that a reader without Luge must find. */
export async function everyDuckdbType(source) {
  const t = await sharedInEveryFormat(
    source,
    values.map(([type], index) => `c${index} ${type}`).join(', '),
    {},
  );
  await t.query(`INSERT INTO t VALUES (${values.map(([, value]) => value)}); INSERT INTO t DEFAULT VALUES`);
  return { t, rows: sorted([values.map(([, , seen]) => seen), values.map(() => null)]) };
}
