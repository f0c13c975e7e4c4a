// Each method's way to read a snapshot, and an increment.
import { LugeError } from '../core/errors.ts';
import { isIndexed, isTracked } from '../core/method.ts';
import type { Engine } from '../engine/engine.ts';
import type { Attempt } from '../log/attempt.ts';
import type { Manifest } from '../log/manifest.ts';
import type { AuditedRead } from './audit/cursor-sync.ts';
import { readIncrement } from './audit/read-increment.ts';
import { readSnapshot } from './audit/read-snapshot.ts';
import { readDiff } from './diff/read-diff.ts';
import { windowOf } from './marks.ts';
import { readSource, type SourceRead } from './read-source.ts';
import { readTrackedChanges, readTrackedSnapshot } from './tracking/read-tracked.ts';
import { trackerFor, type Tracker } from './tracking/tracker.ts';

/** `isRequested` says that a person asked for this snapshot. */
export function readWhole(
  engine: Engine,
  attempt: Attempt,
  read: SourceRead,
  isRequested: boolean,
): Promise<AuditedRead> {
  const tracker = trackerOf(engine, attempt, read);
  return tracker
    ? readTrackedSnapshot(engine, attempt, read, tracker)
    : readSnapshot(engine, attempt, read, isRequested);
}

export async function readChanges(
  engine: Engine,
  attempt: Attempt,
  read: SourceRead,
  after: Manifest,
  isVerifying?: boolean,
): Promise<AuditedRead> {
  const window = windowOf(read.plan, after.position.window);
  const hasMoved = (after.position.source ?? read.address) !== read.address;
  if (window) return readIncrement(engine, attempt, read, { after, window, hasMoved, isVerifying });
  const sync = { engine, attempt, read, after, hasMoved };
  if (isIndexed(read.shape)) return readDiff(sync);
  const tracker = trackerOf(engine, attempt, read);
  if (tracker) return readTrackedChanges(sync, tracker);
  if (!hasMoved) return { ...(await readSource(engine, attempt, read)), notices: [] };
  const message = 'The source has moved, and its record of changes does not go on from the last one.';
  throw new LugeError('history-lost', message, 'Run "luge backfill" on the table.');
}

function trackerOf({ job }: Engine, { folder }: Attempt, { source, plan }: SourceRead): Tracker | undefined {
  return isTracked(plan.settings) ? trackerFor(source, folder.files.store, plan.settings, job) : undefined;
}
