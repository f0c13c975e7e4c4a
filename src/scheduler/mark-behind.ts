// A copy is marked behind as soon as it may be out of date, and stays so until a probe or a run finds it current.
import { sameSettings, tablesToBackfill } from '../settings/changes.ts';
import { receives } from '../settings/destination.ts';
import type { Share } from '../settings/share.ts';
import type { LaneName } from './scope.ts';
import type { ShareScheduler } from './share-scheduler.ts';
import type { Run } from './state.ts';

export function markBehind(scheduler: ShareScheduler, name: LaneName, now: number): void {
  if (!scheduler.has(name)) return;
  const lane = scheduler.lanes.ensure(name);
  lane.behindSince ??= now;
  lane.run &&= { doubtedAt: now, ...lane.run };
}

/**
 * A successful run does not clear a mark that was made after it began, as by an edit. That holds for a cancelled run
 * too, as a short one can finish before it is told.
 */
export function stayBehindIfMarkedDuringRun(
  scheduler: ShareScheduler,
  name: LaneName,
  run: Run | undefined,
): void {
  if (run?.doubtedAt === undefined || !scheduler.hasHealthRule()) return;
  markBehind(scheduler, name, run.doubtedAt);
  const lane = scheduler.lanes.ensure(name);
  if (!run.stopping && !lane.ask && scheduler.mayRun(name))
    scheduler.lanes.enqueue(lane, { ticket: run.ticket });
}

/** Marks the copies that an edit adds or changes. Without `before`, the share is new. */
export function markEditedBehind(scheduler: ShareScheduler, before: Share | undefined, now: number): void {
  const { share } = scheduler;
  for (const table of before ? tablesToBackfill(before, share) : []) markEdited(scheduler, { table }, now);
  const loading = ({ tables }: Share, table: string): unknown => [
    tables[table]?.merge,
    tables[table]?.history,
    tables[table]?.shred,
  ];
  const tables = Object.keys(share.tables);
  const reloaded = new Set(
    tables.filter((table) => !before || !sameSettings(loading(before, table), loading(share, table))),
  );
  for (const destination of Object.keys(share.destinations)) {
    const isEdited = !sameSettings(before?.destinations[destination], share.destinations[destination]);
    for (const table of isEdited ? tables : reloaded) {
      const name = { table, destination };
      if (reloaded.has(table) || !sameSettings(before && settingsOf(before, name), settingsOf(share, name)))
        markEdited(scheduler, name, now);
    }
  }
}

function markEdited(scheduler: ShareScheduler, name: LaneName, now: number): void {
  markBehind(scheduler, name, now);
  const probe = scheduler.probing.get(name.destination);
  if (probe) (probe.edited ??= new Set()).add(name.table);
}

/**
 * For when a probe finds a delivery that this share did not make. Marks the destinations that cannot yet be known to
 * have it: those whose probe is outstanding, and those that are paused or failing.
 */
export function markUnprobedBehind(scheduler: ShareScheduler, table: string, now: number): void {
  for (const destination of Object.keys(scheduler.share.destinations)) {
    const isWaiting = scheduler.probes.has(destination) || scheduler.probing.has(destination);
    const name = { table, destination };
    if (isWaiting || scheduler.isPaused(name) || scheduler.destination(destination).failure)
      markBehind(scheduler, name, now);
  }
}

/** The settings that decide which rows a destination has of a table. `paused` is not among them. */
function settingsOf(share: Share, { table, destination }: Required<LaneName>): unknown {
  const settings = share.destinations[destination];
  if (!settings || !receives(settings, table, share)) return undefined;
  return { ...settings, paused: undefined, tables: { ...settings.tables?.[table], paused: undefined } };
}
