import type { LaneProgress } from '../client/share-client.ts';
import { formatCount, formatDuration, formatSize } from '../core/quantities.ts';
import { describeAudit } from '../scheduler/describe-audit.ts';
import { describeRecipients, recipientWarnings } from '../scheduler/describe-recipients.ts';
import { retentionWarning, walWarning } from '../scheduler/describe-source.ts';
import { describeHealth, isFixedByNextSync, type Health } from '../scheduler/health.ts';
import type { DestinationStatus, LaneStatus, ShareStatus, TableStatus } from '../scheduler/status.ts';
import { groupFailures, paint, tabulate, visible, warningLine } from './output.ts';
import { describeProgress } from './progress.ts';
import { describeCounted, describeDelivery } from './report-lines.ts';

interface Row {
  readonly health: Health;
  readonly cells: readonly string[];
}

/** The most tables that are listed under each destination. */
const listedTables = 10;

export function statusLines(status: ShareStatus, progress: readonly LaneProgress[], now: number): string[] {
  const { name, health, schedule, nextTickAt, revision, tables, destinations } = status;
  const next =
    nextTickAt &&
    (Date.parse(nextTickAt) > now ? `next in ${formatDuration(Date.parse(nextTickAt) - now)}` : 'due now');
  const facts = [
    status.paused && 'paused',
    `schedule ${schedule}`,
    next,
    `revision ${revision}`,
    walHeld(status, now),
    status.inclusion?.tables && `${formatCount(status.inclusion.tables, 'table')} included`,
  ].filter(Boolean);
  const trouble = health.upToDate ? '' : `; copies: ${paint(toneOf(health), describeHealth(health))}`;
  const doing = (table: string): LaneProgress | undefined =>
    progress.find((lane) => lane.table === table && !lane.destination);
  const sections = [
    section(
      ['TABLE', 'STATE', 'METHOD', 'VERSION', 'CURSOR', 'LAST DELIVERY'],
      tables.map((table) => tableRow(table, doing(table.name), now)),
    ),
    section(
      ['DESTINATION', 'STATE', 'POSITION'],
      destinations.flatMap((destination) => destinationRows(destination, progress, now)),
    ),
    pageLines(status),
    notes(status, now),
  ];
  return [
    `${paint('bold', visible(name))}  ${facts.join(', ')}${trouble}`,
    ...sections.flat().map((line) => `  ${line}`),
  ];
}

function pageLines({ destinations, page, recipients }: ShareStatus): string[] {
  const next = page?.next && `; for more, name the share and add --cursor ${page.next}`;
  return [
    page &&
      destinations.length < page.total &&
      `${destinations.length} of ${formatCount(page.total, 'destination')} listed${next ?? ''}`,
    recipients && recipients.count > 0 && describeRecipients(recipients),
  ].flatMap((line) => (line ? visible(line) : []));
}

function walHeld({ wal }: ShareStatus, now: number): string | undefined {
  const { heldBytes, limitBytes = 0, checkedAt } = wal ?? {};
  if (checkedAt === undefined) return undefined;
  const held =
    heldBytes === undefined
      ? 'no replication slot'
      : `WAL held ${formatSize(heldBytes)} of ${formatSize(limitBytes)}`;
  return `${held} ${since(checkedAt, now)} ago`;
}

function section(header: string[], rows: Row[]): string[] {
  if (rows.length === 0) return [];
  return tabulate([header, ...rows.map(({ cells }) => cells)], (cell, row, column) => {
    const health = rows[row - 1]?.health;
    if (!health) return paint('dim', cell);
    return column === 1 ? paint(toneOf(health), cell) : cell;
  });
}

function toneOf({ upToDate, reasons }: Health): 'green' | 'red' | 'bold' | 'yellow' {
  if (upToDate) return 'green';
  if (reasons.includes('failed')) return 'red';
  return reasons.every(isFixedByNextSync) ? 'bold' : 'yellow';
}

