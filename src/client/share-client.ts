import { WorkflowNotFoundError, type WorkflowHandle } from '@temporalio/client';
import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { hasSearchAttributes } from '../activities/search-attributes.ts';
import type { Heartbeat } from '../activities/wrapper.ts';
import { askShare } from '../activities/ask-share.ts';
import type { Connections } from '../connectors/connections.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { LugeError, type Failure } from '../core/errors.ts';
import { truncateToFit } from '../core/payload.ts';
import type { RunningSettings } from '../scheduler/configure.ts';
import type { Overrides } from '../scheduler/overrides.ts';
import { covers, type LaneName, type Scope } from '../scheduler/scope.ts';
import { shareAttribute } from '../scheduler/search-attributes.ts';
import type { StatusRequest, StatusScope } from '../scheduler/share-status.ts';
import type { Report, ShareStatus } from '../scheduler/status.ts';
import { shareWorkflowId } from '../scheduler/workflow-ids.ts';
import { requireSettings } from '../settings/parse.ts';
import type { Share } from '../settings/share.ts';
import type { Temporal } from '../worker/temporal.ts';
import type { Action, Answer, Request } from '../workflows/messages.ts';
import { clientError, metFailedTask, notRunning } from './client-error.ts';
import { keepOverridesNow } from './keep-overrides.ts';
import { listing, type Listing } from './listing.ts';
import { pendingActivities, type PendingActivity } from './pending-activities.ts';
import { RecipientReader } from './recipient-reader.ts';
import { takeOver } from './take-over.ts';
import { reportWithRecipients, statusPage, statusWithRecipients } from './with-recipients.ts';
import { asWritten, forWorkflow } from './workflow-settings.ts';

const updateTries = 6;

/** What a running lane is doing just now. */
export interface LaneProgress extends LaneName, Partial<Heartbeat> {
  /** Why its last attempt failed, while it is being retried. */
  readonly retrying?: string;
}

export interface RequestOptions extends Pick<Request, 'repair' | 'reader' | 'untilIdle'> {
  /** False returns as soon as the share has accepted the request. */
  readonly wait?: boolean;
  readonly signal?: AbortSignal;
}

/** One running share. Failures are LugeErrors. */
export class ShareClient {
  private readonly handle: WorkflowHandle;

  constructor(
    private readonly temporal: Temporal,
    readonly name: string,
    /** How long a worker may take to answer a query, in milliseconds. */
    private readonly patience: number,
    private readonly connections: () => Promise<Connections>,
  ) {
    this.handle = temporal.client.workflow.getHandle(shareWorkflowId(name));
  }

  /** Needs no worker. */
  async isRunning(): Promise<boolean> {
    try {
      return (await this.handle.describe()).status.name === 'RUNNING';
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return false;
      throw clientError(error, this.name);
    }
  }

  async requireRunning(): Promise<void> {
    if (!(await this.isRunning())) throw notRunning(this.name);
  }

  /** Beyond the bare query, it knows of the activities that Temporal is retrying, and lists a page of recipients. */
  async status(scope: StatusScope = {}, options: Listing = {}): Promise<ShareStatus> {
    const wanted = requireSettings(listing, options);
    return this.withRecipients(await this.statusWithRetries(scope), scope, wanted);
  }

  /** The status with recipients only summed up, and every other destination listed. */
  async overview(): Promise<ShareStatus> {
    const status = await this.statusWithRetries({});
    const whole = await this.withRecipients(status, {}, { limit: 0 });
    return { ...whole, destinations: status.destinations, page: undefined };
  }

  private async withRecipients(status: ShareStatus, scope: Scope, wanted: Listing): Promise<ShareStatus> {
    if (!status.recipients) return statusPage(status, wanted);
    const standings = await (await this.recipients()).standings(status, scope);
    return statusWithRecipients(status, status.recipients, standings, wanted);
  }

  private async statusWithRetries(scope: Scope): Promise<ShareStatus> {
    const status = await this.queryStatus(scope);
    const retries = (await this.activities(status)).flatMap(({ table, destination, type, failure }) => {
      const isProbe = type === (destination === undefined ? 'probeSource' : 'probeDestination');
      return failure && (table !== undefined || isProbe) ? { table, destination, failure } : [];
    });
    return retries.length > 0 ? this.queryStatus({ ...scope, retries: truncateToFit(retries) }) : status;
  }

