// A tick's one look at the log, for all of a share's tables.
import type { Connections } from '../../connectors/connections.ts';
import { mapConcurrently } from '../../core/concurrency.ts';
import type { Job } from '../../core/job.ts';
import { isTracked } from '../../core/method.ts';
import type { HeldWal } from '../../core/outcomes.ts';
import { unlessDamaged } from '../../log/damage.ts';
import type { Manifest } from '../../log/manifest.ts';
import { readHead } from '../../log/read-log.ts';
import { openTableFolder } from '../../log/table-folder.ts';
import type { SharedTable } from '../../settings/shared-table.ts';
import { listOf, pendingKeys, type KeyList } from './backlog.ts';
import { collect } from './collect.ts';
import { guardSlot } from './slot-upkeep.ts';
import { openTracker } from './tracker.ts';

export interface TrackedProbe {
  /** Whether the log has something for a table whose own log ends in this entry, or may have. */
  readonly hasNews: (table: SharedTable, last: Manifest) => boolean;
  readonly wal?: HeldWal;
}

/** A failure holds back no table: each tracked one is synced, and that says what is wrong. */
export async function probeTracked(
  connections: Connections,
  tables: readonly SharedTable[],
  job: Job,
): Promise<TrackedProbe> {
  const tracked = tables.find(isTracked);
  const tracker = tracked && (await openTracker(connections, tracked, job));
  if (!tracker) return { hasNews: () => false };
  let wal: HeldWal | undefined;
  try {
    wal = await guardSlot(tracker);
    await tracker.log.stop([], job);
    if (wal.bytes === undefined) return { hasNews: isTracked, wal };
    const backlog = await collect(tracker, {
      edit: (lists) => mapConcurrently(lists, 32, (list) => withoutTaken(connections, tracked, list)),
    });
    const hasNews = (table: SharedTable, { position }: Manifest): boolean =>
      isTracked(table) && pendingKeys(listOf(backlog, table.name), position.backlog).length > 0;
    return { hasNews, wal: { ...wal, bytes: await tracker.log.heldBytes(job) } };
  } catch {
    job.signal.throwIfAborted();
    return { hasNews: isTracked, wal };
  }
}

/** The list, less the files that its table has delivered. */
async function withoutTaken(connections: Connections, sibling: SharedTable, list: KeyList): Promise<KeyList> {
  if (list.files.length === 0 && list.lostBefore === undefined) return list;
  const folder = await openTableFolder(connections, { ...sibling, folder: list.table });
  const position = (await readHead(folder).catch(unlessDamaged))?.last?.position.backlog;
  const files = pendingKeys(list, position);
  return position && typeof files !== 'string'
    ? { ...list, files, after: position.entry, lostBefore: undefined }
    : list;
}
