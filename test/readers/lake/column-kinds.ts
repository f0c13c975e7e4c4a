import { literal } from '../../../src/engine/sql.ts';

const texts = (...values) => values.map(literal);
const nines = '9'.repeat(38);
const times = [
  '0001-01-01 00:00:00',
  '1500-02-28 10:00:00.000001',
  '1969-12-31 23:59:59.9995',
  '1970-01-01 00:00:00',
  '2024-03-01 10:00:00.123001',
  '2024-03-01 10:00:00.123999',
  '9999-12-31 23:59:59.999999',
];
const floats = ['-inf', '-0.1', '-0.0', '0.0', '0.1', 'inf', 'nan'];

/**
 * DuckDB's types, with the values at which bounds go wrong. `lake` is the type that readers must find, where it is
 * another. A column can be retyped to what it `becomes`. With an `odd` value it must arrive as `asText`.
 */
export const kinds: Record<string, any> = {
  boolean: { type: 'BOOLEAN', values: ['false', 'true'], becomes: ['int'] },
  tinyint: { type: 'TINYINT', lake: 'INT', values: texts('-128', '0', '127'), becomes: ['int', 'bigint'] },
  int: {
    type: 'INT',
    values: texts('-2147483648', '-1', '128', '2147483647'),
    becomes: ['bigint', 'double'],
  },
  bigint: {
    type: 'BIGINT',
    values: texts('-9223372036854775808', '9007199254740993', '9223372036854775807'),
    becomes: ['whole', 'text'],
  },
  ubigint: { type: 'UBIGINT', lake: 'DECIMAL(20,0)', values: texts('0', '18446744073709551615') },
  hugeint: { type: 'HUGEINT', lake: 'TEXT', values: texts(`-1${'0'.repeat(38)}`, '9', '10') },
  float: { type: 'FLOAT', values: texts(...floats, '1e-45', '3.4028235e38'), becomes: ['double'] },
  double: { type: 'DOUBLE', values: texts(...floats, '5e-324', '1e21', '-1.7976931348623157e308') },
  cents: { type: 'DECIMAL(2,2)', values: texts('-0.99', '-0.05', '0', '0.5'), becomes: ['price', 'fine'] },
  price: {
    type: 'DECIMAL(18,2)',
    values: texts('-9999999999999999.99', '-1.29', '-1.28', '-0.01', '1.28', '9007199254740993.01'),
  },
  whole: { type: 'DECIMAL(38,0)', values: texts(`-${nines}`, '-1', '0', `${nines.slice(1)}8`, nines) },
  fine: {
    type: 'DECIMAL(38,30)',
    values: texts('-1.5', `-0.${'0'.repeat(29)}1`, '0', `0.${'3'.repeat(30)}`, `99999999.${'9'.repeat(30)}`),
  },
  text: {
    type: 'TEXT',
    values: [
      ...texts('', ' ', `"it's"\\\n`, 'é', '\uffff', '😀', 'z'.repeat(64), `${'z'.repeat(64)}a`),
      ...texts('é'.repeat(300), '😀'.repeat(65), `a${'\ud7ff'.repeat(70)}`, '\u{10ffff}'.repeat(70)),
      `'a' || chr(0) || 'b'`,
    ],
  },
  blob: { type: 'BLOB', values: texts('', '\\x00', 'a', '\\xFF\\xFE') },
  json: { type: 'JSON', lake: 'TEXT', values: texts('null', '{"n":  1.10}') },
  uuid: {
    type: 'UUID',
    lake: 'TEXT',
    values: texts('0f8fad5b-d9cb-469f-a165-70867728950e', 'ffffffff-0000-4000-8000-000000000001'),
  },
  time: { type: 'TIME', lake: 'TEXT', values: texts('00:00', '10:00:00.000001', '24:00') },
  interval: { type: 'INTERVAL', lake: 'TEXT', values: texts('1 month 2 days', '-3.000001 seconds') },
  date: {
    type: 'DATE',
    values: texts('0001-01-01', '1500-02-28', '1969-12-31', '1970-01-01', '9999-12-31'),
    odd: `'0044-03-15 (BC)'`,
    asText: 'TEXT',
    becomes: ['timestamp'],
  },
  timestamp: {
    type: 'TIMESTAMP',
    values: texts(...times),
    odd: `'infinity'`,
    asText: 'TEXT',
    becomes: ['instant'],
  },
  instant: { type: 'TIMESTAMPTZ', values: texts(...times), odd: `'12345-01-01'`, asText: 'TEXT' },
  seconds: { type: 'TIMESTAMP_S', lake: 'TIMESTAMP', values: texts('1969-12-31 23:59:59', '2024-03-01') },
  nanos: { type: 'TIMESTAMP_NS', lake: 'TEXT', values: texts('2024-03-01 10:00:00.123456789', '1969-12-31') },
  list: { type: 'INT[]', values: ['[]', '[NULL]', '[1, -2]'], becomes: ['longList', 'textList'] },
  longList: { type: 'BIGINT[]', values: ['[9007199254740993, NULL]', '[]'], becomes: ['textList'] },
  textList: { type: 'TEXT[]', values: [`['', NULL, 'é']`, '[]'] },
  struct: {
    type: 'STRUCT(a INT, "b c" DATE)',
    values: [`{a: 1, "b c": '1969-12-31'}`, `{a: NULL, "b c": NULL}`],
    odd: `{a: 1, "b c": '-infinity'}`,
    asText: 'STRUCT(a INT, "b c" TEXT)',
    becomes: ['widerStruct', 'otherStruct'],
  },
  widerStruct: {
    type: 'STRUCT(a BIGINT, d DOUBLE[])',
    values: [`{a: 9007199254740993, d: ['nan'::DOUBLE]}`, '{a: NULL, d: []}'],
    becomes: ['otherStruct'],
  },
  otherStruct: { type: 'STRUCT(d DOUBLE[], a TEXT)', values: [`{d: [0.5], a: 'x'}`] },
  structs: {
    type: 'STRUCT(a SMALLINT, u UUID)[]',
    lake: 'STRUCT(a INT, u TEXT)[]',
    values: [`[{a: 1, u: 'ffffffff-0000-4000-8000-000000000001'}, NULL]`, '[]'],
    becomes: ['widerStructs'],
  },
  widerStructs: { type: 'STRUCT(a BIGINT, p DECIMAL(9,2))[]', values: ['[{a: 1, p: -0.5}]'] },
  map: { type: 'MAP(TEXT, INT)', values: ['MAP {}', `MAP {'b': NULL, 'a': 1}`], becomes: ['widerMap'] },
  widerMap: { type: 'MAP(TEXT, DECIMAL(20,2))', values: [`MAP {'': -0.5}`] },
};

/** SQL for one of a kind's values or NULL, chosen by SQL for a number. */
export function valueOf(kind, number) {
  const { type, values } = kinds[kind];
  const cases = values.map((value, index) => `WHEN ${index} THEN (${value})::${type}`);
  return `CASE (${number}) % ${values.length + 1} ${cases.join(' ')} END`;
}

/** SQL for a column as readers must find it. */
export function inLake(column, kind) {
  return `${column}::${kinds[kind].lake ?? kinds[kind].type}`;
}
