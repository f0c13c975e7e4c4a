import type { ChangeLog } from '../../connectors/change-log.ts';
import type { Connections } from '../../connectors/connections.ts';
import type { RowReader } from '../../connectors/source.ts';
import type { Job } from '../../core/job.ts';
import { StorePath } from '../../log/store-path.ts';
import { maxRetainedWal, type SharedTable } from '../../settings/shared-table.ts';
import type { Store } from '../../stores/store.ts';
import { backlogFolder } from './backlog.ts';

/** A share's log, and its backlog. */
export interface Tracker {
  readonly log: ChangeLog;
  /** The connection that has the log. */
  readonly source: string;
  readonly folder: StorePath;
  /** `maxRetainedWal`, in bytes. */
  readonly limit: number;
  readonly job: Job;
}

export type TrackerSettings = Pick<SharedTable, 'share' | 'source' | 'store' | 'root' | 'maxRetainedWal'>;

/** Undefined where the source has no log to follow. */
export function trackerFor(
  source: RowReader,
  store: Store,
  settings: TrackerSettings,
  job: Job,
): Tracker | undefined {
  const log = source.changeLog?.(settings.share);
  const folder = backlogFolder(new StorePath(store, settings.root), settings.share);
  return log && { log, source: settings.source, folder, limit: maxRetainedWal(settings), job };
}

export async function openTracker(
  connections: Connections,
  settings: TrackerSettings,
  job: Job,
): Promise<Tracker | undefined> {
  return trackerFor(
    await connections.open('source', settings.source),
    await connections.open('store', settings.store),
    settings,
    job,
  );
}
