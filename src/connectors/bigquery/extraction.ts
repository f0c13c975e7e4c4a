import type { Job } from '../../core/job.ts';
import { rangeExtraction } from '../range-extraction.ts';
import { rangeReadersOf, type RangePart } from '../ranges.ts';
import type { Checkpoint, Extraction, ExtractionSummary, ExtractRequest, Part } from '../source.ts';
import type { Table } from './api.ts';
import { BigQueryError, failedFor } from './errors.ts';
import { exportRows } from './export-data.ts';
import { findStart, labelOf, type Progress, type StartingPoint } from './progress.ts';
import { belowWindow, select, selectList, type Rows } from './queries.ts';
import { dropResult, mayQueryInstead, queryToTable } from './query-result.ts';
import type { Session } from './read-api.ts';
import { openSession, readAcrossWorkers, readSession } from './read-session.ts';
import { reasonNotToExport, reasonToQuery, textTypes } from './route.ts';
import { refuseRowPolicies } from './row-policies.ts';
import { planSlices, sliceCount } from './slices.ts';
import type { TableAccess } from './table-access.ts';

type PartStream = AsyncGenerator<Part | RangePart | Checkpoint, void>;

export async function extract(access: TableAccess, request: ExtractRequest, job: Job): Promise<Extraction> {
  await refuseRowPolicies(access);
  if (request.rows.kind === 'range')
    return rangeExtraction(lentParts(access, request, request.rows.range as Session, job));
  return new Snapshot(access, request, job, await findStart(access, request, job.signal));
}

async function* lentParts(
  { readApi, plan }: TableAccess,
  request: ExtractRequest,
  session: Session,
  job: Job,
): PartStream {
  const shape = { ...request, columns: plan.table.columns };
  for await (const { part } of readSession(readApi, session, shape, job)) yield part;
}

class Snapshot implements Extraction {
  readonly parts: PartStream;
  readonly keyIsUnique: boolean;
  readonly resumed: boolean;
  readonly resumedFrom?: string;
  private progress: Progress;

  constructor(
    private readonly access: TableAccess,
    private readonly request: ExtractRequest,
    private readonly job: Job,
    start: StartingPoint,
  ) {
    this.progress = start.progress;
    this.keyIsUnique = start.progress.keyIsUnique;
    this.resumed = start.resumed;
    this.resumedFrom = start.resumedFrom;
    this.parts = this.steps();
  }

  async summary(): Promise<ExtractionSummary> {
    await refuseRowPolicies(this.access);
    const { token, bytesBilled } = this.progress;
    return { token, bytesBilled };
  }

  async close(): Promise<void> {
    await this.parts.return();
  }

  /** Each route takes the rows that those before it have left. */
  private async *steps(): PartStream {
    if (this.progress.exportTo) yield* this.export(this.progress.exportTo);
    if (!this.progress.result && !reasonToQuery(this.access)) yield* this.stream(this.rows());
    if (this.progress.done) return;
    const { result } = this.progress;
    const table = result ? await this.access.api.table(result, this.job.signal) : yield* this.query();
    yield* this.stream({ table });
    await dropResult(this.access, table, this.job.signal);
  }

  /** Those that no export has taken. */
  private rows(): Rows {
    const { rows, nextWindow } = this.request;
    const { instant, exported } = this.progress;
    const window = rows.kind === 'window' ? rows.window : exported ? nextWindow : undefined;
    return { table: this.access.table, instant, window };
  }

  private async *export(folder: string): PartStream {
    const { table } = this.access;
    const { name, instant } = this.progress;
    const { staging, nextWindow } = this.request;
    yield this.checkpoint();
    this.job.report({ step: 'exporting' });
    const rows = { table, instant, conditions: [nextWindow && belowWindow(table, nextWindow)] };
    const store = staging && !reasonNotToExport(this.access, staging.store) ? staging.store : undefined;
    const parts = store && (await exportRows(this.access, rows, { name, store, folder }, this.job));
    yield* parts ?? [];
    yield this.checkpoint({ exportTo: undefined, exported: !!parts, done: !!parts && !nextWindow });
  }

  private async *query(): AsyncGenerator<Checkpoint, Table> {
    const { name, slices = [], slice } = this.progress;
    yield this.checkpoint();
    this.job.report({ step: 'querying' });
    const unread = slice > 0 ? `(${slices.slice(slice).join(') OR (')})` : undefined;
    const list = selectList(this.access.table.fields, textTypes);
    const query = select(list, { ...this.rows(), conditions: [unread] });
    const table = await queryToTable(this.access, query, name, this.job.signal);
    const afresh = { refused: false, slices: undefined, slice: 0, expired: false };
    yield this.checkpoint({ ...afresh, result: table.path, slicesBefore: slice });
    return table;
  }

  private async *stream(rows: Rows): PartStream {
    const { api, jobs } = this.access;
    const { result, instant, exported, done } = this.progress;
    if (!this.progress.slices && !done) {
      const holdsStill = result !== undefined || (instant !== undefined && !exported);
      const slices = holdsStill ? await planSlices(jobs, rows, sliceCount(rows.table, api.settings)) : [];
      this.progress = { ...this.progress, slices };
    }
    while (!this.progress.done && !this.progress.refused) yield* this.slice(rows);
  }

  private async *slice(rows: Rows): PartStream {
    const { readApi, plan } = this.access;
    const { signal } = this.job;
    const { slices = [], slice, expired, result, session: resumed } = this.progress;
    const shape = { ...this.request, columns: plan.table.columns };
    const readers = rangeReadersOf(this.request, this.keyIsUnique);
    // Parts cannot be taken back, so a slice that has any cannot change its route.
    let mayChangeRoute = !result && !resumed;
    try {
      const session =
        resumed ??
        (await openSession(
          readApi,
          { ...rows, conditions: [slices[slice]] },
          shape,
          signal,
          readers.length + 1,
        ));
      yield this.checkpoint({
        session,
        bytesBilled: this.progress.bytesBilled + (resumed ? 0 : session.bytesScanned),
      });
      for await (const { part, offsets } of readAcrossWorkers(readApi, session, shape, readers, this.job)) {
        mayChangeRoute = false;
        yield part;
        yield this.checkpoint({ session: { ...session, offsets } });
      }
    } catch (error) {
      if (mayChangeRoute && (await mayQueryInstead(this.access, error, signal))) {
        const { session, bytesBilled, ...rest } = this.progress;
        this.progress = { ...rest, refused: true, bytesBilled: bytesBilled - (session?.bytesScanned ?? 0) };
        return;
      }
      if (!failedFor(error, 'sessionExpired') || resumed || !expired) throw error;
      const message = `Reading "${plan.settings.from}" outlasted a second session of six hours.`;
      throw new BigQueryError('tooSlow', message);
    }
    const isLast = slice + 1 >= slices.length;
    this.progress = {
      ...this.progress,
      session: undefined,
      expired: false,
      slice: isLast ? slice : slice + 1,
    };
    if (isLast) yield this.checkpoint({ done: true });
  }

  private checkpoint(changes: Partial<Progress> = {}): Checkpoint {
    const next = { ...this.progress, ...changes };
    this.progress = { ...next, bytesBilled: next.bytesBilled + this.access.jobs.takeBytesBilled() };
    const label = next.slices && labelOf(next);
    return { kind: 'checkpoint', state: this.progress, label };
  }
}
