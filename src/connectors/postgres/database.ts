import { Semaphore } from '../../system/semaphore.ts';
import { unlessAborted } from '../../system/unless-aborted.ts';
import type { Connected } from './connection/connect-server.ts';
import { connect } from './connection/connect.ts';
import { resolveUrl, withoutIdentity } from './connection/resolve.ts';
import { connectionError } from './postgres-error.ts';
import { Session } from './session.ts';
import type { ServerSettings } from './settings.ts';

const idleTimeoutMs = 300_000;

/** What the driver has, but does not declare, to say whether a connection keeps the process alive. */
interface DriverRefs {
  ref(): void;
  unref(): void;
}

/**
 * A pool of connections to one database. Idle ones stay warm, and do not keep the process alive.
 * The driver's own pool can try only one server, in one way.
 */
export class Database {
  private readonly slots: Semaphore;
  private readonly open = new Set<Connected>();
  /** Each with the timer that ends it. */
  private readonly idle = new Map<Connected, NodeJS.Timeout>();
  /** Sessions in use, and those waited for. */
  private wanted = 0;
  private closed = false;

  constructor(
    private readonly settings: ServerSettings,
    /** The connection's name, for messages. */
    readonly name: string,
  ) {
    this.slots = new Semaphore(settings.maxConnections, { waiting: '', working: '' });
  }

  /** How many more sessions could start without waiting. Negative while some wait. */
  get spare(): number {
    return this.settings.maxConnections - this.wanted;
  }

  /** Waits for a free connection. The caller must `release` it. */
  async connect(signal?: AbortSignal): Promise<Session> {
    this.wanted++;
    await this.slots.take(signal && { signal, report: () => {} }).catch((error: unknown) => {
      this.wanted--;
      throw error;
    });
    const taking = this.take();
    try {
      const connected = await unlessAborted(taking, signal);
      return new Session(connected, this.name, (reusable) => this.giveBack(connected, reusable), signal);
    } catch (error) {
      // After an abort, the connection may yet be made.
      void taking.catch(() => undefined).then((connected) => this.giveBack(connected, true));
      signal?.throwIfAborted();
      throw connectionError(error, this.name);
    }
  }

  /** Runs `work` on one session. What it has not committed is rolled back. */
  async use<T>(signal: AbortSignal | undefined, work: (session: Session) => Promise<T>): Promise<T> {
    const session = await this.connect(signal);
    try {
      return await work(session);
    } finally {
      await session.release();
    }
  }

  /** Sessions that are in use end as they are released. */
  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.idle.keys()].map((connected) => this.end(connected)));
  }

  private async take(): Promise<Connected> {
    const warm = [...this.idle.keys()].at(-1);
    if (warm) return this.wake(warm);
    const { url, guard, tlsDefaults } = this.settings;
    const resolved = resolveUrl(url, guard ? withoutIdentity(process.env) : process.env, tlsDefaults);
    const connected = await connect({ ...resolved, guard }, [...this.open].at(-1)?.server);
    this.open.add(connected);
    connected.client.once('error', () => void this.end(connected));
    return connected;
  }

  private giveBack(connected: Connected | undefined, reusable: boolean): void {
    if (connected && reusable && !this.closed && this.open.has(connected)) {
      this.idle.set(connected, setTimeout(() => void this.end(connected), idleTimeoutMs).unref());
      (connected.client as unknown as DriverRefs).unref();
    } else if (connected) void this.end(connected);
    this.wanted--;
    this.slots.release();
  }

  private wake(connected: Connected): Connected {
    clearTimeout(this.idle.get(connected));
    this.idle.delete(connected);
    (connected.client as unknown as DriverRefs).ref();
    return connected;
  }

  private async end(connected: Connected): Promise<void> {
    if (this.open.delete(connected)) await this.wake(connected).client.end();
  }
}
