import type { BackfillRequest, NeedsBackfill, Synced } from '../core/outcomes.ts';
import type { Verdict, VerifyRequest } from '../core/verification.ts';
import { driverFor } from '../destinations/drivers.ts';
import { wholeFolder } from '../destinations/followed-folder.ts';
import { damageTo } from '../log/check/check-folder.ts';
import { lastComplete } from '../log/read/last-complete.ts';
import type { Destination, SharedTable } from '../settings/shared-table.ts';
import { sweepKeys, withoutKeys } from '../verify/sealed-keys.ts';
import { verifyTable } from '../verify/verify-table.ts';
import { logAndCountDelivery } from './deliver.ts';
import type { Activity } from './wrapper.ts';

interface Input {
  readonly table: SharedTable;
  readonly request: VerifyRequest;
}

export const verify: Activity<
  Input & { backfill?: BackfillRequest },
  NeedsBackfill | (Synced & { verdict: Verdict; rows: number })
> = async ({ table, request, backfill }, { connections, job }) => {
  await sweepKeys(connections, table, request.reader);
  const outcome = await verifyTable(connections, table, job, { repair: request.repair, backfill });
  if (outcome.kind === 'needs-backfill') return outcome;
  const { keys, ...rest } = outcome;
  logAndCountDelivery(table, rest);
  return { ...rest, verdict: await withoutKeys(connections, { table }, request, outcome) };
};

/** For a verification that does not read the source. */
export const checkFiles: Activity<Input, Verdict> = async ({ table, request }, { connections, job }) => {
  await sweepKeys(connections, table, request.reader);
  const folder = await wholeFolder(connections, table);
  const last = await lastComplete(folder);
  return (last && (await damageTo(folder, last, job))) ?? { kind: 'same' };
};

export const verifyDestination: Activity<Input & { destination: Destination }, Verdict> = async (
  { table, destination, request },
  context,
) => {
  const task = { ...context, destination };
  const comparison = await driverFor(task).verify(task, table);
  return withoutKeys(context.connections, { table, destination: destination.name }, request, comparison);
};
