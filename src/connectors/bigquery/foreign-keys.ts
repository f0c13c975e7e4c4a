import { mapConcurrently } from '../../core/concurrency.ts';
import type { ForeignKey } from '../foreign-key.ts';
import type { SourceTable } from '../source.ts';
import { pathOf, type Api, type Table } from './api.ts';
import { callsAtOnce } from './catalog.ts';
import { fieldOf } from './queries.ts';

export async function readForeignKeys(api: Api, tables: readonly SourceTable[]): Promise<ForeignKey[]> {
  const stored = tables.filter(({ kind }) => kind === 'table');
  return (await mapConcurrently(stored, callsAtOnce, ({ path }) => api.table(path))).flatMap(keysOf);
}

function keysOf(table: Table): ForeignKey[] {
  return (table.tableConstraints?.foreignKeys ?? []).map(
    ({ referencedTable = {}, columnReferences = [] }) => {
      const columns = columnReferences.map(({ referencingColumn = '' }) => referencingColumn);
      return {
        table: table.path,
        parent: pathOf(referencedTable),
        columns,
        referenced: columnReferences.map(({ referencedColumn = '' }) => referencedColumn),
        isRequired: columns.every((name) => fieldOf(table, name).mode === 'REQUIRED'),
      };
    },
  );
}
