import { isCancellation } from '@temporalio/workflow';
import { recordRemoval, type Removal } from '../scheduler/removals.ts';
import type { ShareScheduler } from '../scheduler/share-scheduler.ts';
import { fewTriesActivities } from './activities.ts';
import { failureIn } from './failures.ts';
import type { Tasks } from './tasks.ts';

/** Removes the versions that `keepVersions` no longer keeps, with one activity at a time. */
export class VersionRemover {
  constructor(
    private readonly scheduler: ShareScheduler,
    private readonly tasks: Tasks,
  ) {}

  steps(): (() => void)[] {
    const isDue = this.scheduler.removals.size > 0 && !this.tasks.has('remove');
    return isDue ? [() => this.tasks.start(() => this.remove(), 'remove')] : [];
  }

  private async remove(): Promise<void> {
    const { scheduler } = this;
    const { settings: share, clock } = scheduler;
    for (const table of scheduler.removals.keys())
      if (!scheduler.mayRun({ table })) scheduler.removals.delete(table);
    const tables = [...scheduler.removals.keys()];
    const removals = await fewTriesActivities
      .removeVersions({ share, tables })
      .catch((error: unknown): Removal[] => {
        if (isCancellation(error)) throw error;
        return tables.map(() => ({ failure: failureIn(error) }));
      });
    removals.forEach((removal, index) => recordRemoval(scheduler, tables[index] ?? '', removal, clock));
  }
}
