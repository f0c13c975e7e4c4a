// Warnings about what a source keeps for a share.
import { formatDuration } from '../core/quantities.ts';
import type { TableStatus, WalStatus } from './status.ts';

export function walWarning(wal: WalStatus | undefined): string | undefined {
  return wal?.failure && `The replication slot could not be looked at: ${wal.failure.message}`;
}

/** For a table that is not taking its changes, while the source's time to keep them runs out. */
export function retentionWarning({ state, retainedUntil }: TableStatus, now: number): string | undefined {
  if (!retainedUntil || (state !== 'paused' && state !== 'failed')) return undefined;
  const left = Date.parse(retainedUntil) - now;
  return left > 0
    ? `the source keeps its changes for another ${formatDuration(left)}. After that it will backfill.`
    : 'the source no longer has its changes, so it will backfill.';
}
