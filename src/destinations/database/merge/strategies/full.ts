import { rowHashColumn } from '../../../../connectors/target-table.ts';
import {
  notDeleted,
  field,
  fieldList,
  rowIdentity,
  rowColumns,
  staysColumn,
  type Strategy,
} from '../merge.ts';
import { allOf, temporaryTable } from '../planning.ts';

export const full: Strategy = {
  *plan(merge) {
    const { dialect, history, table, batch, scope } = merge;
    const current = (row: string): string[] => history.current(dialect, row);
    const hash = field(dialect, undefined, rowHashColumn);
    const inScope = scope ? [`t.${hash} IN (SELECT ${hash} FROM ${scope})`] : [];
    const differences = yield* temporaryTable(
      `SELECT id, SUM(in_table) AS held, SUM(in_batch) AS wanted FROM (
         SELECT ${rowIdentity(merge, 't')} AS id, 1 AS in_table, 0 AS in_batch FROM ${table} AS t WHERE ${allOf([...current('t'), ...inScope])}
         UNION ALL
         SELECT ${rowIdentity(merge, 's')}, 0, 1 FROM ${batch} AS s WHERE ${allOf(notDeleted(merge))}
       ) AS both_sides GROUP BY id HAVING SUM(in_table) <> SUM(in_batch)`,
    );
    const where =
      (counts: string) =>
      (row: string): string =>
        allOf([`${rowIdentity(merge, row)} = s.id`, counts, ...current(row)]);
    const hasTooMany = where('s.wanted > 0 AND s.wanted < s.held');

    // No statement can tell identical rows apart, so they are numbered in a copy. The oldest stay.
    const oldestFirst = history.columns[0] ? field(dialect, 't', history.columns[0]) : 's.id';
    const copies = yield* temporaryTable(
      `SELECT ${fieldList(dialect, 't', [...rowColumns(merge), ...history.columns])},
         ROW_NUMBER() OVER (PARTITION BY s.id ORDER BY ${oldestFirst}) <= s.wanted AS ${dialect.quote(staysColumn)}
       FROM ${table} AS t JOIN ${differences} AS s ON ${hasTooMany('t')}`,
    );

    const joined = (counts: string): string =>
      `FROM ${batch} AS s JOIN ${differences} AS d ON ${rowIdentity(merge, 's')} = d.id WHERE ${allOf([counts, ...notDeleted(merge)])}`;
    const columns = fieldList(dialect, 's', rowColumns(merge));
    return {
      leaving: { joined: differences, on: where('s.wanted = 0') },
      duplicates: { joined: differences, on: hasTooMany, copies },
      // Only rows that the table already has are numbered: that takes a sort.
      arriving: `FROM (
        SELECT ${columns} ${joined('d.held = 0')}
        UNION ALL
        SELECT ${columns} FROM (
          SELECT ${columns}, ROW_NUMBER() OVER (PARTITION BY d.id ORDER BY d.id) - d.held AS _luge_surplus
          ${joined('d.held > 0 AND d.wanted > d.held')}
        ) AS s WHERE s._luge_surplus > 0
      ) AS s`,
    };
  },
};
