import type { Connections } from '../connectors/connections.ts';
import { errorCodes, isLugeError, LugeError, toFailure } from '../core/errors.ts';
import type { Job } from '../core/job.ts';
import { deliveryDigest } from '../destinations/delivery-digest.ts';
import { tableState } from '../log/next-manifest.ts';
import { readEntry } from '../log/read-log.ts';
import { lastComplete } from '../log/read/last-complete.ts';
import type { RevisedDocument } from '../log/revised-document.ts';
import { openTableFolder } from '../log/table-folder.ts';
import { sameEntry, type LogEntry } from '../scheduler/log-entry.ts';
import type { TaskInput } from '../scheduler/recipient-work.ts';
import { receives } from '../settings/destination.ts';
import { sharedTable } from '../settings/shared-table.ts';
import { parentLinks } from '../settings/tenancy.ts';
import { splitTable, type Split, type TableAtEntry } from '../tenants/split-table.ts';
import { tenancyPlan } from '../tenants/tenancy-plan.ts';
import { noBackoff } from './backoff.ts';
import { ProgressDraft } from './progress-draft.ts';
import { progressOf, type Progress } from './progress.ts';
import { Roster } from './roster.ts';
import { ancestorsDigest, splitFailed, splitRules } from './split-needs.ts';
import { tenantRecipients } from './tenant-recipients.ts';

/** Splits the tables that a task has claimed among tenants, and makes them due for those whose rows changed. */
export async function splitShare(
  connections: Connections,
  { share, id }: TaskInput,
  job: Job,
): Promise<void> {
  const run = new SplitRun(
    connections,
    await Roster.read(connections, share),
    await progressOf(connections, share),
    id,
    job,
  );
  try {
    await run.splitAll();
  } catch (error) {
    if (!isLugeError(error, 'conflict')) throw error;
    // Another attempt at the same task has got ahead of this one, or the task has been given up.
    if (await run.isWanted()) throw new LugeError('unavailable', error.message, error.hint);
  }
}

class SplitRun {
  constructor(
    private readonly connections: Connections,
    private readonly roster: Roster,
    private readonly progress: RevisedDocument<Progress>,
    private readonly id: string,
    private readonly job: Job,
  ) {}

  async isWanted(): Promise<boolean> {
    return (await this.progress.read()).splitting?.id === this.id;
  }

  async splitAll(): Promise<void> {
    const { tables, clock } = (await this.change((draft) => this.setEditedAside(draft))).rest.splitting!;
    for (const [table, entry] of tables) {
      this.job.report({ step: `splitting ${table} among tenants` });
      await this.split(table, entry, clock).catch((error: unknown) =>
        this.recordFailure(table, entry, error),
      );
    }
    await this.change((draft) => (draft.rest = { ...draft.rest, splitting: undefined, splitClock: clock }));
  }

  /** A recipient that was edited since the plan misses this split, and must be registered again even if it is edited back. */
  private setEditedAside(draft: ProgressDraft): void {
    if (draft.rest.roster === this.roster.stamp) return;
    draft.rest = { ...draft.rest, roster: undefined };
    for (const [name, { stamp }] of draft.recipients)
      if (stamp !== this.roster.stampOf(name)) draft.setRecipient(name, { stamp: '' });
  }

  private async split(name: string, entry: LogEntry, clock: number): Promise<void> {
    const { share } = this.roster;
    const start = new ProgressDraft(await this.progress.read(), this.roster);
    const { split: before, checkedThrough = 0, recheck = 0 } = start.tables.get(name) ?? {};
    const rule = splitRules(share).get(name)!;
    // An earlier attempt at this task has done it.
    if (checkedThrough >= clock) return;
    const recipients = tenantRecipients(this.roster).filter(
      (each) =>
        receives(share.destinations[each.name]!, name, share) && start.recipients.get(each.name)?.stamp,
    );
    const isUnchecked = (recipient: string): boolean =>
      Math.max(recheck, start.recipients.get(recipient)!.registered) > checkedThrough;
    const parents = new Map<string, TableAtEntry & { split: Split }>();
    for (const { parent } of parentLinks(share, name)) {
      const split = requireSplit(start, parent, name);
      parents.set(parent, { ...(await this.tableAt(start, parent, split.entry)), split });
    }

    const own = await this.tableAt(start, name, entry.entry);
    const isSettled = sameEntry(tableState(own.to), entry) || deliveryDigest(own.to) === before?.followed;
    if (parents.size > 0 && !isSettled) throw replaced(name);

    const { split, changed } = await splitTable(
      {
        ...own,
        table: sharedTable(share, name),
        parents,
        before,
        distrustsIndex: recheck > checkedThrough,
        folders: new Map(recipients.map(({ folder, tenants }) => [folder, tenants])),
        unchecked: recipients.flatMap((each) => (isUnchecked(each.name) ? each.folder : [])),
        commit: async (next) =>
          void (await this.changeSplit(name, [before, next], (draft) =>
            draft.setTable(name, { split: next }),
          )),
      },
      this.job,
    );
    const [folders, work] = [new Set(changed), { clock, since: Date.now() }];
    await this.changeSplit(name, [split], (draft) => {
      const ancestors = ancestorsDigest(start, rule);
      draft.setTable(name, {
        ...noBackoff,
        split,
        splitEntry: entry,
        rule: rule.rule,
        ancestors,
        checkedThrough: clock,
      });
      for (const each of recipients)
        if (folders.has(each.folder)) draft.queue(each.name, (table) => table === name, work);
    });
  }

