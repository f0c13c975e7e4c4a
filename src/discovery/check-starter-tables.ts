import type { PlacedTable } from '../config/place-tables.ts';
import { settleTables, type SettledTable } from '../config/starter-settings.ts';
import { starterTables, type StarterTable } from '../config/starter-tables.ts';
import type { Connections } from '../connectors/connections.ts';
import type { SourceTable, TableName } from '../connectors/source.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { toFailure } from '../core/errors.ts';
import type { Job } from '../core/job.ts';
import { qualifiedName } from '../settings/include.ts';
import { requireSettings } from '../settings/parse.ts';
import { namedShare, type Share } from '../settings/share.ts';
import { sharedTable } from '../settings/shared-table.ts';
import type { TableSettings } from '../settings/table.ts';
import { planRead } from '../sync/plan-read.ts';

export type StarterShare = Pick<Share, 'name' | 'source' | 'store' | 'tenantColumn'>;

/** The catalog's entries for just these tables. */
export async function describeTables(
  connections: Connections,
  share: StarterShare,
  tables: readonly TableName[],
  job?: Job,
): Promise<SourceTable[]> {
  if (tables.length === 0) return [];
  const wanted = new Set(tables.map(qualifiedName));
  const found = await (await connections.open('source', share.source)).catalog([...wanted], job);
  return found.filter((table) => wanted.has(qualifiedName(table)));
}

/** Why a table would fail `luge check` under these settings, and what to do. */
export async function obstacleTo(
  connections: Connections,
  share: StarterShare,
  { name, table }: Pick<StarterTable, 'name' | 'table'>,
  settings: Partial<TableSettings>,
): Promise<string | undefined> {
  const source = await connections.open('source', share.source);
  const store = await connections.open('store', share.store!);
  async function firstError(): Promise<{ message: string; hint?: string } | undefined> {
    const alone = {
      name: share.name,
      source: share.source,
      store: share.store,
      tables: { [name]: settings },
    };
    const plan = planRead(source, [table], sharedTable(requireSettings(namedShare, alone), name));
    return (await source.check(plan, store)).find(({ level }) => level === 'error');
  }
  const error = await firstError().catch(toFailure);
  return error && connections.redact(`${error.message} ${error.hint ?? ''}`);
}

/** Tries each table as `luge check` would, and works out its settings. `parents` are tables that the share has. */
export async function checkStarterTables(
  connections: Connections,
  share: StarterShare,
  starters: readonly StarterTable[],
  parents?: readonly PlacedTable[],
): Promise<SettledTable[]> {
  const tables = await mapConcurrently(starters, 8, async (starter) => ({
    ...starter,
    obstacle: await obstacleTo(connections, share, starter, starter.settings ?? { from: starter.from }),
  }));
  if (share.tenantColumn === undefined) return settleTables(tables);
  const readable = tables.flatMap(({ table, obstacle }) => (obstacle === undefined ? [table] : []));
  const keys = (await (await connections.open('source', share.source)).foreignKeys?.(readable)) ?? [];
  return settleTables(tables, { column: share.tenantColumn, keys, parents });
}

/** The same for all of a source's tables. It closes the connections. */
export async function checkAllTables(connections: Connections, share: StarterShare): Promise<SettledTable[]> {
  try {
    const catalog = await (await connections.open('source', share.source)).catalog();
    return await checkStarterTables(connections, share, starterTables(catalog));
  } finally {
    await connections.close();
  }
}
