// The names by which Temporal knows a share's workflows and task queues.
import type { LaneName } from './scope.ts';

export const taskQueue = 'luge';

/** Polled by long-running workers only, so that a one-shot command starts no scheduled tick. */
export const scheduleQueue = 'luge-schedule';

/** Polled by one long-running worker, for the ranges that others ask it to read. */
export function workerQueue(worker: string): string {
  return `luge-worker/${worker}`;
}

export function shareWorkflowId(share: string): string {
  return `share/${share}`;
}

/** The share that a workflow of any kind belongs to. */
export function shareOfWorkflow(workflowId: string): string {
  return workflowId.split('/')[1] ?? '';
}

/** One id for each lane, so that Temporal itself never lets a lane run twice at once. */
export function laneWorkflowId(share: string, { table, destination }: LaneName): string {
  return `share/${share}/table/${table}${destination === undefined ? '' : `/to/${destination}`}`;
}

export function rangeWorkflowId(share: string, table: string, range: string): string {
  return `share/${share}/range/${table}/${range}`;
}

export function recipientTaskWorkflowId(share: string, task: string): string {
  return `share/${share}/recipients/${task}`;
}

export function erasureWorkflowId(share: string, erasure: string): string {
  return `share/${share}/erase/${erasure}`;
}

export function upkeepWorkflowId(share: string, destination: string): string {
  return `share/${share}/destination/${destination}`;
}

export function webhookWorkflowId(share: string, webhook: string): string {
  return `share/${share}/webhook/${webhook}`;
}
