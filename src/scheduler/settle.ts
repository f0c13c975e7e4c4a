// Tables are read at different moments. A child's row that was written after its parent moved would go to the old
// tenant, if the parent had been read before the move. So tenants get an entry of a child's log only once it is
// *settled*: all its ancestors have been found current by a check that began after the entry was read.
import type { Share } from '../settings/share.ts';
import { ancestorsOf } from '../settings/tenancy.ts';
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
export function recordCheck(scheduler: ShareScheduler, lane: Lane, check: Omit<Check, 'entry'>): void {
  if (scheduler.share.tenantColumn === undefined) return;
  const [entry, last] = [lane.state?.entry ?? 0, lane.checked];
  if (last?.entry === entry) lane.checked = { ...last, asOf: check.asOf };
  else {
    // Whoever waited for an entry that never had its turn now waits for this one.
    const isPassedOver = last && last.entry !== lane.settling?.entry && last.entry !== lane.settled?.entry;
    lane.checked = {
      ...check,
      entry,
      ticket: isPassedOver ? Math.min(last.ticket, check.ticket) : check.ticket,
    };
  }
}

/** Whether a request has yet to see a table settled, and will. */
export function awaitsSettling(scheduler: ShareScheduler, table: string, ticket: number): boolean {
  const { checked, settling, settled } = scheduler.lanes.find({ table }) ?? {};
  const isAwaited = (check?: Check): boolean =>
    check !== undefined && check.entry !== settled?.entry && check.ticket <= ticket;
  return (
    [checked, settling].some(isAwaited) &&
    (ancestry(scheduler).get(table) ?? []).every((name) =>
      canBeChecked(scheduler, scheduler.lanes.find({ table: name }) ?? { table: name }),
    )
  );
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
    const isSettled = ({ entry, readBy }: Check): boolean =>
      entry === lane.settled?.entry || ancestors.every(({ settled }) => settled && settled.asOf >= readBy);
    // An older entry keeps its place in the queue, or a table that never rests would never settle.
    if (lane.settling && isSettled(lane.settling)) [lane.settled, lane.settling] = [lane.settling, undefined];
    if (isSettled(lane.checked)) [lane.settled, lane.settling] = [lane.checked, undefined];
    else {
      if (!lane.settling || lane.settling.entry === lane.checked.entry) lane.settling = lane.checked;
      askAncestors(scheduler, ancestors, lane.settling);
    }
  }
}

function askAncestors(
  scheduler: ShareScheduler,
  ancestors: readonly Lane[],
  { readBy, ticket }: Check,
): void {
  const tables = ancestors
    .filter((lane) => (lane.checked?.asOf ?? 0) < readBy && canBeChecked(scheduler, lane))
    .filter((lane) => !scheduler.lanes.join(lane, ticket))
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
