// One snapshot, read by several workers. Each stages its ranges, and the one that holds the snapshot commits them all.
import type { RangeReader } from '../connectors/ranges.ts';
import type { ReadPlan, Window } from '../connectors/source.ts';
import type { Json } from '../core/job.ts';
import type { Attempt } from '../log/attempt.ts';
import type { Shape } from '../log/manifest.ts';
import { totals } from '../log/next-manifest.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import type { StagedRange } from './part-stager.ts';

export interface RangeTask {
  readonly table: SharedTable;
  readonly shape: Shape;
  /** The entry that the files are staged for, and the attempt at it. */
  readonly entry: number;
  readonly attempt: string;
  readonly nextWindow?: Window;
  /** As the source gave it. */
  readonly range: Json;
}

/** Has another worker run `stageRange`. Undefined if it did not get to the end. */
export type OtherWorker = (task: RangeTask, signal: AbortSignal) => Promise<StagedRange | undefined>;

/** The workers that should help with a table of this size. */
export type FindWorkers = (bytes: number) => Promise<readonly OtherWorker[]>;

export async function rangeReaders(
  findWorkers: FindWorkers | undefined,
  { table, settings }: ReadPlan,
  attempt: Attempt,
  task: Pick<RangeTask, 'shape' | 'nextWindow'>,
): Promise<RangeReader[]> {
  if (!findWorkers || settings.format.singleFile) return [];
  return (await findWorkers(table.bytes ?? 0)).map((worker) => async (range, signal) => {
    const staged = await worker(
      { ...task, table: settings, entry: attempt.entry, attempt: attempt.lend(), range },
      signal,
    );
    if (!staged || !(await attempt.holds(staged.files).catch(() => false))) return undefined;
    return { kind: 'range', rows: totals(staged.files).rows + (staged.leftOut ?? 0), staged };
  });
}
