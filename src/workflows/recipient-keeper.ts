import { CancellationScope, isCancellation } from '@temporalio/workflow';
import type { Failure } from '../core/errors.ts';
import type { PlanInput, RecipientsState, RecipientTask } from '../scheduler/recipient-work.ts';
import { needsPlan, recordPlan, recordPlanFailure, takePlanInput } from '../scheduler/recipient-plans.ts';
import type { ShareScheduler } from '../scheduler/share-scheduler.ts';
import { recipientTaskWorkflowId } from '../scheduler/workflow-ids.ts';
import { activities, fewTriesActivities } from './activities.ts';
import { cancelChild, startLastingChild } from './lasting-child.ts';
import { failureIn } from './failures.ts';
import { serveRecipients, splitTables } from './recipient-tasks.ts';
import type { Tasks } from './tasks.ts';
import { whenDue } from './when-due.ts';

/**
 * Serves a share's recipients: asks what is due whenever something has happened, and runs that in child workflows,
 * which outlive this run of the share.
 */
export class RecipientKeeper {
  /** The tasks whose end this run will hear of. */
  private readonly watched = new Set<string>();
  /** Starts and cancellations that Temporal has yet to confirm. */
  private readonly unconfirmed = new Set<string>();
  private hasTimers = false;
  private isEnding = false;

  constructor(
    private readonly scheduler: ShareScheduler,
    private readonly tasks: Tasks,
  ) {}

  steps(): (() => void)[] {
    const { scheduler, tasks } = this;
    const state = scheduler.recipients;
    if (!state) return [];
    const mustPlan = !tasks.has('plan') && needsPlan(scheduler);
    return [
      ...(this.hasTimers ? [] : [() => this.startTimers(state)]),
      ...(mustPlan ? [() => tasks.start(() => this.plan(state), 'plan')] : []),
      ...this.childSteps(),
    ];
  }

  /** Those that start no new work. */
  childSteps(): (() => void)[] {
    const state = this.scheduler.recipients;
    if (!state) return [];
    const confirmed = state.running.filter(({ id }) => !this.unconfirmed.has(id));
    const adopted = confirmed.flatMap(({ id }) => (this.watched.has(id) ? [] : id));
    return [
      ...confirmed
        .filter(({ stopping }) => stopping === 'due')
        .map(
          ({ id }) =>
            () =>
              this.cancel(state, id),
        ),
      ...(adopted.length > 0 ? [() => this.watch(state, adopted)] : []),
    ].map((step) => () => this.tasks.start(() => CancellationScope.nonCancellable(step)));
  }

  /** Whether Temporal has confirmed every start and cancellation. */
  get isSettled(): boolean {
    return this.unconfirmed.size === 0;
  }

  get isIdle(): boolean {
    return !this.scheduler.recipients?.running.length;
  }

  /** A plan that is still being made is left to the next run to make again. */
  endPlanning(): void {
    this.isEnding = true;
    if (this.tasks.has('plan')) this.scheduler.replan();
  }

  stopAll(): void {
    this.endPlanning();
    const state = this.scheduler.recipients;
    if (state) state.running = state.running.map((task) => ({ stopping: 'due', ...task }));
  }

  /** A one-shot command sees its own work through, and leaves later retries to a worker that stays. */
  private startTimers(state: RecipientsState): void {
    this.hasTimers = true;
    for (const time of ['nextAt', 'retryAt'] as const) {
      const act = (): void => void Object.assign(state, { isDue: true, [time]: undefined });
      this.tasks.start(() =>
        whenDue({ dueAt: () => state[time], needsLongRunningWorker: time === 'retryAt', act }),
      );
    }
  }

  private async plan(state: RecipientsState): Promise<void> {
    const input = takePlanInput(this.scheduler, state);
    try {
      const plan = await fewTriesActivities.planRecipients(input);
      if (this.isEnding) return;
      recordPlan(this.scheduler, state, input, plan, Date.now());
      for (const task of plan.start)
        this.tasks.start(() => CancellationScope.nonCancellable(() => this.run(state, task, input)));
    } catch (error) {
      if (!isCancellation(error)) recordPlanFailure(state, input, failureIn(error), Date.now());
    }
  }

  private async run(
    state: RecipientsState,
    { id, kind }: RecipientTask,
    { share }: Pick<PlanInput, 'share'>,
  ): Promise<void> {
    state.running = [...state.running, { id }];
    this.watched.add(id);
    this.unconfirmed.add(id);
    try {
      const workflow = kind === 'split' ? splitTables : serveRecipients;
      const child = await startLastingChild(workflow, this.idOf(id), { share, id }).finally(() =>
        this.unconfirmed.delete(id),
      );
      await child.result();
      this.end(state, id);
    } catch (error) {
      this.end(state, id, isCancellation(error) ? undefined : failureIn(error));
    }
  }

  private async cancel(state: RecipientsState, id: string): Promise<void> {
    state.running = state.running.map((task) => (task.id === id ? { id, stopping: 'cancelled' } : task));
    this.unconfirmed.add(id);
    await cancelChild(this.idOf(id));
    this.unconfirmed.delete(id);
  }

  private async watch(state: RecipientsState, ids: readonly string[]): Promise<void> {
    ids.forEach((id) => this.watched.add(id));
    const results = await activities
      .awaitAnyEnd({ workflowIds: ids.map((id) => this.idOf(id)) })
      .catch(() => []);
    ids.forEach((id, index) => {
      const result = results[index];
      if (result) this.end(state, id, result.kind === 'failed' ? result.failure : undefined);
      else this.watched.delete(id);
    });
  }

  private end(state: RecipientsState, id: string, failure?: Failure): void {
    this.watched.delete(id);
    state.running = state.running.filter((task) => task.id !== id);
    if (failure) state.failed = [...state.failed, { id, failure }];
    state.isDue = true;
  }

  private idOf(task: string): string {
    return recipientTaskWorkflowId(this.scheduler.share.name, task);
  }
}
