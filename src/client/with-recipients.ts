// Completes what a share's workflow answers with what its store says of its recipients.
import type { Failure } from '../core/errors.ts';
import { withVerdicts } from '../core/verification.ts';
import type { Progress } from '../recipients/progress.ts';
import { withRecipientReports } from '../recipients/recipient-report.ts';
import { recipientStatus, summedUp } from '../recipients/recipient-status.ts';
import { Standings } from '../recipients/standings.ts';
import { verifiedTables, withStandingFaults } from '../recipients/verdicts.ts';
import { combinedHealth, healthOf } from '../scheduler/health.ts';
import { maxListedTables } from '../scheduler/share-status.ts';
import type { RecipientsStatus, Report, ShareStatus } from '../scheduler/status.ts';
import { isWhole, pageOf, type Listing } from './listing.ts';

/** Why there are no standings: the store failed, or this client has no config file to find it by. */
export interface Unread {
  readonly failure: Failure;
  readonly hasConfig: boolean;
}

const usualLimit = 50;

/** A share that has no recipients lists all its destinations, in the order of its settings, unless asked otherwise. */
export function statusPage(status: ShareStatus, wanted: Listing): ShareStatus {
  if (isWhole(wanted)) return status;
  const { listed, page } = pageOf(status.destinations, wanted);
  return { ...status, destinations: listed, page };
}

export function statusWithRecipients(
  status: ShareStatus,
  summary: RecipientsStatus,
  standings: Standings | Unread,
  wanted: Listing,
): ShareStatus {
  const { limit = usualLimit } = wanted;
  if (!(standings instanceof Standings)) {
    const recipients = unlisted(summary, standings);
    const health = combinedHealth([status.health, recipients.health]);
    return statusPage({ ...status, health, recipients }, wanted);
  }
  const tables = withStandingFaults(status.tables, standings);
  const recipients = summedUp(standings, summary);
  const own = standings.names.map((name) => ({ name, health: standings.of(name).health }));
  const { listed, page } = pageOf([...status.destinations, ...own], { ...wanted, limit });
  const lanes = new Map(status.destinations.map((lane) => [lane.name, lane]));
  const mostTables = Math.ceil(maxListedTables / listed.length);
  const counts = standings.scope.destination === undefined || own.length > 0;
  const parts = [...tables, ...status.destinations, ...(counts ? [recipients] : [])];
  return {
    ...status,
    health: combinedHealth(parts.map(({ health }) => health)),
    tables,
    destinations: listed.map(({ name }) => lanes.get(name) ?? recipientStatus(standings, name, mostTables)),
    recipients,
    page,
  };
}

/** `before` is the progress from before the request, and `status` the workflow's, of all tables, from after it. */
export function reportWithRecipients(
  report: Report,
  isVerification: boolean,
  standings: Standings | Unread,
  status: ShareStatus,
  before?: Progress,
): Report {
  if (standings instanceof Standings) {
    const tables = isVerification ? verifiedTables(report.tables, standings, status) : report.tables;
    return withRecipientReports({ ...report, tables }, standings, status, before);
  }
  const unknown = { kind: 'uncompared', reason: "its recipients' verdicts could not be read" } as const;
  const tables = report.tables.map((table) =>
    isVerification
      ? { ...table, verification: withVerdicts(table.verification, [unknown], Date.now()) }
      : table,
  );
  return { ...report, tables, recipients: report.recipients && unlisted(report.recipients, standings) };
}

function unlisted(summary: RecipientsStatus, { failure, hasConfig }: Unread): RecipientsStatus {
  if (!hasConfig) return { ...summary, unlisted: failure };
  return {
    ...summary,
    health: combinedHealth([summary.health, healthOf({ failed: true }, Date.now())]),
    failures: [{ failure }, ...summary.failures.filter((each) => each.failure.message !== failure.message)],
    unlisted: failure,
  };
}
