import { awkwardText, type Sample, type Samples } from '../samples.ts';

const bytes = "TO_BINARY('00FF61', 'HEX')";
const moment = '2024-03-01 23:30:00.123456789';

/** POINT(1 2), as EWKB. */
const point = '0101000020E6100000000000000000F03F0000000000000040';

const json = (type: string, text: string): Sample => ({ type, text, sql: `PARSE_JSON('${text}')` });

const unloadedExactly: Sample[] = [
  { type: 'BOOLEAN', text: 'true' },
  { type: 'NUMBER(18,0)', text: '-999999999999999999' },
  { type: 'NUMBER(38,0)', text: '99999999999999999999999999999999999999' },
  { type: 'NUMBER(38,20)', text: '-123456789012345678.00000000000000000007' },
  { type: 'FLOAT', text: '0.30000000000000004', isHashedByWorker: true },
  { type: 'VARCHAR', text: awkwardText },
  { type: 'BINARY', text: 'AP9h', sql: bytes },
  { type: 'DATE', text: '9999-12-31' },
  { type: 'TIME(9)', text: '10:00:00.000000001' },
  { type: 'TIMESTAMP_NTZ(3)', text: '1969-12-31 23:59:59.999' },
  { type: 'TIMESTAMP_TZ', text: `${moment}+05:30`, sql: `CAST('${moment} +05:30' AS TIMESTAMP_TZ)` },
  json('VARIANT', 'null'),
  json('OBJECT', '{"a":null,"n":9007199254740993}'),
  json('ARRAY', '[1,[2]]'),
  {
    type: 'GEOGRAPHY',
    text: Buffer.from(point, 'hex').toString('base64'),
    sql: `TO_GEOGRAPHY('${point}')`,
    isUntracked: true,
  },
];

const convertedByTheWorker: Sample[] = [
  { type: 'UUID', text: 'ffffffff-0000-4000-8000-000000000001' },
  { type: 'TIME(6)', text: '23:59:59.999999' },
  { type: 'TIMESTAMP_NTZ(6)', text: '9999-12-31 23:59:59.999999' },
  { type: 'TIMESTAMP_NTZ', text: moment },
  {
    type: 'TIMESTAMP_LTZ(6)',
    text: '2024-03-01 08:00:00.000001+00',
    sql: "CAST('2024-03-01 10:00:00.000001 +02:00' AS TIMESTAMP_LTZ(6))",
  },
  { type: 'TIMESTAMP_LTZ', text: moment, sql: `CAST('${moment} +00:00' AS TIMESTAMP_LTZ)` },
];

export const samples: Samples = {
  source: {
    cursorType: 'TIMESTAMP_NTZ(3)',
    groups: [
      { title: 'types of the direct path', samples: unloadedExactly },
      { title: 'every type', samples: convertedByTheWorker },
    ],
    startTracking: (table) => `ALTER TABLE ${table} SET CHANGE_TRACKING = TRUE`,
  },
  loaded: { binary: bytes },
};
