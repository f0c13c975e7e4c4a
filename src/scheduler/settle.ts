// Tables are read at different moments. A child's row that was written after its parent moved would go to the old
// tenant, if the parent had been read before the move. So tenants get an entry of a child's log only once it is
// *settled*: all its ancestors have been found current by a check that began after the entry was read.
// The other way round, a parent that moves would take along rows that its child lost long ago. So a child is split only
// if it was checked in the same sync as its ancestors' settled entries, or later.
import type { Share } from '../settings/share.ts';
import { ancestorsOf } from '../settings/tenancy.ts';
import { logEntryOf, sameEntry, type LogEntry } from './log-entry.ts';
import type { ShareScheduler } from './share-scheduler.ts';
import type { Check, Lane } from './state.ts';

const families = new WeakMap<Share, ReadonlyMap<string, readonly string[]>>();

/** Each table's ancestors, with parents before their children. */
function ancestry({ share }: ShareScheduler): ReadonlyMap<string, readonly string[]> {
  const known = families.get(share);
  if (known) return known;
  const all = Object.keys(share.tables).map((table) => [table, ancestorsOf(share, table)] as const);
  return families.set(share, new Map(all.sort(([, a], [, b]) => a.length - b.length))).get(share)!;
}

export function withAncestors(scheduler: ShareScheduler, table: string): string[] {
  return [table, ...(ancestry(scheduler).get(table) ?? [])];
}

/** A sync or a probe has found a table's folder current. */
export function recordCheck(
  scheduler: ShareScheduler,
  lane: Lane,
  check: Pick<Check, 'asOf' | 'readBy' | 'ticket'>,
): void {
  if (scheduler.share.tenantColumn === undefined) return;
  const last = lane.checked;
  const lastTicket = Math.max(check.ticket, last?.lastTicket ?? 0);
  if (last && sameEntry(last, lane.state)) lane.checked = { ...last, asOf: check.asOf, lastTicket };
  else {
    // Whoever waited for an entry that never had its turn now waits for this one.
    const isPassedOver = last && !isOf(lane.settling, last) && !isOf(lane.settled, last);
    lane.checked = {
      ...check,
      ...logEntryOf(lane.state),
      lastTicket,
      ticket: isPassedOver ? Math.min(last.ticket, check.ticket) : check.ticket,
    };
  }
}

function isOf(check: Check | undefined, entry: LogEntry): boolean {
  return check !== undefined && sameEntry(check, entry);
}

/** Whether a request has yet to see its tables settled, or their relatives checked, and will. */
export function awaitsSettling(
  scheduler: ShareScheduler,
  tables: readonly string[] | undefined,
  ticket: number,
): boolean {
  const asked = tables && new Set(tables.flatMap((table) => withAncestors(scheduler, table)));
  const laneOf = (table: string): Lane => scheduler.lanes.find({ table }) ?? { table };
  return [...ancestry(scheduler)].some(([table, ancestors]) => {
    const lane = laneOf(table);
    const isUnsettled = (check?: Check): boolean =>
      check !== undefined && !isOf(lane.settled, check) && check.ticket <= ticket;
    const isAsked = asked?.has(table) ?? true;
    const lags = newerAncestors(scheduler, table, lane.settled).some(
      (newer) => isAsked || newer.ticket <= ticket,
    );
    const isAwaited =
      (isAsked && [lane.checked, lane.settling].some(isUnsettled)) || (lags && canBeChecked(scheduler, lane));
    return isAwaited && ancestors.every((name) => canBeChecked(scheduler, laneOf(name)));
  });
}

/** The entry of a table's log that may be split now, if any. */
export function entryToSplit(scheduler: ShareScheduler, table: string): LogEntry | undefined {
  const settledOf = (name: string): Check | undefined => scheduler.lanes.find({ table: name })?.settled;
  const isInStep = withAncestors(scheduler, table).every(
    (name) => newerAncestors(scheduler, name, settledOf(name)).length === 0,
  );
  return isInStep && settledOf(table)?.entry ? logEntryOf(settledOf(table)) : undefined;
}

/** The settled entries of a table's ancestors that a later sync read than the one which made this check of it. */
function newerAncestors(scheduler: ShareScheduler, table: string, check: Check | undefined): Check[] {
  return (ancestry(scheduler).get(table) ?? [])
    .flatMap((name) => scheduler.lanes.find({ table: name })?.settled ?? [])
    .filter(({ ticket, readBy }) => check && check.lastTicket < ticket && check.asOf < readBy);
}

/** A table that is paused or has failed holds its children back until a later tick finds it current. */
function canBeChecked(scheduler: ShareScheduler, lane: Lane): boolean {
  return !lane.failure && scheduler.mayRun(lane);
}

/** Settles what can be, and asks for the checks that the rest wait for. */
export function settleTables(scheduler: ShareScheduler): void {
  for (const [table, names] of ancestry(scheduler)) {
    const lane = scheduler.lanes.find({ table });
    if (!lane?.checked) continue;
    const ancestors = names.map((name) => scheduler.lanes.ensure({ table: name }));
    const isSettled = (check: Check): boolean =>
      isOf(lane.settled, check) || ancestors.every(({ settled }) => settled && settled.asOf >= check.readBy);
    // An older entry keeps its place in the queue, or a table that never rests would never settle.
    if (lane.settling && isSettled(lane.settling)) [lane.settled, lane.settling] = [lane.settling, undefined];
    if (isSettled(lane.checked)) {
      [lane.settled, lane.settling] = [lane.checked, undefined];
      for (const { ticket } of newerAncestors(scheduler, table, lane.settled))
        askFor(scheduler, [lane], ticket);
    } else {
      if (!lane.settling || sameEntry(lane.settling, lane.checked)) lane.settling = lane.checked;
      const { readBy, ticket } = lane.settling;
      const unchecked = ancestors.filter(({ checked }) => (checked?.asOf ?? 0) < readBy);
      askFor(scheduler, unchecked, ticket);
    }
  }
}

function askFor(scheduler: ShareScheduler, lanes: readonly Lane[], ticket: number): void {
  const tables = lanes
    .filter((lane) => canBeChecked(scheduler, lane) && !scheduler.lanes.join(lane, ticket))
    .map(({ table }) => table);
  if (tables.length > 0) scheduler.queueProbe({ ticket, tables });
}

/** Whether a table's sync had better wait for its children's, after which it would have to be read again. */
export function waitsForChildren(scheduler: ShareScheduler): (lane: Lane) => boolean {
  const earliest = new Map<string, number>();
  for (const [table, ancestors] of scheduler.recipients ? ancestry(scheduler) : []) {
    const lane = ancestors.length > 0 ? scheduler.lanes.find({ table }) : undefined;
    const work = lane?.run ?? (lane?.lockedOut ? undefined : lane?.ask);
    if (!work || work.chores) continue;
    for (const name of ancestors) earliest.set(name, Math.min(work.ticket, earliest.get(name) ?? Infinity));
  }
  return ({ table, destination, ask }) =>
    destination === undefined && (earliest.get(table) ?? Infinity) <= (ask?.ticket ?? 0);
}
