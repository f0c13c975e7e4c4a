import { settleTables, type SettledTable } from '../config/starter-settings.ts';
import { starterTables, type StarterTable } from '../config/starter-tables.ts';
import type { Connections } from '../connectors/connections.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { toFailure } from '../core/errors.ts';
import { requireSettings } from '../settings/parse.ts';
import { namedShare } from '../settings/share.ts';
import { sharedTable } from '../settings/shared-table.ts';
import { planRead } from '../sync/plan-read.ts';

/** A source's tables for a new share, each tried as `luge check` would. It closes the connections. */
export async function checkStarterTables(
  connections: Connections,
  share: { name: string; source: string; store: string },
  tenantColumn?: string,
): Promise<SettledTable[]> {
  try {
    const source = await connections.open('source', share.source);
    const store = await connections.open('store', share.store);
    const catalog = await source.catalog();

    async function firstError({
      name,
      from,
    }: StarterTable): Promise<{ message: string; hint?: string } | undefined> {
      const settings = sharedTable(
        requireSettings(namedShare, { ...share, tables: { [name]: { from } } }),
        name,
      );
      const findings = await source.check(planRead(source, catalog, settings), store);
      return findings.find(({ level }) => level === 'error');
    }

    const tables = await mapConcurrently(starterTables(catalog), 8, async (table) => {
      const error = await firstError(table).catch(toFailure);
      return { ...table, obstacle: error && connections.redact(`${error.message} ${error.hint ?? ''}`) };
    });
    if (tenantColumn === undefined) return settleTables(tables);
    const readable = tables.flatMap(({ table, obstacle }) => (obstacle === undefined ? [table] : []));
    return settleTables(tables, { column: tenantColumn, keys: (await source.foreignKeys?.(readable)) ?? [] });
  } finally {
    await connections.close();
  }
}
