import { join } from 'node:path';
import type { Connections } from '../connectors/connections.ts';
import { LugeError } from '../core/errors.ts';
import { logFolder } from '../log/layout.ts';
import { isLakeTable } from '../log/ownership.ts';
import { readHead } from '../log/read-log.ts';
import { matchTable } from '../log/read/read-table.ts';
import { StorePath } from '../log/store-path.ts';
import { openTableFolder, type TableFolder } from '../log/table-folder.ts';
import { tenantFolder, tenantFolderId } from '../log/tenant-folder.ts';
import type { Share } from '../settings/share.ts';
import { rootOf, type Destination, type SharedTable } from '../settings/shared-table.ts';
import { LocalStore } from '../stores/local/local-store.ts';
import { digest } from '../system/digest.ts';

/** The folder whose log a destination follows. For a tenant, it holds only that tenant's rows. */
export async function followedFolder(
  connections: Connections,
  table: SharedTable,
  { tenant }: Pick<Destination, 'tenant'>,
): Promise<TableFolder> {
  const whole = await wholeFolder(connections, table);
  return tenant === undefined || table.everyTenant
    ? whole
    : tenantFolder(whole, table, tenantFolderId(tenant));
}

/** The folder with all of a table's rows. One that was received must be there, and have a log. */
export async function wholeFolder(connections: Connections, table: SharedTable): Promise<TableFolder> {
  const folder = await openTableFolder(connections, table);
  if (!table.received || (await readHead(folder)).last) return folder;
  const root = new StorePath(folder.files.store, table.root);
  const matched = await openTableFolder(connections, {
    ...table,
    folder: await matchTable(root, table.folder),
  });
  if ((await readHead(matched)).last) return matched;
  if (await isLakeTable(matched.files))
    throw new LugeError(
      'unsupported',
      `${matched.files.url} is a lake table, and only a delivery folder can be a source.`,
      'Open it as Delta Lake or Iceberg, or ask the sender for a destination in Parquet.',
    );
  throw new LugeError(
    'not-found',
    `${matched.files.url} has no log at ${matched.log.url}, so there is no telling what has been loaded.`,
    'Ask the sender for the "_luge" folder, or for access to it. "luge read" works without one.',
  );
}

/** Whether a destination's folder is the one that it follows. One bucket's URL may also be another server's. */
export function isOwnFolder(theirs: StorePath, followed: TableFolder): boolean {
  const { files } = followed.whole ?? followed;
  return theirs.url === files.url && (theirs.store === files.store || theirs.store.isLocal === true);
}

export function ownFolder({ url }: StorePath, destination: Destination): LugeError {
  const message = `${url} is the share's own folder, and cannot also be destination "${destination.name}".`;
  return new LugeError('not-ours', message, 'Give the destination another "connection" or "prefix".');
}

/** Where a share keeps notes that its destinations must not see: in its store, or on the worker if it only receives. */
export async function notesFolder(
  connections: Connections,
  { received, store, root }: Pick<SharedTable, 'received' | 'store' | 'root'>,
  area: 'destinations' | 'columns' | 'sharing' | 'overrides' | 'actions' = 'destinations',
): Promise<StorePath> {
  if (received) return new StorePath(new LocalStore(join(connections.directory, '.luge')), area);
  return new StorePath(await connections.open('store', store), root).at(logFolder, `.${area}`);
}

/** Enough of a share's settings to find its notes. */
export type NotesHome = Pick<Share, 'name' | 'source' | 'store' | 'prefix'>;

/** The folder of the notes that are about a share as a whole. */
export async function shareNotesFolder(
  connections: Connections,
  share: NotesHome,
  area: 'overrides' | 'actions',
): Promise<StorePath> {
  const home = {
    received: share.store === undefined,
    store: share.store ?? share.source,
    root: rootOf(share),
  };
  return (await notesFolder(connections, home, area)).at(share.name);
}

/** Tells what one destination got of one table from anything else, without showing either name. */
export function recipientId(destination: string, table: string): string {
  return digest([destination, table]);
}

/** Names the notes about one table in one destination, without showing either name. */
export function notesName({ share, name }: Pick<SharedTable, 'share' | 'name'>, destination: string): string {
  return digest([share, name, destination]);
}

/** Whether a `recipientId` is this destination's, for a table of the share or for one that had the name of its folder. */
export function isRecipientOf(
  share: Share,
  destination: string,
  folder: string,
  id: string | undefined,
): boolean {
  return [folder, ...Object.keys(share.tables)].some((table) => recipientId(destination, table) === id);
}
