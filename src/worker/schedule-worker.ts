import { Worker, type WorkerOptions } from '@temporalio/worker';
import { ownName } from '../activities/lasting-workers.ts';
import { scheduleActivities } from '../activities/schedule.ts';
import type { LiveConfig } from '../config/live-config.ts';
import { scheduleQueue } from '../scheduler/workflow-ids.ts';

type Place = Pick<WorkerOptions, 'connection' | 'namespace'>;

/**
 * The part of a lasting worker that keeps the schedules. Its identity tells commands which connections it has.
 * An identity cannot be changed, so another takes its place when they do.
 */
export class ScheduleWorker {
  /** Settles when it has stopped, for whatever reason. */
  readonly ended: Promise<void>;
  private isStopping = false;

  private constructor(
    private readonly place: Place,
    private readonly live: LiveConfig,
    private worker: Worker,
  ) {
    live.on('changed', () => this.isOutdated() && this.shutDown());
    this.ended = this.run();
  }

  static async start(place: Place, live: LiveConfig): Promise<ScheduleWorker> {
    return new ScheduleWorker(place, live, await create(place, live));
  }

  stop(): Promise<void> {
    this.isStopping = true;
    this.shutDown();
    return this.ended;
  }

  private async run(): Promise<void> {
    for (;;) {
      const running = this.worker.run();
      // Either may have come about while it was being made.
      if (this.isStopping || this.isOutdated()) this.shutDown();
      await running;
      if (this.isStopping) return;
      this.worker = await create(this.place, this.live);
    }
  }

  private isOutdated(): boolean {
    return this.worker.options.identity !== identityOf(this.live);
  }

  private shutDown(): void {
    if (this.worker.getState() === 'RUNNING') this.worker.shutdown();
  }
}

const identityOf = (live: LiveConfig): string => `${ownName} ${live.fingerprint()}`;

/**
 * Temporal spreads polls over a queue's four partitions, and lists only the workers that poll the first. The SDK's five
 * polls often miss it. Many more would use up the 1,200 that a server holds open for a namespace.
 */
const pollsAtOnce = 16;

function create(place: Place, live: LiveConfig): Promise<Worker> {
  return Worker.create({
    ...place,
    identity: identityOf(live),
    taskQueue: scheduleQueue,
    activities: scheduleActivities,
    maxConcurrentActivityTaskPolls: pollsAtOnce,
  });
}
