import {
  allHandlersFinished,
  condition,
  continueAsNew,
  isCancellation,
  CancellationScope,
  patched,
  workflowInfo,
} from '@temporalio/workflow';
import { LugeError } from '../core/errors.ts';
import { stateToCarry } from '../scheduler/carry.ts';
import { hasDeadlines } from '../scheduler/deadlines.ts';
import { wantSearch } from '../scheduler/inclusion.ts';
import { markEditedBehind } from '../scheduler/mark-behind.ts';
import { restoreOverrides, type Overrides } from '../scheduler/overrides.ts';
import { rosterHasChanged } from '../scheduler/recipients.ts';
import { ShareScheduler } from '../scheduler/share-scheduler.ts';
import type { CarriedState } from '../scheduler/state.ts';
import { shareWorkflowId } from '../scheduler/workflow-ids.ts';
import { includedIn, withIncluded } from '../settings/included-tables.ts';
import { requireSettings } from '../settings/parse.ts';
import { expectsRecipients } from '../settings/recipients.ts';
import { workflowShare, type Share } from '../settings/share.ts';
import { Dispatcher } from './dispatcher.ts';
import { refuseOnError } from './failures.ts';
import { handleMessages } from './handlers.ts';

/**
 * The life of one share. It ends only when it is cancelled, which `luge remove` does. `restored` is what its store kept
 * of an earlier life.
 */
export async function runShare(
  input: unknown,
  carried?: CarriedState,
  restored?: Omit<Overrides, 'share'>,
): Promise<void> {
  // Carried settings are not checked again: a stricter rule in a later release must not end a running share.
  const share =
    carried && workflowInfo().continuedFromExecutionRunId
      ? (input as Share)
      : refuseOnError(() => checked(input));
  const scheduler = new ShareScheduler(share, Date.now(), carried, () => patched('health-rule'));
  if (!carried && scheduler.hasHealthRule()) {
    markEditedBehind(scheduler, undefined, Date.now());
    scheduler.deadlineClocks = { isUnread: hasDeadlines(share) };
  }
  if (!carried && expectsRecipients(share)) rosterHasChanged(scheduler);
  if (restored) restoreOverrides(scheduler, restored);
  if (!carried) wantSearch(scheduler);
  const dispatcher = new Dispatcher(scheduler);
  handleMessages(scheduler, dispatcher);
  const hasShortHistories = patched('brief-histories');
  try {
    await dispatcher.runUntil(() => isHistoryLong(scheduler.share, hasShortHistories));
    await condition(allHandlersFinished);
  } catch (error) {
    if (!isCancellation(error)) throw error;
    return CancellationScope.nonCancellable(() => dispatcher.shutDown());
  }
  dispatcher.events.stamp();
  await continueAsNew<typeof runShare>(scheduler.settings, stateToCarry(scheduler));
}

function checked(input: unknown): Share {
  const settings = requireSettings(workflowShare, input);
  const id = shareWorkflowId(settings.name);
  if (workflowInfo().workflowId === id) return withIncluded(settings, includedIn(settings));
  throw new LugeError(
    'usage',
    `The workflow of the share "${settings.name}" must have the id ${id}.`,
    'Start it with that id.',
  );
}

/**
 * Whether to continue as new. That is far sooner than Temporal needs, as every one-shot command replays the history.
 */
function isHistoryLong({ tables }: Share, hasShortHistories: boolean): boolean {
  const { historyLength, continueAsNewSuggested } = workflowInfo();
  const count = Object.keys(tables).length;
  return (
    continueAsNewSuggested ||
    historyLength > 300 + count ||
    (hasShortHistories && historyLength > 120 + 3 * count)
  );
}
