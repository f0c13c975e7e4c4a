import { setTimeout } from 'node:timers/promises';
import { LiveConfig } from '../config/live-config.ts';
import { filesOf, type Config } from '../config/load-config.ts';
import type { Connections } from '../connectors/connections.ts';
import { Temporal, type ConnectOptions } from '../worker/temporal.ts';
import type { RunningWorker, WorkerOptions } from '../worker/worker.ts';
import type { LugeClient } from './luge-client.ts';

const takeUpMs = 3000;

/** What one command holds while it runs: Temporal, the file's connections, and a worker where it needs one. */
export class Session {
  private worker?: Promise<RunningWorker>;
  private standby?: NodeJS.Timeout;

  private constructor(
    readonly config: Config,
    readonly temporal: Temporal,
    /** As they were at the start. What stays running goes by `live`. */
    readonly connections: Connections,
    readonly live: LiveConfig,
    readonly client: LugeClient,
  ) {}

  /** Runs `work`, and leaves nothing running. */
  static async use<T>(
    config: Config,
    options: ConnectOptions,
    work: (session: Session) => Promise<T>,
  ): Promise<T> {
    // Where no server was running there is no worker either, so this process will need its own.
    const whileStarting = (): void => void import('../worker/worker.ts').catch(() => {});
    const temporal = await Temporal.connect(config.directory, { ...options, whileStarting });
    const { LugeClient } = await import('./luge-client.ts');
    const live = new LiveConfig(config);
    const { connections } = live.borrowLatest();
    const session = new Session(config, temporal, connections, live, new LugeClient(temporal, connections));
    try {
      return await Promise.race([work(session), session.temporal.moved]);
    } finally {
      await session.close();
    }
  }

  startWorker(options: WorkerOptions): Promise<RunningWorker> {
    this.worker ??= import('../worker/worker.ts').then(({ startWorker }) =>
      startWorker(this.temporal, options),
    );
    return this.worker;
  }

  /** Stands in for a worker until the session ends, if none is running or once the last one stops. */
  async needWorker(purpose: 'answers' | 'work'): Promise<void> {
    const check = async (): Promise<void> => {
      if (this.worker || (await this.temporal.hasWorker()) || !this.standby) return;
      await this.startWorker({ isLasting: false, live: purpose === 'work' ? this.live : undefined });
    };
    this.standby = setInterval(() => void check().catch(() => {}), 2000).unref();
    await check();
  }

  /** Whether no running worker has the file's connections, even after it has had time to take up an edit. */
  async workersDiffer(): Promise<boolean> {
    const own = this.connections.fingerprint();
    const end = Math.min(filesOf(this.config).editedAt, Date.now()) + takeUpMs;
    for (; !this.worker; await setTimeout(100)) {
      const workers = await this.temporal.workers();
      if (workers.length === 0 || workers.some((identity) => identity.endsWith(own))) break;
      if (Date.now() > end) return true;
    }
    return false;
  }

  get isStandingIn(): boolean {
    return this.standby !== undefined && this.worker !== undefined;
  }

  private async close(): Promise<void> {
    const { isStandingIn } = this;
    clearInterval(this.standby);
    this.standby = undefined;
    // A task that Temporal hands to a worker as it stops is lost, and holds up the next command for ten seconds.
    if (isStandingIn)
      await Promise.all(this.config.shares.map(({ name }) => this.client.share(name).settle()));
    await this.worker?.then((worker) => worker.stop()).catch(() => {});
    await Promise.all([this.live.close(), this.temporal.close()]);
  }
}
