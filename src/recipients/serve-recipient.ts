// Does the work that is claimed for one recipient.
import { randomUUID } from 'node:crypto';
import type { Connections } from '../connectors/connections.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { toFailure, type ErrorCode, type Failure } from '../core/errors.ts';
import type { Job } from '../core/job.ts';
import type { Followed } from '../core/outcomes.ts';
import type { Verdict } from '../core/verification.ts';
import type { DestinationTask } from '../destinations/destination-driver.ts';
import { driverFor } from '../destinations/drivers.ts';
import { withJob } from '../engine/scratch.ts';
import { destinationOf, sharedTable, type SharedTable } from '../settings/shared-table.ts';
import { withoutKeys } from '../verify/sealed-keys.ts';
import type { Work } from './progress.ts';
import type { Roster } from './roster.ts';
import { requireTenantFolder, trimTenantFolder } from './tenant-upkeep.ts';

export type Served = { readonly table: string } & (
  | { readonly followed: Followed; readonly verdict?: Verdict; readonly failure?: undefined }
  | { readonly failure: Failure }
);

const mostTablesAtOnce = 4;

/** After one of these, the recipient's other tables would only fail too, and as slowly. */
export const ofConnection: readonly ErrorCode[] = ['unavailable', 'login-failed'];

/** Gives each table's result. It fails only if the job is stopped. */
export function serveRecipient(
  roster: Roster,
  name: string,
  claimed: readonly (readonly [string, Work])[],
  job: Job,
): Promise<Served[]> {
  const { share } = roster;
  const refusal = roster.refusalOf(name);
  if (refusal) return Promise.resolve(claimed.map(([table]) => ({ table, failure: refusal })));
  let unreachable: Failure | undefined;
  return roster.use((connections) =>
    mapConcurrently(
      claimed,
      Math.min(share.concurrency, mostTablesAtOnce),
      async ([table, work]): Promise<Served> => {
        if (unreachable) return { table, failure: unreachable };
        try {
          return await withJob({ ...job, parent: job.scratch }, (own) => {
            const task = { connections, destination: destinationOf(share, name, table), job: own };
            return serveTable(roster, task, sharedTable(share, table), work);
          });
        } catch (error) {
          job.signal.throwIfAborted();
          const failure = safeFailure(error, connections);
          if (ofConnection.includes(failure.code)) unreachable = failure;
          return { table, failure };
        }
      },
    ),
  );
}

async function serveTable(
  roster: Roster,
  task: DestinationTask,
  table: SharedTable,
  { backfill, verify }: Work,
): Promise<Served> {
  const { connections, destination, job } = task;
  await requireTenantFolder(connections, table, destination);
  let followed = await follow(task, table, backfill);
  // A failure here leaves old versions for the next look to remove.
  await trimTenantFolder(connections, roster, table, destination, job).catch(() => {});
  if (!verify) return { table: table.name, followed };

  const comparison = await driverFor(task).verify(task, table);
  let verdict = await withoutKeys(connections, { table, destination: destination.name }, verify, comparison);
  const mayRepair = verify.repair || verify.repairOnly?.includes(destination.name);
  if (mayRepair && (verdict.kind === 'differs' || verdict.kind === 'damaged')) {
    followed = await follow(task, table, randomUUID());
    verdict = { ...verdict, repaired: true };
  }
  return { table: table.name, followed, verdict };
}

/** Agrees to each diversion, as `followTable` does. */
export async function follow(
  task: DestinationTask,
  table: SharedTable,
  backfill: string | undefined,
): Promise<Followed> {
  for (const divertTo: string[] = []; ;) {
    const outcome = await driverFor(task).follow(task, table, { backfill, divertTo });
    if (outcome.kind === 'followed') return outcome;
    divertTo.push(outcome.table);
  }
}

export function safeFailure(error: unknown, connections: Connections): Failure {
  const { code, message, hint } = toFailure(error);
  return { code, message: connections.redact(message).slice(0, 1000), hint: connections.redact(hint) };
}
