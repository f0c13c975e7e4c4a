import { condition } from '@temporalio/workflow';
import { scheduleActivities } from './activities.ts';

interface Recurring {
  /** The next time, in epoch milliseconds. It may change while it is waited for. */
  readonly dueAt: () => number | undefined;
  readonly needsLongRunningWorker: boolean;
  readonly act: (now: number) => void | Promise<void>;
}

/** Acts each time that the time comes, for as long as the workflow runs. */
export async function whenDue({ dueAt, needsLongRunningWorker, act }: Recurring): Promise<void> {
  for (;;) {
    const due = dueAt();
    if (due === undefined) await condition(() => dueAt() !== due);
    else if (due > Date.now()) await condition(() => dueAt() !== due, due - Date.now());
    else {
      if (needsLongRunningWorker) await scheduleActivities.awaitWorker();
      const acting = (dueAt() ?? Infinity) <= Date.now() ? act(Date.now()) : undefined;
      // Awaiting nothing would still change the order of a workflow's steps.
      if (acting) await acting;
    }
  }
}
