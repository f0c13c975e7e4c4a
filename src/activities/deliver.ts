import { log } from '@temporalio/activity';
import type { BackfillRequest, Synced, SyncOutcome } from '../core/outcomes.ts';
import { requireOwner } from '../log/ownership.ts';
import { finishPublishing } from '../log/publish.ts';
import { readHead } from '../log/read-log.ts';
import { openTableFolder } from '../log/table-folder.ts';
import { needsCompaction } from '../retention/compact.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import { syncTable } from '../sync/sync-table.ts';
import { counters } from './counters.ts';
import { workersOn } from './ranges.ts';
import type { Activity } from './wrapper.ts';

interface Input {
  readonly table: SharedTable;
}

export const deliver: Activity<Input & { backfill?: BackfillRequest }, SyncOutcome> = async (
  { table, backfill },
  { connections, job, client },
) => {
  const outcome = await syncTable(connections, table, job, backfill, workersOn(client));
  if (outcome.kind !== 'synced') return outcome;
  logAndCountDelivery(table, outcome);
  // A retry would not report this delivery, and the next sync asks again.
  const isDue = await needsCompaction(connections, table).catch(() => false);
  return isDue ? { ...outcome, isCompactionDue: true } : outcome;
};

export function logAndCountDelivery(
  { share, name: table }: SharedTable,
  { state, delivered, bytesBilled }: Synced,
): void {
  if (bytesBilled) counters.bytesBilled.add({ share, table }, bytesBilled);
  if (!delivered) return;
  log.info('Delivered', { share, table, version: state.version, ...delivered });
  counters.deliveries.add({ share, table });
  counters.rows.add({ share, table }, delivered.rows);
  counters.bytes.add({ share, table }, delivered.bytes);
}

/** Publishes what a stopped sync had already committed. */
export const publish: Activity<Input, void> = async ({ table }, { connections, job }) => {
  const folder = await openTableFolder(connections, table);
  requireOwner(folder, (await readHead(folder)).last, table.share);
  await finishPublishing(folder, job);
};
