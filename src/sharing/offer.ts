// Which tables a destination is offered. A server reads the config file, but a running share may have been edited
// elsewhere or removed. So the share notes its lake tables in its store, and only those that both have are served.
import type { Connections } from '../connectors/connections.ts';
import { deliveredName, lakeFormatOf, receives } from '../settings/destination.ts';
import type { Share } from '../settings/share.ts';
import { destinationOf, destinationRoot, type Destination } from '../settings/shared-table.ts';
import { digest } from '../system/digest.ts';
import type { Recipient } from './recipient.ts';
import { sharingFolder } from './sharing-folder.ts';
import { destinationId, Tokens } from './tokens.ts';

export interface OfferedTable {
  readonly share: string;
  /** The share's own name for it, which the recipient is never told. */
  readonly name: string;
  readonly servedName: string;
}

interface OfferNote {
  /** See `copyId`. */
  readonly copies: readonly string[];
}

const noteName = 'offer.json';

/** The protocol's names hold no space, and its clients split at a dot and put a name in a URL as it is. */
export function servedName(name: string): string {
  return name.replace(/[\s.#?%]/gu, '_');
}

export function lakeDestinations(share: Share): Destination[] {
  return Object.entries(share.destinations).flatMap(([name, settings]) =>
    lakeFormatOf(settings) ? destinationOf(share, name) : [],
  );
}

/** By the settings alone, in order of name. A table is `unnamed` if its name would have to change into another's. */
export function tablesOf(
  share: Share,
  destination: Destination,
): Record<'named' | 'unnamed', OfferedTable[]> {
  const tables = Object.keys(share.tables)
    .filter((name) => receives(destination, name, share))
    .map((name) => ({ share: share.name, name, servedName: servedName(deliveredName(destination, name)) }))
    .sort((a, b) => (a.servedName < b.servedName ? -1 : 1));
  const folded = tables.map((table) => table.servedName.toLowerCase());
  const isNamed = (table: OfferedTable, index: number): boolean =>
    table.servedName === deliveredName(destination, table.name) ||
    folded.indexOf(folded[index]!) === folded.lastIndexOf(folded[index]!);
  return { named: tables.filter(isNamed), unnamed: tables.filter((table, index) => !isNamed(table, index)) };
}

export async function offeredTables(
  { connections, share, destination }: Recipient,
  matches: (table: OfferedTable) => boolean = () => true,
): Promise<OfferedTable[]> {
  const note = await (await sharingFolder(connections, share)).at(noteName).readJson<OfferNote>();
  const running = note && new Set(note.copies);
  return tablesOf(share, destination).named.filter(
    (table) => matches(table) && (running?.has(copyId(destination, table)) ?? true),
  );
}

/**
 * Notes the settings that a share runs with. It also ends the tokens of destinations that are gone, so that they cannot
 * open another that is later given the same name.
 */
export async function recordOffer(connections: Connections, share: Share): Promise<void> {
  if (share.store === undefined) return;
  const [folder, lakes] = [await sharingFolder(connections, share), lakeDestinations(share)];
  if (lakes.length === 0 && (await folder.list()).length === 0) return;
  const copies = lakes.flatMap((lake) => tablesOf(share, lake).named.map((table) => copyId(lake, table)));
  await folder.at(noteName).writeJson({ copies } satisfies OfferNote);
  const kept = new Set(lakes.map(({ name }) => destinationId(share, name)));
  await (await Tokens.open(connections, share)).revoke(({ destination }) => !kept.has(destination));
}

/** It covers the table's folder too, as one that the share has moved away from would be served stale. */
function copyId(destination: Destination, { share, name }: OfferedTable): string {
  const folder = [
    destination.connection,
    destinationRoot(destination, share),
    deliveredName(destination, name),
  ];
  return digest([destination.name, name, folder]);
}
