import { isLugeError, LugeError } from '../../../core/errors.ts';
import type { Job } from '../../../core/job.ts';
import { isTracked } from '../../../core/method.ts';
import type { Extraction, ExtractionSummary, ExtractRequest } from '../../source.ts';
import { Session } from '../session.ts';
import type { Account } from '../sign-in.ts';
import { isFinal } from '../snowflake-error.ts';
import { newFolder } from '../transit-folders.ts';
import { DirectRoute, storeObstacle } from './direct-route.ts';
import { extractLent } from './lent-files.ts';
import { hashingOf } from './row-hashes.ts';
import { refuseRowPolicies } from './row-policies.ts';
import { sessionFor } from './session-for.ts';
import {
  canTravel,
  keyIsUnique,
  progressSchema,
  repeatedKey,
  requireTracking,
  settledInstant,
} from './snapshot.ts';
import type { Progress } from './snapshot.ts';
import { readState, type TableState } from './table-state.ts';
import {
  lossOfHistory,
  nameOf,
  offsetSummary,
  offsetText,
  outlasted,
  readOffset,
  trackingProblem,
  untrackable,
  type Offset,
} from './tracking.ts';
import { partColumns } from './unload.ts';
import { Unloading } from './unloading.ts';
import type { LentFiles } from './worker-route.ts';

/** Commits from this long ago have surely reached a session that was opened just now. */
const visibleAfterMs = 60_000;

export async function extract(account: Account, request: ExtractRequest, job: Job): Promise<Extraction> {
  const { plan, rows } = request;
  if (rows.kind === 'range') return extractLent(account, request, rows.range as LentFiles, job);
  return Session.use(account, sessionFor(plan, job), async (session) => {
    const state = await readState(session, plan.table);
    const problem = isTracked(plan.settings) && trackingProblem(plan, state);
    if (problem) throw problem;
    const offset = rows.kind === 'changes' ? readOffset(rows.since, plan, state) : undefined;
    if (state.revision && state.revision === offset?.revision) return noChanges(offset, state);
    await refuseRowPolicies(session, plan);
    const attempt = new Attempt(account, request, state, offset, job);
    try {
      return (await attempt.resume()) ?? (await attempt.start(session));
    } catch (error) {
      await attempt.close();
      throw attempt.explain(error);
    }
  });
}

/** Nothing was committed since the offset, so it moves on without a query. */
function noChanges({ at, createdOn, revision }: Offset, state: TableState): Extraction {
  const offset = { at: Math.max(at, state.now - visibleAfterMs), createdOn, revision };
  return {
    parts: (async function* () {})(),
    keyIsUnique: true,
    resumed: false,
    summary: () => Promise.resolve(offsetSummary(offset, state.retention)),
    close: () => Promise.resolve(),
  };
}

/** One try at reading a snapshot, new or begun by an earlier try. */
class Attempt {
  private session?: Session;

  constructor(
    private readonly account: Account,
    private readonly request: ExtractRequest,
    private readonly state: TableState,
    private readonly offset: Offset | undefined,
    private readonly job: Job,
  ) {}

  async resume(): Promise<Extraction | undefined> {
    const { request, state } = this;
    const progress = progressSchema.safeParse(request.resume).data;
    if (!progress || (progress.direct && !this.staging)) return undefined;
    const { at = state.now, activeAt, createdOn } = progress;
    const tracked = isTracked(request.plan.settings);
    const expired = at < state.now - state.retention;
    const tooSlow = expired && tracked && !this.offset && outlasted(request.plan, state, activeAt - at);
    if (tooSlow) throw tooSlow;

    const session = await this.connect();
    const unloading = new Unloading(session, request, progress, this.job);
    const needsTravel = !tracked && progress.at !== undefined && unloading.hasQueryAhead;
    const stale =
      createdOn !== state.createdOn ||
      (expired && (tracked || needsTravel)) ||
      (needsTravel && !(await canTravel(session, request.plan, at)));
    if (!stale && (await unloading.recall())) return this.extraction(unloading, true);
    await unloading.abandon();
    return undefined;
  }

