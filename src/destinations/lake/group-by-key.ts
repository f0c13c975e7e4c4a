import type { Engine } from '../../engine/engine.ts';
import { identifier } from '../../engine/sql.ts';

/** Each file is looked at as this many blocks of rows. */
const blocksPerFile = 4;

/**
 * The query, in such an order that each file gets a narrow range of keys. Most tables come nearly in that order, and
 * finding so takes a small part of the time that sorting would.
 */
export async function groupedByKey(
  engine: Engine,
  rows: string,
  key: readonly string[],
  rowsPerFile: number,
): Promise<string> {
  if (key.length === 0) return rows;
  const names = key.map(identifier).join(', ');
  const blockRows = Math.ceil(rowsPerFile / blocksPerFile);
  const isScattered = await engine.text(
    `WITH blocks AS MATERIALIZED (
       SELECT number // ${blockRows} AS block, min(key) AS low, max(key) AS high
       FROM (SELECT ${key.length > 1 ? `row(${names})` : names} AS key, row_number() OVER () - 1 AS number FROM (${rows})) GROUP BY ALL)
     SELECT count(*) > (SELECT count(*) FROM blocks) FROM blocks AS a JOIN blocks AS b ON a.low <= b.high AND b.low <= a.high
     WHERE b.block - a.block > ${blocksPerFile}`,
  );
  return isScattered === 'true' ? `SELECT * FROM (${rows}) ORDER BY ${names}` : rows;
}
