// Maintenance is verifying and compacting. It runs in a table's own lane, and so never beside its sync.
import { unlessEmpty, type Synced } from '../core/outcomes.ts';
import type { Verification, VerifyRequest } from '../core/verification.ts';

export interface Maintenance {
  readonly verify?: VerifyRequest;
  readonly compact?: boolean;
  /** The ids of erasures whose rows it must leave to older versions. */
  readonly erase?: readonly string[];
  /** Nobody has asked for a sync, so the source is left alone. */
  readonly filesOnly?: boolean;
}

/** The result of the `tendTable` workflow. Histories hold its `kind`, so that keeps its name. */
export interface MaintenanceResult {
  readonly kind: 'tended';
  readonly synced?: Synced;
  readonly verification?: Verification;
  /** The destinations that a repair must build anew from the files, and the id of that backfill. */
  readonly rebuild?: { readonly id: string; readonly destinations: readonly string[] };
  readonly compacted?: Synced;
}

/** What one run must do to serve two requests. `undefined` stands for a plain sync. */
export function mergeMaintenance(
  first: Maintenance | undefined,
  second: Maintenance | undefined,
): Maintenance | undefined {
  if (!first && !second) return undefined;
  const [a, b] = [first?.verify, second?.verify];
  return {
    verify: a && b ? mergeVerifyRequests(a, b) : (a ?? b),
    compact: first?.compact || second?.compact,
    erase: unlessEmpty([...new Set([first, second].flatMap((chores) => chores?.erase ?? []))]),
    filesOnly: first?.filesOnly && second?.filesOnly,
  };
}

/** A repair removes rows, so it must reach no copy that it was not asked for. */
export function mergeVerifyRequests(a: VerifyRequest, b: VerifyRequest): VerifyRequest {
  const repairOnly = [a, b].flatMap(({ repair, destination, repairOnly = [] }) =>
    repair && destination !== undefined ? [...repairOnly, destination] : repairOnly,
  );
  return {
    repair: [a, b].some(({ repair, destination }) => repair && destination === undefined),
    repairOnly: [...new Set(repairOnly)],
    destination: a.destination === b.destination ? a.destination : undefined,
    reader: b.reader ?? a.reader,
  };
}
