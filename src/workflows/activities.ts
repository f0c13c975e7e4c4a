import { ActivityCancellationType, proxyActivities, type ActivityOptions } from '@temporalio/workflow';
import type { Activities, ScheduleActivities } from '../activities/index.ts';
import type { ErrorCode } from '../core/errors.ts';
import { scheduleQueue, workerQueue } from '../scheduler/workflow-ids.ts';

/** An activity may take as long as its table needs, while it heartbeats. */
function withAttempts(maximumAttempts: number, nonRetryableErrorTypes: ErrorCode[] = []): ActivityOptions {
  return {
    startToCloseTimeout: '30 days',
    heartbeatTimeout: '15s',
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    retry: { initialInterval: '1s', maximumInterval: '30s', maximumAttempts, nonRetryableErrorTypes },
  };
}

/** Passing faults get about a minute. */
export const activities = proxyActivities<Activities>(withAttempts(7));

/**
 * For work that counts against `concurrency`. Temporal does not retry a lock: the share does, and runs other tables
 * meanwhile.
 */
export const laneActivities = proxyActivities<Activities>(withAttempts(7, ['locked']));

/** For work that others wait behind, and that will be done again in any case. */
export const fewTriesActivities = proxyActivities<Activities>(withAttempts(3));

/** For workflows that do their own retrying. */
export const oneTryActivities = proxyActivities<Activities>(withAttempts(1));

/** One worker's own. If it has stopped, that is soon found out. */
export function activitiesOf(worker: string): Pick<Activities, 'readRange'> {
  return proxyActivities<Activities>({
    ...withAttempts(1),
    taskQueue: workerQueue(worker),
    scheduleToStartTimeout: '2s',
  });
}

export const scheduleActivities = proxyActivities<ScheduleActivities>({
  taskQueue: scheduleQueue,
  startToCloseTimeout: '10s',
});
