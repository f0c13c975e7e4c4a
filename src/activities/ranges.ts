import { log } from '@temporalio/activity';
import type { Client } from '@temporalio/client';
import { randomUUID } from 'node:crypto';
import { rangeWorkflowId, taskQueue } from '../scheduler/workflow-ids.ts';
import type { FindWorkers, OtherWorker, RangeTask } from '../sync/other-workers.ts';
import type { StagedRange } from '../sync/part-stager.ts';
import { stageRange } from '../sync/stage-range.ts';
import { failureIn } from '../workflows/failures.ts';
import { lastingWorkers, ownName } from './lasting-workers.ts';
import type { Activity } from './wrapper.ts';

/** One worker reads less than this in a few seconds. */
const leastBytes = 256 * 2 ** 20;
const mostOthers = 15;

export const readRange: Activity<RangeTask, StagedRange> = (task, { connections, job }) =>
  stageRange(connections, task, job);

export function workersOn(client: Client): FindWorkers {
  return async (bytes) => {
    const identities = bytes < leastBytes ? [] : await lastingWorkers(client).catch(() => []);
    const names = new Set(identities.map((identity) => identity.split(' ')[0]!));
    names.delete(ownName);
    return [...names].slice(0, mostOthers).map((name) => workerNamed(client, name));
  };
}

function workerNamed(client: Client, worker: string): OtherWorker {
  return async (task, signal) => {
    const { share, name: table } = task.table;
    const workflowId = rangeWorkflowId(share, table, randomUUID());
    try {
      const reading = (): Promise<unknown> =>
        client.workflow.execute('readRange', { taskQueue, workflowId, args: [worker, task] });
      signal.throwIfAborted();
      return (await client.withAbortSignal(signal, reading)) as StagedRange;
    } catch (error) {
      if (signal.aborted)
        void client.workflow
          .getHandle(workflowId)
          .cancel()
          .catch(() => {});
      else
        log.warn('A range goes back to be read', { share, table, worker, cause: failureIn(error).message });
      return undefined;
    }
  };
}
