// The stand-in runs on DuckDB. Were it to take what only DuckDB does, the connector's tests would prove little.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startSnowflake } from '../../stand-ins/snowflake/server.ts';

let snowflake;
let query;

beforeAll(async () => {
  snowflake = await startSnowflake();
  ({ query } = await snowflake.createDatabase());
  await query('CREATE TABLE a (id INT, ok BOOLEAN, note TEXT, ratio FLOAT, bytes BINARY)');
  await query(`INSERT INTO a SELECT 1, TRUE, '[1]', 0.12345678901234568, TO_BINARY('00FF', 'HEX')`);
});

afterAll(() => snowflake.stop());

const exists = (condition) => `SELECT 1 FROM a AS t WHERE EXISTS (SELECT 1 FROM a AS s WHERE ${condition})`;

test.each([
  [exists('s.id = t.id AND t.ok'), '002031'],
  [exists('s.id + t.id = 2'), '002031'],
  [exists('s.id IS DISTINCT FROM t.id'), '002031'],
  ['SELECT (SELECT s.id FROM a AS s WHERE s.id = t.id) FROM a AS t', '002031'],
  ['SELECT CAST(ok AS FLOAT) FROM a', '001007'],
  ['SELECT TO_JSON(note) FROM a', '001007'],
  ['SELECT CAST(note AS VARCHAR(2)) FROM a', '100078'],
  ['SELECT CAST(note AS VARCHAR(134217729)) FROM a', '002073'],
  ['SELECT COALESCE(id) FROM a', '000938'],
  ['SELECT ROW_NUMBER() OVER (PARTITION BY id) FROM a', '002061'],
  [`INSERT INTO a (note) VALUES (PARSE_JSON('1'))`, '002014'],
  ['SELECT strlen(note) FROM a', '002139'],
  ['SELECT rowid FROM a', '001003'],
  ['SELECT id AS sample FROM a', '001003'],
])('%s is refused with %s', async (sql, code) => {
  await expect(query(sql)).rejects.toMatchObject({ code });
});

test.each([
  [exists('s.id = t.id AND s.ok AND t.id BETWEEN 0 AND 2'), '1'],
  ['SELECT ratio FROM a', '0.123456789'],
  ['SELECT TO_VARCHAR(ratio) FROM a', '0.123456789'],
  [`SELECT TO_VARCHAR(ratio * 1e20, 'TME') FROM a`, '1.2345678901234567E19'],
  ['SELECT CAST(bytes AS VARCHAR) FROM a', '00FF'],
  ['SELECT TO_JSON(CAST(note AS VARIANT)) FROM a', '"[1]"'],
  [`SELECT TO_VARCHAR(MD5_NUMBER_LOWER64('Snowflake'))`, '9203306159527282910'],
  [`SELECT SHA2('AbCd0')`, 'e1d8ba27889d6782008f495473278c4f071995c5549a976e4d4f93863ce93643'],
  [`SELECT CONCAT_WS(',', 'one', 'two')`, 'one,two'],
  [`SELECT CONCAT_WS(',', 'one', NULL, 'two')`, null],
])('%s gives %s', async (sql, value) => {
  expect(await query(sql)).toEqual([[value]]);
});

test('of statements that create one table at once, only the first does', async () => {
  await Promise.all([1, 2, 3].map((id) => query(`CREATE TABLE IF NOT EXISTS raced AS SELECT ${id} AS id`)));
  expect(await query('SELECT id FROM raced')).toEqual([['1']]);
});
