import type { z } from 'zod';
import type { destinationQuery } from '../../settings/added-destination.ts';
import type { DestinationSettings } from '../../settings/destination.ts';
import type { Share } from '../../settings/share.ts';
import { tenantsIn } from '../../settings/tenancy.ts';
import { entryOf, type AddedDestinations } from './added-destinations.ts';
import type { Home } from './draft.ts';

export interface ListedDestination {
  readonly name: string;
  readonly origin: 'file' | 'added';
  /** That of its connection, unless the config file no longer has it. */
  readonly type?: string;
  /** For a connection of its own: the bucket or database. */
  readonly address?: string;
  readonly settings: DestinationSettings;
}

export interface DestinationPage {
  readonly destinations: readonly ListedDestination[];
  /** How many match, on all pages. */
  readonly total: number;
  /** The `after` of the next page, if there is one. */
  readonly next?: string;
}

/** For one that is there. Nothing is decrypted. */
export function describeDestination(
  { connections, share }: Home<Share>,
  added: AddedDestinations,
  name: string,
): ListedDestination {
  const entry = Object.hasOwn(share.destinations, name) ? undefined : entryOf(added, name);
  const [settings, own] = [entry?.settings ?? share.destinations[name]!, entry?.own?.connection];
  const type = own?.type ?? connections.typeOf(settings.connection);
  const address = own?.location?.container.filter(Boolean).join('/');
  return { name, origin: entry ? 'added' : 'file', type, address, settings };
}

/** In order of name. */
export function pageOf(
  home: Home<Share>,
  added: AddedDestinations,
  { search, after, limit }: z.output<typeof destinationQuery>,
): DestinationPage {
  const matches = ({ name, settings: { tenant } }: ListedDestination): boolean =>
    !search ||
    name.toLowerCase().includes(search.toLowerCase()) ||
    (tenant !== undefined && tenantsIn(tenant).includes(tenantsIn(search)[0]!));
  const found = Object.keys({ ...home.share.destinations, ...added.destinations })
    .sort()
    .map((name) => describeDestination(home, added, name))
    .filter(matches);
  const rest = found.filter(({ name }) => after === undefined || name > after);
  return {
    destinations: rest.slice(0, limit),
    total: found.length,
    next: rest.length > limit ? rest[limit - 1]!.name : undefined,
  };
}
