import { mapConcurrently } from '../../core/concurrency.ts';
import type { ShareStatus } from '../../scheduler/status.ts';

/** A running share, and its status if it gave one lately. */
export interface ShareAnswer {
  readonly name: string;
  readonly status?: ShareStatus;
  /** When it was last asked, in epoch milliseconds. */
  readonly askedAt?: number;
}

export interface StatusSource {
  /** The running shares. It never fails. */
  names(): Promise<readonly string[]>;
  status(name: string): Promise<ShareStatus>;
}

interface Listed {
  readonly names: readonly string[];
  readonly at: number;
}

/** How many shares a scrape asks itself, and how many are asked at a time between scrapes. */
const atOnce = 8;
const refreshAfterMs = 30_000;
/** An older answer is no answer. */
const staleAfterMs = 300_000;

/** What each share last said, so that a scrape costs the same however many there are. Nothing is asked while nobody scrapes. */
export class StatusCache {
  private readonly answers = new Map<string, ShareAnswer>();
  private listed?: Listed;
  private refreshing?: Promise<void>;

  constructor(
    private readonly source: StatusSource,
    private readonly now: () => number = Date.now,
  ) {}

  /** Asks the few whose answers are oldest, and leaves the others that are due to the background. */
  async read(): Promise<ShareAnswer[]> {
    const { names } = this.listed && this.listed.names.length > atOnce ? this.listed : await this.list();
    await Promise.all(
      this.oldestFirst(names)
        .slice(0, atOnce)
        .map((name) => this.ask(name)),
    );
    if (names.length > atOnce)
      this.refreshing ??= this.refresh().finally(() => (this.refreshing = undefined));
    return names.map((name) => {
      const { status, askedAt } = this.answers.get(name) ?? {};
      return { name, askedAt, status: this.ageOf(askedAt) > staleAfterMs ? undefined : status };
    });
  }

  private async refresh(): Promise<void> {
    const { listed } = this;
    const { names } = listed && this.ageOf(listed.at) < refreshAfterMs ? listed : await this.list();
    await mapConcurrently(this.oldestFirst(names), atOnce, async (name) => {
      if (this.ageOf(this.answers.get(name)?.askedAt) >= refreshAfterMs) await this.ask(name);
    });
  }

  private async list(): Promise<Listed> {
    const names = await this.source.names();
    const running = new Set(names);
    for (const name of this.answers.keys()) if (!running.has(name)) this.answers.delete(name);
    return (this.listed = { names, at: this.now() });
  }

  private async ask(name: string): Promise<void> {
    const askedAt = this.now();
    const status = await this.source.status(name).catch(() => undefined);
    if (askedAt >= (this.answers.get(name)?.askedAt ?? 0)) this.answers.set(name, { name, status, askedAt });
  }

  private oldestFirst(names: readonly string[]): string[] {
    const askedAt = (name: string): number => this.answers.get(name)?.askedAt ?? -1;
    return names.toSorted((a, b) => askedAt(a) - askedAt(b));
  }

  private ageOf(time: number | undefined): number {
    return time === undefined ? Infinity : this.now() - time;
  }
}
