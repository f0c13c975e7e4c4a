import { rm } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Checkpoint, Extraction, HashesPart, LocalPart, StagedPart } from '../connectors/source.ts';
import type { Field } from '../core/column.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { LugeError } from '../core/errors.ts';
import { isIndexed, methods, fileColumns } from '../core/method.ts';
import type { Engine } from '../engine/engine.ts';
import { castList, noRows, readParquet } from '../engine/sql.ts';
import type { WrittenFile } from '../engine/write-parquet.ts';
import type { Attempt } from '../log/attempt.ts';
import { encode, needNoEncoding } from '../log/formats/encode.ts';
import type { Manifest, Shape, StagedFile } from '../log/manifest.ts';
import { totals } from '../log/next-manifest.ts';
import { hashRows, stageHashes } from './diff/row-index.ts';
import { saveHashes } from './hash-files.ts';
import { higherCursor, highestCursor } from './marks.ts';
import { selectRows, type ReadBatch } from './select-rows.ts';
import { windowHashes } from './window-memory.ts';

/** Parts are staged whenever this many bytes of them wait in scratch. */
const batchBytes = 512 * 2 ** 20;

/** What is in staging so far. It is stored with each checkpoint. */
export interface StagedSoFar {
  readonly files: readonly StagedFile[];
  /** Files of hashes: of a window, or of a `diff` table's index. */
  readonly windows: readonly string[];
  readonly cursor: Manifest['cursor'];
  /** How many rows were read and need no delivering: already delivered, flagged as deleted, or older rows of a key. */
  readonly leftOut?: number;
}

export interface StagerOptions extends Omit<ReadBatch, 'read' | 'keyIsUnique'> {
  readonly shape: Shape;
}

/** What another worker has staged. */
export interface StagedRange extends StagedSoFar {
  /** As in the range's extraction. */
  readonly hashing?: string;
}

/** Turns an extraction's parts into staged files, a batch at a time. */
export class PartStager {
  private waiting: LocalPart[] = [];
  private stagedSinceCheckpoint = false;

  constructor(
    private readonly engine: Engine,
    private readonly attempt: Attempt,
    private readonly options: StagerOptions,
    private readonly extraction: Extraction,
    public soFar: StagedSoFar,
  ) {}

  async run(save: (checkpoint: Checkpoint) => Promise<void>): Promise<void> {
    let label: string | undefined;
    for await (const item of this.extraction.parts) {
      this.engine.job.signal.throwIfAborted();
      if (item.kind === 'staged') await this.accept(item);
      else if (item.kind === 'hashes') await this.acceptHashes(item);
      else if (item.kind === 'range') await this.acceptRange(item.staged as StagedRange);
      else if (item.kind === 'local') {
        this.waiting.push(item);
        if (!this.needsAllRows && totals(this.waiting).bytes >= batchBytes) await this.stageWaiting();
      } else {
        const isDue = !this.needsAllRows && (this.stagedSinceCheckpoint || item.label !== label);
        if (this.waiting.length > 0 && !isDue) continue;
        if (this.waiting.length > 0) await this.stageWaiting();
        await save(item);
        label = item.label;
        this.stagedSinceCheckpoint = false;
      }
    }
    // `subtract` runs even if no rows were read, so that it notices those that have vanished.
    if (this.waiting.length > 0 || this.options.subtract) await this.stageWaiting();
  }

  /** A table that became empty gets one file of no rows, or readers would keep the old ones. */
  async stageEmptyFile(): Promise<void> {
    await this.stage(await this.encode(noRows(fileColumns(this.options.shape))));
  }

  private get needsAllRows(): boolean {
    const { plan, subtract } = this.options;
    const mayRepeatKeys = methods[plan.settings.method].keyed && !this.extraction.keyIsUnique;
    return mayRepeatKeys || subtract !== undefined || plan.settings.format.singleFile;
  }

