import type { Connections } from '../connectors/connections.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import type { Job } from '../core/job.ts';
import { driverFor } from '../destinations/drivers.ts';
import { requireOwner } from '../log/ownership.ts';
import { lastComplete } from '../log/read/last-complete.ts';
import { removeVersions } from '../log/remove-versions.ts';
import { openTableFolder } from '../log/table-folder.ts';
import { receives } from '../settings/destination.ts';
import type { Share } from '../settings/share.ts';
import { destinationOf, sharedTable } from '../settings/shared-table.ts';

/**
 * Applies a table's `keepVersions`, and gives the lowest version that is left. Every destination is asked what it
 * still needs, paused or not, and if one cannot answer, nothing is removed. Versions from `alsoNeeded` up stay too.
 */
export async function keepVersions(
  connections: Connections,
  share: Share,
  name: string,
  job: Job,
  alsoNeeded = Infinity,
): Promise<number> {
  const table = sharedTable(share, name);
  const folder = await openTableFolder(connections, table);
  const head = await lastComplete(folder);
  if (!head?.version || table.keepVersions === undefined || table.received) return 0;
  requireOwner(folder, head, table.share);

  const destinations = Object.keys(share.destinations)
    .map((destination) => destinationOf(share, destination, name))
    .filter((destination) => receives(destination, name, share));
  const needed = await mapConcurrently(destinations, 8, (destination) => {
    const task = { connections, destination, job };
    return driverFor(task).lowestNeeded(task, table, head);
  });
  return removeVersions(
    folder,
    head,
    Math.min(head.version.number - table.keepVersions + 1, alsoNeeded, ...needed),
    job,
  );
}
