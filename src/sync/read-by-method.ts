import { LugeError } from '../core/errors.ts';
import type { Engine } from '../engine/engine.ts';
import type { Attempt } from '../log/attempt.ts';
import type { Manifest } from '../log/manifest.ts';
import type { AuditedRead } from './audit/cursor-sync.ts';
import { readIncrement } from './audit/read-increment.ts';
import { readSnapshot } from './audit/read-snapshot.ts';
import { windowOf } from './marks.ts';
import { readSource, type SourceRead } from './read-source.ts';

export const readWhole = readSnapshot;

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
  if (!hasMoved) return { ...(await readSource(engine, attempt, read)), notices: [] };
  const message = 'The source has moved, and its record of changes does not go on from the last one.';
  throw new LugeError('history-lost', message, 'Run "luge backfill" on the table.');
}
