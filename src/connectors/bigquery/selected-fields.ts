import { LugeError } from '../../core/errors.ts';
import { includesName } from '../../settings/filter.ts';
import type { ReadPlan } from '../source.ts';
import type { Table } from './api.ts';
import { partitionColumn, requiresPartitionFilter } from './queries.ts';

/** The table without the fields that its settings leave out. Every query, export and read session is made from it. */
export function withSelectedFields(table: Table, { table: { leftOut }, settings }: ReadPlan): Table {
  if (!leftOut) return table;
  const names = leftOut.map(({ name }) => name);
  if (requiresPartitionFilter(table) && includesName(names, partitionColumn(table) ?? '')) {
    throw new LugeError(
      'config-invalid',
      `"${settings.from}" requires a filter on its partition column, which its settings leave out.`,
      'Keep that column, or share a view that filters by it.',
    );
  }
  return { ...table, fields: table.fields.filter(({ name = '' }) => !names.includes(name)), isPartial: true };
}
