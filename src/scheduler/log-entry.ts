import type { TableState } from '../core/outcomes.ts';

/**
 * Names an entry of a table's log. The number alone does not: a folder that was lost, or put back from an older copy,
 * gives the same numbers to other rows.
 */
export type LogEntry = Pick<TableState, 'entry' | 'deliveredAt'>;

export function logEntryOf({ entry = 0, deliveredAt }: Partial<LogEntry> = {}): LogEntry {
  return { entry, deliveredAt };
}

export function sameEntry(a: Partial<LogEntry> | undefined, b: Partial<LogEntry> | undefined): boolean {
  return (a?.entry ?? 0) === (b?.entry ?? 0) && a?.deliveredAt === b?.deliveredAt;
}
