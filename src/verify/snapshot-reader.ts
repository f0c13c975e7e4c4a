import { link } from 'node:fs/promises';
import { Readable } from 'node:stream';
import type {
  ChangeProbe,
  Extraction,
  ExtractRequest,
  HighMark,
  HighMarkRequest,
  LateWritesRequest,
  LocalPart,
  OpenSnapshot,
  ReadPlan,
  RowReader,
  SourceTable,
  Window,
} from '../connectors/source.ts';
import type { Job } from '../core/job.ts';
import { methods, fileColumns } from '../core/method.ts';
import { inWindow } from '../engine/cursor-sql.ts';
import type { Engine } from '../engine/engine.ts';
import { identifier, literal, nameList } from '../engine/sql.ts';
import { writeParquet } from '../engine/write-parquet.ts';
import type { Manifest } from '../log/manifest.ts';
import { partRows } from '../sync/part-stager.ts';
import { readParts, type ReadParts } from '../sync/read-parts.ts';
import { workingPartBytes } from '../sync/read-source.ts';
import { selectRows } from '../sync/select-rows.ts';

/**
 * Stands in for a source during a sync. It reads the whole table into scratch, and gives the sync the rows that
 * it asked for out of that, so that the sync and the comparison after it see the same instant.
 */
export class SnapshotReader implements RowReader {
  readonly changeLog: RowReader['changeLog'];
  readonly openSnapshot: RowReader['openSnapshot'];
  private kept?: ReadParts;

  constructor(
    private readonly engine: Engine,
    private readonly source: RowReader,
    private plan: ReadPlan,
  ) {
    this.changeLog = source.changeLog?.bind(source);
    this.openSnapshot = source.openSnapshot && ((...input) => this.openAndRead(...input));
  }

  catalog(names?: readonly string[], job?: Job): Promise<SourceTable[]> {
    return this.source.catalog(names, job);
  }

  async wasWrittenBelow(request: LateWritesRequest, job: Job): Promise<boolean | undefined> {
    return this.source.wasWrittenBelow?.(request, job);
  }

  changeTokens(probes: readonly ChangeProbe[], job: Job): Promise<(string | undefined)[]> {
    return this.source.changeTokens(probes, job);
  }

  highMark(request: HighMarkRequest, job: Job): Promise<HighMark> {
    return this.source.highMark(request, job);
  }

  async extract(request: ExtractRequest, job: Job): Promise<Extraction> {
    const { rows, nextWindow, partBytes, wantsHashes } = request;
    this.kept = undefined;
    // The sync may read some columns as text.
    this.plan = request.plan;
    // No snapshot shows changes, but a source that has them can be read later as of the instant they reach.
    if (rows.kind === 'changes') return this.source.extract(request, job);
    const kept = (this.kept = await this.read({ rows: { kind: 'all' }, nextWindow, partBytes, wantsHashes }));
    const parts = await (rows.kind === 'window'
      ? this.within(kept, rows.window, partBytes)
      : this.links(kept));
    return {
      parts: Readable.from([...parts, ...kept.hashes]),
      hashing: kept.hashing,
      keyIsUnique: kept.keyIsUnique,
      resumed: false,
      summary: () => Promise.resolve(kept.summary),
      close: () => Promise.resolve(),
    };
  }

  /** A query for what a backfill would have delivered in place of the sync that ended at this entry. */
  async rowsAt(synced: Manifest | undefined): Promise<string> {
    const asOf = synced?.position.changesSince;
    const kept = this.kept ?? (await this.read({ rows: { kind: 'all', asOf }, partBytes: workingPartBytes }));
    const read = this.query(kept);
    const batch = { plan: this.plan, read, isSnapshot: true, keyIsUnique: kept.keyIsUnique };
    const { rows = read } = await selectRows(this.engine, batch);
    return `SELECT ${nameList(this.plan.table.columns)} FROM (${rows})`;
  }

  /** The sync finds its changes as it always does, so that the comparison shows any that it misses. */
  private async openAndRead(plan: ReadPlan, job: Job): Promise<OpenSnapshot> {
    this.plan = plan;
    const snapshot = await this.source.openSnapshot!(plan, job);
    try {
      this.kept = await this.read({ rows: { kind: 'all' }, partBytes: workingPartBytes }, snapshot);
      return snapshot;
    } catch (error) {
      await snapshot.close();
      throw error;
    }
  }

  private async read(
    request: Omit<ExtractRequest, 'plan' | 'markDeletes'>,
    from: Pick<RowReader, 'extract'> = this.source,
  ): Promise<ReadParts> {
    const { plan, engine } = this;
    const markDeletes = methods[plan.settings.method].keyed;
    return readParts(await from.extract({ ...request, plan, markDeletes }, engine.job), engine.job);
  }

  private query({ parts }: ReadParts): string {
    return partRows(
      parts,
      fileColumns({ method: this.plan.settings.method, columns: this.plan.table.columns }),
    );
  }

  /** Hard links to the parts, as the sync deletes those that it is given. */
  private links({ parts }: ReadParts): Promise<LocalPart[]> {
    return Promise.all(
      parts.map(async (part) => {
        const file = this.engine.scratchPath('part');
        await link(part.file, file);
        return { ...part, file };
      }),
    );
  }

  private async within(kept: ReadParts, window: Window, partBytes: number): Promise<LocalPart[]> {
    const rows = `SELECT * FROM (${this.query(kept)}) WHERE ${inWindowExactly(window)}`;
    const files = await writeParquet(this.engine, rows, partBytes);
    return files.filter((file) => file.rows > 0).map((file) => ({ kind: 'local', ...file }));
  }
}

/**
 * `inWindow` rounds a `numeric` and the source does not. A row that only rounds into the window would be sent twice.
 */
function inWindowExactly(window: Window): string {
  const { column, low } = window;
  if (column.type.kind !== 'numeric' || low === undefined) return inWindow(window);
  const exact = (value: string): string => `TRY_CAST(${value} AS DECIMAL(38,9))`;
  return `${inWindow(window)} AND (${exact(identifier(column.name))} >= ${exact(literal(low))}) IS NOT FALSE`;
}
