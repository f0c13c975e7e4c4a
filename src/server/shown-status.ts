import type { ShareStatus } from '../scheduler/status.ts';
import type { Role } from './access.ts';

/** A cursor is a value of some row, so a watcher does not see it. */
export function shownTo(role: Role, status: ShareStatus): ShareStatus {
  if (role === 'operator') return status;
  return { ...status, tables: status.tables.map(({ cursor: _, ...table }) => table) };
}
