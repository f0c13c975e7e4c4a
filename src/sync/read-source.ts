import type { SeenTransactions } from '../connectors/change-log.ts';
import type { ExtractRequest, ReadPlan, RowReader, RowSelection } from '../connectors/source.ts';
import { isLugeError } from '../core/errors.ts';
import type { Json } from '../core/job.ts';
import { isIndexed, methods } from '../core/method.ts';
import { parseSize } from '../core/quantities.ts';
import type { Engine } from '../engine/engine.ts';
import type { Attempt } from '../log/attempt.ts';
import type { Manifest, WindowMarks, Position, Shape, StagedFile } from '../log/manifest.ts';
import { totals } from '../log/next-manifest.ts';
import { serverOf } from '../log/source-address.ts';
import { digest } from '../system/digest.ts';
import { hashingOf, newIndex } from './diff/row-index.ts';
import { windowOf } from './marks.ts';
import { rangeReaders, type FindWorkers } from './other-workers.ts';
import { PartStager, type StagedSoFar } from './part-stager.ts';
import type { ReadBatch } from './select-rows.ts';

export interface SourceRead {
  readonly source: RowReader;
  readonly plan: ReadPlan;
  /** The fingerprint of the source's address. */
  readonly address: string;
  readonly shape: Shape;
  /** The entry that an increment follows. Absent for a snapshot. */
  readonly after?: Manifest;
  /** Whether to write a file even if there are no rows. */
  readonly evenIfEmpty: boolean;
  /** The id of the backfill that this read is for. Progress that was saved before it was asked for is not resumed. */
  readonly request?: string;
  readonly findWorkers?: FindWorkers;
}

/** What a cursor method adds to a read. */
export interface CursorOptions extends Pick<ReadBatch, 'lastWindow' | 'subtract'> {
  /** Called before the read, unless that goes on from an earlier attempt. */
  readonly placeMarks: () => Promise<WindowMarks>;
  /** Whether an increment reads the whole table, in place of its window. */
  readonly isWhole?: boolean;
}

export interface StagedRead {
  readonly files: readonly StagedFile[];
  readonly cursor: Manifest['cursor'];
  readonly position: Position;
  readonly bytesBilled?: number;
  /** Whether the snapshot is an earlier attempt's, and so may be old. */
  readonly resumed: boolean;
  readonly rowsRead: number;
  /** As in the extraction's summary. */
  readonly snapshot?: string;
  readonly seen?: SeenTransactions;
}

/** Stored at each checkpoint, so that a later attempt can go on from it. */
interface SavedProgress {
  /** A digest of what is being read. Progress that was saved for another read is ignored. */
  readonly purpose: string;
  readonly marks?: WindowMarks;
  /** What had been staged by then. */
  readonly gathered: StagedSoFar;
  /** What the source needs to resume. */
  readonly state: Json;
  /** How many files had been staged at the first checkpoint of each label. */
  readonly labels: Record<string, { files: number; windows: number }>;
}

/** The largest part worth asking for where the worker rewrites parts anyway. */
export const workingPartBytes = 128 * 2 ** 20;

/** Reads a snapshot or an increment into the attempt's staging, going on from an earlier attempt if it can. */
export async function readSource(
  engine: Engine,
  attempt: Attempt,
  read: SourceRead,
  byCursor?: CursorOptions,
): Promise<StagedRead> {
  const { source, plan, shape, after } = read;
  const { placeMarks, isWhole, lastWindow, subtract } = byCursor ?? {};
  const purpose = digest([shape, after?.entry, read.request, read.address, plan.settings.format, isWhole]);
  const found = await attempt.savedProgress<SavedProgress>();
  const saved = found?.purpose === purpose ? found : undefined;
  const marks = saved ? saved.marks : await placeMarks?.();
  const nextWindow = windowOf(plan, marks);

  engine.job.report({ step: 'reading' });
  const others = after ? [] : await rangeReaders(read.findWorkers, plan, attempt, { shape, nextWindow });
  const extraction = await source.extract(
    { ...requestFor(read, attempt, isWhole), nextWindow, rangeReaders: others, resume: saved?.state },
    engine.job,
  );
  try {
    const kept = extraction.resumed ? saved : undefined;
    const labels = { ...kept?.labels };
    const start = kept
      ? keptPart(kept, extraction.resumedFrom)
      : { files: [], windows: [], cursor: isWhole ? undefined : after?.cursor };
    const options = { plan, shape, isSnapshot: !after, nextWindow, lastWindow, subtract };
    const stager = new PartStager(engine, attempt, options, extraction, start);
    await stager.run(({ state, label }) => {
      const gathered = stager.soFar;
      if (label !== undefined)
        labels[label] ??= { files: gathered.files.length, windows: gathered.windows.length };
      return attempt.saveProgress({ purpose, marks, gathered, state, labels } satisfies SavedProgress);
    });
    if (read.evenIfEmpty && stager.soFar.files.length === 0) await stager.stageEmptyFile();

    const { files, windows, cursor, leftOut = 0 } = stager.soFar;
    const { bytesBilled, snapshot, seen, ...summary } = await extraction.summary();
    const window = marks && { ...marks, files: windows, isExact: true };
    const rowsRead = totals(files).rows + leftOut;
    const index = isIndexed(plan.settings)
      ? newIndex(hashingOf(plan, extraction.hashing), windows, rowsRead)
      : undefined;
    const position = { ...summary, window, index, source: read.address, server: serverOf(plan.table) };
    return { files, cursor, position, bytesBilled, resumed: extraction.resumed, rowsRead, snapshot, seen };
  } catch (error) {
    // The same snapshot would repeat its key again, even once the source has been put right.
    if (isLugeError(error, 'key-not-unique')) await attempt.forgetProgress();
    throw error;
  } finally {
    await extraction.close();
  }
}

function keptPart({ gathered, labels }: SavedProgress, label?: string): StagedSoFar {
  if (label === undefined) return gathered;
  const counts = labels[label];
  if (!counts) throw new Error(`No checkpoint was labelled "${label}".`);
  return {
    ...gathered,
    files: gathered.files.slice(0, counts.files),
    windows: gathered.windows.slice(0, counts.windows),
  };
}

function requestFor(
  { plan, shape, after }: SourceRead,
  { staging }: Attempt,
  isWhole = false,
): ExtractRequest {
  const rows = selection(plan, isWhole ? undefined : after);
  const direct =
    keepsParts(plan) && !plan.deleteFlag && rows.kind !== 'window' && !isWhole && !isIndexed(plan.settings);
  return {
    ...partsRequest(plan, shape),
    rows,
    staging: direct ? { store: staging.store, folder: staging.at('.direct').path } : undefined,
  };
}

/** What a table's parts should be like, whichever rows they hold. */
export function partsRequest(plan: ReadPlan, shape: Shape): Omit<ExtractRequest, 'rows'> {
  const { format, method } = plan.settings;
  return {
    plan,
    markDeletes: methods[method].keyed,
    wantsHashes: isIndexed(plan.settings) || undefined,
    portable: shape.format.types === 'portable',
    partBytes: keepsParts(plan) ? parseSize(format.targetFileSize) : workingPartBytes,
  };
}

/** Whether parts can be delivered as they come. */
function keepsParts({ settings: { format } }: ReadPlan): boolean {
  return format.type === 'parquet' && !format.singleFile;
}

function selection(plan: ReadPlan, after?: Manifest): RowSelection {
  const window = after && windowOf(plan, after.position.window);
  if (window) return { kind: 'window', window };
  const since = after?.position.changesSince;
  return since === undefined ? { kind: 'all' } : { kind: 'changes', since };
}
