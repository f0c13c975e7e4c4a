import { inspect } from 'node:util';
import type { Connections, ExtraConnections } from '../../connectors/connections.ts';
import type { Roles } from '../../connectors/connector.ts';
import { OwnConnection } from '../../connectors/own-connection.ts';
import { Secrets } from '../../connectors/secrets.ts';
import { LugeError, toFailure } from '../../core/errors.ts';
import { AddressGuard } from '../../system/address-guard.ts';
import type { ShareHome } from '../recipients-folder.ts';
import { entryOf, parseOwnName, type AddedDestinations } from './added-destinations.ts';
import { Vault } from './vault.ts';

type Finder = (name: string) => { readonly type: string; read(): Promise<OwnConnection> } | undefined;

/** Recipients' own connections. Each is checked again whenever it is opened. */
export class OwnConnections implements ExtraConnections {
  private readonly secrets = new Secrets();

  constructor(private readonly find: Finder) {}

  /** Those in a share's store. */
  static stored(connections: Connections, share: ShareHome, added: AddedDestinations): OwnConnections {
    return new OwnConnections((name) => {
      const { destination = '', use } = parseOwnName(name) ?? {};
      const sealed = use && entryOf(added, destination)?.own?.[use];
      if (!sealed) return undefined;
      const read = async (): Promise<OwnConnection> =>
        new OwnConnection(await (await Vault.open(connections, share)).get(destination, sealed.id), [use]);
      return { type: sealed.type, read };
    });
  }

  typeOf(name: string): string | undefined {
    return this.find(name)?.type;
  }

  async open<Role extends keyof Roles>(role: Role, name: string): Promise<Roles[Role]> {
    const connection = await this.find(name)!.read();
    this.secrets.add(connection.secrets);
    return connection.open(role, name, new AddressGuard());
  }

  redact(text: string): string {
    return this.secrets.redact(text);
  }
}

/** Closes the connections after `work`. Whoever catches its error no longer knows their secrets, so it holds none. */
export async function usingConnections<T>(
  connections: Connections,
  work: (connections: Connections) => Promise<T>,
): Promise<T> {
  try {
    return await work(connections);
  } catch (error) {
    const { code, message, hint } = toFailure(error);
    const shown = `${message}\n${hint}\n${inspect(error)}`;
    // One that is harmless stays what it is, such as a cancellation.
    if (connections.redact(shown) === shown) throw error;
    throw new LugeError(code, connections.redact(message), connections.redact(hint));
  } finally {
    await connections.close();
  }
}