  private async accept({ path, rows, bytes }: StagedPart): Promise<void> {
    const { log } = this.attempt.folder;
    const file = { staged: log.relative(path), rows, bytes, checksum: await log.store.checksum(path) };
    this.soFar = { ...this.soFar, files: [...this.soFar.files, file] };
  }

  private async acceptRange(range: StagedRange): Promise<void> {
    if (range.hashing !== this.extraction.hashing) {
      const hint = 'Run the same version of Luge on every worker.';
      throw new LugeError('unavailable', 'Another worker hashed its rows in another way.', hint);
    }
    const { files, windows, cursor, leftOut = 0 } = this.soFar;
    this.soFar = {
      files: [...files, ...range.files],
      windows: [...windows, ...range.windows],
      cursor: await higherCursor(this.engine, this.options.plan.cursor, cursor, range.cursor),
      leftOut: leftOut + (range.leftOut ?? 0),
    };
  }

  private async acceptHashes(part: HashesPart): Promise<void> {
    this.keepHashes(await stageHashes(this.attempt, [part]));
    await rm(part.file);
  }

  private async stageWaiting(): Promise<void> {
    const parts = this.waiting.splice(0);
    const read = partRows(parts, fileColumns(this.options.shape));
    const { keyIsUnique } = this.extraction;
    this.engine.job.report({ step: 'writing', ...totals([...this.soFar.files, ...parts]) });
    const { rows, windowRows } = await selectRows(this.engine, { ...this.options, read, keyIsUnique });
    if (windowRows) await this.saveWindow(windowRows);
    const { plan } = this.options;
    if (isIndexed(plan.settings) && !this.extraction.hashing)
      this.keepHashes(await saveHashes(this.engine, this.attempt, hashRows(plan, read)));
    const files =
      rows === undefined && (await this.suitFormat(parts)) ? parts : await this.encode(rows ?? read);
    await this.stage(files.filter((file) => file.rows > 0));
    const { leftOut = 0 } = this.soFar;
    this.soFar = { ...this.soFar, leftOut: leftOut + totals(parts).rows - totals(files).rows };
    await Promise.all(parts.map(({ file }) => rm(file, { force: true })));
    this.stagedSinceCheckpoint = true;
  }

  private keepHashes(files: readonly string[]): void {
    this.soFar = { ...this.soFar, windows: [...this.soFar.windows, ...files] };
  }

  private suitFormat(parts: readonly LocalPart[]): Promise<boolean> {
    const { plan, shape } = this.options;
    return needNoEncoding(this.engine, parts, shape, plan.settings.format);
  }

  private encode(query: string): Promise<WrittenFile[]> {
    const { plan, shape } = this.options;
    return encode(this.engine, query, shape, plan.settings.format);
  }

  private async stage(files: readonly WrittenFile[]): Promise<void> {
    const staged = await mapConcurrently(files, 4, (file) => this.attempt.stage(file));
    this.soFar = { ...this.soFar, files: [...this.soFar.files, ...staged] };
  }

  private async saveWindow(rows: string): Promise<void> {
    const { engine, soFar } = this;
    const { plan, lastWindow } = this.options;
    const cursor = await highestCursor(engine, plan.cursor, rows, soFar.cursor);
    // A window with a higher cursor than the last is not worth comparing with it.
    const hasRisen = soFar.cursor !== undefined && !isDeepStrictEqual(cursor, soFar.cursor);
    const before = lastWindow?.isExact && !hasRisen ? lastWindow : undefined;
    const staged = await saveHashes(engine, this.attempt, windowHashes(rows, plan), before);
    this.soFar = { ...soFar, cursor, windows: [...soFar.windows, ...staged] };
  }
}

/** A query for the rows of an extraction's parts. */
export function partRows(parts: readonly LocalPart[], columns: readonly Field[]): string {
  if (parts.length === 0) return noRows(columns);
  return `SELECT ${castList(columns)} FROM ${readParquet(parts.map(({ file }) => file))}`;
}
