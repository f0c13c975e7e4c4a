// Tells from a table's identity whether rows may have come or gone since its last audit, with no ordinary write.
import type { ReadPlan } from '../../connectors/source.ts';
import type { Audit, Disturbance, RecordedIdentity } from '../../core/audit.ts';
import { digest } from '../../system/digest.ts';

/** The table's identity as the log keeps it. With `partCount`, only that many of its first partitions count. */
export function identityOf({ table: { identity } }: ReadPlan, partCount?: number): RecordedIdentity {
  const { table = '', server, definition } = identity ?? {};
  const parts = identity?.parts?.slice(0, partCount) ?? [];
  return {
    table: digest(table),
    server: server && digest(server),
    definition: definition && digest(definition),
    ...(parts.length > 0 && { parts: digest(parts), partCount: parts.length }),
  };
}

export function disturbanceOf(
  { identity: before, hasNewArchive }: Audit,
  plan: ReadPlan,
): Disturbance | undefined {
  const now = identityOf(plan);
  if (before.table !== now.table) return 'replaced';
  if (before.server !== now.server) return 'restarted';
  if (hasNewArchive || before.parts !== identityOf(plan, before.partCount ?? 0).parts) return 'rearranged';
  return before.definition === now.definition && before.parts === now.parts ? undefined : 'redefined';
}
