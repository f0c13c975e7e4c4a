import { expect } from '@jest/globals';
import { join } from 'node:path';
import { StorePath } from '../../../src/log/store-path.ts';
import { lakeReader } from '../../support/lake-reader.ts';
import { filesUnder, sorted } from '../../support/test-share.ts';
import { sharing } from '../sharing.ts';

export const byDiff = { method: 'diff', key: 'id' };

export const numbered = (count) =>
  `CREATE TABLE t AS SELECT range::INT AS id, md5(range::TEXT) AS note FROM range(${count})`;

/** The table "t", shared to the lake destination "lake". `own` adds to that destination's settings. */
export async function sharingLake(sql, table: object = byDiff, { format, ...own }: any = {}) {
  const shared = await sharing(sql, table, { lake: { format: { type: 'lake', ...format }, ...own } });
  const lake = shared.to('lake');
  const reader = lakeReader(new StorePath(await shared.acme.connections.open('store', 'inbox'), 'lake/t'));
  const rowsOf = async (version) => version && sorted((await reader.rows(version)).map(Object.values));
  const path = (name = '') => join(lake.root, 't', name);

  return {
    ...shared,
    lake,
    reader,
    rowsOf,
    path,
    files: (folder) => filesUnder(path(folder)),

    /** Both formats must name the same files and columns. */
    async read(version?) {
      const [delta, iceberg] = [await reader.delta(version), await reader.iceberg(version)];
      const outline = ({ fields, ...rest }) => ({ ...rest, names: fields.map(({ name }) => name) });
      expect(outline(iceberg)).toEqual(outline(delta));
      return rowsOf(delta);
    },

    /** A query's rows in the source, as `read` gives them. */
    inSource: async (query = 'FROM t') =>
      sorted((await shared.source.query(`SELECT COLUMNS(*)::VARCHAR FROM (${query})`)).map(Object.values)),
  };
}
