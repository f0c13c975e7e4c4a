// A recipient's own connection. Someone other than the operator wrote it, so it is text and nothing more.
import { LugeError } from '../core/errors.ts';
import { isObject } from '../core/is-object.ts';
import { parseSettings, refuseSettings, under, type Problem } from '../settings/parse.ts';
import type { AddressGuard } from '../system/address-guard.ts';
import type { ConnectionSettings, Connector, Host, OwnRules, Roles } from './connector.ts';
import { placeholders } from '../core/placeholders.ts';
import { connectors } from './registry.ts';

export const ownTypes = Object.keys(connectors).filter((type) => connectors[type]!.own);

export class OwnConnection {
  readonly connector: Connector;
  readonly rules: OwnRules<ConnectionSettings>;
  readonly settings: ConnectionSettings;
  /** The store that a database loads through. */
  readonly store?: OwnConnection;

  /** Refuses whatever its connector does not allow. `path` is where the settings stand, for messages. */
  constructor(
    readonly written: ConnectionSettings,
    path: readonly string[] = ['connection'],
  ) {
    const refuse: (problems: Problem[]) => never = (problems) => refuseSettings(under(path, problems));
    if (!ownTypes.includes(written.type))
      refuse([{ path: ['type'], message: `must be one of ${ownTypes.join(', ')}` }]);
    this.connector = connectors[written.type]!;
    this.rules = this.connector.own!;
    const closed = closedSettings(written, this.connector, this.rules);
    if (closed.length > 0) refuse(closed);

    if (this.rules.hasStore) {
      if (!isObject(written.store))
        refuse([{ path: ['store'], message: "must be a store's own settings, and not a name" }]);
      this.store = new OwnConnection(written.store as ConnectionSettings, [...path, 'store']);
    }
    const parsed = parseSettings(
      this.connector.settings,
      this.store ? { ...written, store: 'store' } : written,
    );
    if (parsed.problems) refuse(parsed.problems);
    this.settings = parsed.value as ConnectionSettings;
    const problems = this.rules.problems?.(this.settings) ?? [];
    if (problems.length > 0) refuse(problems);
  }

  get secrets(): (string | undefined)[] {
    return [...this.connector.secrets(this.settings), ...(this.store?.secrets ?? [])];
  }

  get hosts(): Host[] {
    return [...this.rules.hosts(this.settings), ...(this.store?.hosts ?? [])];
  }

  async requireAllowedHosts(guard: AddressGuard): Promise<void> {
    for (const { name, mustBeListed } of this.hosts)
      if (mustBeListed) guard.requireListed(name);
      else await guard.addressesOf(name);
  }

  /** It is given no folder of the worker's, and no connection but its own store. */
  async open<Role extends keyof Roles>(role: Role, name: string, guard: AddressGuard): Promise<Roles[Role]> {
    const open = this.connector.open[role];
    if (!open) {
      const message = `Connection "${name}" is of type ${this.settings.type}, which cannot be a ${role}.`;
      throw new LugeError('config-invalid', message, 'Give it another with "luge destination update".');
    }
    await this.requireAllowedHosts(guard);
    const store = await this.store?.open('store', name, guard);
    const opened = await open(this.settings, {
      name,
      directory: '',
      guard,
      store: () => Promise.resolve(store!),
    });
    const close = opened.close.bind(opened);
    return Object.assign(opened, { close: () => close().finally(() => store?.close()) });
  }
}

function closedSettings(
  written: ConnectionSettings,
  { settings: { shape } }: Connector,
  { allowed }: OwnRules<ConnectionSettings>,
): Problem[] {
  return Object.entries(written).flatMap(([key, value]) => {
    if (key !== 'type' && Object.hasOwn(shape, key) && !allowed.includes(key))
      return {
        path: [key],
        message: `is not for a recipient's own connection, which takes ${allowed.join(', ')}`,
      };
    if (typeof value !== 'string') return [];
    if (placeholders.test(value))
      return {
        path: [key],
        message: 'holds a ${…}, which only the config file fills in; give the value itself',
      };
    return /endpoint$/i.test(key) && /[@?#]/.test(value)
      ? { path: [key], message: 'must hold no user name, password or query, as it is not kept secret' }
      : [];
  });
}
