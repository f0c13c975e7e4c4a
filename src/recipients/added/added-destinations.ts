import type { Connections } from '../../connectors/connections.ts';
import type { Location } from '../../connectors/connector.ts';
import { LugeError } from '../../core/errors.ts';
import { RevisedDocument } from '../../log/revised-document.ts';
import type { DestinationSettings } from '../../settings/destination.ts';
import type { Share } from '../../settings/share.ts';
import { recipientsFolder, type ShareHome } from '../recipients-folder.ts';

/** What a destination can have a connection of its own for. */
export const ownUses = ['connection', 'webhook'] as const;
export type OwnUse = (typeof ownUses)[number];

/** What can be known of a recipient's own connection without its key. */
export interface SealedConnection {
  /** Its object in the vault. Other credentials get another. */
  readonly id: string;
  readonly type: string;
  readonly location?: Location;
}

/** A destination that was added while the share ran, and that no file lists. It holds no secret. */
export interface AddedDestination {
  /** They call its own connections by `ownName`. */
  readonly settings: DestinationSettings;
  readonly own?: Readonly<Partial<Record<OwnUse, SealedConnection>>>;
}

export interface AddedDestinations {
  readonly destinations: Readonly<Record<string, AddedDestination>>;
}

export const noneAdded: AddedDestinations = { destinations: {} };

export async function addedDestinations(
  connections: Connections,
  share: ShareHome,
): Promise<RevisedDocument<AddedDestinations>> {
  return new RevisedDocument((await recipientsFolder(connections, share)).at('added'), noneAdded);
}

/** A share that reads a received folder has none. */
export async function addedTo(connections: Connections, share: ShareHome): Promise<AddedDestinations> {
  return share.store === undefined ? noneAdded : (await addedDestinations(connections, share)).read();
}

export function entryOf({ destinations }: AddedDestinations, name: string): AddedDestination | undefined {
  return Object.hasOwn(destinations, name) ? destinations[name] : undefined;
}

export function requireNotInFile(share: Share, name: string): void {
  if (!Object.hasOwn(share.destinations, name)) return;
  throw new LugeError(
    'conflict',
    `Destination "${name}" of "${share.name}" is one of the config file's.`,
    'Change it there and run "luge apply", or use another name.',
  );
}

export function sealedIds(entry: AddedDestination | undefined): string[] {
  return Object.values(entry?.own ?? {}).map(({ id }) => id);
}

export function ownName(destination: string, use: OwnUse): string {
  return `${destination}:${use}`;
}

export function parseOwnName(name: string): { destination: string; use: OwnUse } | undefined {
  const use = ownUses.find((each) => name.endsWith(`:${each}`));
  return use && { destination: name.slice(0, -use.length - 1), use };
}
