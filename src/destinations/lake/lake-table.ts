import type { Connections } from '../../connectors/connections.ts';
import { LugeError } from '../../core/errors.ts';
import { parseDuration, parseSize } from '../../core/quantities.ts';
import { unlessDamaged } from '../../log/damage.ts';
import type { Manifest } from '../../log/manifest.ts';
import { StorePath } from '../../log/store-path.ts';
import type { TableFolder } from '../../log/table-folder.ts';
import { deliveredName, lakeFormatOf } from '../../settings/destination.ts';
import { destinationRoot, type Destination, type SharedTable } from '../../settings/shared-table.ts';
import { digest } from '../../system/digest.ts';
import { deliveryDigest, findDelivery } from '../delivery-digest.ts';
import { DestinationFilter } from '../filter/destination-filter.ts';
import { followedFolder, isOwnFolder, ownFolder, recipientId } from '../followed-folder.ts';
import { originOf, otherOrigin } from '../origin.ts';
import { readLakeHead } from './lake-head.ts';
import type { LakeContent, LakePosition } from './lake-version.ts';
import { requirePlainPath } from './refusals.ts';
import type { LakeSchema } from './schema.ts';

/** A delivery with no rows for the table adds no version to it, so how far it has come is noted in the share's store. */
interface Bookmark {
  /** That of the commit which is up to date as of `followed`. */
  readonly attempt: string;
  readonly followed: string;
  /** A probe found that commit's files damaged. The worker that follows the table may be another, and must look too. */
  readonly isSuspect?: true;
}

/** `ROOT/orders` in a lake destination. */
export async function lakeRoot(
  connections: Connections,
  table: Pick<SharedTable, 'share' | 'name'>,
  destination: Destination,
): Promise<StorePath> {
  const store = await connections.open('store', destination.connection);
  return new StorePath(store, destinationRoot(destination, table.share)).at(
    deliveredName(destination, table.name),
  );
}

/** Whether this share wrote that commit for this destination and table. */
export function isWrittenFor(
  { share, recipient }: LakePosition,
  table: Pick<SharedTable, 'share' | 'name'>,
  destination: Destination,
): boolean {
  return share === table.share && recipient === recipientId(destination.name, table.name);
}

/** One table on its way to one lake destination. */
export class LakeTable {
  private constructor(
    private readonly connections: Connections,
    readonly filter: DestinationFilter,
    /** The share's folder. */
    readonly source: TableFolder,
    readonly root: StorePath,
  ) {}

  static async open(
    connections: Connections,
    table: SharedTable,
    destination: Destination,
  ): Promise<LakeTable> {
    const root = await lakeRoot(connections, table, destination);
    requirePlainPath(root);
    const source = await followedFolder(connections, table, destination);
    if (isOwnFolder(root, source)) throw ownFolder(root, destination);
    const filter = await DestinationFilter.open(connections, table, destination, async (folder, head) => {
      const position = (await readLakeHead(root)).last?.position;
      const from =
        position && head && (await findDelivery(folder, head, position.followed).catch(unlessDamaged));
      return position && { columns: position.columns, from };
    });
    return new LakeTable(connections, filter, source, root);
  }

  get fileBytes(): number {
    return parseSize(lakeFormatOf(this.filter.destination)!.targetFileSize);
  }

  get keepMs(): number {
    return parseDuration(this.filter.destination.keepHistory ?? '7d');
  }

  origin(head: Manifest | undefined): string {
    return originOf(this.connections, this.filter.table, head);
  }

  /** The id of the share's log is a salt here: without it they could confirm a guess at a withheld column's name. */
  settings({ log }: Manifest): string {
    return digest([log, this.filter.recipientId, this.filter.contentSettings]);
  }

  /** What the table holds once it has reached the entry `to`. */
  content(to: Manifest, head: Manifest, schema: LakeSchema, backfill: string | undefined): LakeContent {
    const { table, recipientId: recipient, fingerprint: maskedWith } = this.filter;
    const { key, columns } = this.filter.shape(to.shape);
    const [source, followed, settings] = [this.origin(head), deliveryDigest(to), this.settings(to)];
    return {
      share: table.share,
      recipient,
      source,
      followed,
      settings,
      maskedWith,
      backfill,
      key,
      columns,
      schema,
    };
  }

  /** Refuses a table that Luge wrote for another share, destination or table. */
  requireOurs(position: LakePosition): void {
    const { table, destination } = this.filter;
    if (isWrittenFor(position, table, destination) || destination.adopt) return;
    throw new LugeError(
      'not-ours',
      `${this.root.url} was filled for another share, destination or table than "${table.share}", "${destination.name}" and "${table.name}".`,
      'Give each its own "prefix". If this one was only renamed, set "adopt: true" on it for one sync.',
    );
  }

  /** `followed` is the `deliveryDigest` of the share's delivery that the table has reached. */
  async readBookmark({ attempt, followed }: LakePosition): Promise<Bookmark> {
    const bookmark = await this.bookmark.readJson<Bookmark>().catch(unlessDamaged);
    return bookmark?.attempt === attempt ? bookmark : { attempt, followed };
  }

  saveBookmark(bookmark: Bookmark): Promise<void> {
    return this.bookmark.writeJson(bookmark);
  }

  /** A new address is the same source if the share's log still has the delivery that the table reached. */
  async isFromElsewhere(
    { source, accepted, followed }: LakePosition,
    head: Manifest | undefined,
  ): Promise<boolean> {
    if ((accepted ?? source) === this.origin(head)) return false;
    return accepted !== undefined || !head || !(await findDelivery(this.source, head, followed));
  }

  /** Refuses to add rows of another source, or masked with another secret, to those that the table has. */
  async requireSameOrigin(position: LakePosition, head: Manifest | undefined): Promise<void> {
    const { table, destination } = this.filter;
    if (head && (await this.isFromElsewhere(position, head)))
      throw otherOrigin(table, destination, this.root.url, 'prefix');
    this.filter.requireSameSecret(position.maskedWith);
  }

  private get bookmark(): StorePath {
    const { notes, table } = this.filter;
    return notes.at('bookmarks', `${digest([table.share, this.filter.recipientId, this.root.url])}.json`);
  }
}
