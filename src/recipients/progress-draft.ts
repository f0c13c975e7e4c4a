import { mergeVerifyRequests } from '../scheduler/maintenance.ts';
import { earliest } from '../scheduler/earliest.ts';
import type { Copy, CopyGroup, Progress, RecipientProgress, TableProgress, Work } from './progress.ts';
import type { Roster } from './roster.ts';
import { receives } from '../settings/destination.ts';

/** The recipients' progress while it is being read or changed. */
export class ProgressDraft {
  readonly tables: Map<string, TableProgress>;
  readonly recipients: Map<string, RecipientProgress>;
  rest: Omit<Progress, 'tables' | 'recipients'>;

  constructor(
    private readonly original: Progress,
    readonly roster: Roster,
  ) {
    const { tables, recipients, ...rest } = original;
    this.tables = new Map(Object.entries(tables));
    this.recipients = new Map(Object.entries(recipients));
    this.rest = rest;
  }

  /** The original itself, if nothing has changed. */
  finish(): Progress {
    const { tables, recipients, ...rest } = this.original;
    const isSame = <T>(now: Map<string, T>, before: Record<string, T>): boolean =>
      now.size === Object.keys(before).length && [...now].every(([name, value]) => before[name] === value);
    if (
      JSON.stringify(rest) === JSON.stringify(this.rest) &&
      isSame(this.tables, tables) &&
      isSame(this.recipients, recipients)
    )
      return this.original;
    return {
      ...this.rest,
      tables: Object.fromEntries(this.tables),
      recipients: Object.fromEntries(this.recipients),
    };
  }

  tick(): number {
    this.rest = { ...this.rest, clock: this.rest.clock + 1 };
    return this.rest.clock;
  }

  setTable(table: string, patch: TableProgress): void {
    this.tables.set(table, { ...this.tables.get(table), ...patch });
  }

  setRecipient(name: string, patch: Partial<RecipientProgress>): void {
    const recipient = this.recipients.get(name);
    if (recipient) this.recipients.set(name, { ...recipient, ...patch });
  }

  /** The tables that a recipient gets. */
  tablesOf(name: string): string[] {
    const { tables, destinations } = this.roster.share;
    const settings = Object.hasOwn(destinations, name) ? destinations[name] : undefined;
    return Object.keys(tables).filter((table) => settings && receives(settings, table, this.roster.share));
  }

  /** Whether it gets its own part of the table, and not all rows. */
  followsSplit(name: string, table: string): boolean {
    const { tables, destinations } = this.roster.share;
    return (
      destinations[name]?.tenant !== undefined && !tables[table]?.everyTenant && !this.roster.refusalOf(name)
    );
  }

  /** Every table that a recipient gets. Those that stand alike have the same object. */
  copiesOf(name: string): Map<string, Copy> {
    const all = this.tablesOf(name);
    const copies = new Map(all.map((table) => [table, allIsWell]));
    for (const { tables = all, ...copy } of this.recipients.get(name)?.copies ?? [])
      for (const table of tables) if (copies.has(table)) copies.set(table, copy);
    return copies;
  }

  /** `change` gives a copy back to leave it as it is. */
  changeCopies(name: string, change: (copy: Copy, table: string) => Copy): void {
    const copies = [...this.copiesOf(name)].map(([table, copy]) => ({
      table,
      copy,
      next: change(copy, table),
    }));
    if (copies.every(({ copy, next }) => copy === next)) return;
    const groups = new Map<string, string[]>();
    for (const { table, next } of copies) {
      const key = JSON.stringify(next);
      if (key !== '{}' && !groups.get(key)?.push(table)) groups.set(key, [table]);
    }
    const grouped = [...groups].map(([key, tables]): CopyGroup => ({
      ...(JSON.parse(key) as Copy),
      tables: tables.length === copies.length ? undefined : tables,
    }));
    this.setRecipient(name, { copies: grouped });
  }

  /** Queues work for those of a recipient's tables that `matches`. A backoff stands. */
  queue(name: string, matches: (table: string) => boolean, work: Work): void {
    this.changeCopies(name, (copy, table) => (matches(table) ? withWork(copy, work) : copy));
  }
}

const allIsWell: Copy = {};

export function withWork(copy: Copy, work: Work): Copy {
  const { due } = copy;
  if (
    due &&
    (due.since !== undefined || work.since === undefined) &&
    !work.backfill &&
    !work.verify &&
    due.clock <= work.clock
  )
    return copy;
  const verify =
    due?.verify && work.verify ? mergeVerifyRequests(due.verify, work.verify) : (work.verify ?? due?.verify);
  return {
    ...copy,
    due: {
      clock: Math.min(work.clock, due?.clock ?? Infinity),
      since: earliest([work.since, due?.since]),
      backfill: work.backfill ?? due?.backfill,
      verify,
    },
  };
}
