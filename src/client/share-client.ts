import { defaultPayloadConverter, WorkflowNotFoundError, type WorkflowHandle } from '@temporalio/client';
import { setTimeout } from 'node:timers/promises';
import type { Heartbeat } from '../activities/wrapper.ts';
import { mapConcurrently } from '../model/concurrency.ts';
import type { Share } from '../model/settings/share.ts';
import { covers, shareWorkflowId, type LaneName, type Scope } from '../model/share/addresses.ts';
import type { RunningSettings } from '../model/share/configure.ts';
import type { Report, ShareStatus } from '../model/share/status.ts';
import type { Temporal } from '../worker/temporal.ts';
import type { Action, Answer, Request } from '../workflows/messages.ts';
import { clientError, notRunning } from './client-error.ts';

/** Temporal's PENDING_ACTIVITY_STATE_SCHEDULED. */
const waitingToStart = 1;

/** What a running lane is doing just now. */
export interface LaneProgress extends LaneName, Partial<Heartbeat> {
  /** Why its last attempt failed, while it is being retried. */
  readonly retrying?: string;
}

export interface RequestOptions extends Pick<Request, 'repair' | 'reader'> {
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

  status(): Promise<ShareStatus> {
    return this.query('status');
  }

  settings(): Promise<RunningSettings> {
    return this.query('settings');
  }

  /** Replaces the settings, unless they have moved on from `revision`. Gives the new revision. */
  configure(share: Share, revision: number, { fromFile = false } = {}): Promise<number> {
    return this.update('configure', { share, revision, fromFile });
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

  async pause(scope: Scope = {}): Promise<void> {
    await this.request('pause', scope, { wait: false });
  }

  async resume(scope: Scope = {}): Promise<void> {
    await this.request('resume', scope, { wait: false });
  }

  async request(
    action: Action,
    scope: Scope,
    { wait = true, signal, repair, reader }: RequestOptions = {},
  ): Promise<Report | undefined> {
    let answer = await this.update<Answer>(
      'request',
      { action, scope, wait, repair, reader } satisfies Request,
      signal,
    );
    while (wait && !answer.report) {
      // The share is continuing as new, or has as many waiters as it can hold.
      await setTimeout(200, undefined, { signal });
      answer = await this.update<Answer>('wait', answer.receipt, signal);
    }
    return answer.report;
  }

  /** Ends the share, once its work has stopped. No data is deleted. */
  async remove(): Promise<void> {
    await this.calling(async () => {
      await this.handle.cancel();
      await this.handle.result();
    });
  }

  async progress(scope: Scope = {}, status?: ShareStatus): Promise<LaneProgress[]> {
    const { tables, destinations } = status ?? (await this.status());
    const lanes = [
      ...tables.map((lane) => ({ ...lane, destination: undefined })),
      ...destinations.flatMap(({ name, tables: followers }) =>
        followers.map((lane) => ({ ...lane, destination: name })),
      ),
    ].filter(({ name, state }) => state === 'running' && covers({ table: scope.table }, { table: name }));
    const [own, running] = await Promise.all([
      this.activitiesOf(this.handle.workflowId),
      mapConcurrently(lanes, 8, async ({ name, destination, workflowId = '' }) => ({
        table: name,
        destination,
        ...(await this.activitiesOf(workflowId))[0],
      })),
    ]);
    const probes = own.filter(({ retrying, step }) => retrying ?? step);
    return [...probes.map((probe) => ({ ...probe, table: '*' })), ...running];
  }

  /** Waits a moment for the share to have nothing in hand for a worker. It never fails. */
  async settle(): Promise<void> {
    const poll = async (): Promise<void> => {
      while ((await this.handle.describe()).raw.pendingWorkflowTask) await setTimeout(10);
    };
    await this.temporal.client.withDeadline(Date.now() + 1000, poll).catch(() => {});
  }

  private async activitiesOf(workflowId: string): Promise<Omit<LaneProgress, 'table'>[]> {
    const described = await this.temporal.client.workflow
      .getHandle(workflowId)
      .describe()
      .catch(() => undefined);
    return (described?.raw.pendingActivities ?? []).map(({ state, heartbeatDetails, lastFailure }) => {
      // An attempt that has yet to start carries the last heartbeat of the one before.
      const [payload] = Number(state) === waitingToStart ? [] : (heartbeatDetails?.payloads ?? []);
      const heartbeat = payload && defaultPayloadConverter.fromPayload<Heartbeat>(payload);
      return { ...heartbeat, retrying: lastFailure?.message ?? undefined };
    });
  }

  private query<T>(name: string): Promise<T> {
    return this.calling(() =>
      this.temporal.client.withDeadline(Date.now() + this.patience, () => this.handle.query<T>(name)),
    );
  }

  private update<T>(name: string, argument: unknown, signal = new AbortController().signal): Promise<T> {
    const send = (): Promise<T> => this.handle.executeUpdate<T, [unknown]>(name, { args: [argument] });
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
