// All that `luge status` says below its tables, each with what can be done about it here.
import type { Failure } from '../core/errors.ts';
import { formatCount } from '../core/quantities.ts';
import { recipientWarnings } from '../scheduler/describe-recipients.ts';
import { retentionWarning, walWarning } from '../scheduler/describe-source.ts';
import type { Scope } from '../scheduler/scope.ts';
import { warningOpenings } from '../scheduler/share-status.ts';
import type { FollowerStatus, ShareStatus, TableStatus } from '../scheduler/status.ts';
import { shareWorkflowId } from '../scheduler/workflow-ids.ts';
import type { Trouble } from './schemas/status.ts';

type Part = Partial<Omit<TableStatus & FollowerStatus, 'warnings'>> & {
  readonly warnings?: readonly (string | undefined)[];
};

type Finding = Pick<Trouble, 'level' | 'message' | 'hint' | 'remedy'>;

/** Errors first, and then what has a remedy. What many tables have in common, such as a wrong password, is told once. */
export function troublesOf(status: ShareStatus, now = Date.now()): Trouble[] {
  const { name, refusal, wal, tables, destinations, recipients, inclusion } = status;
  const of = (part: Part, scope: Scope): Trouble[] =>
    findingsOf(part).map((finding) => ({
      ...finding,
      ...scope,
      workflowId: part.workflowId ?? shareWorkflowId(name),
      others: 0,
    }));
  const all = [
    ...of({ warnings: [refusal, walWarning(wal)] }, {}),
    ...of({ failure: inclusion?.failure, warnings: inclusion?.warnings }, {}),
    ...tables.flatMap((table) =>
      of({ ...table, warnings: [...table.warnings, retentionWarning(table, now)] }, { table: table.name }),
    ),
    ...(recipients?.failures ?? []).flatMap(({ table, failure }) => of({ failure }, { table })),
    ...of({ warnings: recipientWarnings(recipients) }, {}),
    ...destinations.flatMap(({ name: destination, failure, retrying, tables: copies }) => [
      ...of({ failure, retrying }, { destination }),
      ...copies.flatMap((copy) => of(copy, { table: copy.name, destination })),
    ]),
  ];
  const distinct = new Map<string, Trouble>();
  for (const trouble of all) {
    const first = distinct.get(trouble.message);
    distinct.set(trouble.message, first ? { ...first, others: first.others + 1 } : trouble);
  }
  const rank = ({ level, remedy }: Trouble): number => (level === 'error' ? 0 : remedy ? 1 : 2);
  return [...distinct.values()].sort((a, b) => rank(a) - rank(b));
}

function findingsOf(part: Part): Finding[] {
  const { failure, retrying, warnings = [], recoveries = [] } = part;
  const warning = (message: string, remedy?: Trouble['remedy']): Finding => ({
    level: 'warning',
    message,
    remedy,
  });
  const isNews = retrying && retrying.message !== failure?.message;
  return [
    ...(failure ? [errorOf(failure, part)] : []),
    ...(isNews ? [warning(`Trying again: ${retrying.message}`)] : []),
    ...warnings.flatMap((message) =>
      message === undefined ? [] : warning(message, remedyFor(message, part)),
    ),
    ...recoveries.map(({ rows, table }) =>
      warning(`The recovery table ${table} holds ${formatCount(rows, 'row')}.`, { kind: 'fold' }),
    ),
  ];
}

function errorOf({ code, message, hint }: Failure, { method }: Part): Finding {
  const isHeldTable = code === 'removal-held' && method !== undefined;
  return { level: 'error', message, hint, remedy: isHeldTable ? { kind: 'accept' } : undefined };
}

function remedyFor(warning: string, { heldBack, health }: Part): Trouble['remedy'] {
  if (heldBack && warning.startsWith(warningOpenings.heldBack)) return { kind: 'allow', columns: heldBack };
  const hasFailed = health?.reasons.includes('verification-failed');
  return hasFailed && warning.startsWith(warningOpenings.verification) ? { kind: 'repair' } : undefined;
}
