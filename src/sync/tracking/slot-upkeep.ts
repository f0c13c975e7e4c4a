// A slot makes its server keep WAL, so it must neither fall far behind nor outlive its use.
import type { Connections } from '../../connectors/connections.ts';
import type { Job } from '../../core/job.ts';
import type { HeldWal } from '../../core/outcomes.ts';
import { formatSize } from '../../core/quantities.ts';
import { StorePath } from '../../log/store-path.ts';
import type { Share } from '../../settings/share.ts';
import { rootOf, trackedTables } from '../../settings/shared-table.ts';
import { backlogFolder, lostList, readBacklog } from './backlog.ts';
import { amendBacklog, collect } from './collect.ts';
import { openTracker, type Tracker, type TrackerSettings } from './tracker.ts';

/** Between ticks, the keys are collected once the slot holds this share of its limit. */
const collectedAt = 0.1;

/** Gives the slot up if it holds more than its limit. That comes first, so that it needs no store. */
export async function guardSlot(tracker: Tracker): Promise<HeldWal> {
  const { log, limit, job } = tracker;
  const bytes = await log.heldBytes(job);
  if (bytes === undefined || bytes <= limit) return { bytes, limit };
  await log.giveUp(job);
  const reason = `The replication slot was given up, as it held more WAL than "maxRetainedWal", ${formatSize(limit)}.`;
  await amendBacklog(tracker, ({ lists }) =>
    Promise.resolve({ lists: lists.map((list) => lostList(list, reason)) }),
  );
  return { limit };
}

/** What is done between ticks, and while paused. Undefined once the share has nothing to watch. */
export async function lookAfterSlot(
  connections: Connections,
  share: Share,
  isPaused: boolean,
  job: Job,
): Promise<HeldWal | undefined> {
  const tracker =
    share.store === undefined ? undefined : await openTracker(connections, settingsOf(share), job);
  if (!tracker) return undefined;
  const held = await guardSlot(tracker);
  await tracker.log.stop([], job);
  if (held.bytes === undefined) return trackedTables(share).length > 0 ? held : undefined;
  if (isPaused || held.bytes < held.limit * collectedAt) return held;
  await collect(tracker);
  return guardSlot(tracker);
}

/** Stops tracking what the settings no longer track. With the last table, the slot and the publication go. */
export async function tidyTracking(connections: Connections, share: Share, job: Job): Promise<void> {
  if (share.store === undefined) return;
  const settings = settingsOf(share);
  const folder = backlogFolder(
    new StorePath(await connections.open('store', share.store), settings.root),
    share.name,
  );
  const { entry, source = share.source, lists } = await readBacklog(folder);
  const tracked = new Set(source === share.source ? trackedTables(share) : []);
  if (entry === 0 || (tracked.size > 0 && lists.every(({ table }) => tracked.has(table)))) return;
  if (tracked.size === 0) return void (await endTracking(connections, { ...share, source }, job));

  const tracker = await openTracker(connections, settings, job);
  const wanted = new Set(lists.filter(({ table }) => tracked.has(table)).map(({ logged }) => logged.id));
  await tracker?.log.stop(
    lists.map(({ logged }) => logged).filter(({ id }) => !wanted.has(id)),
    job,
  );
  await amendBacklog({ folder, source }, (last) =>
    Promise.resolve({ ...last, lists: last.lists.filter(({ table }) => tracked.has(table)) }),
  );
}

/** Drops the slot, the publication where the user may, and the backlog. Gives a warning of what is left. */
export async function endTracking(
  connections: Connections,
  share: Share,
  job: Job,
): Promise<string | undefined> {
  const tracker = await openTracker(connections, settingsOf(share), job);
  if (!tracker) return undefined;
  const warning = await tracker.log.remove(job);
  await tracker.folder.delete((await tracker.folder.list()).map(({ path }) => path));
  return warning;
}

/** Drops the slot, and the publication where the user may. It needs no store. */
export async function dropLog(
  connections: Connections,
  { name, source }: Share,
  job: Job,
): Promise<string | undefined> {
  return (await connections.open('source', source)).changeLog?.(name).remove(job);
}

function settingsOf(share: Share): TrackerSettings {
  return { ...share, share: share.name, store: share.store!, root: rootOf(share) };
}
