import { condition, setHandler, upsertSearchAttributes, uuid4, workflowInfo } from '@temporalio/workflow';
import { z } from 'zod';
import { LugeError, toFailure } from '../core/errors.ts';
import type { TableState } from '../core/outcomes.ts';
import { requireKnown, whyPaused } from '../scheduler/check-scope.ts';
import { checkConfiguration, configure } from '../scheduler/configure.ts';
import { hasDeadlines } from '../scheduler/deadlines.ts';
import { wantSearch } from '../scheduler/inclusion.ts';
import { requestOfRecipients, rosterHasChanged } from '../scheduler/recipients.ts';
import { receipt, report, type Receipt } from '../scheduler/report.ts';
import type { Scope } from '../scheduler/scope.ts';
import { searchAttributesOf } from '../scheduler/search-attributes.ts';
import type { ShareScheduler } from '../scheduler/share-scheduler.ts';
import { shareStatus } from '../scheduler/share-status.ts';
import { requestVerification } from '../scheduler/verify-queue.ts';
import { withoutIncluded } from '../settings/included-tables.ts';
import { requireSettings } from '../settings/parse.ts';
import type { Dispatcher } from './dispatcher.ts';
import { refuseOnError } from './failures.ts';
import {
  makeSearchable,
  queries,
  rosterChanged,
  signals,
  updates,
  type Action,
  type Answer,
  type Request,
} from './messages.ts';

const scopeSettings = z.strictObject({ table: z.string().optional(), destination: z.string().optional() });

/** Temporal allows ten updates at once, and waiting ones must leave room for others. */
const maxWaiters = 6;

/** Each gives the ticket of the work that it causes or stops. */
const actions: Record<Action, (scheduler: ShareScheduler, scope: Scope, request?: Request) => number> = {
  sync: (scheduler, scope) => {
    const ticket = scheduler.sync(scope);
    if (scope.table === undefined) wantSearch(scheduler, ticket);
    return requestOfRecipients(scheduler, scope, ticket);
  },
  backfill: (scheduler, scope) => {
    const id = uuid4();
    const backfill = scope.destination === undefined ? undefined : id;
    return requestOfRecipients(scheduler, scope, scheduler.backfill(scope, id), { backfill });
  },
  verify: (scheduler, scope, request) => {
    const wanted = { repair: request?.repair, reader: request?.reader };
    return scheduler.hasHealthRule()
      ? requestVerification(scheduler, scope, wanted)
      : scheduler.verify(scope, wanted);
  },
  compact: (scheduler, { table }, request) => {
    const chores = request?.erasure === undefined ? { compact: true } : { erase: [request.erasure] };
    return requestOfRecipients(scheduler, { table }, scheduler.requestMaintenance({ table }, chores));
  },
  pause: (scheduler, scope, request) => {
    const ticket = scheduler.pause(scope);
    return request?.untilIdle ? requestOfRecipients(scheduler, scope, ticket) : ticket;
  },
  resume: (scheduler, scope) => scheduler.resume(scope, Date.now()),
};

export function handleMessages(scheduler: ShareScheduler, dispatcher: Dispatcher): void {
  let waiters = 0;

  async function answer(given: Receipt, wait: boolean): Promise<Answer> {
    const isDone = (): boolean => dispatcher.isDone(given);
    if (wait && waiters < maxWaiters) {
      waiters++;
      await condition(() => dispatcher.isEnding || isDone()).finally(() => waiters--);
    }
    return { receipt: given, report: isDone() ? report(scheduler, given, Date.now()) : undefined };
  }

  function act(action: Action, input: unknown, request?: Request): Receipt {
    const scope = checkAction(scheduler, action, input);
    scheduler.refusal = undefined;
    const ticket = actions[action](scheduler, scope, request);
    if (request?.wait && hasDeadlines(scheduler.share) && scheduler.hasHealthRule())
      scheduler.deadlineChecks = [
        ...scheduler.deadlineChecks,
        { ticket, scope, verifies: action === 'sync' },
      ];
    return receipt(scheduler, ticket, scope);
  }

  for (const action of Object.keys(signals) as Action[]) {
    setHandler(signals[action], (scope) => {
      try {
        act(action, scope);
      } catch (error) {
        const { message, hint } = toFailure(error);
        scheduler.refusal = `The ${action} signal was refused: ${message} ${hint}`;
      }
    });
  }

  setHandler(rosterChanged, () => void (scheduler.share.store && rosterHasChanged(scheduler)));
  setHandler(makeSearchable, () => upsertSearchAttributes(searchAttributesOf(scheduler.share.name)));
  setHandler(
    updates.request,
    (request) =>
      answer(
        refuseOnError(() => act(request.action, request.scope, request)),
        request.wait,
      ),
    {
      validator: ({ action, scope }: Request) =>
        void refuseOnError(() => checkAction(scheduler, action, scope)),
    },
  );
  setHandler(updates.wait, (given) => answer(given, true));
  setHandler(
    updates.configure,
    (edit) => {
      configure(
        scheduler,
        refuseOnError(() => checkConfiguration(scheduler, edit)),
        Date.now(),
      );
      return scheduler.revision;
    },
    { validator: (edit) => void refuseOnError(() => checkConfiguration(scheduler, edit)) },
  );

  // `Date.now()` stands still between a workflow's tasks, while a copy grows late. Real time is safe here, as a query
  // changes nothing.
  setHandler(queries.status, (request) => shareStatus(scheduler, workflowInfo().unsafe.now(), request ?? {}));
  setHandler(queries.settings, () => ({
    share: scheduler.settings,
    revision: scheduler.revision,
    applied: scheduler.applied,
  }));
  setHandler(queries.overrides, () => ({
    share: withoutIncluded(scheduler.settings),
    applied: scheduler.applied,
    pauses: scheduler.pauses,
    hasEnded: dispatcher.hasEnded,
  }));
  setHandler(queries.version, (scope) => byTable(scheduler, scope, ({ version }) => version));
  setHandler(queries.cursor, (scope) =>
    byTable(scheduler, scope, ({ cursor }) => (cursor?.length === 1 ? cursor[0] : cursor)),
  );
}

function checkAction(scheduler: ShareScheduler, action: Action, input: unknown): Scope {
  const scope = requireSettings(scopeSettings, input ?? {});
  requireKnown(scheduler, scope);
  const paused = action === 'pause' || action === 'resume' ? undefined : whyPaused(scheduler, scope);
  if (paused) throw paused;
  if (action === 'compact' && scheduler.share.store === undefined)
    throw new LugeError(
      'usage',
      `Share "${scheduler.share.name}" only reads its folder.`,
      'Ask the sender to compact it.',
    );
  return scope;
}

/** A map by table, or one value for one table; null before the first delivery. */
function byTable(
  scheduler: ShareScheduler,
  scope: Scope | undefined,
  pick: (state: Partial<TableState>) => unknown,
): unknown {
  const valueOf = (table: string): unknown => pick(scheduler.lanes.find({ table })?.state ?? {}) ?? null;
  const table = scope?.table;
  if (table === undefined)
    return Object.fromEntries(Object.keys(scheduler.share.tables).map((name) => [name, valueOf(name)]));
  requireKnown(scheduler, { table });
  return valueOf(table);
}
