// Holds back a staged delivery that would remove more of the copy's rows than `maxRemoved` allows.
import { deleteMark } from '../core/column.ts';
import { fileColumns, methods } from '../core/method.ts';
import type { Engine } from '../engine/engine.ts';
import { identifier } from '../engine/sql.ts';
import type { Attempt } from '../log/attempt.ts';
import { unlessDamaged } from '../log/damage.ts';
import { acceptedRemoval, type HeldWork, type Removal } from '../log/held-removal.ts';
import type { Manifest } from '../log/manifest.ts';
import { totals, type EntryDraft } from '../log/next-manifest.ts';
import { stateAt } from '../log/read/delivered-rows.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import { stagedRows } from './audit/staged-rows.ts';
import { comparableKey, loggedRows, removalByCount, removalByKey, removalByMarks } from './removal-count.ts';
import { holdRemoval, isAllowed } from './removal-limit.ts';

export interface GuardedDelivery {
  /** For the entry's position. */
  readonly leastRows?: number;
  readonly notice?: string;
}

interface Measured extends GuardedDelivery {
  /** Absent where the delivery needs no counting. */
  readonly removal?: Removal;
}

interface StagedDelivery {
  readonly engine: Engine;
  readonly attempt: Attempt;
  readonly last: Manifest;
  readonly change: EntryDraft;
}

const notApplied = 'The copy was damaged, so "maxRemoved" was not applied to the new version.';

/** Throws `removal-held`, and leaves nothing in staging, unless the delivery may be committed. */
export async function guardRemoval(
  engine: Engine,
  attempt: Attempt,
  change: EntryDraft,
  table: SharedTable,
): Promise<GuardedDelivery> {
  const { maxRemoved } = table;
  if (maxRemoved === undefined) return {};
  const { folder, last } = attempt;
  if (!last?.version) return { leastRows: snapshotRows(change) };

  const staged = { engine, attempt, last, change };
  const { removal, ...guarded } = change.begins
    ? await measureVersion(staged)
    : await measureIncrement(staged, maxRemoved);
  if (!removal || isAllowed(removal, maxRemoved)) return guarded;
  const work: HeldWork = change.begins?.reason.kind === 'repaired' ? 'repair' : 'sync';
  const accepted = await acceptedRemoval(folder, work, last, change.startedAt);
  if (isAllowed(removal, maxRemoved, accepted)) return guarded;
  return holdRemoval(folder, table, await discard(staged), work, removal);
}

/** Tries the cheapest proof first: the increment's size, then its delete marks, and only then the copy's keys. */
async function measureIncrement(staged: StagedDelivery, maxRemoved: string): Promise<Measured> {
  const { engine, attempt, last, change } = staged;
  const { shape, files } = change;
  if (!methods[shape.method].keyed) return {};
  const { leastRows = 0 } = last.position;
  const fits = (removed: number): boolean => isAllowed({ removed, rows: leastRows }, maxRemoved);
  const { rows } = totals(files);
  if (fits(rows)) return { leastRows: leastRows - rows };

  // Under a method with no key, the delete mark is read as one more column.
  const all = await stagedRows(
    engine,
    attempt,
    { ...shape, method: 'full', columns: fileColumns(shape) },
    files,
  );
  const marks = `SELECT * FROM (${all}) WHERE ${identifier(deleteMark.name)}`;
  const marked = await engine.count(marks);
  const leaving = (kept: number): number => Math.max(kept, rows - marked);
  if (fits(marked)) return { leastRows: leaving(leastRows - marked) };

  const copy = await stateAt(engine, attempt.folder, last);
  const key = comparableKey(last.shape, shape);
  const removal = key
    ? await removalByMarks(engine, copy, marks, key)
    : await engine.count(copy).then((count) => ({ rows: count, removed: Math.min(marked, count) }));
  return { removal, leastRows: leaving(removal.rows - removal.removed) };
}

/** A new version is how a damaged copy is mended, so it must not depend on reading the old one. */
async function measureVersion(staged: StagedDelivery): Promise<Measured> {
  const { attempt, last, change } = staged;
  const leastRows = snapshotRows(change);
  const isWrittenOff = (last.writeOff?.belowVersion ?? 0) > (last.version?.number ?? 0);
  if (isWrittenOff) return { leastRows, notice: notApplied };
  const removal =
    (await removalByFiles(staged).catch(unlessDamaged)) ??
    (await loggedRows(attempt.folder, last).then(
      (before) => removalByCount(before, totals(change.files).rows),
      unlessDamaged,
    ));
  return { removal, leastRows, notice: removal ? undefined : notApplied };
}

/** Undefined where the files would tell no more than the log does. */
async function removalByFiles({
  engine,
  attempt,
  last,
  change,
}: StagedDelivery): Promise<Removal | undefined> {
  const { shape, files } = change;
  const key = comparableKey(last.shape, shape);
  if (!key && !methods[last.shape.method].keyed) return undefined;
  const copy = await stateAt(engine, attempt.folder, last);
  if (!key) return removalByCount(await engine.count(copy), totals(files).rows);
  return removalByKey(engine, copy, await stagedRows(engine, attempt, shape, files), key);
}

function snapshotRows({ shape, files }: EntryDraft): number | undefined {
  return methods[shape.method].keyed ? totals(files).rows : undefined;
}

/**
 * Empties staging, and gives the log's last entry. Files that a checkpoint names take a fence: another attempt may be
 * using them, and the next sync would otherwise resume this read and never see the rows come back.
 */
async function discard({ attempt, last, change }: StagedDelivery): Promise<Manifest> {
  await attempt.abandon();
  if (!(await attempt.needsFence())) return last;
  const { share, table, shape, cursor, position } = last;
  const fence = { share, table, shape, cursor, position, files: [], startedAt: change.startedAt };
  return (await attempt.commit(fence)) ?? last;
}
