import type { z } from 'zod';
import type { Connections, ConnectionSettings } from '../../connectors/connections.ts';
import { OwnConnection } from '../../connectors/own-connection.ts';
import { connectors } from '../../connectors/registry.ts';
import { isObject } from '../../core/is-object.ts';
import type { newDestination } from '../../settings/added-destination.ts';
import type { DestinationSettings } from '../../settings/destination.ts';
import { refuseSettings } from '../../settings/parse.ts';
import type { ShareHome } from '../recipients-folder.ts';
import { ownName, type AddedDestination, type OwnUse, type SealedConnection } from './added-destinations.ts';
import { externalIdOf } from './external-ids.ts';

/** A destination as it is about to be stored. */
export interface Draft {
  readonly name: string;
  readonly settings: DestinationSettings;
  /** Its own connections that are new, and still in plain text. */
  readonly fresh: Readonly<Partial<Record<OwnUse, OwnConnection>>>;
  /** Those that stay as they are stored. */
  readonly kept?: AddedDestination['own'];
}

/** Where drafts are made: a running share, and the config file's connections. */
export interface Home<Settings extends ShareHome = ShareHome> {
  readonly connections: Connections;
  readonly share: Settings;
}

export async function draftOf(
  home: Home,
  name: string,
  { connection, webhook, ...rest }: z.output<typeof newDestination>,
): Promise<Draft> {
  const fresh: Partial<Record<OwnUse, OwnConnection>> = {};
  const settings = {
    ...rest,
    connection: typeof connection === 'string' ? connection : ownName(name, 'connection'),
  };
  if (typeof connection !== 'string') {
    const written = await withExternalId(connection as ConnectionSettings, [name, 'connection'], () =>
      externalIdOf(home.connections, home.share, name),
    );
    fresh.connection = new OwnConnection(written, [name, 'connection']);
  }
  if (webhook) {
    const { events, ...endpoint } = webhook;
    fresh.webhook = new OwnConnection({ type: 'webhook', ...endpoint }, [name, 'webhook']);
    settings.webhooks = { ...settings.webhooks, [ownName(name, 'webhook')]: { events } };
  }
  return { name, settings, fresh };
}

async function withExternalId(
  written: ConnectionSettings,
  path: readonly string[],
  chosen: () => Promise<string>,
): Promise<ConnectionSettings> {
  const rules = connectors[written.type]?.own;
  if (rules?.hasStore && isObject(written.store))
    return {
      ...written,
      store: await withExternalId(written.store as ConnectionSettings, [...path, 'store'], chosen),
    };
  if (!rules?.role?.isNamed(written)) return written;
  const externalId = await chosen();
  if ((written.externalId ?? externalId) === externalId) return { ...written, externalId };
  const message = `is chosen by Luge; leave it out, and have the role trust "${externalId}"`;
  return refuseSettings([{ path: [...path, 'externalId'], message }]);
}

/** What is known of a draft's own connection with no key. */
export function outlineOf({ fresh, kept }: Draft, use: OwnUse): Omit<SealedConnection, 'id'> | undefined {
  const own = fresh[use];
  return own ? { type: own.settings.type, location: own.connector.location?.(own.settings) } : kept?.[use];
}
