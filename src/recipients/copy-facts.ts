// What the progress says of each recipient's copies: whether they may be served, and how they stand.
import type { Failure } from '../core/errors.ts';
import { isFault } from '../core/verification.ts';
import { earliest } from '../scheduler/earliest.ts';
import type { CopyFacts } from '../scheduler/health.ts';
import type { LogEntry } from '../scheduler/log-entry.ts';
import { covers, type Scope } from '../scheduler/scope.ts';
import { isPausedInSettings } from '../settings/paused.ts';
import { hasFailed, isRetrying } from './backoff.ts';
import type { ProgressDraft } from './progress-draft.ts';
import type { Copy } from './progress.ts';
import { isKeptUp, lagsAncestors, splitRules } from './split-needs.ts';

export class RecipientFacts {
  /** By destination, with `undefined` for those that name none. */
  private readonly pauses = new Map<string | undefined, Scope[]>();
  /** The tables whose rows have yet to follow their parents. */
  private readonly lagging: ReadonlySet<string>;

  constructor(
    readonly draft: ProgressDraft,
    pauses: readonly Scope[],
  ) {
    const split = [...splitRules(draft.roster.share).keys()];
    this.lagging = new Set(split.filter((table) => lagsAncestors(draft, table)));
    for (const pause of pauses)
      if (!this.pauses.get(pause.destination)?.push(pause)) this.pauses.set(pause.destination, [pause]);
  }

  isPaused(scope: Scope): boolean {
    const isCovered = (name?: string): boolean =>
      this.pauses.get(name)?.some((pause) => covers(pause, scope)) ?? false;
    return isCovered() || isCovered(scope.destination) || isPausedInSettings(this.draft.roster.share, scope);
  }

  /** Whether there is a folder for it to follow, and nothing forbids that. */
  mayServe(name: string, table: string): boolean {
    const { draft } = this;
    const hasFolder = draft.followsSplit(name, table)
      ? isKeptUp(draft, table, draft.recipients.get(name)?.registered ?? Infinity)
      : draft.tables.get(table)?.head !== undefined;
    return hasFolder && !this.isPaused({ table, destination: name });
  }

  /** Why a copy has failed: its own cause, or else that of its table's split. */
  failureOf(name: string, table: string, copy: Copy): Failure | undefined {
    const own = this.draft.roster.refusalOf(name) ?? (hasFailed(copy) ? copy.failure : undefined);
    if (own) return own;
    return this.draft.followsSplit(name, table) ? this.draft.tables.get(table)?.failure : undefined;
  }

  /** The last entry of a table's log that has been weighed for a recipient, or without one, for them all. */
  weighedEntry(table: string, isSplit: boolean): LogEntry | undefined {
    const { head, splitEntry } = this.draft.tables.get(table) ?? {};
    return isSplit ? splitEntry : head;
  }

  /** A quick test that spares `of` for most recipients. It may wrongly say no. */
  wellUnlessNoted(): (name: string) => boolean {
    const { draft } = this;
    const { share } = draft.roster;
    const split = [...splitRules(share).keys()];
    const isTableWell = (table: string): boolean =>
      !draft.tables.get(table)?.failure && !this.lagging.has(table) && !this.isPaused({ table });
    const allTablesWell =
      Object.keys(share.tables).every(isTableWell) && split.every((table) => isKeptUp(draft, table, 0));
    const keptThrough = Math.min(...split.map((table) => draft.tables.get(table)?.checkedThrough ?? 0));
    return (name) => {
      const { copies, checkedAt, registered } = draft.recipients.get(name)!;
      const { paused, tables = {} } = share.destinations[name] ?? {};
      const hasPause = paused || this.pauses.has(name) || Object.values(tables).some((table) => table.paused);
      return (
        allTablesWell &&
        copies.length === 0 &&
        checkedAt !== undefined &&
        registered <= keptThrough &&
        !hasPause
      );
    };
  }

  /** Taking the table's folder to be current, as of its `weighedEntry`. */
  of(name: string, table: string, copy: Copy): CopyFacts {
    const { draft } = this;
    const recipient = draft.recipients.get(name);
    const behindSince = earliest([copy.due?.since, copy.running?.since]);
    const isUnsplit =
      draft.followsSplit(name, table) &&
      (this.lagging.has(table) || !isKeptUp(draft, table, recipient?.registered ?? Infinity));
    return {
      failed: this.failureOf(name, table, copy) !== undefined,
      retrying: isRetrying(copy),
      'verification-failed': copy.verdict && isFault(copy.verdict),
      diverted: copy.recoveries?.some(({ mainIsBehind }) => mainIsBehind),
      paused: this.isPaused({ table, destination: name }),
      'never-delivered': recipient?.checkedAt === undefined,
      behind: behindSince !== undefined || isUnsplit,
      behindSince,
      lastCorrectAt: behindSince,
    };
  }
}
