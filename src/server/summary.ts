// A share's status, boiled down to what a person looks for first.
import { formatCount } from '../core/quantities.ts';
import { recipientWarnings } from '../scheduler/describe-recipients.ts';
import { isFixedByNextSync } from '../scheduler/health.ts';
import type { Scope } from '../scheduler/scope.ts';
import type { FollowerStatus, LaneStatus, ShareStatus } from '../scheduler/status.ts';
import { shareWorkflowId } from '../scheduler/workflow-ids.ts';
import type { Summary, Trouble } from './schemas/status.ts';

const listedTroubles = 20;

export function summarize(status: ShareStatus): Summary {
  const { paused, schedule, nextTickAt, tables, destinations, recipients, page } = status;
  const troubles = troublesOf(status);
  const checks = tables.map(({ checkedAt }) => checkedAt);
  return {
    health: headline(status, troubles),
    copies: status.health,
    paused,
    schedule,
    nextTickAt,
    tables: tables.length,
    freshAsOf: checks.includes(undefined) ? undefined : inOrder([...checks, status.health.since])[0],
    deliveredAt: inOrder(tables.map(({ deliveredAt }) => deliveredAt)).at(-1),
    destinations: destinations.map(({ tables: _, ...destination }) => ({
      ...destination,
      behindSince: destination.tablesBehind > 0 ? destination.health.since : undefined,
    })),
    recipients,
    page,
    troubles,
  };
}

/** The share's health in one word. Any trouble makes it a warning, even if every copy is up to date. */
function headline(
  { paused, health, tables, destinations }: ShareStatus,
  troubles: Trouble[],
): Summary['health'] {
  if (paused) return 'paused';
  if (health.reasons.includes('failed')) return 'failing';
  if (troubles.length > 0 || !health.reasons.every(isFixedByNextSync)) return 'warning';
  if ([...tables, ...destinations].some(({ state }) => state === 'running' || state === 'queued'))
    return 'syncing';
  return health.upToDate ? 'healthy' : 'waiting';
}

/** Errors first. What many tables have in common, such as a wrong password, is told once. */
export function troublesOf({
  name,
  refusal,
  tables,
  destinations,
  recipients,
  inclusion,
}: ShareStatus): Trouble[] {
  const of = (lane: Partial<LaneStatus & FollowerStatus>, scope: Scope): Trouble[] => {
    const { failure, retrying, warnings = [], recoveries = [], workflowId = shareWorkflowId(name) } = lane;
    const notes = [
      ...(retrying && retrying.message !== failure?.message ? [`Trying again: ${retrying.message}`] : []),
      ...warnings,
      ...recoveries.map(
        ({ rows, table }) => `The recovery table ${table} holds ${formatCount(rows, 'row')}.`,
      ),
    ];
    return [
      ...(failure ? [{ level: 'error' as const, message: failure.message, hint: failure.hint }] : []),
      ...notes.map((message) => ({ level: 'warning' as const, message })),
    ].map((trouble) => ({ ...trouble, ...scope, workflowId, others: 0 }));
  };
  const all = [
    ...of({ warnings: refusal ? [refusal] : [] }, {}),
    ...of(inclusion ?? {}, {}),
    ...tables.flatMap((table) => of(table, { table: table.name })),
    ...(recipients?.failures ?? []).flatMap(({ table, failure }) => of({ failure }, { table })),
    ...of({ warnings: recipientWarnings(recipients) }, {}),
    ...destinations.flatMap(({ name: destination, failure, retrying, tables: destinationTables }) => [
      ...of({ failure, retrying }, { destination }),
      ...destinationTables.flatMap((destinationTable) =>
        of(destinationTable, { table: destinationTable.name, destination }),
      ),
    ]),
  ];
  const distinct = new Map<string, Trouble>();
  for (const trouble of all) {
    const first = distinct.get(trouble.message);
    distinct.set(trouble.message, first ? { ...first, others: first.others + 1 } : trouble);
  }
  return [...distinct.values()].sort((a, b) => a.level.localeCompare(b.level)).slice(0, listedTroubles);
}

function inOrder(times: readonly (string | undefined)[]): string[] {
  return times.filter((time) => time !== undefined).sort();
}
