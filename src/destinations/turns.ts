import type { Job } from '../core/job.ts';
import type { TableFolder } from '../log/table-folder.ts';
import { Semaphore } from '../system/semaphore.ts';

/** Each has a queue of its own, so that no increment waits behind a backfill. */
type QueuedWork = 'comparing versions' | 'writing a snapshot' | 'writing an increment';

const queues = new Map<string, Semaphore>();

/**
 * Runs `work` for at most two of a table's recipients at a time: more would be no quicker, and each takes memory.
 * `work` must touch no store, as a slow store would hold the others back, and only simultaneous downloads are shared.
 */
export function inTurn<T>(
  { source }: { readonly source: TableFolder },
  step: QueuedWork,
  job: Job,
  work: () => Promise<T>,
): Promise<T> {
  const key = `${step} ${(source.whole ?? source).files.url}`;
  if (!queues.has(key)) queues.set(key, new Semaphore(2, { waiting: 'waiting for its turn', working: step }));
  return queues.get(key)!.use(job, work);
}
