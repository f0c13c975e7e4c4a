// Prometheus's text format, version 0.0.4.
import { counters, type Labels, type Sample } from '../../activities/counters.ts';
import { hasPassed } from '../../core/verification.ts';
import { reasonNames, type Health } from '../../scheduler/health.ts';
import type { DestinationStatus, TableStatus } from '../../scheduler/status.ts';
import type { ShareAnswer } from './status-cache.ts';

export const contentType = 'text/plain; version=0.0.4; charset=utf-8';

/** A gauge has no sample where its value is undefined. */
type Gauges<Subject> = Record<
  string,
  readonly [help: string, value: (subject: Subject, now: number) => number | boolean | undefined]
>;

const unanswered = { health: { upToDate: false, reasons: [] } };

const shareGauges: Gauges<ShareAnswer> = {
  share_up: ['1 if the share answered, and lately.', ({ status }) => status !== undefined],
  share_status_age_seconds: [
    'Since the share was last asked: the age of all its gauges.',
    ({ askedAt }, now) => askedAt && (now - askedAt) / 1000,
  ],
  recipients: ['How many recipients the share has.', ({ status }) => status?.recipients?.count],
  share_paused: ['1 while the share is paused.', ({ status }) => status?.paused],
  share_wal_held_bytes: [
    "The WAL that the source keeps for the share's replication slot, when it was last looked at.",
    ({ status }) => (status?.wal?.checkedAt === undefined ? undefined : (status.wal.heldBytes ?? 0)),
  ],
  share_wal_limit_bytes: [
    'Past this much WAL, the slot is given up.',
    ({ status }) => status?.wal?.limitBytes,
  ],
  share_wal_age_seconds: [
    'Since the slot was last looked at.',
    ({ status }, now) => age(status?.wal?.checkedAt, now),
  ],
};

const tableGauges: Gauges<TableStatus> = {
  table_lag_seconds: [
    'Since the folder was last known to equal the source.',
    ({ checkedAt, health }, now) => age(checkedAt ?? health.since, now),
  ],
  table_delivery_age_seconds: ['Since the last delivery.', ({ deliveredAt }, now) => age(deliveredAt, now)],
  table_failed: [
    '1 while the last try at the table has failed.',
    ({ health }) => health.reasons.includes('failed'),
  ],
  table_late: [
    '1 while the table is later than its freshness.',
    ({ health }) => health.reasons.includes('late'),
  ],
  table_verified: [
    '1 if the last verification passed.',
    ({ verification }) => verification && hasPassed(verification),
  ],
};

const destinationGauges: Gauges<DestinationStatus> = {
  destination_lag_seconds: [
    'The longest since a table that is not up to date was last known to be right.',
    ({ health }, now) => age(health.since, now) ?? 0,
  ],
  destination_tables_behind: ['Tables that are behind their folder.', ({ tablesBehind }) => tablesBehind],
  destination_failed: [
    '1 while the destination or one of its tables has failed.',
    ({ health }) => health.reasons.includes('failed'),
  ],
};

export function metricsText(shares: readonly ShareAnswer[], now: number): string {
  return [
    ...family('deliveries_total', 'counter', "Deliveries to shares' folders.", counters.deliveries.samples),
    ...family('delivered_rows_total', 'counter', 'Rows in those deliveries.', counters.rows.samples),
    ...family('delivered_bytes_total', 'counter', 'Bytes in those deliveries.', counters.bytes.samples),
    ...family(
      'billed_bytes_total',
      'counter',
      'Bytes that syncs were billed for.',
      counters.bytesBilled.samples,
    ),
    ...family(
      'destination_rows_total',
      'counter',
      'Rows taken to destinations.',
      counters.destinationRows.samples,
    ),
    ...family('errors_total', 'counter', 'Failed attempts, retried or not.', counters.errors.samples),
    ...gaugeLines(shares, now),
    '',
  ].join('\n');
}

/** One share's gauges, without the worker's counters. */
export function shareMetricsText(share: ShareAnswer, now: number): string {
  const { total, next } = share.status?.page ?? {};
  const matching: Sample[] = total === undefined ? [] : [[{ share: share.name }, total]];
  return [
    ...gaugeLines([share], now),
    ...family('destinations_matching', 'gauge', 'Destinations that match, on all pages.', matching),
    ...(next === undefined ? [] : [`# The next page: cursor=${encodeURIComponent(next)}`]),
    '',
  ].join('\n');
}

function gaugeLines(shares: readonly ShareAnswer[], now: number): string[] {
  const gauges = <Subject>(
    table: Gauges<Subject>,
    subjects: readonly (readonly [Labels, Subject])[],
  ): string[] =>
    Object.entries(table).flatMap(([name, [help, valueOf]]) => {
      const samples = subjects.flatMap(([labels, subject]): Sample[] => {
        const value = valueOf(subject, now);
        return value === undefined ? [] : [[labels, Number(value)]];
      });
      return family(name, 'gauge', help, samples);
    });
  const tables = shares.flatMap(({ name: share, status }) =>
    (status?.tables ?? []).map((table) => [{ share, table: table.name }, table] as const),
  );
  const destinations = shares.flatMap(({ name: share, status }) =>
    (status?.destinations ?? []).map((each) => [{ share, destination: each.name }, each] as const),
  );
  const recipientReasons = shares.flatMap(({ name: share, status }) => {
    const counts = status?.recipients?.reasons;
    return counts ? reasonNames.map((reason): Sample => [{ share, reason }, counts[reason] ?? 0]) : [];
  });
  return [
    ...gauges(
      shareGauges,
      shares.map((share) => [{ share: share.name }, share]),
    ),
    ...gauges(tableGauges, tables),
    ...gauges(destinationGauges, destinations),
    ...healthFamilies(
      'share',
      shares.map(({ name, status }) => [{ share: name }, status ?? unanswered]),
    ),
    ...healthFamilies('table', tables),
    ...healthFamilies('destination', destinations),
    ...family('recipients_trouble', 'gauge', 'How many recipients each reason holds for.', recipientReasons),
  ];
}

function healthFamilies(
  kind: string,
  subjects: readonly (readonly [Labels, { health: Health }])[],
): string[] {
  const upToDate = subjects.map(([labels, { health }]): Sample => [labels, Number(health.upToDate)]);
  const reasons = subjects.flatMap(([labels, { health }]) =>
    health.reasons.map((reason): Sample => [{ ...labels, reason }, 1]),
  );
  return [
    ...family(`${kind}_up_to_date`, 'gauge', `1 while the ${kind} is up to date.`, upToDate),
    ...family(`${kind}_trouble`, 'gauge', `1 for each reason that the ${kind} is not up to date.`, reasons),
  ];
}

function family(name: string, type: 'counter' | 'gauge', help: string, samples: readonly Sample[]): string[] {
  const lines = samples.map(([labels, value]) => {
    const pairs = Object.entries(labels).map(([label, text]) => `${label}="${escaped(text)}"`);
    return `luge_${name}{${pairs.join(',')}} ${value}`;
  });
  return [`# HELP luge_${name} ${help}`, `# TYPE luge_${name} ${type}`, ...lines];
}

function escaped(text: string): string {
  return text.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n');
}

function age(time: string | undefined, now: number): number | undefined {
  return time === undefined ? undefined : Math.max(0, now - Date.parse(time)) / 1000;
}
