import { createHash } from 'node:crypto';
import { LugeError } from '../core/errors.ts';
import { resolvePath } from '../system/resolve-path.ts';
import type { ConnectionSettings, Connector, Location, Roles } from './connector.ts';
import { connectors } from './registry.ts';
import type { Samples } from './samples.ts';
import { Secrets } from './secrets.ts';

export type { ConnectionSettings };

/** Connections that no file lists. Their settings are not read until one is opened. */
export interface ExtraConnections {
  typeOf(name: string): string | undefined;
  open<Role extends keyof Roles>(role: Role, name: string): Promise<Roles[Role]>;
  /** Blanks the secrets of those that were opened. */
  redact(text: string): string;
}

/** The connections of a config file, each opened on first use and then shared. */
export class Connections {
  private readonly opened = new Map<string, Promise<Roles[keyof Roles]>>();
  private secrets?: Secrets;

  constructor(
    private readonly settings: Readonly<Record<string, ConnectionSettings>>,
    /** The config file's folder. */
    readonly directory: string,
    private readonly extension?: { readonly file: Connections; readonly extra: ExtraConnections },
  ) {}

  /** Those of the config file alone. */
  get ofFile(): Connections {
    return this.extension?.file ?? this;
  }

  /** The file's connections and some more. Closing the result closes only the latter. */
  including(extra: ExtraConnections): Connections {
    return new Connections(this.settings, this.directory, { file: this.ofFile, extra });
  }

  has(name: string): boolean {
    return this.typeOf(name) !== undefined;
  }

  typeOf(name: string): string | undefined {
    return this.isInFile(name) ? this.settings[name]!.type : this.extension?.extra.typeOf(name);
  }

  /** The file's connections, with no setting but their types. */
  types(): Record<string, ConnectionSettings> {
    return Object.fromEntries(Object.entries(this.settings).map(([name, { type }]) => [name, { type }]));
  }

  canBe(role: keyof Roles, name: string): boolean {
    return this.connectorOf(name).open[role] !== undefined;
  }

  isFreeToRead(name: string): boolean {
    return this.connectorOf(name).isFreeToRead === true;
  }

  /** The local file or folder that holds a connection's data, where one does. */
  localPath(name: string): string | undefined {
    const { connector, settings } = this.find(name);
    return connector.localPath && resolvePath(this.directory, connector.localPath(settings));
  }

  /** For a connection of the file that can be a destination. */
  location(name: string): Location | undefined {
    const { connector, settings } = this.find(name);
    const path = this.localPath(name);
    const location = connector.location?.(settings);
    return location && path ? { ...location, container: [path] } : location;
  }

  /** For a connection that is a database. */
  samples(name: string): Promise<Samples> {
    return this.connectorOf(name).samples!();
  }

  async open<Role extends keyof Roles>(role: Role, name: string): Promise<Roles[Role]> {
    if (this.extension && this.isInFile(name)) return this.ofFile.open(role, name);
    const id = `${role}/${name}`;
    const opening = this.opened.get(id) ?? this.connect(role, name);
    this.opened.set(id, opening);
    try {
      return (await opening) as Roles[Role];
    } catch (error) {
      this.opened.delete(id);
      throw error;
    }
  }

  /** Blanks every connection's secrets in text that is about to leave the worker. */
  redact(text: string): string {
    if (this.extension) return this.ofFile.redact(this.extension.extra.redact(text));
    this.secrets ??= new Secrets().add(
      Object.keys(this.settings)
        .map((name) => this.find(name))
        .flatMap(({ connector, settings }) => connector.secrets(settings)),
    );
    return this.secrets.redact(text);
  }

  /** Tells whether two processes have the same connections, secrets aside. */
  fingerprint(): string {
    const text = JSON.stringify(this.settings, (_, value: unknown) =>
      typeof value === 'string' ? this.ofFile.redact(value) : value,
    );
    return createHash('sha256').update(text).digest('hex').slice(0, 12);
  }

  /** A fingerprint of where a connection leads. It is the same under another name, user or password. */
  address(name: string): string {
    const { connector, settings } = this.find(name);
    const parts = [settings.type, ...(connector.address?.(settings) ?? [])];
    return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32);
  }

  async close(): Promise<void> {
    const opened = [...this.opened.values()];
    this.opened.clear();
    await Promise.allSettled(opened.map(async (connection) => (await connection).close()));
  }

  private connect<Role extends keyof Roles>(role: Role, name: string): Promise<Roles[Role]> {
    if (this.extension?.extra.typeOf(name)) return this.extension.extra.open(role, name);
    const { connector, settings } = this.find(name);
    const open = connector.open[role];
    if (!open) {
      const types = Object.keys(connectors).filter((type) => connectors[type]?.open[role]);
      throw new LugeError(
        'config-invalid',
        `Connection "${name}" is of type ${settings.type}, which cannot be a ${role}.`,
        `Use one of type ${types.join(', ')}.`,
      );
    }
    return open(settings, { name, directory: this.directory, store: (other) => this.open('store', other) });
  }

  private isInFile(name: string): boolean {
    return Object.hasOwn(this.settings, name);
  }

  private connectorOf(name: string): Connector {
    return connectors[this.typeOf(name) ?? ''] ?? this.find(name).connector;
  }

  private find(name: string): { connector: Connector; settings: ConnectionSettings } {
    const settings = this.isInFile(name) ? this.settings[name] : undefined;
    const connector = settings && connectors[settings.type];
    if (!connector) {
      throw new LugeError(
        'config-invalid',
        `The worker has no connection "${name}".`,
        'Add it under "connections" in the worker\'s config file.',
      );
    }
    return { connector, settings };
  }
}
