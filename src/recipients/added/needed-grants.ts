import type { z } from 'zod';
import type { Grant, KnownSettings } from '../../connectors/grants.ts';
import { connectors } from '../../connectors/registry.ts';
import { isObject } from '../../core/is-object.ts';
import type { newDestination } from '../../settings/added-destination.ts';
import { destinationRoot } from '../../settings/shared-table.ts';
import type { Home } from './draft.ts';
import { externalIdOf } from './external-ids.ts';

/**
 * What a recipient must grant for a destination that is yet to be added, and that may still lack its credentials.
 * Nothing is told of the settings of a connection in the config file.
 */
export async function neededGrants(
  { connections, share }: Home,
  name: string,
  { connection, ...destination }: z.output<typeof newDestination>,
  isShared: boolean,
): Promise<Grant[]> {
  const isNamed = typeof connection === 'string';
  const settings = isNamed ? { type: connections.typeOf(connection) } : textsOf(connection);
  const store = textsOf(!isNamed && connection.store);
  const grants = await connectors[settings.type ?? '']?.grants?.();
  const hasRole = [settings, store].some((own) => connectors[own.type ?? '']?.own?.role?.isNamed(own));
  const place = {
    ...destination,
    root: destinationRoot({ ...destination, connection: '' }, share.name),
    isShared,
    externalId: hasRole ? await externalIdOf(connections, share, name) : undefined,
  };
  return grants?.(settings, place, store) ?? [];
}

function textsOf(settings: unknown): KnownSettings {
  const entries = Object.entries(isObject(settings) ? settings : {});
  return Object.fromEntries(
    entries.filter((entry): entry is [string, string] => typeof entry[1] === 'string'),
  );
}
