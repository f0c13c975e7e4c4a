// Whoever can read a folder or a schema can read all that is in it, so a tenant's or an added destination has its own.
import type { Connections } from '../../connectors/connections.ts';
import type { Location } from '../../connectors/connector.ts';
import { connectors } from '../../connectors/registry.ts';
import type { DestinationSettings } from '../../settings/destination.ts';
import type { Problem } from '../../settings/parse.ts';
import type { Share } from '../../settings/share.ts';
import { destinationRoot, rootOf } from '../../settings/shared-table.ts';
import type { AddedDestinations } from './added-destinations.ts';
import { outlineOf, type Draft, type Home } from './draft.ts';
import { folderPlace, Places, schemaPlace, type Place } from './places.ts';

interface Outline {
  readonly type: string;
  readonly location?: Location;
}

interface Claim {
  readonly name: string;
  readonly settings: DestinationSettings;
  /** Its own connection, if it has one. */
  readonly own?: Outline;
}

/** The drafts that would share a folder or a schema with the share, with another destination, or with each other. */
export function placeProblems(
  home: Home<Share>,
  added: AddedDestinations,
  drafts: readonly Draft[],
): Problem[] {
  const redrafted = new Set(drafts.map(({ name }) => name));
  return overlaps(
    home,
    [...claimsInFile(home.share), ...claimsAdded(added)].filter(({ name }) => !redrafted.has(name)),
    drafts.map((draft) => ({ ...draft, own: outlineOf(draft, 'connection') })),
  );
}

/** The same for a share as the file has it. Two of the file's may overlap if neither is a tenant's. */
export function filePlaceProblems(home: Home<Share>, added: AddedDestinations): Problem[] {
  const inFile = claimsInFile(home.share);
  const isTenant = ({ settings }: Claim): boolean => settings.tenant !== undefined;
  return overlaps(
    home,
    inFile.filter((claim) => !isTenant(claim)),
    [
      ...claimsAdded(added).filter(({ name }) => !Object.hasOwn(home.share.destinations, name)),
      ...inFile.filter(isTenant),
    ],
  );
}

function claimsInFile({ destinations }: Share): Claim[] {
  return Object.entries(destinations).map(([name, settings]) => ({ name, settings }));
}

function claimsAdded({ destinations }: AddedDestinations): Claim[] {
  return Object.entries(destinations).map(([name, { settings, own }]) => ({
    name,
    settings,
    own: own?.connection,
  }));
}

/** Each of `checked` must be apart from the share's folder, from `settled`, and from those before it. */
function overlaps(home: Home<Share>, settled: readonly Claim[], checked: readonly Claim[]): Problem[] {
  if (checked.length === 0) return [];
  const { connections, share } = home;
  const places = new Places();
  for (const claim of settled) {
    const found = placeOf(home, claim);
    if (found) places.add(found.place, `destination "${claim.name}"`);
  }
  const store = outlineInFile(connections, share.store ?? share.source);
  if (store?.location) places.add(folderPlace(store.type, store.location, rootOf(share)), 'the share itself');

  return checked.flatMap((claim) => {
    const found = placeOf(home, claim);
    if (!found) return [];
    const rival = places.rival(found.place);
    places.add(found.place, `destination "${claim.name}"`);
    const setting = found.kind === 'schema' ? 'schema' : 'prefix';
    const message = `would share a ${found.kind} with ${rival}; give it a "${setting}" of its own`;
    return rival ? { path: [claim.name], message } : [];
  });
}

function placeOf(
  { connections, share }: Home,
  { settings, own }: Claim,
): { kind: 'schema' | 'folder'; place: Place } | undefined {
  const { type, location } = own ?? outlineInFile(connections, settings.connection) ?? {};
  if (type === undefined || !location) return undefined;
  return connectors[type]?.open.target
    ? { kind: 'schema', place: schemaPlace(type, location, settings.schema) }
    : { kind: 'folder', place: folderPlace(type, location, destinationRoot(settings, share.name)) };
}

function outlineInFile(connections: Connections, name: string): Outline | undefined {
  const type = connections.typeOf(name);
  return type === undefined ? undefined : { type, location: connections.location(name) };
}
