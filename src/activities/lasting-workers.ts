import type { Client } from '@temporalio/client';
import { hostname } from 'node:os';
import { scheduleQueue } from '../scheduler/workflow-ids.ts';

/** A worker's poll lasts a minute at most. */
const pollerLifetime = 70_000;
const activityTaskQueue = 2;

/** How the identity of this process begins, up to a space. */
export const ownName = `${process.pid}@${hostname()}`;

/** The identities of the workers that stay. One that has stopped is listed for about another minute. */
export async function lastingWorkers({ workflowService, options }: Client): Promise<string[]> {
  const { pollers } = await workflowService.describeTaskQueue({
    namespace: options.namespace,
    taskQueue: { name: scheduleQueue },
    taskQueueType: activityTaskQueue,
  });
  return pollers
    .filter(({ lastAccessTime }) => Number(lastAccessTime?.seconds) * 1000 > Date.now() - pollerLifetime)
    .map(({ identity }) => identity ?? '');
}
