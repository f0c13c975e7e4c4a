import { mapConcurrently } from '../../core/concurrency.ts';
import { logStart } from '../../log/entry-problem.ts';
import { readEntry, readHead } from '../../log/read-log.ts';
import type { Arrival, DestinationDriver } from '../destination-driver.ts';
import { openRecipientFolder } from './recipient.ts';

export const arrivals: DestinationDriver['arrivals'] = async ({ connections, destination }, tables, most) => {
  const found = await mapConcurrently(tables, 8, async (table) => {
    const folder = await openRecipientFolder(connections, table, destination);
    const { last } = await readHead(folder);
    const start = last ? logStart(last) : 1;
    const own: Arrival[] = [];
    for (let entry = last?.latest?.entry; entry && entry >= start && own.length < most;) {
      const { committedAt: at, delivery, version } = await readEntry(folder, entry);
      own.push({
        table: table.name,
        at,
        kind: delivery!.kind,
        version: version?.number,
        rows: delivery!.rows,
      });
      entry = entry > start ? (await readEntry(folder, entry - 1)).latest?.entry : undefined;
    }
    return own;
  });
  return found.flat();
};
