import { NativeConnection, Worker } from '@temporalio/worker';
import { hostname } from 'node:os';
import type { Logger } from 'pino';
import type { Connections } from '../connectors/connections.ts';
import { removeAbandonedScratch } from '../engine/scratch.ts';
import { scheduleQueue, taskQueue } from '../scheduler/workflow-ids.ts';
import { createLogger } from '../system/logger.ts';
import { installRuntime } from './logging.ts';
import { watchWorkflowThread } from './stuck-workflows.ts';
import type { Temporal } from './temporal.ts';
import { workflowBundle } from './workflow-bundle.ts';

export interface WorkerOptions {
  /** Without them it only answers queries and messages, and does no work. */
  readonly connections?: Connections;
  /** Whether it stays, and so keeps the schedules. */
  readonly isLasting: boolean;
  readonly logger?: Logger;
}

export interface RunningWorker {
  /** Settles when the worker has stopped, for whatever reason. */
  readonly ended: Promise<unknown>;
  /** Whether workflow code has hung the thread that runs it. */
  readonly isStuck: () => boolean;
  /** Lets short work finish, and interrupts the rest for another worker to pick up. */
  stop(): Promise<void>;
}

/**
 * Needed for right results: the SDK cuts workflow code off after five seconds by the clock, so also as a paused machine
 * wakes, which can corrupt Node's state and end the process. The option is not declared. `debugMode` sets this same
 * value, but moves workflows to the main thread, where a loop in one would stop everything.
 */
const withoutScriptTimeout = { isolateExecutionTimeout: '4294967295ms' };

export async function startWorker(
  temporal: Temporal,
  { connections, isLasting, logger }: WorkerOptions,
): Promise<RunningWorker> {
  installRuntime(logger ?? createLogger('silent'));
  const bundle = await workflowBundle();
  const connection = await NativeConnection.connect(temporal.connectionOptions);
  const common = { connection, namespace: temporal.namespace };
  const activities = connections && (await import('../activities/index.ts'));
  const main = Worker.create({
    ...common,
    ...withoutScriptTimeout,
    taskQueue,
    workflowBundle: bundle,
    activities: connections && activities?.createActivities(connections),
    maxConcurrentActivityTaskExecutions: Number(process.env.LUGE_MAX_ACTIVITIES ?? 64),
    maxCachedWorkflows: 500,
    // Cancellation and progress both travel by heartbeat.
    maxHeartbeatThrottleInterval: '1s',
    stickyQueueScheduleToStartTimeout: '2s',
    shutdownGraceTime: isLasting ? '10s' : '200ms',
  });
  const identity = `${process.pid}@${hostname()} ${connections?.fingerprint()}`;
  const schedule = isLasting
    ? [
        Worker.create({
          ...common,
          identity,
          taskQueue: scheduleQueue,
          activities: activities?.scheduleActivities,
        }),
      ]
    : [];
  const [workers] = await Promise.all([
    Promise.all([main, ...schedule]),
    connections && removeAbandonedScratch(),
  ]);
  const runs = workers.map((worker) => worker.run());
  if (isLasting) await temporal.announceWorker(true);

  return {
    ended: Promise.race(runs),
    isStuck: watchWorkflowThread(await main),
    async stop() {
      if (isLasting) await temporal.announceWorker(false);
      for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
      await Promise.allSettled(runs);
      await connection.close();
    },
  };
}
