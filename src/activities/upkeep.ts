import { mapConcurrently } from '../core/concurrency.ts';
import { toFailure } from '../core/errors.ts';
import type { Synced } from '../core/outcomes.ts';
import { truncateToFit } from '../core/payload.ts';
import { keepVersionsFor } from '../recipients/keep-versions.ts';
import { tendDestination as tend } from '../recipients/tend-destination.ts';
import { compactTable } from '../retention/compact.ts';
import type { DestinationUpkeep, UpkeepInput } from '../scheduler/destination-upkeep.ts';
import type { Removal } from '../scheduler/removals.ts';
import type { Share } from '../settings/share.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import { logAndCountDelivery } from './deliver.ts';
import type { Activity } from './wrapper.ts';

export const compact: Activity<{ table: SharedTable }, Synced> = async ({ table }, { connections, job }) => {
  const outcome = await compactTable(connections, table, job);
  logAndCountDelivery(table, outcome);
  return outcome;
};

export const removeVersions: Activity<{ share: Share; tables: readonly string[] }, Removal[]> = (
  { share, tables },
  { connections, job },
) =>
  mapConcurrently(tables, 4, async (table) => {
    try {
      return { keptFrom: await keepVersionsFor(connections, share, table, job) };
    } catch (error) {
      job.signal.throwIfAborted();
      const failure = toFailure(error);
      return { failure: { ...failure, message: connections.redact(failure.message) } };
    }
  });

export const tendDestination: Activity<UpkeepInput, DestinationUpkeep> = async (
  input,
  { connections, job },
) => truncateToFit(await tend(connections, input, job));