  /** As their author wrote them. The tables that `include` has found are apart, in `included`. */
  async settings(): Promise<RunningSettings> {
    return asWritten(this.connections, await this.heldSettings());
  }

  /** As the workflow holds them: with only a digest of destinations that lie in the store. */
  heldSettings(): Promise<RunningSettings> {
    return this.query('settings');
  }

  /** Replaces the settings, unless they have moved on from `revision`. Gives the new revision. */
  async configure(share: Share, revision: number, { fromFile = false } = {}): Promise<number> {
    const next = await this.update<number>('configure', {
      share: await forWorkflow(this.connections, share),
      revision,
      fromFile,
    });
    await this.keepOverrides();
    return next;
  }

  /** Writes the pauses and edits to the store, as `configure`, `pause` and `resume` do. Gives why it could not. */
  keepOverrides(): Promise<Failure | undefined> {
    return keepOverridesNow(this.connections, () => this.query('overrides'));
  }

  /** Those that were asked for, and not those that its settings make. */
  async pauses(): Promise<readonly Scope[]> {
    return (await this.query<Overrides>('overrides')).pauses;
  }

  /** Gives it the search attributes, if it started without them and the server has them by now. */
  makeSearchable(): Promise<void> {
    return this.calling(async () => {
      if ((await this.handle.describe()).typedSearchAttributes.get(shareAttribute) !== undefined) return;
      if (await hasSearchAttributes(this.temporal.client)) await this.handle.signal('makeSearchable');
    });
  }

  /** Syncs now, through to every destination in the scope. */
  sync(scope: Scope = {}, options?: RequestOptions): Promise<Report | undefined> {
    return this.request('sync', scope, options);
  }

  backfill(scope: Scope = {}, options?: RequestOptions): Promise<Report | undefined> {
    return this.request('backfill', scope, options);
  }

  /** Syncs, and compares every copy with the source. The report and the status hold the counts. */
  verify(scope: Scope = {}, options?: RequestOptions): Promise<Report | undefined> {
    return this.request('verify', scope, options);
  }

  compact(scope: Scope = {}, options?: RequestOptions): Promise<Report | undefined> {
    return this.request('compact', scope, options);
  }

  /** Gives why the store does not have the change yet, if so. It holds all the same, and a worker goes on trying. */
  async pause(scope: Scope = {}): Promise<Failure | undefined> {
    await this.send('pause', scope, { wait: false });
    return this.keepOverrides();
  }

  async resume(scope: Scope = {}): Promise<Failure | undefined> {
    await this.send('resume', scope, { wait: false });
    return this.keepOverrides();
  }

  async request(action: Action, scope: Scope, options: RequestOptions = {}): Promise<Report | undefined> {
    if (action === 'compact' && scope.destination !== undefined)
      throw new LugeError(
        'usage',
        "This compacts the share's own folder, and takes no destination.",
        `Use destinations("${this.name}").compact(), or POST to …/destinations/${scope.destination}/compact.`,
      );
    const report = await this.send(action, scope, options);
    if (action === 'pause' || action === 'resume') await this.keepOverrides();
    if (!report || action !== 'backfill' || scope.destination !== undefined) return report;
    const taken = await takeOver(report, scope, (next, part) => this.send(next, part, options));
    if (!report.recipients || taken === report) return taken;
    return { ...taken, recipients: (await this.status(scope, { limit: 0 })).recipients };
  }

  /** Ends the share, once its work has stopped. No data is deleted. */
  async remove(): Promise<void> {
    await this.calling(async () => {
      await this.handle.cancel();
      await this.handle.result();
    });
  }

  async progress(scope: Scope = {}, status?: ShareStatus): Promise<LaneProgress[]> {
    const activities = await this.activities(status ?? (await this.queryStatus({ table: scope.table })));
    return activities
      .filter(({ table, failure, step }) =>
        table === undefined ? (failure ?? step) : covers({ table: scope.table }, { table }),
      )
      .map(({ type, failure, table = '*', ...rest }) => ({ ...rest, table, retrying: failure?.message }));
  }

  /** Waits a moment for the share to have nothing in hand for a worker. It never fails. */
  async settle(): Promise<void> {
    const poll = async (): Promise<void> => {
      while ((await this.handle.describe()).raw.pendingWorkflowTask) await setTimeout(10);
    };
    await this.temporal.client.withDeadline(Date.now() + 1000, poll).catch(() => {});
  }

