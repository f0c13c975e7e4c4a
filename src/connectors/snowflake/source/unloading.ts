import { isLugeError } from '../../../core/errors.ts';
import type { Job } from '../../../core/job.ts';
import { rangeReadersOf } from '../../ranges.ts';
import type { Checkpoint, Extraction, ExtractRequest } from '../../source.ts';
import type { Session } from '../session.ts';
import { newFolder } from '../transit-folders.ts';
import { DirectRoute } from './direct-route.ts';
import { inWindow } from './expressions.ts';
import { unloadQuery } from './queries.ts';
import { contentsOf, hasHash } from './row-hashes.ts';
import type { Progress } from './snapshot.ts';
import { miscount, partColumns, unloadedFiles, type Route, type UnloadedFile } from './unload.ts';
import { WorkerRoute } from './worker-route.ts';

interface UnloadStep {
  readonly route: Route;
  readonly query: string;
}

function filterFor({ plan, rows }: ExtractRequest): string | undefined {
  if (rows.kind === 'by-hash') return hasHash(plan, rows.hashes);
  return rows.kind === 'window' ? inWindow(rows.window) : undefined;
}

/** Runs the unloads of one snapshot from where `progress` stands, and hands out their parts. */
export class Unloading {
  /** The present step's files, where an earlier attempt saw its unload finish. */
  private recalled?: readonly UnloadedFile[];

  constructor(
    private readonly session: Session,
    private readonly request: ExtractRequest,
    public progress: Progress,
    private readonly job: Job,
  ) {}

  private get steps(): readonly UnloadStep[] {
    const { session, request, progress, job } = this;
    const { plan, markDeletes, nextWindow, staging, partBytes } = request;
    const contents = contentsOf(request);
    const step = (route: Route, filter?: string): UnloadStep => ({
      route,
      query: unloadQuery(plan, progress, markDeletes, contents, filter),
    });
    const readers = rangeReadersOf(request, progress.keyIsUnique);
    const worker = new WorkerRoute(session, request, partColumns(plan, markDeletes), job, contents, readers);
    if (!progress.direct || !staging) return [step(worker, filterFor(request))];
    const direct = progress.refused ? worker : new DirectRoute(session, plan, staging, partBytes, job);
    const window = nextWindow && inWindow(nextWindow);
    return window ? [step(worker, window), step(direct, `NOT ${window}`)] : [step(direct)];
  }

  /** Whether a query has yet to be started, which takes time travel if there is an instant. */
  get hasQueryAhead(): boolean {
    return this.progress.step + (this.progress.unload ? 1 : 0) < this.steps.length;
  }

  /** Whether an earlier attempt's unload is still running, or else has left its files. */
  async recall(): Promise<boolean> {
    const { step, unload } = this.progress;
    if (!unload) return true;
    const { queryId, files } = unload;
    if (files === undefined) {
      return (await this.session.isRunning(queryId)) || (await this.session.outcome(queryId)) !== undefined;
    }
    this.recalled = await this.steps[step]?.route.recall({ ...unload, files });
    return this.recalled !== undefined;
  }

  async *parts(): Extraction['parts'] {
    while (this.progress.step < this.steps.length) {
      const files = this.recalled ?? (yield* this.unloadOrFallBack());
      this.recalled = undefined;
      const { route } = this.steps[this.progress.step]!;
      const unload = this.progress.unload!;
      let { done } = unload;
      for await (const group of route.deliver(unload.folder, files.slice(done))) {
        yield* group.parts;
        done += group.files;
        yield await this.checkpoint({ unload: { ...unload, done } });
      }
      // A new label has the checkpoint saved, as it must be before the files go. A window is short, and read whole.
      const finished = await this.checkpoint({ step: this.progress.step + 1, unload: undefined });
      if (this.request.rows.kind !== 'window') yield { ...finished, label: `step ${this.progress.step}` };
      await route.release(unload.folder);
    }
  }

  /** Removes what is in transit, when no attempt will go on from here. */
  async abandon(): Promise<void> {
    const { step, unload } = this.progress;
    if (unload) await this.steps[step]?.route.release(unload.folder);
  }

  /** A bucket can take the sample and refuse a large file, whose upload in parts needs other permissions. */
  private async *unloadOrFallBack(): AsyncGenerator<Checkpoint, UnloadedFile[]> {
    const step = this.steps[this.progress.step]!;
    try {
      return yield* this.unload(step);
    } catch (error) {
      if (!(step.route instanceof DirectRoute) || !isLugeError(error, 'access-denied')) throw error;
      await this.abandon();
      this.progress = { ...this.progress, refused: true, unload: undefined };
      return yield* this.unloadOrFallBack();
    }
  }

  private async *unload({ route, query }: UnloadStep): AsyncGenerator<Checkpoint, UnloadedFile[]> {
    this.job.report({ step: 'unloading in Snowflake' });
    let { unload } = this.progress;
    if (!unload) {
      const folder = newFolder();
      unload = { queryId: await this.session.submit(route.statement(folder, query)), folder, done: 0 };
      this.progress = { ...this.progress, unload };
      yield { kind: 'checkpoint', state: this.progress };
    }
    const result = await this.session.result(unload.queryId);
    const files = unloadedFiles(result);
    const problem = miscount(result, await route.list(unload.folder));
    if (problem) {
      // Forgotten first: with its files gone, a later attempt would find nothing wrong with the report.
      yield { ...(await this.checkpoint({ unload: undefined })), label: `dropped ${unload.queryId}` };
      await route.release(unload.folder);
      throw problem;
    }
    yield await this.checkpoint({ unload: { ...unload, files: files.length } });
    return files;
  }

  private async checkpoint(change: Partial<Progress>): Promise<Checkpoint> {
    this.progress = { ...this.progress, ...change, activeAt: await this.session.now() };
    return { kind: 'checkpoint', state: this.progress };
  }
}
