// What a recipient's results mean for its progress, and for webhooks.
import type { NewEvent } from '../core/events.ts';
import type { Failure } from '../core/errors.ts';
import { followWarnings, unlessEmpty } from '../core/outcomes.ts';
import { isFault, verificationOf } from '../core/verification.ts';
import { afterFailure, hasFailed } from './backoff.ts';
import { failedCopy, released } from './claims.ts';
import type { ProgressDraft } from './progress-draft.ts';
import type { Copy } from './progress.ts';
import type { Served } from './serve-recipient.ts';

/** What the task had claimed and has no result for is due again. A result is dropped if the task has lost its claim. */
export function recordServed(
  draft: ProgressDraft,
  name: string,
  task: string,
  served: readonly Served[],
  now: number,
): void {
  const results = new Map(served.map((result) => [result.table, result]));
  let { rows = 0, checkedAt, registered = 0 } = draft.recipients.get(name) ?? {};
  draft.changeCopies(name, (copy, table): Copy => {
    const result = results.get(table);
    if (copy.running?.task !== task) return copy;
    if (!result) return released(copy);
    if (result.failure) {
      // It may be its tenant folder that is damaged, and that can be made again.
      if (result.failure.code === 'delivery-damaged' && !copy.failure) registered = draft.tick();
      return failedCopy(copy, result.failure, now);
    }
    const { followed, verdict = copy.verdict } = result;
    [rows, checkedAt] = [rows + followed.rows, now];
    return {
      due: copy.due,
      warnings: unlessEmpty(followWarnings(table, followed)),
      recoveries: unlessEmpty(followed.recoveries),
      heldBack: unlessEmpty(followed.heldBack),
      verdict: verdict?.kind === 'same' ? undefined : verdict,
    };
  });
  draft.setRecipient(name, { rows, checkedAt, registered });
}

/** `before` is the progress from before the recipient was served. */
export function eventsOf(
  before: ProgressDraft,
  destination: string,
  served: readonly Served[],
  now: number,
): NewEvent[] {
  const copies = before.copiesOf(destination);
  const events: NewEvent[] = [];
  const failures = new Map<string, string[]>();
  const addFailure = (type: 'failure.started' | 'failure.ended', table: string, failure: Failure): void => {
    const key = `${type} ${failure.message}`;
    if (failures.get(key)?.push(table)) return;
    const tables = [table];
    failures.set(key, tables);
    events.push({ type, data: { tables, destination, failure } });
  };
  for (const result of served) {
    const { table } = result;
    const copy = copies.get(table) ?? {};
    if (result.failure) {
      const isNew = !hasFailed(copy) && hasFailed(afterFailure(copy, result.failure, now));
      if (isNew) addFailure('failure.started', table, result.failure);
      continue;
    }
    const { followed, verdict } = result;
    const { deliveries, rows, recoveries } = followed;
    if (deliveries > 0)
      events.push({ type: 'destination.updated', data: { table, destination, deliveries, rows } });
    for (const recovery of recoveries.filter(
      (each) => !copy.recoveries?.some((known) => known.table === each.table),
    ))
      events.push({ type: 'recovery.created', data: { table, destination, recovery } });
    if (hasFailed(copy)) addFailure('failure.ended', table, copy.failure!);
    if (verdict && isFault(verdict))
      events.push({
        type: 'verification.failed',
        data: { table, verification: verificationOf([{ ...verdict, destination }], undefined, now) },
      });
  }
  return events;
}
