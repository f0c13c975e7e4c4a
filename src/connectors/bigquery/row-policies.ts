import { refuseRowSecurity } from '../row-security.ts';
import { selectAll } from './queries.ts';
import type { TableAccess } from './table-access.ts';

/** A dry run is free, sees beneath views, and needs no right to list policies. */
export function refuseRowPolicies({ plan, table, jobs }: TableAccess): Promise<void> {
  return refuseRowSecurity(plan, async () => {
    const { statistics } = await jobs.dryRun(selectAll(table));
    return statistics?.rowLevelSecurityStatistics?.rowLevelSecurityApplied === true;
  });
}