  /** `inspector` is the session that read the table's state. */
  async start(inspector: Session): Promise<Extraction> {
    const { request, state, offset, staging } = this;
    const { plan, rows, markDeletes, nextWindow } = request;
    const tracked = isTracked(plan.settings);
    // One statement sees one instant by itself. Several must be told which.
    const several = markDeletes || (staging !== undefined && nextWindow !== undefined);
    const isFirstOfSeveral = rows.kind === 'hashes' || (rows.kind === 'all' && several);
    const pins = tracked || (isFirstOfSeveral && state.mayTravel);
    const asOf = 'asOf' in rows ? rows.asOf : undefined;
    const given = asOf === undefined ? undefined : readOffset(asOf, plan, state).at;
    const instant = given ?? (pins ? await settledInstant(inspector, state) : undefined);
    const session = await this.connect();
    const pinned = tracked || (pins && (await canTravel(session, plan, instant!)));
    const at = pinned ? instant : given;

    if (tracked && !offset) await requireTracking(session, plan, at!);
    // Among hashes, the worker finds a repeated key with no further scan.
    const asksForRepeats = markDeletes && pinned && rows.kind !== 'hashes';
    const unique = asksForRepeats && (await keyIsUnique(session, plan, { at, since: offset?.at }));
    if (tracked && markDeletes && !unique) throw repeatedKey(plan);
    const route =
      staging &&
      (pinned || !several) &&
      (unique || !markDeletes) &&
      new DirectRoute(session, plan, staging, request.partBytes, this.job);
    const direct = route ? !(await route.mismatch(partColumns(plan, markDeletes), newFolder())) : false;

    const { createdOn, revision, now } = state;
    const progress = {
      createdOn,
      revision,
      at,
      since: offset?.at,
      activeAt: now,
      keyIsUnique: unique,
      direct,
      step: 0,
    };
    return this.extraction(new Unloading(session, request, progress, this.job), false);
  }

  /** Only lost changes may lead to a backfill. A snapshot that lacks history would lack it again. */
  explain(error: unknown): unknown {
    if (!isLugeError(error, 'history-lost')) return error;
    const { plan } = this.request;
    if (!isTracked(plan.settings)) {
      const message = `The instant at which ${nameOf(plan)} was being read can no longer be had. ${error.message}`;
      return new LugeError('unavailable', message, 'Luge starts the read again by itself.');
    }
    return this.offset ? lossOfHistory(plan, this.state, this.offset) : untrackable(plan, error);
  }

  async close(): Promise<void> {
    await this.session?.close();
  }

  /** The request's staging folder, if some of its rows may go there. */
  private get staging(): ExtractRequest['staging'] {
    const { plan, staging, rows, nextWindow } = this.request;
    const allInWindow = rows.kind === 'window' || (nextWindow !== undefined && nextWindow.low === undefined);
    return staging && !storeObstacle(staging.store, plan) && !allInWindow ? staging : undefined;
  }

  private async connect(): Promise<Session> {
    await this.close();
    this.session = await Session.open(this.account, {
      ...sessionFor(this.request.plan, this.job),
      detached: true,
    });
    return this.session;
  }

  private extraction(unloading: Unloading, resumed: boolean): Extraction {
    return {
      parts: this.parts(unloading),
      hashing: hashingOf(this.request),
      keyIsUnique: unloading.progress.keyIsUnique,
      resumed,
      summary: async () => {
        await refuseRowPolicies(this.session!, this.request.plan);
        return this.summary(unloading.progress);
      },
      close: () => this.close(),
    };
  }

  private async *parts(unloading: Unloading): Extraction['parts'] {
    try {
      yield* unloading.parts();
    } catch (error) {
      // The failure that matters is the first.
      if (isFinal(error)) await unloading.abandon().catch(() => {});
      throw this.explain(error);
    }
  }

  private summary({ at, activeAt, createdOn, revision }: Progress): ExtractionSummary {
    if (this.request.rows.kind === 'hashes' && at !== undefined)
      return { token: revision, instant: offsetText({ at, createdOn }) };
    if (!isTracked(this.request.plan.settings) || at === undefined) return { token: revision };
    const backfillMs = this.offset ? undefined : activeAt - at;
    return offsetSummary({ at, createdOn, revision, backfillMs }, this.state.retention);
  }
}
