// What became of a request for a share's recipients.
import type { DestinationReport, RecipientsStatus, Report, ShareStatus } from '../scheduler/status.ts';
import { heldBackWarnings } from '../scheduler/share-status.ts';
import { ancestorsOf } from '../settings/tenancy.ts';
import type { Progress } from './progress.ts';
import { isDiverted, summedUp } from './recipient-status.ts';
import type { Standings } from './standings.ts';

/**
 * Adds the recipients that took rows since `before`, have trouble, or were named. `status` is of all tables, as a
 * table's parents may lie outside the scope.
 */
export function withRecipientReports(
  report: Report,
  standings: Standings,
  status: ShareStatus,
  before: Progress | undefined,
): Report {
  const isNamed = standings.scope.destination !== undefined;
  const own = standings.names
    .map((name) => recipientReport(standings, name, before))
    .filter(({ rows, health, warnings }) => isNamed || rows > 0 || !health.upToDate || warnings.length > 0);
  const summary = status.recipients && summedUp(standings, status.recipients);
  return {
    ...report,
    destinations: [...report.destinations, ...own],
    recipients: summary && { ...summary, failures: failuresOf(summary, standings, status) },
  };
}

function recipientReport(standings: Standings, name: string, before?: Progress): DestinationReport {
  const { facts, scope } = standings;
  const { health, copies } = standings.of(name);
  const rows = facts.draft.recipients.get(name)?.rows ?? 0;
  const earlier = before ? (before.recipients[name]?.rows ?? 0) : rows;
  return {
    name,
    health,
    rows: Math.max(0, rows - earlier),
    paused: facts.isPaused({ ...scope, destination: name }),
    diverted: copies.filter(isDiverted).length,
    failures: copies.flatMap(({ status: { name: table, failure, state } }) =>
      failure && state !== 'paused' ? { table, failure } : [],
    ),
    warnings: copies.flatMap(({ copy, status }) => [
      ...(copy.warnings ?? []),
      ...heldBackWarnings(copy).map((text) => `${status.name}: ${text}`),
    ]),
  };
}

/** Tenants cannot be given a table whose parent has failed, any more than one that cannot be split. */
function failuresOf(
  { failures, awaitingParents }: RecipientsStatus,
  { facts }: Standings,
  { tables }: ShareStatus,
): RecipientsStatus['failures'] {
  const inherited = awaitingParents.flatMap((table) => {
    const ancestors = ancestorsOf(facts.draft.roster.share, table);
    const { failure } =
      tables.find(({ name, failure, state }) => failure && state !== 'paused' && ancestors.includes(name)) ??
      {};
    return failure ? { table, failure } : [];
  });
  return [...failures, ...inherited].filter(({ table }) => table === undefined || !facts.isPaused({ table }));
}
