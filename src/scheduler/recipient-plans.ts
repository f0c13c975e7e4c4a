// When a share plans for its recipients, by what, and what it makes of the plan.
import type { Failure } from '../core/errors.ts';
import { sameSettings } from '../settings/changes.ts';
import { updateLateness } from './deadlines.ts';
import { emitEvent } from './emit-events.ts';
import { logEntryOf } from './log-entry.ts';
import type { PlanInput, RecipientPlan, RecipientRequest, RecipientsState } from './recipient-work.ts';
import { reconsiderRemoval } from './removals.ts';
import { awaitsSettling, entryToSplit, settleTables, withAncestors } from './settle.ts';
import type { ShareScheduler } from './share-scheduler.ts';

const replanAfterFailure = 30_000;

export function needsPlan(scheduler: ShareScheduler): boolean {
  const state = scheduler.recipients;
  if (!state) return false;
  return (
    state.isDue ||
    state.requests.some((request) => request.takenAt === undefined && isSynced(scheduler, request))
  );
}

/** What to plan by. A request is passed on once its tables have synced. */
export function takePlanInput(scheduler: ShareScheduler, state: RecipientsState): PlanInput {
  settleTables(scheduler);
  state.isDue = false;
  const tables = Object.keys(scheduler.share.tables).flatMap((table) => {
    const { state } = scheduler.lanes.find({ table }) ?? {};
    return state?.entry
      ? [[table, { head: logEntryOf(state), settled: entryToSplit(scheduler, table) }] as const]
      : [];
  });
  return {
    share: scheduler.settings,
    tables: Object.fromEntries(tables),
    pauses: scheduler.pauses,
    requests: state.requests.filter(
      (request) => request.takenAt !== undefined || isSynced(scheduler, request),
    ),
    running: state.running.map(({ id }) => id),
    failed: state.failed,
  };
}

export function recordPlan(
  scheduler: ShareScheduler,
  state: RecipientsState,
  input: PlanInput,
  plan: RecipientPlan,
  time: number,
): void {
  const { summary, nextAt, retryAt, stop, unknown } = plan;
  const before = state.summary;
  Object.assign(state, { summary, nextAt, retryAt, failure: undefined });
  state.isSummaryCurrent ||= !state.isDue;
  state.failed = state.failed.filter((task) => !input.failed.includes(task));
  state.running = state.running.map((task) => (stop.includes(task.id) ? { stopping: 'due', ...task } : task));
  state.requests = state.requests.flatMap((request) => {
    const index = input.requests.indexOf(request);
    return index < 0 ? request : (plan.requests[index] ?? []);
  });
  for (const [table, now] of Object.entries(summary.tables)) {
    if (sameSettings(now, before?.tables[table])) continue;
    const lane = scheduler.lanes.find({ table });
    if (lane?.late) updateLateness(scheduler, lane, time);
    reconsiderRemoval(scheduler, table, input.requests[0]?.firstTicket ?? scheduler.clock);
    const failure = now.failure ?? before?.tables[table]?.failure;
    if (failure && !now.failure !== !before?.tables[table]?.failure)
      emitEvent(scheduler, {
        type: now.failure ? 'failure.started' : 'failure.ended',
        data: { tables: [table], failure },
      });
  }
  const refused = input.requests.find(({ destination }) => unknown.includes(destination!))?.destination;
  if (refused) scheduler.refusal = `Share "${scheduler.share.name}" has no destination "${refused}".`;
  if (unknown.length > 0)
    scheduler.pauses = scheduler.pauses.filter(({ destination }) => !unknown.includes(destination!));
}

/** The requests end, with the failure. What they asked for is not known to have been taken up. */
export function recordPlanFailure(
  state: RecipientsState,
  input: PlanInput,
  failure: Failure,
  now: number,
): void {
  Object.assign(state, { failure, nextAt: undefined, retryAt: now + replanAfterFailure });
  state.requests = state.requests.filter((request) => !input.requests.includes(request));
}

function isSynced(scheduler: ShareScheduler, { ticket, tables }: RecipientRequest): boolean {
  // No destination has an empty name, so only the tables' own work counts.
  const scopes = tables?.length === 1 ? withAncestors(scheduler, tables[0]!) : [undefined];
  return (
    scopes.every((table) => scheduler.isDone(ticket, { table, destination: '' })) &&
    !awaitsSettling(scheduler, tables, ticket)
  );
}
