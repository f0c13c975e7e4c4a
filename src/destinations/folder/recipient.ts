import type { Connections } from '../../connectors/connections.ts';
import { columnChanges } from '../../core/column-changes.ts';
import { LugeError } from '../../core/errors.ts';
import { checkLog } from '../../log/check/check-log.ts';
import { unlessDamaged } from '../../log/damage.ts';
import { withTypesOf } from '../../log/formats/version-types.ts';
import type { Manifest, Shape } from '../../log/manifest.ts';
import { foreignVersion, requireOwner } from '../../log/ownership.ts';
import { readHead } from '../../log/read-log.ts';
import { StorePath } from '../../log/store-path.ts';
import { tableFolder, type TableFolder } from '../../log/table-folder.ts';
import { deliveredName, folderFormatOf } from '../../settings/destination.ts';
import { fileFormat, type FormatSettings } from '../../settings/format.ts';
import { destinationRoot, type Destination, type SharedTable } from '../../settings/shared-table.ts';
import { digest } from '../../system/digest.ts';
import type { AskDestination } from '../filter/column-guard.ts';
import { DestinationFilter } from '../filter/destination-filter.ts';
import { followedFolder, isOwnFolder, notesFolder, ownFolder } from '../followed-folder.ts';
import { originOf } from '../origin.ts';
import { findDelivery } from '../delivery-digest.ts';

/** A table's folder in a destination that is a store. With `writeOnly`, only its log can be read. */
export async function openRecipientFolder(
  connections: Connections,
  table: SharedTable,
  destination: Destination,
): Promise<TableFolder> {
  const store = await connections.open('store', destination.connection);
  const root = new StorePath(store, destinationRoot(destination, table.share));
  const folder = tableFolder(root, deliveredName(destination, table.name));
  if (!destination.writeOnly) return folder;
  // Named after the folder, so that whoever delivers there next finds its log.
  const log = (await notesFolder(connections, table)).at('logs', digest(folder.files.url));
  return { files: folder.files, log, writeOnly: true };
}

/** Reads which columns a recipient has from their own log, or from what is left of it if it is damaged. */
function askRecipient(theirs: TableFolder): AskDestination {
  return async (folder, head) => {
    const found = await readHead(theirs).catch(unlessDamaged);
    const last = found ? found.last : (await checkLog(theirs)).entries.at(-1);
    if (!last) return found ? undefined : { columns: [] };
    const from =
      head && (await findDelivery(folder, head, last.position.followed ?? '').catch(unlessDamaged));
    return { columns: last.shape.columns, from };
  };
}

/** One table on its way to one destination that is a store. */
export class Recipient {
  private constructor(
    readonly connections: Connections,
    readonly filter: DestinationFilter,
    /** The share's folder. */
    readonly source: TableFolder,
    readonly folder: TableFolder,
  ) {}

  static async open(
    connections: Connections,
    table: SharedTable,
    destination: Destination,
  ): Promise<Recipient> {
    const folder = await openRecipientFolder(connections, table, destination);
    const filter = await DestinationFilter.open(connections, table, destination, askRecipient(folder));
    return new Recipient(connections, filter, await followedFolder(connections, table, destination), folder);
  }

  get id(): string {
    return this.filter.recipientId;
  }

  /** What their log records of where the rows come from. */
  origin(head: Manifest | undefined): string {
    return originOf(this.connections, this.filter.table, head);
  }

  /** The format of the share's files, unless the destination has its own. */
  format({ shape }: Manifest): FormatSettings {
    const { destination, table } = this.filter;
    return folderFormatOf(destination) ?? { ...table.format, ...shape.format, types: table.format.types };
  }

  /** What their files mean at an entry of the share's log. Nothing in it depends on what they do not get. */
  shape(entry: Manifest, previous: Shape | undefined): Shape {
    const { method, key, cursor, createdAt, columns } = this.filter.shape(entry.shape);
    const format = fileFormat(this.format(entry));
    const columnsChanged = !previous || columnChanges(previous.columns, columns).length > 0;
    return {
      method,
      key,
      cursor,
      createdAt,
      format: withTypesOf(previous, format),
      columns,
      schemaNumber: (previous?.schemaNumber ?? 0) + Number(columnsChanged),
      // The id of the share's log is a salt here: without it they could confirm a guess at a withheld column's name.
      settings: digest([entry.log, this.id, method, key, cursor, format, this.filter.contentSettings]),
    };
  }

  /** Refuses a folder that is the share's own, or that another share or destination delivers to. */
  requireOurs(last: Manifest | undefined, head: Manifest | undefined): void {
    const { table, destination } = this.filter;
    const { files, writeOnly } = this.folder;
    const seemsOwn =
      (last && last.log === head?.log) ||
      (writeOnly && files.url === (this.source.whole ?? this.source).files.url);
    if (seemsOwn || isOwnFolder(files, this.source)) throw ownFolder(files, destination);
    const version = last?.version?.number ?? 0;
    if (!last || destination.adopt === version) return;
    requireOwner(this.folder, last, table.share);
    if (last.position.recipient === this.id) return;
    throw new LugeError(
      'not-ours',
      `${files.url} was filled for another destination or table than "${destination.name}" and "${table.name}".`,
      `Give each its own "prefix". If this one was only renamed, set "adopt: ${version}" on it.`,
    );
  }

  /** The version to go on above. `delivered` is the highest that Luge is known to have put in the folder. */
  async highestVersion(last: Manifest | undefined, delivered: number): Promise<number> {
    const { adopt = false } = this.filter.destination;
    const isKnown = this.folder.writeOnly ?? last?.version;
    const found = isKnown ? 0 : await foreignVersion(this.folder, adopt !== false || delivered > 0);
    return Math.max(found, delivered, last?.version?.number ?? 0, typeof adopt === 'number' ? adopt : 0);
  }
}
