/** One thing that the owner of a bucket or a database does to let Luge deliver there. */
export interface Grant {
  readonly step: string;
  /** SQL or a policy, to be used as it stands once any `<name>` is filled in. */
  readonly text?: string;
}

/** Where a destination's rows go in its connection. */
export interface GrantedPlace {
  /** The folder, under the connection's own prefix. */
  readonly root: string;
  readonly schema?: string;
  readonly writeOnly?: boolean;
  /** Whether Delta Sharing serves it. */
  readonly isShared?: boolean;
  /** What an AWS role must require, where the worker is to assume one. */
  readonly externalId?: string;
}

/** A connection's settings as far as they are known, as the grants are wanted before there are credentials. */
export type KnownSettings = Readonly<Partial<Record<string, string>>>;

/** `store` is that of a database which loads through one. */
export type LeastGrants = (settings: KnownSettings, place: GrantedPlace, store: KnownSettings) => Grant[];
