// When a share with `include` looks for tables in its source, and what it does with those that it finds.
import { sameSettings } from '../settings/changes.ts';
import type { IncludedTables } from '../settings/included-tables.ts';
import type { Scope } from './scope.ts';
import type { ShareScheduler } from './share-scheduler.ts';
import type { InclusionStatus } from './status.ts';

/** A little under an hour, so that an hourly tick that comes a moment early still looks. */
const searchEveryMs = 59 * 60_000;

export interface SearchResult {
  /** All that are to be shared, and not only the new ones. */
  readonly tables: IncludedTables;
  readonly warnings: readonly string[];
}

/** Asks for a search on behalf of a ticket. */
export function wantSearch(scheduler: ShareScheduler, ticket = scheduler.clock): void {
  const { inclusion, share } = scheduler;
  scheduler.inclusion = share.include && { ...inclusion, due: Math.min(ticket, inclusion?.due ?? ticket) };
}

export function searchIfStale(scheduler: ShareScheduler, now: number): void {
  const { inclusion } = scheduler;
  if (!inclusion || inclusion.running !== undefined) return;
  if (now - (inclusion.searchedAt ?? -Infinity) >= searchEveryMs) wantSearch(scheduler);
}

/** The lowest ticket of a search that can start. One that was cut off, as by continuing as new, starts again. */
export function searchTicket(scheduler: ShareScheduler): number | undefined {
  const { due = Infinity, running = Infinity } = scheduler.inclusion ?? {};
  const ticket = Math.min(due, running);
  return ticket === Infinity || scheduler.isPaused({}) ? undefined : ticket;
}

export function awaitsSearch(scheduler: ShareScheduler, ticket: number, { table }: Scope): boolean {
  return table === undefined && (searchTicket(scheduler) ?? Infinity) <= ticket;
}

/** Has the tables that are not among `before` synced and served, as part of the requests from `ticket` on. */
export function syncAdded(scheduler: ShareScheduler, before: IncludedTables, ticket: number): void {
  const { included = {}, destinations, tables: settings } = scheduler.share;
  const tables = Object.keys(included).filter(
    (name) => !Object.hasOwn(before, name) || !sameSettings(before[name]?.settings, settings[name]),
  );
  if (tables.length === 0) return;
  for (const destination of [undefined, ...Object.keys(destinations)])
    scheduler.queueProbe({ destination, ticket, tables });
  const { recipients, clock } = scheduler;
  if (recipients)
    recipients.requests = [...recipients.requests, { firstTicket: ticket, ticket: clock, tables }];
}

export function inclusionStatus({ inclusion, share }: ShareScheduler): InclusionStatus | undefined {
  const { warnings = [], failure } = inclusion ?? {};
  return inclusion && { tables: Object.keys(share.included ?? {}).length, warnings, failure };
}
