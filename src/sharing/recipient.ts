import type { Connections } from '../connectors/connections.ts';
import { Roster } from '../recipients/roster.ts';
import { lakeFormatOf } from '../settings/destination.ts';
import type { Share } from '../settings/share.ts';
import { destinationOf, type Destination } from '../settings/shared-table.ts';
import { shareId } from './sharing-folder.ts';
import { destinationNameOf, Tokens, type TokenRecord } from './tokens.ts';

export interface SharingSettings {
  readonly connections: Connections;
  readonly shares: readonly Share[];
}

/** Whom a token was made for. */
export interface Recipient {
  readonly connections: Connections;
  readonly share: Share;
  readonly destination: Destination;
  readonly token: TokenRecord;
}

/**
 * The caller must still check that the request was made with that token, and that it has not expired.
 * It also closes the recipient's `connections`, which leaves the file's open.
 */
export async function findRecipient(
  { connections, shares }: SharingSettings,
  place: { readonly shareId: string; readonly id: string },
): Promise<Recipient | undefined> {
  const inFile = shares.find((each) => each.store !== undefined && shareId(each) === place.shareId);
  const token = inFile && (await (await Tokens.open(connections, inFile)).find(place.id));
  if (!token) return undefined;
  const roster = await Roster.read(connections, inFile);
  const { share } = roster;
  const name = destinationNameOf(share, token);
  if (name === undefined) return undefined;
  const destination = destinationOf(share, name);
  return lakeFormatOf(destination) && { connections: roster.open(), share, destination, token };
}
