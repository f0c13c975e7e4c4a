import type { z } from 'zod';
import type { Problem } from '../settings/parse.ts';
import type { Store } from '../stores/store.ts';
import type { AddressGuard } from '../system/address-guard.ts';
import type { LeastGrants } from './grants.ts';
import type { Samples } from './samples.ts';
import type { SchemaRegistry } from './schema-registry.ts';
import type { Source } from './source.ts';
import type { Target } from './target.ts';
import type { Endpoint } from './webhook/endpoint.ts';

export type ConnectionSettings = { readonly type: string } & Record<string, unknown>;

export interface Roles {
  readonly source: Source;
  readonly store: Store;
  readonly target: Target;
  readonly registry: SchemaRegistry;
  readonly webhook: Endpoint;
}

export interface OpenContext {
  /** The connection's name, for messages. */
  readonly name: string;
  /** Where relative paths start. */
  readonly directory: string;
  /** Another connection, for a database that loads through a bucket. */
  readonly store: (name: string) => Promise<Store>;
  /** Set for a recipient's own connection. Its sockets go through this, and it takes nothing from the worker. */
  readonly guard?: AddressGuard;
}

/** Each opener imports its driver, so that a connection type costs nothing until it is used. */
export type Openers<Settings> = {
  readonly [Role in keyof Roles]?: (settings: Settings, context: OpenContext) => Promise<Roles[Role]>;
};

/** The parts of an address, such as host and database. */
export type Address = readonly (string | undefined)[];

/** Where a connection leads. It holds no secret. */
export interface Location {
  /** A bucket, or a database. */
  readonly container: Address;
  /** The store's root in that bucket, or the schema that tables go to by default. */
  readonly inside?: string;
}

export interface Host {
  readonly name: string;
  /** Set where the driver's sockets cannot be guarded, and the host is not its service's own. */
  readonly mustBeListed?: boolean;
}

/** What a recipient's own connection may say. Whatever is not allowed here is refused. */
export interface OwnRules<Settings> {
  /** None of them may name a file, or another connection. */
  readonly allowed: readonly (keyof Settings & string)[];
  /** Set where `store` names a connection. A recipient writes that one's settings there. */
  readonly hasStore?: true;
  /** Above all, settings with which the driver would sign in as the worker. */
  problems?(settings: Settings): Problem[];
  /** Every host that the settings choose. */
  hosts(settings: Settings): Host[];
  /** Where the worker may assume a recipient's role. Luge then chooses the setting `externalId`. */
  readonly role?: {
    isNamed(written: Partial<Settings>): boolean;
    canAssume(settings: Settings): Promise<boolean>;
  };
}

/** One type of connection. */
export interface Connector<Schema extends z.ZodObject = z.ZodObject> {
  /** A strict object whose `type` is a literal. */
  readonly settings: Schema;
  /** The values that must never be shown, such as a password, or the one inside a URL. */
  secrets(settings: z.output<Schema>): (string | undefined)[];
  /**
   * Where its data is, for one that a share can read. It holds no secret, and nothing that says who signs in.
   * Logs record a digest of it, so what it gives for given settings must never change.
   */
  address?(settings: z.output<Schema>): Address;
  /** For one that can be a destination, so that no two are given one folder or schema. */
  location?(settings: z.output<Schema>): Location;
  /** Without these, the type is closed to recipients' own connections. */
  readonly own?: OwnRules<z.output<Schema>>;
  /** Set where reading loads no server and runs up no bill, so that `luge check` may look at values. */
  readonly isFreeToRead?: true;
  /** The local file or folder that holds its data, as the settings spell it. */
  localPath?(settings: z.output<Schema>): string;
  /** What a recipient must grant, for a type that they can own. */
  readonly grants?: () => Promise<LeastGrants>;
  /** For a database, which `luge check --deep` can then try. */
  readonly samples?: () => Promise<Samples>;
  readonly open: Openers<z.output<Schema>>;
}

export function defineConnector<Schema extends z.ZodObject>(connector: Connector<Schema>): Connector {
  return connector;
}

/** The hosts of settings that replace a service's own address, for a driver whose sockets cannot be guarded. */
export function listedHosts(...urls: (string | undefined)[]): Host[] {
  return urls.flatMap((url) => (url ? { name: new URL(url).hostname, mustBeListed: true } : []));
}
