import { condition, isCancellation, patched, sleep } from '@temporalio/workflow';
import { jsonBytes } from '../core/payload.ts';
import { awaitsSearch, searchIfStale } from '../scheduler/inclusion.ts';
import { endDelays, nextRetry } from '../scheduler/lock-retries.ts';
import { awaitsRecipients } from '../scheduler/recipients.ts';
import type { Receipt } from '../scheduler/report.ts';
import { recordProbe, recordProbeFailure } from '../scheduler/results.ts';
import type { ShareScheduler } from '../scheduler/share-scheduler.ts';
import type { Probe } from '../scheduler/state.ts';
import { destinationOf } from '../settings/shared-table.ts';
import { activities } from './activities.ts';
import { Children } from './children.ts';
import { DeadlineKeeper } from './deadline-keeper.ts';
import { EventSender } from './event-sender.ts';
import { failureIn } from './failures.ts';
import { keepOverrides } from './keep-overrides.ts';
import { RecipientKeeper } from './recipient-keeper.ts';
import { TableFinder } from './table-finder.ts';
import { Tasks } from './tasks.ts';
import { VersionRemover } from './version-remover.ts';
import { watchWal } from './watch-wal.ts';
import { whenDue } from './when-due.ts';

/** A run lasts at least this long, so that it gets work done however early Temporal suggests a new one. */
const shortestRun = 2000;

/**
 * Each probe carries the settings of every table. With this much under way, further destinations wait: Temporal ends
 * a workflow that sends over 4 MiB at once, and a history of that size would cut the probes off before any ended.
 */
const maxProbeBytes = 1_500_000;

/** Does what the scheduler wants done. Nothing that it starts holds up anything else. */
export class Dispatcher {
  isEnding = false;
  /** For good, and not to continue as new. */
  hasEnded = false;
  private readonly tasks = new Tasks();
  private readonly children: Children;
  private readonly deadlines: DeadlineKeeper;
  private readonly remover: VersionRemover;
  private readonly finder: TableFinder;
  private readonly recipients: RecipientKeeper;
  readonly events: EventSender;
  /** The scheduler's `clock` when recording the settings last failed. It is tried again once that has moved on. */
  private recordFailedAt?: number;
  private probeBytes = 0;

  constructor(private readonly scheduler: ShareScheduler) {
    this.children = new Children(scheduler, this.tasks);
    this.deadlines = new DeadlineKeeper(scheduler, this.tasks);
    this.remover = new VersionRemover(scheduler, this.tasks);
    this.finder = new TableFinder(scheduler, this.tasks);
    this.recipients = new RecipientKeeper(scheduler, this.tasks);
    this.events = new EventSender(scheduler, this.tasks);
  }

  /** Returns with the scheduler ready to be carried over. Children run on meanwhile. */
  async runUntil(shouldEnd: () => boolean): Promise<void> {
    const earliestEnd = Date.now() + shortestRun;
    const isOver = (): boolean => Date.now() >= earliestEnd && shouldEnd();
    this.tasks.start(() => this.keepSchedule());
    this.tasks.start(() => this.deadlines.runTimer());
    for (const isAwaited of [true, false]) this.tasks.start(() => this.keepRetrying(isAwaited));
    this.tasks.start(() => watchWal(this.scheduler));
    this.tasks.start(() => keepOverrides(this.scheduler));
    await this.tasks.drive(() => this.steps(), isOver);

    // A probe, a plan, a search or a sending of events that is cut off has to be repeated, so those under way get a little time.
    let isLate = false;
    const isQuiet = (): boolean =>
      this.scheduler.probing.size === 0 &&
      !['send-events', 'plan', 'find-tables'].some((name) => this.tasks.has(name));
    if (!isQuiet()) this.tasks.start(() => sleep('10s').then(() => void (isLate = true)));
    await this.tasks.drive(
      () => this.childSteps(),
      () => isLate || isQuiet(),
    );
    this.recipients.endPlanning();
    await condition(() => this.children.isSettled && this.recipients.isSettled);
    this.isEnding = true;
  }

  /** Stops all work for good. */
  async shutDown(): Promise<void> {
    this.hasEnded = true;
    this.scheduler.pause({});
    this.recipients.stopAll();
    this.isEnding = true;
    await this.tasks.drive(
      () => this.childSteps(),
      () => this.scheduler.lanes.running.size === 0 && this.recipients.isIdle,
    );
    const { settings: share, applied } = this.scheduler;
    await activities.forgetSettings({ share, applied }).catch(() => {});
  }

