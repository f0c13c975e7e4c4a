import { connectionProblems } from '../../config/connection-problems.ts';
import type { Connections } from '../../connectors/connections.ts';
import type { Location } from '../../connectors/connector.ts';
import { connectors } from '../../connectors/registry.ts';
import type { DestinationSettings } from '../../settings/destination.ts';
import { under, type Problem } from '../../settings/parse.ts';
import { destinationProblems } from '../../settings/share-problems.ts';
import type { Share } from '../../settings/share.ts';
import { destinationRoot, rootOf } from '../../settings/shared-table.ts';
import { ownName, ownUses, type AddedDestinations } from './added-destinations.ts';
import { outlineOf, type Draft, type Home } from './draft.ts';
import { folderPlace, Places, schemaPlace, type Place } from './places.ts';

/** What keeps a destination from working in its share. Paths start at its name. */
export function draftProblems({ connections, share }: Home<Share>, draft: Draft): Problem[] {
  const { name, settings } = draft;
  const own = ownUses.flatMap((use) => {
    const outline = outlineOf(draft, use);
    return outline ? [[ownName(name, use), { type: outline.type }] as const] : [];
  });
  const taken = own
    .filter(([connection]) => connections.has(connection))
    .map(([connection]) => ({
      path: [],
      message: `cannot be used, as the config file has a connection "${connection}"`,
    }));
  // No other recipient's connection is among these, so none can be named.
  const known = { ...connections.types(), ...Object.fromEntries(own) };
  const alone = {
    ...share,
    webhooks: settings.webhooks,
    destinations: { [name]: { ...settings, webhooks: undefined } },
  };
  const misnamed = connectionProblems(alone, known).map(({ path, message }) => ({
    path: path[0] === 'destinations' ? path.slice(2) : path,
    message,
  }));
  return under([name], [...taken, ...misnamed, ...destinationProblems(settings, share)]);
}

/** The drafts that would share a folder or a schema with the share, with another destination, or with each other. */
export function placeProblems(
  home: Home<Share>,
  added: AddedDestinations,
  drafts: readonly Draft[],
): Problem[] {
  const { connections, share } = home;
  const places = new Places();
  const store = outlineInFile(connections, share.store!)!;
  const redrafted = new Set(drafts.map(({ name }) => name));
  const others = [
    ...Object.entries(share.destinations).map(([name, settings]) => ({ name, settings, own: undefined })),
    ...Object.entries(added.destinations).map(([name, { settings, own }]) => ({ name, settings, own })),
  ];
  for (const { name, settings, own } of others.filter(({ name }) => !redrafted.has(name))) {
    const place = placeOf(home, settings, own?.connection);
    if (place) places.add(place, `destination "${name}"`);
  }
  places.add(folderPlace(store.type, store.location!, rootOf(share)), 'the share itself');

  return drafts.flatMap((draft) => {
    const outline = outlineOf(draft, 'connection') ?? outlineInFile(connections, draft.settings.connection)!;
    const place = placeOf(home, draft.settings, outline)!;
    const rival = places.rival(place);
    places.add(place, `destination "${draft.name}"`);
    const [what, setting] = isDatabase(outline.type) ? ['schema', 'schema'] : ['folder', 'prefix'];
    return rival
      ? {
          path: [draft.name],
          message: `would share a ${what} with ${rival}; give it a "${setting}" of its own`,
        }
      : [];
  });
}

interface Outline {
  readonly type: string;
  readonly location?: Location;
}

function outlineInFile(connections: Connections, name: string): Outline | undefined {
  const type = connections.typeOf(name);
  return type === undefined ? undefined : { type, location: connections.location(name) };
}

function placeOf(
  { connections, share }: Home,
  settings: DestinationSettings,
  own?: Outline,
): Place | undefined {
  const { type, location } = own ?? outlineInFile(connections, settings.connection) ?? {};
  if (type === undefined || !location) return undefined;
  return isDatabase(type)
    ? schemaPlace(type, location, settings.schema)
    : folderPlace(type, location, destinationRoot(settings, share.name));
}

function isDatabase(type: string): boolean {
  return connectors[type]?.open.target !== undefined;
}
