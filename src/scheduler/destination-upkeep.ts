// Upkeep that someone asks for in one destination. It runs in a workflow of its own, beside the share's.
import type { Failure } from '../core/errors.ts';
import type { Purged } from '../core/outcomes.ts';
import type { Share } from '../settings/share.ts';

export interface UpkeepInput {
  /** As its workflow holds it. */
  readonly share: Share;
  readonly destination: string;
  /** `drop-past` leaves only the latest state there, and `purge` nothing. */
  readonly work: 'compact' | 'drop-past' | 'purge';
  /** Without one, all that the destination gets. A purge is always of all. */
  readonly table?: string;
}

/** The result of the `tendDestination` workflow. */
export interface DestinationUpkeep {
  /** The tables that were given a new version. */
  readonly compacted: readonly string[];
  readonly purged: readonly Purged[];
  /** What a repeat must finish. */
  readonly failures: readonly { readonly table?: string; readonly failure: Failure }[];
}
