// What "luge apply --force" does about tables that have stopped because their source has another address.
import type { Connections } from '../connectors/connections.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { toFailure } from '../core/errors.ts';
import type { Job } from '../core/job.ts';
import { driverFor } from '../destinations/drivers.ts';
import { acceptSource } from '../log/accept-source.ts';
import type { Manifest } from '../log/manifest.ts';
import { readHead } from '../log/read-log.ts';
import { addressIn, isOtherSource } from '../log/source-address.ts';
import { openTableFolder } from '../log/table-folder.ts';
import { Roster } from '../recipients/roster.ts';
import { receives } from '../settings/destination.ts';
import type { Share } from '../settings/share.ts';
import { destinationOf, sharedTables, type SharedTable } from '../settings/shared-table.ts';
import { planner } from '../sync/plan-read.ts';

export interface Acceptance {
  /** Such as `orders`, or `orders in mart`. */
  readonly accepted: readonly string[];
  /** What could not be looked at. It stays as it was, so it stops if its source is another. */
  readonly problems: readonly string[];
}

/** Records the share's present source in each of its folders and destinations that has another. */
export async function acceptSources(
  connections: Connections,
  share: Share,
  job: Job,
  dryRun = false,
): Promise<Acceptance> {
  const problems: string[] = [];
  const problemWith =
    (subject: string) =>
    (error: unknown): string[] => {
      problems.push(
        connections.redact(`The source of ${subject} could not be checked: ${toFailure(error).message}`),
      );
      return [];
    };
  const tables = sharedTables(share);
  const own = tables.filter(({ received }) => !received);
  const folders = await mapConcurrently(own, 16, (table) =>
    (async () => {
      const folder = await openTableFolder(connections, table);
      const { last } = await readHead(folder);
      if (last?.share !== share.name) return [];
      const address = await presentAddress(connections, table, last, job);
      if (!isOtherSource(last, address)) return [];
      if (!dryRun) await acceptSource(folder, address, job);
      return [table.name];
    })().catch(problemWith(table.name)),
  );
  const roster = await Roster.read(connections, share).catch(
    (error: unknown) => void problemWith('its recipients')(error),
  );
  const whole = roster?.share ?? share;
  const copies = await mapConcurrently(Object.keys(whole.destinations), 8, async (name) => {
    const destination = destinationOf(whole, name);
    const theirs = tables.filter((table) => receives(destination, table.name, share));
    const accept = async (own: Connections): Promise<readonly string[]> => {
      const task = { connections: own, destination, job };
      return driverFor(task).acceptSource(task, theirs, dryRun);
    };
    const accepted = await (roster?.use(accept) ?? accept(connections)).catch(problemWith(name));
    return accepted.map((table) => `${table} in ${name}`);
  });
  return { accepted: [...folders, ...copies].flat(), problems };
}

/** The same server reached by another port has not moved. Accepting that port would stop workers that use the first. */
async function presentAddress(
  connections: Connections,
  table: SharedTable,
  last: Manifest,
  job: Job,
): Promise<string> {
  const address = connections.address(table.source);
  if (last.position.server === undefined || !isOtherSource(last, address)) return address;
  try {
    const planRead = await planner(await connections.open('source', table.source), [table], job);
    return addressIn(last, address, planRead(table).table);
  } catch {
    // It may be that only the workers can reach the source.
    return address;
  }
}
