// A share's side of serving its recipients, whose own state is in its store.
import { sameSettings } from '../settings/changes.ts';
import type { RecipientRequest, RecipientsState } from './recipient-work.ts';
import type { Scope } from './scope.ts';
import type { ShareScheduler } from './share-scheduler.ts';

/** The share may have recipients, or has others than it knew. */
export function rosterHasChanged(scheduler: ShareScheduler): RecipientsState {
  scheduler.recipients ??= { isDue: true, requests: [], running: [], failed: [] };
  return Object.assign(scheduler.recipients, { isDue: true, isSummaryCurrent: undefined });
}

/** A probe has found recipients in the store, as after Temporal's database was lost. Its request waits for them too. */
export function discoverRecipients(scheduler: ShareScheduler, ticket: number): void {
  rosterHasChanged(scheduler).requests = [{ firstTicket: ticket, ticket: scheduler.clock }];
}

/** A scope without its destination, where that can only be a recipient. The workflow does not know their names. */
export function knownPart(scheduler: ShareScheduler, scope: Scope): Scope {
  const { table, destination } = scope;
  return scheduler.recipients && !scheduler.has({ destination }) ? { table } : scope;
}

/** Gives the ticket back. */
export function requestOfRecipients(
  scheduler: ShareScheduler,
  { table, destination }: Scope,
  ticket: number,
  wanted: Pick<RecipientRequest, 'backfill' | 'verify'> = {},
): number {
  const state = scheduler.recipients;
  if (!state || (destination !== undefined && scheduler.has({ destination }))) return ticket;
  const request = {
    firstTicket: ticket,
    ticket,
    tables: table === undefined ? table : [table],
    destination,
    ...wanted,
  };
  const last = state.requests.at(-1);
  const isSameWork = (other: RecipientRequest): boolean =>
    sameSettings(
      [other.destination, other.backfill, other.verify],
      [destination, wanted.backfill, wanted.verify],
    );
  if (
    last?.ticket === ticket &&
    last.tables &&
    table !== undefined &&
    last.takenAt === undefined &&
    isSameWork(last)
  ) {
    state.requests = state.requests.with(-1, { ...last, tables: [...last.tables, table] });
    return ticket;
  }
  // However often it is asked for, the same work is waited for only twice.
  const [, second] = state.requests.filter(
    (other) => isSameWork(other) && sameSettings(other.tables, request.tables),
  );
  state.requests = [
    ...state.requests.filter((other) => other !== second),
    { ...request, firstTicket: second?.firstTicket ?? ticket },
  ];
  return ticket;
}

export function awaitsRecipients({ recipients }: ShareScheduler, ticket: number): boolean {
  return (
    recipients?.requests.some((request) => request.firstTicket <= ticket && ticket <= request.ticket) ?? false
  );
}
