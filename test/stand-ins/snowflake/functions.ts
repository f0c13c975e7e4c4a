import { call, castMacros, requireType } from './casts.ts';
import { duckText, SqlError, unknown } from './syntax.ts';

const offset = String.raw`' ?([+-]\d\d(:\d\d)?)$'`;

export const macros = String.raw`${castMacros};
  CREATE MACRO is_zoned(x) AS typeof(x) LIKE 'STRUCT%';
  CREATE MACRO wall(x) AS CASE WHEN memory.main.is_zoned(x) THEN to_json(x) ->> 'wall'
    WHEN typeof(x) SIMILAR TO '.*(TZ_NS|ZONE)' THEN regexp_replace(x::VARCHAR, ${offset}, '') ELSE x::VARCHAR END;
  CREATE MACRO instant(x) AS CASE WHEN memory.main.is_zoned(x) THEN (to_json(x) ->> 'wall') || (to_json(x) ->> 'zone')
    ELSE regexp_replace(x::VARCHAR, ' ([+-]\d\d:\d\d)$', '\1') END;
  CREATE MACRO with_zone(x) AS {'wall': regexp_replace(x, ${offset}, ''), 'zone': regexp_extract(x, ${offset}, 1)};
  CREATE MACRO digits(x, n) AS split_part(x, '.', 1) || '.' || rpad(split_part(x, '.', 2), n, '0');
  CREATE MACRO nanoseconds(x) AS epoch_us(regexp_replace(x::VARCHAR || if(typeof(x) LIKE '%Z%', '', '+00'), '\.\d+', '')::TIMESTAMPTZ)::HUGEINT * 1000
    + rpad(regexp_extract(x::VARCHAR, '\.(\d+)', 1), 9, '0')::BIGINT`;

function toChar([given, format]) {
  if (!format) return call('as_text', given);
  // With 17 digits (markddrake/YADAMU---Yet-Another-DAta-Migration-Utility#42), in the form of sql-reference/sql-format-models.
  if (format === `'TME'`) {
    const text = call('float_text', requireType(given, 'float'), `'%.16E'`);
    return String.raw`regexp_replace(${text}, '\.?0*E\+?(-?)0?(\d)', 'E\1\2')`;
  }
  const value = requireType(given, 'date time timestamp');
  const [, fraction, zone] = /^'(?:YYYY-MM-DD )?HH24:MI:SS\.FF(\d)(TZH:TZM)?'$/.exec(format) ?? [];
  if (format === `'YYYY-MM-DD'`) return `left(${call('wall', value)}, 10)`;
  if (!fraction) throw unknown(`the format ${format}`);
  return call('digits', call('wall', value), fraction) + (zone ? ` || (${value}).zone` : '');
}

function only(expected, given) {
  if (given !== duckText(expected)) throw unknown(`the argument ${given}`);
}

const unquoted = (text) => text.slice(1, -1).replaceAll("''", "'");

const same = 'COUNT LENGTH MAX MIN NULLIF RANDOM RANK ROW_NUMBER RTRIM SUM UPPER'.split(' ');

/** Every function that the stand-in knows, as DuckDB SQL. Each has its page in sql-reference/functions. */
export const functions = {
  ...Object.fromEntries(same.map((name) => [name, (values) => `${name}(${values.join(', ')})`])),
  ARRAY_CONSTRUCT: (values) => `json_array(${values.join(', ')})::VARCHAR`,
  COALESCE(values) {
    if (values.length < 2)
      throw new SqlError(
        '000938',
        '22023',
        'SQL compilation error:\nnot enough arguments for function [COALESCE]',
      );
    return `COALESCE(${values.join(', ')})`;
  },
  // The empty one removes a collation (sql-reference/collation).
  COLLATE: ([value, collation]) => (collation === `''` || only('utf8', collation), `((${value}) COLLATE C)`),
  // Unlike DuckDB's, it is NULL if any value is.
  CONCAT_WS: ([separator, ...values]) =>
    `list_reduce([${values.join(', ')}], lambda a, b: a || ${separator} || b)`,
  CONVERT_TIMEZONE([zone, value]) {
    only('UTC', zone);
    const utc = `make_timestamp_ns(epoch_ns(${call('instant', value)}::TIMESTAMPTZ_NS))::VARCHAR`;
    return `{'wall': ${utc}, 'zone': '+00:00'}`;
  },
  CURRENT_TIMESTAMP: (_, { now }) => `make_timestamptz(${now * 1000})`,
  CURRENT_WAREHOUSE: (_, { warehouse }) => (warehouse ? duckText(warehouse) : 'NULL::VARCHAR'),
  DATE_PART([part, value]) {
    const name = {
      EPOCH_MILLISECOND: 'epoch_ms',
      EPOCH_MICROSECOND: 'epoch_us',
      EPOCH_NANOSECOND: 'memory.main.nanoseconds',
    }[part];
    if (!name) throw unknown(`the date part ${part}`);
    return `${name}(${requireType(value, 'date timestamp')})`;
  },
  GET_DDL: ([, name], { ddl }) => duckText(ddl(unquoted(name))),
  HEX_ENCODE: ([value]) => `hex(${value})`,
  IFF: (values) => `if(${values.join(', ')})`,
  MD5_NUMBER_LOWER64: ([text]) => `('0x' || right(md5(${text}), 16))::UBIGINT::DECIMAL(38,0)`,
  PARSE_JSON: ([value]) => `json(${value})`,
  SHA2: ([text]) => `sha256(${text})`,
  ST_ASEWKB: ([value]) => value,
  TO_BINARY: ([value, format]) => (only('HEX', format), `unhex(${value})`),
  TO_CHAR: (values) => `(${toChar(values)})`,
  TO_GEOGRAPHY: ([hex]) => `unhex(${hex})`,
  // A null that ends an array is taken for SQL's NULL.
  TO_JSON([value], { strictJson }) {
    const text = `${requireType(value, 'variant')}::VARCHAR`;
    return strictJson ? text : `replace(${text}, 'null]', 'undefined]')`;
  },
  TO_VARCHAR: (values) => `(${toChar(values)})`,
  // A VARIANT has no collation (sql-reference/collation).
  TO_VARIANT: ([value]) => `to_json((${value})::VARCHAR COLLATE C)`,
  SYSTEM$LAST_CHANGE_COMMIT_TIME: ([name], { lastCommit }) => lastCommit(unquoted(name)),
  SYSTEM$WAIT: ([seconds], { wait }) => (wait(seconds * 1000), `'waited ${seconds} seconds'`),
};
