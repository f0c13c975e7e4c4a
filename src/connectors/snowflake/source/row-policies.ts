import { refuseRowSecurity } from '../../row-security.ts';
import type { ReadPlan } from '../../source.ts';
import type { Session } from '../session.ts';
import { qualified } from '../sql.ts';
import { readColumns } from './queries.ts';

/**
 * A query's plan names each row access policy, also beneath a view, and needs no running warehouse.
 * POLICY_REFERENCES would not do: it tells a role nothing without rights on the policy.
 */
export function refuseRowPolicies(session: Session, plan: ReadPlan): Promise<void> {
  return refuseRowSecurity(plan, async () => {
    const steps = await session.rows(
      `EXPLAIN USING TABULAR SELECT ${readColumns(plan)} FROM ${qualified(plan.table.path)}`,
    );
    return steps.some(({ objects }) => objects?.includes('(+ RowAccessPolicy)'));
  });
}
