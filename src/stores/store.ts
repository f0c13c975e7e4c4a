import type { Finding } from '../core/finding.ts';

export interface StoredObject {
  readonly path: string;
  readonly bytes: number;
}

export interface TransferOptions {
  readonly signal?: AbortSignal;
}

/** Lets whoever holds it read one object, until a time in epoch milliseconds. */
export interface SignedUrl {
  readonly url: string;
  readonly expiresAt: number;
}

/** `read` is enough to load a received folder, and `write` for a `writeOnly` destination. */
export type Access = 'read' | 'write' | 'full';

/**
 * A flat map from paths to bytes. Paths are joined by "/" and start at the connection's own root.
 * A write is durable once it resolves, and no reader ever sees part of one. Failures are LugeErrors.
 */
export interface Store {
  /** Where a path is, for people and for warehouses: `/data/out/x`, `s3://…`, `gs://…` or `azure://…`. */
  url(path: string): string;

  /** The bytes of a small object, or undefined if there is none. */
  get(path: string): Promise<Uint8Array | undefined>;

  put(path: string, bytes: Uint8Array): Promise<void>;

  /** False if the path was taken, which may have been by this very call before a reply was lost. */
  putIfAbsent(path: string, bytes: Uint8Array): Promise<boolean>;

  /** Stores a local file of any size. The caller may then delete that file, but never changes it. */
  upload(path: string, file: string, options?: TransferOptions): Promise<void>;

  /**
   * Makes the object readable, but not writable, at the local path `file`, whose folder exists.
   * The caller deletes that file. A missing object is a `not-found` error.
   */
  download(path: string, file: string, options?: TransferOptions): Promise<void>;

  /** An object's last bytes, such as a Parquet footer. Offered by the stores that warehouses write to. */
  tail?(path: string, bytes: number): Promise<Uint8Array>;

  /** Offered by buckets. It may expire sooner than asked. `unsupported` where the credentials cannot sign. */
  signUrl?(path: string, expiresAt: number): Promise<SignedUrl>;

  /** Copies an object of any size without moving its bytes through this process. `not-found` as above. */
  copy(from: string, to: string, options?: TransferOptions): Promise<void>;

  /** The same from another store. False, with nothing written, where the service cannot do that. */
  copyFrom(source: Store, from: string, to: string, options?: TransferOptions): Promise<boolean>;

  /** Every object at any depth under a folder ('' is the root), by path. A missing folder is empty. */
  list(folder: string): Promise<StoredObject[]>;

  /** The names of the folders directly inside a folder. Some may be empty. */
  folders(folder: string): Promise<string[]>;

  /** Paths that are already gone are no error. */
  delete(paths: readonly string[]): Promise<void>;

  /**
   * Removes the empty directories in a folder that was just listed, and the folder too if that empties it. It never
   * fails. Offered where they can outlast their files. Only for Luge's own folders, as a directory may carry grants.
   */
  prune?(folder: string): Promise<void>;

  /**
   * The store's own checksum as `<algorithm>:<value>`. Given the same object later, or a copy of it made
   * by `copy`, it gives the same text.
   */
  checksum(path: string): Promise<string>;

  /** Tries each operation that the access needs under a folder, and names every missing permission. */
  check(folder: string, access: Access): Promise<Finding[]>;

  /** True where an upload may be the local file itself under a new name, once it is flushed. */
  readonly isLocal?: boolean;

  /** How warehouses reach this store directly, where the connection says so. */
  readonly warehouseAccess?: WarehouseAccess;

  close(): Promise<void>;
}

export interface WarehouseAccess {
  /** A Snowflake stage whose URL is the store's root. */
  readonly stage?: string;
  /** A Snowflake storage integration that covers the store. */
  readonly storageIntegration?: string;
  /** An S3 store's region. */
  readonly region?: string;
}
