import { ApplicationFailure, CancelledFailure, Context } from '@temporalio/activity';
import type { Client } from '@temporalio/client';
import type { LiveConfig } from '../config/live-config.ts';
import type { Connections } from '../connectors/connections.ts';
import { errorCodes, isLugeError, LugeError, toFailure } from '../core/errors.ts';
import type { Job, Progress } from '../core/job.ts';
import { withJob } from '../engine/scratch.ts';
import { shareOfWorkflow } from '../scheduler/workflow-ids.ts';
import type { Destination } from '../settings/shared-table.ts';
import { counters } from './counters.ts';

export interface ActivityContext {
  readonly connections: Connections;
  readonly job: Job;
}

export interface WorkerContext extends ActivityContext {
  /** In place of the SDK's own, which ignores an abort signal and so would hold up a worker that stops. */
  readonly client: Client;
}

export type Activity<Input, Output> = (input: Input, context: WorkerContext) => Promise<Output>;

/** What a heartbeat carries. */
export interface Heartbeat extends Partial<Progress> {
  readonly elapsedMs: number;
  /** The destination that the activity works on, which the id of its workflow does not always say. */
  readonly destination?: string;
}

const heartbeatEvery = 1000;

const rotated = new LugeError(
  'unavailable',
  'A login was refused just as the connections changed.',
  'It is tried again with the new ones.',
);

/** Gives an activity its job: scratch space, heartbeats with progress, cancellation, and errors fit for a history. */
export function wrap<Input, Output>(
  activity: Activity<Input, Output>,
  live: LiveConfig,
  client: Client,
): (input: Input) => Promise<Output> {
  return async (input) => {
    const { connections, release } = await live.borrow();
    const context = Context.current();
    const startedAt = Date.now();
    let progress: Progress | undefined;
    const destination = (input as { destination?: Destination }).destination?.name;
    const beat = (): void =>
      context.heartbeat({ ...progress, destination, elapsedMs: Date.now() - startedAt } satisfies Heartbeat);
    const pulse = setInterval(beat, heartbeatEvery);
    const stop = new AbortController();
    context.cancelled.catch(() => stop.abort(stopReason(context)));
    try {
      return await withJob(
        { signal: stop.signal, report: (latest) => (progress = latest), isRetried: true },
        (job) => activity(input, { connections, job, client }),
      );
    } catch (error) {
      if (context.cancellationDetails?.cancelRequested) throw new CancelledFailure('The work was stopped.');
      // Temporal shows the last heartbeat beside the failure, which may have come before the first was due.
      beat();
      if (stop.signal.aborted) throw temporalFailure(stop.signal.reason, connections);
      const isRotated = isLugeError(error, 'login-failed') && (await live.hasReplaced(connections));
      throw temporalFailure(isRotated ? rotated : error, connections);
    } finally {
      clearInterval(pulse);
      release();
    }
  };
}

/** After `unavailable` a retry follows, which can pick up a warehouse's query if it is left running. */
function stopReason(context: Context): LugeError {
  return context.cancellationDetails?.cancelRequested
    ? new LugeError('paused', 'The work was stopped.', 'Resume the share to go on.')
    : new LugeError('unavailable', 'The worker shut down or lost touch with Temporal.', 'Start a worker.');
}

/** Carries no stack and no cause, which could hold a secret. */
function temporalFailure(error: unknown, connections: Connections): ApplicationFailure {
  const { code, message, hint } = toFailure(error);
  const { activityType: activity, workflowExecution } = Context.current().info;
  counters.errors.add({ share: shareOfWorkflow(workflowExecution?.workflowId ?? ''), activity, code });
  if (code === 'unexpected' && error instanceof Error)
    Context.current().log.debug(connections.redact(error.stack ?? ''));
  const failure = ApplicationFailure.create({
    type: code,
    message: connections.redact(message).slice(0, 2000),
    details: [connections.redact(hint)],
    nonRetryable: !errorCodes[code].passing,
  });
  return Object.assign(failure, { stack: '' });
}
