import { condition, isCancellation } from '@temporalio/workflow';
import type { Failure } from '../core/errors.ts';
import { takeSettings } from '../scheduler/configure.ts';
import { searchTicket, syncAdded, type SearchResult } from '../scheduler/inclusion.ts';
import type { ShareScheduler } from '../scheduler/share-scheduler.ts';
import { sameSettings } from '../settings/changes.ts';
import { includedIn, withIncluded } from '../settings/included-tables.ts';
import { fewTriesActivities } from './activities.ts';
import { failureIn } from './failures.ts';
import type { Tasks } from './tasks.ts';

/** Looks for the tables that `include` means. The share's other tables do not wait for it. */
export class TableFinder {
  constructor(
    private readonly scheduler: ShareScheduler,
    private readonly tasks: Tasks,
  ) {}

  steps(): (() => void)[] {
    const ticket = this.tasks.has('find-tables') ? undefined : searchTicket(this.scheduler);
    return ticket === undefined ? [] : [() => this.tasks.start(() => this.search(ticket), 'find-tables')];
  }

  private async search(ticket: number): Promise<void> {
    const { scheduler } = this;
    const { settings: share, revision } = scheduler;
    const [before, startedAt] = [includedIn(share), Date.now()];
    scheduler.inclusion = { ...scheduler.inclusion, due: undefined, running: ticket };
    let failure: Failure | undefined;
    const { tables, warnings } = await fewTriesActivities
      .findTables({ share })
      .catch((error: unknown): SearchResult => {
        if (isCancellation(error)) throw error;
        failure = failureIn(error);
        return { tables: before, warnings: [] };
      });
    const settings = withIncluded(share, tables);
    const isChanged = !sameSettings(settings, share);
    // Both tidy the store by the tables that they were given.
    if (isChanged) await condition(() => !this.tasks.has('record') && !scheduler.probing.has(undefined));
    // After an edit it starts again, under the same ticket.
    if (scheduler.revision !== revision) return;

    const { due } = scheduler.inclusion;
    scheduler.inclusion = { due, warnings, failure, searchedAt: failure ? undefined : startedAt };
    if (!isChanged) return;
    // The revision stays, as this is no edit and must not make one stale.
    takeSettings(scheduler, settings, Date.now());
    scheduler.recorded &&= 0;
    syncAdded(scheduler, before, ticket);
  }
}
