// Which of a source's tables have appeared since a share began, and are not shared.
import type { Connections } from '../connectors/connections.ts';
import type { TableName } from '../connectors/source.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import type { Job } from '../core/job.ts';
import { firstNames } from '../core/names.ts';
import { readHead } from '../log/read-log.ts';
import { openTableFolder } from '../log/table-folder.ts';
import { qualifiedName } from '../settings/include.ts';
import type { Share } from '../settings/share.ts';
import { sharedTables } from '../settings/shared-table.ts';
import {
  amongMarks,
  markOf,
  presentTables,
  readRecord,
  updateRecord,
  withSettings,
  type TableRecord,
} from './table-record.ts';
import { unlistedTables } from './unlisted-tables.ts';

export async function listTables(connections: Connections, share: Share, job?: Job): Promise<TableName[]> {
  return (await connections.open('source', share.source)).tableNames(job);
}

/** Notes the tables that the share lists, and the first time also those that its source has. */
export async function noteTables(
  connections: Connections,
  share: Share,
  list: () => Promise<readonly TableName[]>,
): Promise<TableRecord> {
  const noted = await updateRecord(connections, share, (record) => withSettings(record, share));
  if (hasStart(noted, share)) return noted;
  const all = await list();
  return updateRecord(connections, share, (record) => {
    const tables = all.map((table) => markOf(record, qualifiedName(table))).sort();
    const atStart = { source: markOf(record, share.source), tables };
    return hasStart(record, share) ? record : { ...record, atStart };
  });
}

/** Undefined for a share that has not begun. One that began under an earlier release counts from now on. */
export async function newTables(
  connections: Connections,
  share: Share,
  all: readonly TableName[],
): Promise<TableName[] | undefined> {
  let record = await readRecord(connections, share);
  if (!hasStart(record, share)) {
    if (!(await hasDelivered(connections, share))) return undefined;
    // These settings may be a file's that is never applied, so its tables are not noted.
    const bare = { ...share, tables: {}, switchedOff: undefined, included: undefined };
    record = await noteTables(connections, bare, () => Promise.resolve(all));
  }
  const isKnown = amongMarks(record, [...(record.atStart?.tables ?? []), ...record.listed]);
  const included = new Set(Object.values(presentTables(record)).map(({ source }) => source));
  return unlistedTables(share, all).filter(
    (table) => !table.isAmongLoaded && !isKnown(table) && !included.has(qualifiedName(table)),
  );
}

export function describeNewTables(names: readonly string[], most = 10): string {
  return `New in the source, and not shared: ${firstNames(names, most)}.`;
}

function hasStart(record: TableRecord, share: Share): boolean {
  return record.atStart?.source === markOf(record, share.source);
}

async function hasDelivered(connections: Connections, share: Share): Promise<boolean> {
  const heads = await mapConcurrently(sharedTables(share), 32, async (table) =>
    readHead(await openTableFolder(connections, table)),
  );
  return heads.some(({ last }) => last?.share === share.name);
}
