// Change tracking by a log. The log says which keys were written, and one snapshot of the table gives their rows.
import { randomUUID } from 'node:crypto';
import type { OpenSnapshot, ReadPlan } from '../../connectors/source.ts';
import { LugeError } from '../../core/errors.ts';
import type { Engine } from '../../engine/engine.ts';
import type { Attempt } from '../../log/attempt.ts';
import type { BacklogPosition, Manifest } from '../../log/manifest.ts';
import { totals } from '../../log/next-manifest.ts';
import { sameSettings } from '../../settings/changes.ts';
import type { AuditedRead } from '../audit/cursor-sync.ts';
import { matching } from '../difference.ts';
import {
  compareWithCopy,
  notInCopy,
  readRows,
  rowsOf,
  stageChanges,
  stagedIncrement,
  withSnapshot,
  type KeyedSync,
} from '../keyed-sync.ts';
import { partRows } from '../part-stager.ts';
import { readSource, type SourceRead } from '../read-source.ts';
import { listOf, pendingKeys, readBacklog, type KeyList } from './backlog.ts';
import { changedKeys } from './changed-keys.ts';
import { collect } from './collect.ts';
import { damagedKeys, fetchKeys } from './key-files.ts';
import { guardSlot } from './slot-upkeep.ts';
import type { Tracker } from './tracker.ts';

/** The whole table, as a new version. */
export async function readTrackedSnapshot(
  engine: Engine,
  attempt: Attempt,
  read: SourceRead,
  tracker: Tracker,
): Promise<AuditedRead> {
  await guardSlot(tracker);
  const start = await join(tracker, read.plan, attempt.last);
  const staged = await readSource(engine, attempt, read);
  return {
    ...staged,
    position: { ...staged.position, backlog: { ...start, seen: staged.seen! } },
    notices: [],
  };
}

/** The net changes, or where the log may not have them all, what a comparison finds. */
export async function readTrackedChanges(sync: KeyedSync, tracker: Tracker): Promise<AuditedRead> {
  const { engine, read, after, hasMoved } = sync;
  await guardSlot(tracker);
  const found = hasMoved
    ? 'The source has moved.'
    : await withSnapshot(read.source.openSnapshot!(read.plan, engine.job), (snapshot) =>
        readLogged(sync, tracker, snapshot),
      );
  if (typeof found !== 'string') return found;

  const start = await join(tracker, read.plan, after);
  const whole = await readRows(sync, read.source, { kind: 'all' });
  const { token, seen } = whole.summary;
  const notice = `${found} So the whole table was compared with its copy.`;
  return stagedIncrement(
    sync,
    await compareWithCopy(sync, whole),
    { token, backlog: { ...start, seen: seen! } },
    [notice],
  );
}

/** The snapshot comes first, so that the log then has every write that it sees. A text says why the log will not do. */
async function readLogged(
  sync: KeyedSync,
  tracker: Tracker,
  snapshot: OpenSnapshot,
): Promise<AuditedRead | string> {
  const { engine, read, after } = sync;
  const { token, backlog: position } = after.position;
  const upTo = await snapshot.logPosition();
  const backlog = await collect(tracker, { upTo });
  const files = pendingKeys(listOf(backlog, read.plan.settings.name), position);
  if (typeof files === 'string') return files;
  const broken = snapshot.breakSince(token);
  if (broken !== undefined) return broken;
  if (backlog.position?.server !== upTo.server) throw tryAgain('The server changed during the sync.');
  if (!position || files.length === 0) return stagedIncrement(sync, [], { token, backlog: position });

  const writes = await fetchKeys(tracker.folder, files, engine.job);
  if (writes === undefined) {
    const now = listOf(await readBacklog(tracker.folder), read.plan.settings.name);
    if (files.every(({ path }) => now?.files.some((file) => file.path === path))) return damagedKeys;
    throw tryAgain("The table's changed keys were merged just as its sync began.");
  }
  const keys = await engine.sparingly(() => changedKeys(engine, writes, position.seen, upTo.seen));
  const written = await readRows(sync, snapshot, { kind: 'listed', keys: keys.batches('not gone') });
  const { rows } = totals(written.parts);
  if (!keys.addsUp || rows < keys.present) return 'The log does not agree with the table.';
  const gone =
    keys.gone > 0 ? (await readRows(sync, snapshot, { kind: 'keys', keys: keys.batches('gone') })).parts : [];
  await snapshot.close();

  // The source may spell two keys apart that the copy holds equal, as it does 0 and -0.
  const deleted = matching(partRows(gone, read.plan.key), 'ANTI', rowsOf(sync, written), read.shape.key);
  // The log does not say whether a write changed only columns that are left out.
  const mayBeSame = rows > 0 && read.plan.table.leftOut?.length;
  const changed = mayBeSame ? await notInCopy(sync, rowsOf(sync, written)) : rowsOf(sync, written);
  const staged = await stageChanges(sync, changed, gone.length > 0 ? deleted : undefined);
  const entry =
    keys.firstUnseen === undefined ? files.at(-1)!.entry : Math.max(position.entry, keys.firstUnseen - 1);
  return stagedIncrement(sync, staged, { token, backlog: { list: position.list, entry, seen: upTo.seen } });
}

/** Makes sure that the backlog will have every write to the table that a snapshot after this does not see. */
async function join(
  tracker: Tracker,
  plan: ReadPlan,
  last: Manifest | undefined,
): Promise<Omit<BacklogPosition, 'seen'>> {
  const { log, job } = tracker;
  const table = plan.settings.name;
  // This notes the loss of a slot before another is made, and gives the backlog an entry by which to find that one.
  const list = listOf(await collect(tracker), table);
  const logged = await log.start(plan, job);
  const position = last?.position.backlog;
  const files = pendingKeys(list, position);
  const isWhole =
    typeof files !== 'string' &&
    sameSettings(list?.logged, logged) &&
    (files.length === 0 || (await fetchKeys(tracker.folder, files, job)));
  if (position && isWhole) return position;

  const id = randomUUID();
  // Another attempt may be about to commit a position in a list that it has begun, so a sound one is kept.
  const isSound = (other: KeyList): boolean =>
    other.table === table && other.lost === undefined && sameSettings(other.logged, logged);
  const backlog = await collect(tracker, {
    edit: (lists, after) =>
      Promise.resolve(
        lists.some(isSound)
          ? lists
          : [
              ...lists.filter((other) => other.table !== table),
              { id, table, logged, after, files: [], lostBefore: list?.lost ?? list?.lostBefore },
            ],
      ),
  });
  // The name now stands for another table, as after an online migration.
  if (list && !backlog.lists.some((other) => other.logged.id === list.logged.id))
    await log.stop([list.logged], job);
  // What they wrote before now may not be in the log. Servers without a fix of 2025 go on to leave out later writes
  // too, unless the slot is first moved past those transactions.
  await log.awaitWriters(plan, job);
  await collect(tracker);
  return { list: listOf(backlog, table)!.id, entry: backlog.entry };
}

function tryAgain(message: string): LugeError {
  return new LugeError('unavailable', message, 'Try again.');
}
