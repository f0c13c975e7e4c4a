import { NativeConnection, Worker } from '@temporalio/worker';
import type { Logger } from 'pino';
import { ownName } from '../activities/lasting-workers.ts';
import type { LiveConfig } from '../config/live-config.ts';
import { removeAbandonedScratch } from '../engine/scratch.ts';
import { taskQueue, workerQueue } from '../scheduler/workflow-ids.ts';
import { createLogger } from '../system/logger.ts';
import { installRuntime } from './logging.ts';
import { ScheduleWorker } from './schedule-worker.ts';
import { watchWorkflowThread } from './stuck-workflows.ts';
import type { Temporal } from './temporal.ts';
import { watchConfig } from './watch-config.ts';
import { workflowBundle } from './workflow-bundle.ts';

export interface WorkerOptions {
  /** Without it, it only answers queries and messages, and does no work. */
  readonly live?: LiveConfig;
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

/** How many ranges of other workers' tables it reads at once. A further one goes back to the worker that asked. */
const rangesAtOnce = 2;

export async function startWorker(
  temporal: Temporal,
  { live, isLasting, logger = createLogger('silent') }: WorkerOptions,
): Promise<RunningWorker> {
  installRuntime(logger);
  const bundle = await workflowBundle();
  const connection = await NativeConnection.connect(temporal.connectionOptions);
  const common = { connection, namespace: temporal.namespace };
  const activities = live && (await import('../activities/index.ts')).createActivities(live, temporal.client);
  // Cancellation and progress both travel by heartbeat.
  const working = { ...common, activities, maxHeartbeatThrottleInterval: '1s' } as const;
  const creating = Worker.create({
    ...working,
    ...withoutScriptTimeout,
    taskQueue,
    workflowBundle: bundle,
    maxConcurrentActivityTaskExecutions: Number(process.env.LUGE_MAX_ACTIVITIES ?? 64),
    maxCachedWorkflows: 500,
    stickyQueueScheduleToStartTimeout: '2s',
    shutdownGraceTime: isLasting ? '10s' : '200ms',
  });
  const [main, schedule, own] = await Promise.all([
    creating,
    isLasting && live ? ScheduleWorker.start(common, live) : undefined,
    isLasting && live
      ? Worker.create({
          ...working,
          taskQueue: workerQueue(ownName),
          maxConcurrentActivityTaskExecutions: rangesAtOnce,
        })
      : undefined,
    live && removeAbandonedScratch(),
  ]);
  const workers = own ? [main, own] : [main];
  const runs = workers.map((worker) => worker.run());
  const stopWatching = live && watchConfig(live, logger);
  if (isLasting) await temporal.announceWorker(true);

  return {
    ended: Promise.race([...runs, ...(schedule ? [schedule.ended] : [])]),
    isStuck: watchWorkflowThread(main),
    async stop() {
      stopWatching?.();
      if (isLasting) await temporal.announceWorker(false);
      for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
      await Promise.allSettled([...runs, schedule?.stop()]);
      await connection.close();
    },
  };
}
