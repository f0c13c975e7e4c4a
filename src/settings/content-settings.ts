import { methods } from '../core/method.ts';
import { fileFormat } from './format.ts';
import type { SharedTable } from './shared-table.ts';

/**
 * The settings that decide what a table's files mean. Changing one starts a new version.
 * Logs hold a digest of this, so a setting added here must be absent by default.
 */
export function contentSettingsOf(table: SharedTable): Record<string, unknown> {
  const { source, from, method, deleteFlag, deleteValues, columns, exclude } = table;
  const { needs } = methods[method];
  return {
    source,
    from,
    method,
    key: needs.includes('key') ? table.key : undefined,
    cursor: needs.includes('cursor') ? table.cursor : undefined,
    deleteFlag,
    deleteValues: deleteValues?.toSorted(),
    format: fileFormat(table.format),
    columns: columns?.toSorted(),
    exclude: exclude?.length ? exclude.toSorted() : undefined,
  };
}
