import {
  CancellationScope,
  isCancellation,
  type ChildWorkflowHandle,
  type Workflow,
} from '@temporalio/workflow';
import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import { jsonBytes } from '../core/payload.ts';
import { recordRun, type RunResult } from '../scheduler/results.ts';
import { waitsForChildren } from '../scheduler/settle.ts';
import type { ShareScheduler } from '../scheduler/share-scheduler.ts';
import type { Lane } from '../scheduler/state.ts';
import { destinationsToVerify } from '../scheduler/verify-queue.ts';
import { laneWorkflowId } from '../scheduler/workflow-ids.ts';
import { destinationOf, sharedTable } from '../settings/shared-table.ts';
import { activities } from './activities.ts';
import { failureIn } from './failures.ts';
import { followTable } from './follow-table.ts';
import { cancelChild, startLastingChild } from './lasting-child.ts';
import { syncTable } from './sync-table.ts';
import type { Tasks } from './tasks.ts';
import { tendTable } from './tend-table.ts';

/** With 100 destinations, this keeps a share well within Temporal's 2,000 children. */
const maxChildrenPerDestination = 8;

/** Further starts wait while this much input is unconfirmed: Temporal ends a workflow that sends over 4 MiB at once. */
const maxStartingBytes = 1_000_000;

/** The child workflows that do the lanes' work. They outlive the run of the share that started them. */
export class Children {
  /** Starts and cancellations that Temporal has yet to confirm. */
  private readonly unconfirmed = new Set<Lane>();
  private watched: readonly Lane[] = [];
  private startingBytes = 0;

  constructor(
    private readonly scheduler: ShareScheduler,
    private readonly tasks: Tasks,
  ) {}

  steps(): (() => void)[] {
    const { lanes, share } = this.scheduler;
    const startable = lanes.startable(
      (destination) => Math.min(share.concurrency, destination ? maxChildrenPerDestination : Infinity),
      waitsForChildren(this.scheduler),
    );
    const running = [...lanes.running].filter((lane) => !this.unconfirmed.has(lane));
    const unwatched = running.filter((lane) => lane.run?.adopted && !this.watched.includes(lane));
    const work = [
      ...running.filter((lane) => lane.run?.stopping === 'due').map((lane) => () => this.cancel(lane)),
      ...(this.hasRoom() ? startable : []).map((lane) => () => this.run(lane)),
      ...(unwatched.length > 0 ? [() => this.watch(unwatched)] : []),
    ];
    // Stopping a child is the scheduler's decision, also when the share itself is cancelled.
    return work.map((step) => () => this.tasks.start(() => CancellationScope.nonCancellable(step)));
  }

  /** Whether Temporal has confirmed every start and cancellation. */
  get isSettled(): boolean {
    return this.unconfirmed.size === 0;
  }

  private hasRoom(): boolean {
    return this.startingBytes <= maxStartingBytes;
  }

  private async run(lane: Lane): Promise<void> {
    if (!this.hasRoom()) return;
    const { lanes } = this.scheduler;
    lanes.start(lane, this.scheduler.hasHealthRule() ? Date.now() : undefined);
    this.unconfirmed.add(lane);
    try {
      const child = await this.startChild(lane).finally(() => this.unconfirmed.delete(lane));
      this.record(lane, (await child.result()) as RunResult);
    } catch (error) {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError) || !lane.run) {
        return this.record(
          lane,
          isCancellation(error) ? { kind: 'stopped' } : { kind: 'failed', failure: failureIn(error) },
        );
      }
      // An earlier share of the same name left this child running. Wait for it to end, and queue this work again.
      if (!lane.run.stopping) lanes.enqueue(lane, lane.run);
      lane.run = { ...lane.run, adopted: true };
    }
  }

  private startChild(lane: Lane): Promise<ChildWorkflowHandle<Workflow>> {
    const { share } = this.scheduler;
    const input = { table: sharedTable(share, lane.table), backfill: lane.run?.backfill };
    const chores = lane.run?.chores;
    if (chores) {
      const copies = destinationsToVerify(this.scheduler, lane.table, chores.verify);
      return this.send(lane, tendTable, { ...input, chores, ...copies });
    }
    if (lane.destination === undefined) return this.send(lane, syncTable, input);
    const destination = destinationOf(share, lane.destination, lane.table);
    return this.send(lane, followTable, { ...input, destination });
  }

  private send<Input>(
    lane: Lane,
    workflow: (input: Input) => Promise<unknown>,
    input: NoInfer<Input>,
  ): Promise<ChildWorkflowHandle<Workflow>> {
    // Histories from before the patch `health-rule` had no limit on starts, and must replay without one.
    const bytes = this.scheduler.hasHealthRule() ? jsonBytes(input) : 0;
    this.startingBytes += bytes;
    return startLastingChild(workflow, this.idOf(lane), input, lane.table).finally(
      () => (this.startingBytes -= bytes),
    );
  }

  private async cancel(lane: Lane): Promise<void> {
    lane.run &&= { ...lane.run, stopping: 'cancelled' };
    this.unconfirmed.add(lane);
    await cancelChild(this.idOf(lane));
    this.unconfirmed.delete(lane);
  }

  /**
   * Waits for children that an earlier run started. Temporal tells only that run of their end, so an activity polls.
   */
  private async watch(lanes: readonly Lane[]): Promise<void> {
    this.watched = [...this.watched, ...lanes];
    const results = await activities
      .awaitAnyEnd({ workflowIds: lanes.map((lane) => this.idOf(lane)) })
      .catch(() => []);
    this.watched = this.watched.filter((lane) => !lanes.includes(lane));
    lanes.forEach((lane, index) => results[index] && this.record(lane, results[index]));
  }

  private record(lane: Lane, result: RunResult): void {
    recordRun(this.scheduler, lane, result, Date.now());
  }

  private idOf(lane: Lane): string {
    return laneWorkflowId(this.scheduler.share.name, lane);
  }
}
