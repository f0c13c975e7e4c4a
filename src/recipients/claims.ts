// Hands the work that is due to tasks, each of which serves a batch of recipients.
import { randomUUID } from 'node:crypto';
import type { Failure } from '../core/errors.ts';
import type { FailedTask } from '../scheduler/recipient-work.ts';
import { afterFailure, hasFailed } from './backoff.ts';
import type { RecipientFacts } from './copy-facts.ts';
import { withWork, type ProgressDraft } from './progress-draft.ts';
import type { Copy } from './progress.ts';

/** How many recipients a task serves at a time, and how many it is given. */
export const batch = { atOnce: 8, size: 100 };

/**
 * How many tasks each kind of work may have. They do not share, so that no number of backfills or of recipients that
 * are down delays an increment. A task's id starts with its kind.
 */
const mostTasks = { increment: 8, whole: 4, retry: 2 };

type Kind = keyof typeof mostTasks;

/** Of one kind, only so many tasks may still have recipients that wait. The others are held up by their last few. */
const mostBusy = 2;
/** Each start carries the share's settings, and Temporal limits what a workflow may send at once. */
const mostStarts = 4;

/** Puts back what is claimed by tasks that have ended. */
export function releaseClaims(
  draft: ProgressDraft,
  running: readonly string[],
  failed: readonly FailedTask[],
  now: number,
): void {
  const hasEnded = (copy: Copy): boolean =>
    copy.running !== undefined && !running.includes(copy.running.task);
  for (const [name, { copies }] of draft.recipients) {
    if (!copies.some(hasEnded)) continue;
    draft.changeCopies(name, (copy) => {
      if (!hasEnded(copy)) return copy;
      const failure = failed.find(({ id }) => id === copy.running?.task)?.failure;
      return failure ? failedCopy(copy, failure, now) : released(copy);
    });
  }
}

/** The copy with its running work due again. */
export function released({ running, due, ...copy }: Copy): Copy {
  return [running, due].reduce((next: Copy, work) => (work ? withWork(next, work) : next), copy);
}

/** The copy with its work due again after a delay. It counts as behind, even if it was only being looked at. */
export function failedCopy(copy: Copy, failure: Failure, now: number): Copy {
  const next = { ...released(copy), ...afterFailure(copy, failure, now) };
  const verdict = next.due?.verify && hasFailed(next) ? ({ kind: 'failed', failure } as const) : copy.verdict;
  return { ...next, verdict, due: next.due && { ...next.due, since: next.due.since ?? now } };
}

/** Claims what may be served now, and gives the ids of the tasks to start. */
export function claimWork(facts: RecipientFacts, running: readonly string[], now: number): string[] {
  const { draft } = facts;
  const isReady = (name: string, table: string, { due, running, retryAt = 0 }: Copy): boolean =>
    due !== undefined && !running && retryAt <= now && facts.mayServe(name, table);
  const waiting: Record<Kind, { name: string; clock: number }[]> = { increment: [], whole: [], retry: [] };
  const sizes = claimCounts(draft);
  for (const [name, { copies, checkedAt }] of draft.recipients) {
    if (!copies.some(({ due }) => due)) continue;
    const ready = [...draft.copiesOf(name)].flatMap(([table, copy]) =>
      isReady(name, table, copy) ? copy : [],
    );
    const clock = Math.min(...ready.map(({ due }) => due!.clock));
    if (ready.length > 0) waiting[kindOf(ready, checkedAt)].push({ name, clock });
  }

  const started: string[] = [];
  for (const kind of Object.keys(mostTasks) as Kind[]) {
    const queue = waiting[kind].sort((a, b) => a.clock - b.clock);
    const own = running.flatMap((id) => (id.startsWith(kind) ? (sizes.get(id) ?? 0) : []));
    const hasRoom = (): boolean =>
      own.length < mostTasks[kind] &&
      own.filter((size) => size > batch.atOnce).length < mostBusy &&
      started.length < mostStarts;
    while (queue.length > 0 && hasRoom()) {
      const [task, names] = [`${kind}-${randomUUID()}`, queue.splice(0, batch.size)];
      for (const { name } of names)
        draft.changeCopies(name, (copy, table) =>
          isReady(name, table, copy) ? { ...copy, due: undefined, running: { ...copy.due!, task } } : copy,
        );
      started.push(task);
      own.push(names.length);
    }
  }
  return started;
}

/** By task: how many recipients it has yet to finish with. */
export function claimCounts({ recipients }: ProgressDraft): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { copies } of recipients.values())
    for (const task of new Set(copies.flatMap(({ running }) => running?.task ?? [])))
      counts.set(task, (counts.get(task) ?? 0) + 1);
  return counts;
}

function kindOf(copies: readonly Copy[], checkedAt: number | undefined): Kind {
  if (copies.every(({ tries }) => tries)) return 'retry';
  const isIncrement = ({ due }: Copy): boolean => due?.since !== undefined && !due.backfill && !due.verify;
  return checkedAt !== undefined && copies.some(isIncrement) ? 'increment' : 'whole';
}