  /** The workflow's entry may be older than the last split's, or of a log that has been replaced since. */
  private async tableAt(draft: ProgressDraft, name: string, entry: number): Promise<TableAtEntry> {
    const { share } = this.roster;
    const at = async (table: string, wanted: number): Promise<Omit<TableAtEntry, 'plan'>> => {
      const whole = await openTableFolder(this.connections, sharedTable(share, table));
      const head = await lastComplete(whole);
      if (!head) throw new LugeError('not-found', `${whole.files.url} has no log.`, 'Run "luge sync".');
      const { split } = draft.tables.get(table) ?? {};
      const chosen = Math.max(wanted, split?.log === head.log ? split.entry : 0);
      return { whole, to: chosen < head.entry ? await readEntry(whole, chosen) : head };
    };
    const own = await at(name, entry);
    const shapes = new Map([[name, own.to.shape]]);
    for (const { parent } of parentLinks(share, name)) shapes.set(parent, (await at(parent, 1)).to.shape);
    return { ...own, plan: tenancyPlan(share, name, (table) => shapes.get(table)!) };
  }

  private async recordFailure(table: string, entry: LogEntry, error: unknown): Promise<void> {
    const failure = toFailure(error);
    this.job.signal.throwIfAborted();
    if (errorCodes[failure.code].passing || failure.code === 'conflict') throw error;
    const safe = { ...failure, message: this.connections.redact(failure.message) };
    await this.change((draft) => {
      // It may be a parent's index that is damaged, and that can be made again.
      const isNewDamage =
        failure.code === 'delivery-damaged' && draft.tables.get(table)?.failure?.message !== safe.message;
      draft.setTable(table, splitFailed(draft.tables.get(table) ?? {}, safe, entry, Date.now()));
      for (const { parent } of isNewDamage ? parentLinks(this.roster.share, table) : [])
        draft.setTable(parent, { recheck: draft.tick() });
    });
  }

  /** Only while the table's split is one of `expected`. */
  private changeSplit(
    table: string,
    expected: readonly (Split | undefined)[],
    change: (draft: ProgressDraft) => void,
  ): Promise<ProgressDraft> {
    return this.change((draft) => {
      const { attempt } = draft.tables.get(table)?.split ?? {};
      if (!expected.some((split) => split?.attempt === attempt)) throw superseded();
      change(draft);
    });
  }

  private async change(change: (draft: ProgressDraft) => unknown): Promise<ProgressDraft> {
    const progress = await this.progress.update((value) => {
      if (value.splitting?.id !== this.id) throw superseded();
      const draft = new ProgressDraft(value, this.roster);
      change(draft);
      return draft.finish();
    });
    return new ProgressDraft(progress, this.roster);
  }
}

function requireSplit(draft: ProgressDraft, parent: string, child: string): Split {
  const { split, failure } = draft.tables.get(parent) ?? {};
  if (split && !failure) return split;
  const message = `"${child}" waits for its parent "${parent}", which could not be split among tenants.`;
  throw new LugeError('not-found', message, failure?.hint ?? `Sync "${parent}".`);
}

/** Its present log has rows that no parent was checked after. */
function replaced(table: string): LugeError {
  const message = `The folder of "${table}" has been replaced, and its rows wait for their parents to sync.`;
  return new LugeError('not-found', message, 'Run "luge sync".');
}

function superseded(): LugeError {
  return new LugeError('conflict', 'Another worker is splitting the same tables.', 'Try again.');
}
