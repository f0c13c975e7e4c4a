// Moves keys from a source's log to the share's backlog. The slot is advanced only once they are committed there.
import { reaches, type ChangeLog, type DecodedLog, type LogPosition } from '../../connectors/change-log.ts';
import { mapConcurrently } from '../../core/concurrency.ts';
import { LugeError } from '../../core/errors.ts';
import { formatSize } from '../../core/quantities.ts';
import { Engine } from '../../engine/engine.ts';
import { readParquet } from '../../engine/sql.ts';
import { sameSettings } from '../../settings/changes.ts';
import { Semaphore } from '../../system/semaphore.ts';
import { commitBacklog, lostList, readBacklog, type Backlog, type KeyList } from './backlog.ts';
import { damagedKeys, withKeys } from './key-files.ts';
import type { Tracker } from './tracker.ts';

export interface CollectOptions {
  /** Nothing is done if the backlog has come this far already. */
  readonly upTo?: LogPosition;
  /** Changes the lists, in the same commit. */
  readonly edit?: (lists: readonly KeyList[], entry: number) => Promise<readonly KeyList[]>;
}

const mostRounds = 20;

/** One at a time in a process, so that the syncs that wait are served by the one before them. */
const turns = new WeakMap<ChangeLog, Semaphore>();

/** Gives a backlog that holds all that had been committed when this was called. */
export function collect(tracker: Tracker, { upTo, edit }: CollectOptions = {}): Promise<Backlog> {
  const { log, job } = tracker;
  const turn =
    turns.get(log) ?? new Semaphore(1, { waiting: 'waiting for the log', working: 'reading the log' });
  turns.set(log, turn);
  return turn.use(job, async () => {
    let isNew = false;
    const backlog = await amendBacklog(tracker, async (last) => {
      isNew = !upTo || !reaches(last.position, upTo);
      if (!isNew) return last;
      const live = last.lists.filter(({ lost }) => lost === undefined);
      const decoded = await log.decode(
        last.position,
        live.map(({ logged }) => logged),
        job,
      );
      const lists = [
        ...(await withDecoded(tracker, live, decoded, last.entry + 1)),
        ...last.lists.filter((list) => !live.includes(list)),
      ];
      return { position: decoded.to, lists: edit ? await edit(lists, last.entry + 1) : lists };
    });
    if (isNew && backlog.position) await log.confirm(backlog.position, job);
    return backlog;
  });
}

/** Commits what `change` makes of the last entry, and calls it again if someone else gets in first. */
export async function amendBacklog(
  { folder, source }: Pick<Tracker, 'folder' | 'source'>,
  change: (last: Backlog) => Promise<Pick<Backlog, 'position' | 'lists'>>,
): Promise<Backlog> {
  for (let round = 0; round < mostRounds; round++) {
    const last = await readBacklog(folder);
    const { position, lists } = await change(last);
    const next = { entry: last.entry + 1, source, position, lists };
    if (sameSettings({ ...next, entry: last.entry }, last)) return last;
    if (await commitBacklog(folder, next)) return next;
  }
  throw new LugeError('unavailable', `Something else keeps adding to ${folder.url}.`, 'Try again.');
}

async function withDecoded(
  { folder, limit, job }: Tracker,
  lists: readonly KeyList[],
  { files, tables }: DecodedLog,
  entry: number,
): Promise<KeyList[]> {
  const add = (engine?: Engine): Promise<KeyList[]> =>
    mapConcurrently(lists, 1, async (list, index) => {
      const found = tables[index]!;
      if ('lost' in found) return lostList(list, found.lost);
      if (!engine || found.keys === 0) return list;
      if (list.files.reduce((sum, { bytes }) => sum + bytes, 0) > limit)
        return lostList(list, `Over ${formatSize(limit)} of changed keys were waiting for the table.`);
      const query = `SELECT * FROM ${readParquet(files.map(({ file }) => file))} WHERE logged = ${index}`;
      const added = await withKeys(engine, folder, list.files, { entry, query });
      return added ? { ...list, files: added } : lostList(list, damagedKeys);
    });
  return files.length === 0 ? add() : Engine.use(job, add);
}