  isDone({ ticket, scope }: Receipt): boolean {
    if (this.scheduler.deadlineChecks.some((check) => check.ticket === ticket)) return false;
    if (awaitsRecipients(this.scheduler, ticket) || awaitsSearch(this.scheduler, ticket, scope)) return false;
    return !this.needsRecording() && this.scheduler.isDone(ticket, scope) && this.events.hasSentFor(ticket);
  }

  private childSteps(): (() => void)[] {
    return [...this.children.steps(), ...this.recipients.childSteps()];
  }

  private steps(): (() => void)[] {
    const { probes, probing } = this.scheduler;
    const startable = [...probes.values()].filter(
      (probe) => !probing.has(probe.destination) && this.hasRoomFor(probe),
    );
    const record = this.needsRecording() && !this.tasks.has('record');
    return [
      ...this.children.steps(),
      ...this.events.steps(),
      ...this.remover.steps(),
      ...this.finder.steps(),
      ...this.deadlines.steps(),
      ...this.recipients.steps(),
      ...startable.map((probe) => () => this.tasks.start(() => this.probe(probe))),
      ...(record ? [() => this.tasks.start(() => this.recordSettings(), 'record')] : []),
    ];
  }

  private keepSchedule(): Promise<void> {
    const { scheduler } = this;
    return whenDue({
      dueAt: () => (scheduler.isPaused({}) ? undefined : scheduler.nextTickAt),
      needsLongRunningWorker: true,
      act(now) {
        scheduler.tick(now);
        searchIfStale(scheduler, now);
      },
    });
  }

  /**
   * Retries locked-out lanes. A one-shot command does only what it was asked, so the tries that no request waits for
   * need a long-running worker.
   */
  private keepRetrying(isAwaited: boolean): Promise<void> {
    return whenDue({
      dueAt: () => nextRetry(this.scheduler, isAwaited),
      needsLongRunningWorker: !isAwaited,
      act: (now) => endDelays(this.scheduler, isAwaited, now),
    });
  }

  private hasRoomFor({ destination }: Probe): boolean {
    return destination === undefined || this.probeBytes <= maxProbeBytes;
  }

  private async probe(probe: Probe): Promise<void> {
    if (!this.hasRoomFor(probe)) return;
    const { scheduler } = this;
    const { share, clock } = scheduler;
    const { destination } = probe;
    const tables = scheduler.takeProbe(probe);
    if (tables.length === 0) return;
    scheduler.probing.set(destination, Object.assign(probe, { startedAt: Date.now() }));
    const input = {
      share: { ...share, destinations: {} },
      tables: tables.length < Object.keys(share.tables).length ? tables : undefined,
    };
    const size = jsonBytes([input, share.destinations[destination ?? '']]);
    const bytes = this.probeBytes + size <= maxProbeBytes || patched('capped-probes') ? size : 0;
    this.probeBytes += bytes;
    const ofSource = { ...input, destinations: scheduler.settings.destinations };
    try {
      const answers = await (destination === undefined
        ? activities.probeSource(ofSource)
        : activities.probeDestination({ ...input, destination: destinationOf(share, destination) }));
      recordProbe(
        scheduler,
        probe,
        new Map(tables.map((table, index) => [table, answers[index] ?? { changed: true }])),
        clock,
        Date.now(),
      );
    } catch (error) {
      if (isCancellation(error)) return;
      recordProbeFailure(scheduler, probe, tables, failureIn(error));
    } finally {
      scheduler.probing.delete(destination);
      this.probeBytes -= bytes;
    }
  }

  /**
   * Whether to write the settings' digest to the store. Not before the first delivery: a share whose settings cannot
   * work must write nothing.
   */
  private needsRecording(): boolean {
    const { share, lanes, revision, recorded, clock } = this.scheduler;
    if (recorded === revision || this.recordFailedAt === clock || share.store === undefined) return false;
    return recorded !== undefined || [...lanes].some((lane) => lane.state?.entry);
  }

  private async recordSettings(): Promise<void> {
    const { settings: share, revision } = this.scheduler;
    try {
      await activities.recordSettings({ share, applied: this.scheduler.applied?.storedDestinations });
      this.scheduler.recorded = revision;
    } catch {
      this.recordFailedAt = this.scheduler.clock;
    }
  }
}
