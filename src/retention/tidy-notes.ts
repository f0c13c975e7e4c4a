import type { Connections } from '../connectors/connections.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { isLugeError } from '../core/errors.ts';
import { columnNoteName, columnNotes, firstNote } from '../destinations/filter/column-note.ts';
import { keysFolder } from '../destinations/filter/key-lists.ts';
import { openRecipientFolder } from '../destinations/folder/recipient.ts';
import { notesName, notesFolder, wholeFolder } from '../destinations/followed-folder.ts';
import type { Manifest } from '../log/manifest.ts';
import { lastComplete } from '../log/read/last-complete.ts';
import { retireLogs } from '../log/retire-logs.ts';
import type { StorePath } from '../log/store-path.ts';
import { receives } from '../settings/destination.ts';
import { newColumnRule, sendsTableAsIs, filterSettings } from '../settings/filter.ts';
import type { Share } from '../settings/share.ts';
import {
  destinationOf,
  rootOf,
  sharedTables,
  type Destination,
  type SharedTable,
} from '../settings/shared-table.ts';
import { withAllSwitchedOn } from '../settings/table-edits.ts';

/** One table in one destination. */
interface TableInDestination {
  readonly table: SharedTable;
  readonly destination: Destination;
}

/**
 * Makes the notes that a share keeps about its destinations agree with its settings. It goes by what it finds,
 * so it does not matter when or under which release a destination was taken out. No destination is contacted.
 */
export async function tidyNotes(connections: Connections, share: Share): Promise<void> {
  // Without its notes, a table that is switched on again would send the columns that were held back.
  const tables = sharedTables(withAllSwitchedOn(share));
  const copies = Object.keys(share.destinations)
    .map((name) => destinationOf(share, name))
    .flatMap((destination) =>
      tables
        .filter(({ name }) => receives(destination, name, share))
        .map((table) => ({ table, destination })),
    );
  const home = {
    share: share.name,
    received: share.store === undefined,
    store: share.store ?? share.source,
    root: rootOf(share),
  };
  const notes = await notesFolder(connections, home);
  await Promise.all([
    tidyKeys(notes.at(keysFolder), share.name, copies),
    tidyColumns(connections, await columnNotes(connections, home), copies),
    tidyLogs(connections, notes.at('logs'), share.name, copies),
  ]);
}

async function tidyKeys(
  notes: StorePath,
  share: string,
  copies: readonly TableInDestination[],
): Promise<void> {
  const needed = new Set(
    copies
      .filter(({ table, destination }) => !sendsTableAsIs(filterSettings(destination, table.name)))
      .map(({ table, destination }) => notesName(table, destination.name)),
  );
  const isSpare = (path: string): boolean => {
    const [owner, copy = '', file] = path.split('/');
    // An earlier release kept them under no share's name, and those are not read any more.
    return file === undefined || (owner === share && !needed.has(copy));
  };
  await notes.delete((await notes.list()).map(({ path }) => path).filter(isSpare));
}

/** Also notes the columns for a new destination, so that they count from now even if it is paused or down. */
async function tidyColumns(
  connections: Connections,
  notes: StorePath,
  copies: readonly TableInDestination[],
): Promise<void> {
  const guarded = copies.flatMap(({ table, destination }) => {
    const rule = newColumnRule(destination, table.name);
    return rule ? [{ table, rule, name: columnNoteName(table, destination.name) }] : [];
  });
  const present = new Set((await notes.list()).map(({ path }) => path));
  const needed = new Set(guarded.map(({ name }) => name));
  await notes.delete([...present].filter((name) => !needed.has(name)));
  const missing = guarded.filter(({ name }) => !present.has(name));
  const heads = new Map<SharedTable, Promise<Manifest | undefined>>();
  await mapConcurrently(missing, 16, async ({ table, rule, name }) => {
    if (!heads.has(table))
      heads.set(table, wholeFolder(connections, table).then(lastComplete).catch(ignoreTableError));
    const head = await heads.get(table);
    if (head) await notes.at(name).createJson({ ...firstNote(head, rule), provisional: true });
  });
}

async function tidyLogs(
  connections: Connections,
  notes: StorePath,
  share: string,
  copies: readonly TableInDestination[],
): Promise<void> {
  const inUse = await mapConcurrently(
    copies.filter(
      ({ destination }) => destination.writeOnly && connections.canBe('store', destination.connection),
    ),
    16,
    async ({ table, destination }) => (await openRecipientFolder(connections, table, destination)).log.path,
  );
  await retireLogs(notes, share, new Set(inUse));
}

/** For `catch`: the table's own probe reports a missing or damaged folder. */
function ignoreTableError(error: unknown): undefined {
  if (!isLugeError(error, 'not-found') && !isLugeError(error, 'delivery-damaged')) throw error;
  return undefined;
}
