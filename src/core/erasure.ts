// What an erasure reports. None of it names a key.
import type { Failure } from './errors.ts';

/** Names an erasure in Temporal. What it is to erase lies in the share's store. */
export interface ErasureName {
  readonly share: string;
  readonly id: string;
}

/** `planned`: it is known which rows are meant. `cleared`: the share's own store no longer has them. */
export type ErasureStage = 'asked' | 'planned' | 'cleared';

/** One folder, lake or table that had some of the rows. */
export interface ErasedPlace {
  readonly table: string;
  /** Absent for the share's own store. */
  readonly destination?: string;
  readonly place: string;
  /** Each state of a row counts, and so does each mark of its delete. Absent where its files could not be searched. */
  readonly rows?: number;
}

/** A copy that may still have some of the rows. */
export interface UnreachedPlace {
  readonly table?: string;
  readonly destination?: string;
  readonly failure: Failure;
  /** Whether Luge goes on trying. */
  readonly isRetried: boolean;
}

export interface ErasureReceipt {
  readonly id: string;
  /** ISO 8601. */
  readonly askedAt: string;
  readonly at: string;
  readonly erased: readonly ErasedPlace[];
  readonly left: readonly UnreachedPlace[];
  /** What lies beyond Luge, as sentences. */
  readonly beyond: readonly string[];
}
