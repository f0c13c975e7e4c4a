import { errorCodes, type Failure } from '../core/errors.ts';
import { firstLines } from '../core/first-lines.ts';
import type { Delivered } from '../core/outcomes.ts';
import { formatCount, formatDuration, formatSize } from '../core/quantities.ts';
import { describeVerdict, isFault, outcomeOf } from '../core/verification.ts';
import { describeRecipients, recipientWarnings } from '../scheduler/describe-recipients.ts';
import { describeHealth, reasonWords, type Health, type Reason } from '../scheduler/health.ts';
import { gravestFirst } from '../client/listing.ts';
import { describeScope } from '../scheduler/scope.ts';
import type { DestinationReport, Report, TableReport } from '../scheduler/status.ts';
import { tabulate, warningLine } from './output.ts';

export function describeDelivery({ rows, bytes, files, durationMs, bytesBilled }: Delivered): string {
  return `${formatCount(rows, 'row')}, ${formatSize(bytes)} in ${formatCount(files, 'file')}, ${formatDuration(durationMs)}${billed(bytesBilled)}`;
}

function billed(bytes?: number): string {
  return bytes === undefined ? '' : `, ${formatSize(bytes)} billed`;
}

const nothingNew = 'nothing new';

/** In a share with recipients. The others are summed up. */
const listedDestinations = 20;

/** What a sync did. Failures are left to `failuresIn`. */
export function reportLines(
  share: string,
  { tables, destinations, recipients, inclusion }: Report,
): string[] {
  const isCut = recipients !== undefined && destinations.length > listedDestinations;
  const shown = isCut ? gravestFirst(destinations).slice(0, listedDestinations) : destinations;
  const quiet = tables.filter((table) => !table.failure && tableNews(table) === nothingNew);
  const listed = tables.filter((table) => !table.failure && (quiet.length <= 20 || !quiet.includes(table)));
  const rows = [
    ...listed.map((table) => [
      `${share}/${table.name}`,
      table.version ? `version ${table.version}` : 'empty',
      tableNews(table),
    ]),
    ...shown.map((destination) => [
      describeScope(share, { destination: destination.name }),
      '',
      destinationNews(destination),
    ]),
  ];
  return [
    ...tabulate(rows),
    ...(quiet.length > 20 ? [`${share}: nothing new in ${formatCount(quiet.length, 'table')}`] : []),
    ...(isCut ? [`${share}: ${describeRest(gravestFirst(destinations).slice(listedDestinations))}`] : []),
    ...(recipients?.count ? [`${share}: ${describeRecipients(recipients)}`] : []),
    ...[...(inclusion?.warnings ?? []), ...recipientWarnings(recipients)].map((warning) =>
      warningLine(`${share}: ${warning}`),
    ),
    ...warningLines(tables),
    ...(isCut ? firstLines(warningLines(destinations), listedDestinations) : warningLines(destinations)),
    ...tables.flatMap(({ name: table, verification }) =>
      (verification?.details ?? []).filter(isFault).map((verdict) => {
        const copy = describeScope(share, { table, destination: verdict.destination });
        return warningLine(`${copy}: ${describeVerdict(verdict)}`);
      }),
    ),
  ];
}

function warningLines(parts: readonly (TableReport | DestinationReport)[]): string[] {
  return parts.flatMap(({ name, warnings }) => warnings.map((warning) => warningLine(`${name}: ${warning}`)));
}

function describeRest(destinations: readonly DestinationReport[]): string {
  const rows = destinations.reduce((sum, each) => sum + each.rows, 0);
  return `${formatCount(rows, 'row')} to ${formatCount(destinations.length, 'more destination')}, which --json lists`;
}

function tableNews({ delivered, paused, bytesBilled, health, verification }: TableReport): string {
  return [
    delivered
      ? `${delivered.kind}: ${describeDelivery(delivered)}`
      : !paused && nothingNew + billed(bytesBilled),
    verification && `verification ${outcomeOf(verification)}`,
    !health.upToDate && describeHealth(health),
  ]
    .filter(Boolean)
    .join('; ');
}

function destinationNews({ rows, diverted, health }: DestinationReport): string {
  const standing = describeCounted(health, { diverted });
  return rows > 0 ? `${formatCount(rows, 'row')}, ${standing}` : standing;
}

/** A destination's health, with how many tables are diverted, and how many are otherwise behind. */
export function describeCounted(health: Health, counts: Partial<Record<Reason, number>>): string {
  const words = health.reasons
    .filter((reason) => reason !== 'behind' || counts.behind || !counts.diverted)
    .map(
      (reason) => `${counts[reason] ? `${formatCount(counts[reason], 'table')} ` : ''}${reasonWords[reason]}`,
    );
  return words.join(', ') || describeHealth(health);
}

export function failuresIn(
  share: string,
  { tables, destinations, recipients, inclusion }: Report,
): { subject: string; failure: Failure }[] {
  return [
    ...(inclusion?.failure ? [{ subject: `"include" of ${share}`, failure: inclusion.failure }] : []),
    ...tables.flatMap(({ name, failure, paused }) =>
      failure && !paused ? { subject: `${share}/${name}`, failure } : [],
    ),
    ...(recipients?.failures ?? []).map(({ table, failure }) => ({
      subject: describeScope(share, { table, destination: 'recipients' }),
      failure,
    })),
    ...destinations.flatMap(({ name, failures }) =>
      failures.map(({ table, failure }) => ({
        subject: describeScope(share, { table, destination: name }),
        failure,
      })),
    ),
  ];
}

/** 2 where nothing but the configuration was at fault. */
export function exitCodeOf(failures: readonly { failure: Failure }[]): number {
  return failures.length === 0
    ? 0
    : Math.min(...new Set(failures.map(({ failure }) => errorCodes[failure.code].exitCode)));
}
