// What `luge ddl` knows of each engine that a recipient reads a lake with.
import type { StorePath } from '../../../log/store-path.ts';
import type { LakePosition } from '../lake-version.ts';

/** As the scheme of a store's URL. */
export type StoreKind = 'local' | 's3' | 'gs' | 'azure';

export interface Lake {
  readonly root: StorePath;
  readonly kind: StoreKind;
  /** The schema that its tables are made in, as SQL. */
  readonly schema: string;
  /** A plain name that is this root's alone, for what an engine keeps outside any schema. */
  readonly id: string;
  readonly connection?: string;
}

export interface TableToOpen {
  /** With its schema, as SQL. */
  readonly name: string;
  readonly folder: StorePath;
  readonly position: LakePosition;
  /** The metadata file of its latest version. Set where the engine reads it as Iceberg. */
  readonly metadata?: StorePath;
}

/** A statement, or a comment. A statement that the recipient must complete is a comment, so a script runs as it is. */
export type Step = string | { readonly comment: string };

export interface QueryEngine {
  readonly title: string;
  readonly stores: readonly StoreKind[];
  /** Whether it takes `--connection`. */
  readonly hasConnections?: true;
  /** The nearest name that the engine allows a table. */
  allowedName(name: string): string;
  identifier(name: string): string;
  /** Delta is the default, as its readers find the latest version by themselves. */
  needsIceberg?(position: LakePosition): boolean;
  /** What the recipient must repeat to see new versions. */
  readonly repeat: string;
  /** Throws where the engine cannot read this root. */
  prepare(lake: Lake): Step[];
  open(table: TableToOpen, lake: Lake): Step[];
}
