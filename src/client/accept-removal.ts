// What "luge accept" does about a table that `maxRemoved` holds.
import type { Connections } from '../connectors/connections.ts';
import { LugeError } from '../core/errors.ts';
import { readHold, stillHolds, writeHold, type HeldRemoval } from '../log/held-removal.ts';
import { requireOwner } from '../log/ownership.ts';
import { readHead } from '../log/read-log.ts';
import { openTableFolder } from '../log/table-folder.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import { describeRemoval } from '../sync/removal-limit.ts';
import type { Request } from '../workflows/messages.ts';

export type AcceptedRemoval = Pick<HeldRemoval, 'work' | 'removed' | 'rows'>;

export async function heldRemoval(connections: Connections, table: SharedTable): Promise<HeldRemoval> {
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
  return { ...hold, entry: last.entry };
}

/**
 * Records in the store that the table's held removal may go through, once. `requestAfter` then delivers it.
 * `seen` is the count that a person was shown, as a later sync may have held another.
 */
export async function acceptRemoval(
  connections: Connections,
  table: SharedTable,
  seen?: number,
): Promise<AcceptedRemoval> {
  const hold = await heldRemoval(connections, table);
  const { work, removed, rows } = hold;
  if (seen !== undefined && seen !== removed)
    throw new LugeError(
      'conflict',
      `The held removal is now of ${describeRemoval(hold)}.`,
      'Look at it again.',
    );
  await writeHold(await openTableFolder(connections, table), { ...hold, acceptedAt: Date.now() });
  return { work, removed, rows };
}

/** What to ask of the share for the table. A sync takes up a held backfill by itself. */
export function requestAfter({ work }: AcceptedRemoval): Pick<Request, 'action' | 'repair'> {
  return work === 'repair' ? { action: 'verify', repair: true } : { action: 'sync' };
}
