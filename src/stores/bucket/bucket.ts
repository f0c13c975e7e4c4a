import type { Readable } from 'node:stream';
import type { Finding } from '../../core/finding.ts';
import type { Permissions } from '../check-access.ts';
import type { SignedUrl, StoredObject } from '../store.ts';

export interface Page {
  /** By their whole keys. */
  readonly objects: readonly StoredObject[];
  /** Whole keys that end in "/". */
  readonly folders: readonly string[];
  /** The whole keys of directories, where those are entries of their own that outlast their files. */
  readonly directories?: readonly string[];
  readonly next?: string;
}

export interface ObjectFacts {
  readonly key: string;
  readonly bytes: number;
  /** As `Store.checksum`. */
  readonly checksum: string;
  /** Changes when the object is replaced. A copy insists on it where it can. */
  readonly revision: string;
}

/** What differs between object storage services. It throws the SDK's own errors, and ends stalled writes. */
export interface Bucket {
  /** Such as `s3://name`. */
  readonly url: string;
  /** Equal for two buckets between which the service may be able to copy. */
  readonly service: string;
  readonly permissions: Permissions;
  /** How to give this service credentials. */
  readonly loginHint: string;

  diagnose(error: unknown): Diagnosis;
  /** Whether a `put` with `ifAbsent` failed because its key exists. */
  isTaken(error: unknown): boolean;
  /** Whether a request was refused, with no effect, for coming too soon. It is then sent again. */
  isThrottled?(error: unknown): boolean;

  stat(key: string): Promise<ObjectFacts>;
  read(key: string, start: number, signal: AbortSignal): Promise<Readable>;
  /** With a delimiter, only what lies directly under the prefix. */
  page(prefix: string, delimiter?: '/', next?: string): Promise<Page>;
  signUrl(key: string, expiresAt: number): Promise<SignedUrl>;

  put(key: string, bytes: Uint8Array, ifAbsent: boolean): Promise<void>;
  upload(key: string, file: string, signal?: AbortSignal): Promise<void>;
  /** `source` is of the same `service`, and may be this bucket. */
  copy(source: this, object: ObjectFacts, key: string, signal?: AbortSignal): Promise<void>;
  delete(key: string): Promise<void>;
  /** For one of a page's `directories`. It does nothing to one that is gone or no longer empty. */
  removeDirectory?(key: string): Promise<void>;

  /** What `luge check` should say beyond the common probes, given a key that it may write. */
  warnings?(key: string): Promise<Finding[]>;
  close?(): void;
}

export type Fault =
  'no-object' | 'no-bucket' | 'bad-login' | 'denied' | 'not-implemented' | 'refused' | 'passing';

export interface Diagnosis {
  readonly fault: Fault;
  /** The service's own words. */
  readonly detail: string;
}