function tableRow(table: TableStatus, progress: LaneProgress | undefined, now: number): Row {
  const { name, health, method, version, cursor, deliveredAt, lastDelivery, audit } = table;
  const delivery = [
    deliveredAt && `${since(deliveredAt, now)} ago`,
    lastDelivery && describeDelivery(lastDelivery),
  ];
  const last = progress ? describeProgress(progress) : delivery.filter(Boolean).join(': ');
  const audited =
    audit && [`audited ${since(audit.at, now)} ago`, describeAudit(audit)].filter(Boolean).join(': ');
  const news = [last || '-', audited].filter(Boolean).join('; ');
  return {
    health,
    cells: [name, stateOf(table), method, String(version ?? '-'), cursor?.join(', ') ?? '-', news],
  };
}

/** Only a table that is up to date is called idle. */
function stateOf({ state, health }: LaneStatus): string {
  if (state !== 'running' && state !== 'queued') return health.upToDate ? state : describeHealth(health);
  const reasons = health.reasons.filter((reason) => !isFixedByNextSync(reason));
  return reasons.length > 0 ? `${state}, ${describeHealth({ reasons })}` : state;
}

/** A row for the destination, and one for each of its tables that the next sync will not bring up to date. */
function destinationRows(
  { name, state, health, tables, tablesBehind, tablesDiverted, checkedAt }: DestinationStatus,
  progress: readonly LaneProgress[],
  now: number,
): Row[] {
  const running = progress
    .filter((lane) => lane.destination === name)
    .map((lane) => `${lane.table}: ${describeProgress(lane)}`);
  const words = describeCounted(health, { diverted: tablesDiverted, behind: tablesBehind - tablesDiverted });
  const summary =
    health.upToDate && checkedAt ? `${words} ${since(checkedAt, now)} ago` : withLag(words, health, now);
  const ailing = tables.filter((table) => !table.health.reasons.every(isFixedByNextSync));
  return [
    { health, cells: [name, state, [summary, ...running.slice(0, 2)].join('; ')] },
    ...ailing.slice(0, listedTables).map((table) => ({
      health: table.health,
      cells: [`  ${table.name}`, table.state, withLag(describeHealth(table.health), table.health, now)],
    })),
  ];
}

function withLag(words: string, health: Health, now: number): string {
  return health.since ? `${words}, lag ${since(health.since, now)}` : words;
}

function notes(status: ShareStatus, now: number): string[] {
  const { tables, destinations, refusal, wal, recipients, inclusion } = status;
  const destinationTables = destinations.flatMap((destination) =>
    destination.tables.map((table) => ({ ...table, name: `${table.name} → ${destination.name}` })),
  );
  const parts = [...tables, ...destinations, ...destinationTables];
  const common = (recipients?.failures ?? []).map(({ table, failure }) => ({
    name: table === undefined ? 'recipients' : `${table} → recipients`,
    failure,
  }));
  const failures = [{ name: 'include', failure: inclusion?.failure }, ...common, ...parts].flatMap(
    ({ name, failure }) => (failure ? { subject: name, failure } : []),
  );
  const retries = parts.flatMap(({ name, failure, retrying }) =>
    retrying && retrying.message !== failure?.message ? { subject: name, failure: retrying } : [],
  );
  const warnings = [
    refusal,
    ...(inclusion?.warnings ?? []),
    ...recipientWarnings(recipients),
    walWarning(wal),
    ...groupFailures(retries).map(({ subject, failure }) => `${subject}: trying again: ${failure.message}`),
    ...[...tables, ...destinationTables].flatMap(({ name, warnings: own }) =>
      own.map((warning) => `${name}: ${warning}`),
    ),
    ...tables.map((table) => {
      const warning = retentionWarning(table, now);
      return warning && `${table.name}: ${warning}`;
    }),
    ...destinationTables.flatMap(({ name, recoveries }) =>
      recoveries.map(
        ({ table, rows, reasons }) =>
          `${name}: ${formatCount(rows, 'row')} in the recovery table ${table}: ${reasons.join('; ')}`,
      ),
    ),
  ];
  return [
    ...groupFailures(failures).flatMap(({ subject, failure }) => [
      `${paint('red', 'error')} ${visible(`${subject}: ${failure.message}`)}`,
      `      ${visible(failure.hint)}`,
    ]),
    ...warnings.flatMap((warning) => (warning ? warningLine(warning) : [])),
  ];
}

function since(time: string, now: number): string {
  return formatDuration(Math.max(1000, now - Date.parse(time)));
}
