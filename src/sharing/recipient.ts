import type { Connections } from '../connectors/connections.ts';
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

/** The caller must still check that the request was made with that token, and that it has not expired. */
export async function findRecipient(
  { connections, shares }: SharingSettings,
  place: { readonly shareId: string; readonly id: string },
): Promise<Recipient | undefined> {
  const share = shares.find((each) => each.store !== undefined && shareId(each) === place.shareId);
  const token = share && (await (await Tokens.open(connections, share)).find(place.id));
  const name = token && destinationNameOf(share, token);
  if (!token || name === undefined) return undefined;
  const destination = destinationOf(share, name);
  return lakeFormatOf(destination) && { connections, share, destination, token };
}
