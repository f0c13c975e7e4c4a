import type { Connections } from '../connectors/connections.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import type { Job } from '../core/job.ts';
import type { TableProbe } from '../core/outcomes.ts';
import { readHold } from '../log/held-removal.ts';
import { openTableFolder } from '../log/table-folder.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import { probeTables } from './probe-tables.ts';

/**
 * `probeTables`, for which a table with a held sync has changed. Once its rows are back it may look unchanged, and
 * only a sync ends the hold and its acceptance.
 */
export async function probeWithHolds(
  connections: Connections,
  tables: readonly SharedTable[],
  job: Job,
): Promise<TableProbe[]> {
  const probes = await probeTables(connections, tables, job);
  return mapConcurrently([...probes.entries()], 32, async ([index, probe]) => {
    const table = tables[index];
    if (probe.changed || probe.failure || table?.maxRemoved === undefined || table.received) return probe;
    const hold = await readHold(await openTableFolder(connections, table));
    return hold?.work === 'sync' ? { ...probe, changed: true } : probe;
  });
}
