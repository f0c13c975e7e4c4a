// What "luge accept" does about a table that `maxRemoved` holds.
import type { Connections } from '../connectors/connections.ts';
import { LugeError } from '../core/errors.ts';
import { readHold, stillHolds, writeHold, type HeldRemoval } from '../log/held-removal.ts';
import { requireOwner } from '../log/ownership.ts';
import { readHead } from '../log/read-log.ts';
import { openTableFolder } from '../log/table-folder.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import type { Request } from '../workflows/messages.ts';

export type AcceptedRemoval = Pick<HeldRemoval, 'work' | 'removed' | 'rows'>;

/** Records in the store that the table's held removal may go through, once. `requestAfter` then delivers it. */
export async function acceptRemoval(connections: Connections, table: SharedTable): Promise<AcceptedRemoval> {
  const folder = await openTableFolder(connections, table);
  const hold = table.maxRemoved === undefined || table.received ? undefined : await readHold(folder);
  const last = hold && (await readHead(folder)).last;
  if (!hold || !last || !stillHolds(hold, last)) {
    throw new LugeError(
      'usage',
      `No removal is held for ${table.share}/${table.name}.`,
      'Only a table that has stopped with "removal-held" has one to accept. "luge status" shows those.',
    );
  }
  requireOwner(folder, last, table.share);
  await writeHold(folder, { ...hold, entry: last.entry, acceptedAt: Date.now() });
  const { work, removed, rows } = hold;
  return { work, removed, rows };
}

/** What to ask of the share for the table. A sync takes up a held backfill by itself. */
export function requestAfter({ work }: AcceptedRemoval): Pick<Request, 'action' | 'repair'> {
  return work === 'repair' ? { action: 'verify', repair: true } : { action: 'sync' };
}
