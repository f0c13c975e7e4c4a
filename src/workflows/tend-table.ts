import { isCancellation, workflowInfo } from '@temporalio/workflow';
import { mapConcurrently } from '../core/concurrency.ts';
import type { Synced } from '../core/outcomes.ts';
import { verificationOf, type CopyVerdict, type Verdict, type VerifyRequest } from '../core/verification.ts';
import type { Maintenance, MaintenanceResult } from '../scheduler/maintenance.ts';
import type { DestinationsToVerify } from '../scheduler/verify-queue.ts';
import type { Destination, SharedTable } from '../settings/shared-table.ts';
import { activities, fewTriesActivities, laneActivities } from './activities.ts';
import { failureIn } from './failures.ts';
import { publishingIfStopped, syncWith, syncTable, type SyncInput } from './sync-table.ts';

export interface MaintenanceInput extends SyncInput, DestinationsToVerify {
  readonly chores: Maintenance;
}

/**
 * Does a table's maintenance: verifies or compacts it. It runs in place of `syncTable`, and syncs too unless
 * `filesOnly`.
 */
export async function tendTable(input: MaintenanceInput): Promise<MaintenanceResult> {
  const { table, chores } = input;
  const verified = chores.verify && (await verify(input, chores.verify));
  const synced = verified?.synced ?? (chores.filesOnly ? undefined : await syncTable(input));
  const begun: Synced[] = [];
  for (const erasure of chores.erase ?? [])
    begun.push(await publishingIfStopped(table, () => activities.eraseRows({ table, erasure })));
  if (chores.compact) begun.push(await publishingIfStopped(table, () => activities.compact({ table })));
  return { kind: 'tended', ...verified, synced, compacted: begun.at(-1) };
}

async function verify(
  input: MaintenanceInput,
  request: VerifyRequest,
): Promise<Omit<MaintenanceResult, 'kind'>> {
  const { table, destinations, paused = [], stuck = [] } = input;
  const { synced, verdict, rows } = await verifyFolder(input, request);
  const compare = async (destination: Destination): Promise<Verdict> => {
    if (verdict.kind === 'damaged')
      return leftOut(destination, 'the files to compare it with were damaged.', verdict.repaired);
    const own = await verifyDestination(table, destination, request);
    if (own.kind === 'same' && stuck.includes(destination.name))
      return leftOut(destination, 'it is right as far as it has got, but has failed to catch up.');
    const mayRepair = request.repair || request.repairOnly?.includes(destination.name);
    return mayRepair && (own.kind === 'differs' || own.kind === 'damaged') ? { ...own, repaired: true } : own;
  };
  const others: CopyVerdict[] = [
    ...(await mapConcurrently(destinations, 4, async (destination) => ({
      ...(await compare(destination)),
      destination: destination.name,
    }))),
    ...paused.map((destination) => ({
      ...leftOut(destination, 'it is paused.'),
      destination: destination.name,
    })),
  ];
  const wrong = others.flatMap((other) => ('repaired' in other ? (other.destination ?? []) : []));
  return {
    synced,
    verification: verificationOf([verdict, ...others], rows, Date.now()),
    rebuild: { id: workflowInfo().runId, destinations: wrong },
  };
}

function leftOut({ writeOnly }: Destination, reason: string, repaired?: boolean): Verdict {
  if (writeOnly) return { kind: 'skipped', reason: 'it is write-only.' };
  return { kind: 'uncompared', reason, ...(repaired && { repaired }) };
}

async function verifyFolder(
  input: MaintenanceInput,
  request: VerifyRequest,
): Promise<{ synced?: Synced; verdict: Verdict; rows?: number }> {
  const { table } = input;
  if (table.received || request.destination !== undefined)
    return { verdict: await activities.checkFiles({ table, request }) };
  const { verdict, rows, ...synced } = await syncWith(input, (backfill) =>
    laneActivities.verify({ table, request, backfill }),
  );
  return { synced, verdict, rows };
}

async function verifyDestination(
  table: SharedTable,
  destination: Destination,
  request: VerifyRequest,
): Promise<Verdict> {
  try {
    return await fewTriesActivities.verifyDestination({ table, destination, request });
  } catch (error) {
    if (isCancellation(error)) throw error;
    return { kind: 'failed', failure: failureIn(error) };
  }
}