  /** Sends a request, and adds to its report what the store says of recipients. */
  private async send(action: Action, scope: Scope, options: RequestOptions): Promise<Report | undefined> {
    const { wait = true, signal } = options;
    const reader = wait || scope.destination !== undefined ? await this.recipientsIfAny(signal) : undefined;
    await reader?.requireUsable(action, scope);
    const before = wait ? await reader?.progress().catch(() => undefined) : undefined;
    const report = await this.ask(action, scope, options);
    if (!report?.recipients) return report;
    const isOfLane = scope.destination !== undefined && report.destinations.length > 0;
    if (isOfLane) return { ...report, recipients: undefined };
    const [status, now] = await Promise.all([this.queryStatus({ destination: '' }), this.recipients()]);
    return reportWithRecipients(
      report,
      action === 'verify',
      await now.standings(status, scope),
      status,
      before,
    );
  }

  /** Undefined if the share has none, or gives no answer: the request itself then waits for a worker, or says why not. */
  private async recipientsIfAny(signal = new AbortController().signal): Promise<RecipientReader | undefined> {
    // No table or destination has an empty name, so the answer is small.
    const ask = (): Promise<ShareStatus> => this.queryStatus({ table: '', destination: '' });
    const status = await this.temporal.client.withAbortSignal(signal, ask).catch(() => undefined);
    return status?.recipients && this.recipients();
  }

  private async recipients(): Promise<RecipientReader> {
    return new RecipientReader(this.connections, (await this.heldSettings()).share);
  }

  private async ask(
    action: Action,
    scope: Scope,
    { wait = true, signal, repair, reader, untilIdle }: RequestOptions,
  ): Promise<Report | undefined> {
    const update = (name: string, argument: unknown): Promise<Answer> => this.update(name, argument, signal);
    const report = await askShare(update, { action, scope, wait, repair, reader, untilIdle }, signal);
    this.requireHealth(report?.tables[0]);
    return report;
  }

  /** Those of the share itself, which have no table, and one for each lane that runs. */
  private activities({ tables, destinations }: ShareStatus): Promise<(PendingActivity & Scope)[]> {
    const lanes = [
      ...tables.map((lane) => ({ ...lane, destination: undefined })),
      ...destinations.flatMap(({ name, tables: destinationTables }) =>
        destinationTables.map((lane) => ({ ...lane, destination: name })),
      ),
    ].filter(({ state, workflowId }) => state === 'running' && workflowId);
    return this.temporal.client.withDeadline(Date.now() + this.patience, async () => {
      const [own, running] = await Promise.all([
        pendingActivities(this.temporal, this.handle.workflowId),
        mapConcurrently(lanes, 8, async ({ name, destination, workflowId = '' }) => {
          const pending = await pendingActivities(this.temporal, workflowId);
          const activity = pending.find(({ failure }) => failure) ?? pending[0];
          return { ...activity, table: name, destination: destination ?? activity?.destination };
        }),
      ]);
      return [...own, ...running];
    });
  }

  private async queryStatus(request: StatusRequest): Promise<ShareStatus> {
    const status = await this.query<ShareStatus>('status', request);
    this.requireHealth(status);
    return status;
  }

  private requireHealth(answer: { health?: unknown } | undefined): void {
    if (!answer || answer.health) return;
    const message = `The worker that answered for "${this.name}" runs an earlier release of Luge.`;
    throw new LugeError('unsupported', message, 'Restart every worker with this release.');
  }

  private query<T>(name: string, ...args: unknown[]): Promise<T> {
    return this.calling(() =>
      this.temporal.client.withDeadline(Date.now() + this.patience, () =>
        this.handle.query<T, unknown[]>(name, ...args),
      ),
    );
  }

  private update<T>(name: string, argument: unknown, signal = new AbortController().signal): Promise<T> {
    const options = { args: [argument] as [unknown], updateId: randomUUID() };
    const send = async (): Promise<T> => {
      for (let tried = 1; ; tried++) {
        try {
          return await this.handle.executeUpdate<T, [unknown]>(name, options);
        } catch (error) {
          if (tried === updateTries || !metFailedTask(error)) throw error;
          await setTimeout(100 * tried, undefined, { signal });
        }
      }
    };
    return this.calling(() => this.temporal.client.withAbortSignal(signal, send));
  }

  private async calling<T>(call: () => Promise<T>): Promise<T> {
    try {
      return await call();
    } catch (error) {
      throw clientError(error, this.name);
    }
  }
}
