// How each recipient stands, from its progress in the store and the tables' state in the workflow.
import type { Connections } from '../connectors/connections.ts';
import type { Failure } from '../core/errors.ts';
import { describeVerdict, isFault } from '../core/verification.ts';
import { earliest } from '../scheduler/earliest.ts';
import { combinedHealth, healthOf, type Health } from '../scheduler/health.ts';
import { sameEntry } from '../scheduler/log-entry.ts';
import { heldBackWarnings, isoTime, warningOpenings, type StatusScope } from '../scheduler/share-status.ts';
import type { FollowerStatus, LaneState, ShareStatus, TableStatus } from '../scheduler/status.ts';
import { receives } from '../settings/destination.ts';
import type { Share } from '../settings/share.ts';
import { isRetrying } from './backoff.ts';
import { RecipientFacts } from './copy-facts.ts';
import { ProgressDraft } from './progress-draft.ts';
import { progressOf, type Copy } from './progress.ts';
import { Roster } from './roster.ts';

/** One table in one recipient. */
export interface CopyStanding {
  readonly copy: Copy;
  readonly status: FollowerStatus;
  readonly isBehind: boolean;
}

/** The tables in scope that a recipient gets. */
export interface Standing {
  readonly health: Health;
  readonly copies: readonly CopyStanding[];
}

export class Standings {
  /** The recipients in scope, in order. */
  readonly names: readonly string[];
  /** Why the share could not plan for any of them. */
  readonly failure?: Failure;
  private readonly tables: readonly TableStatus[];
  private readonly alike = new Map<string, Standing>();
  private readonly pausedByName: ReadonlySet<string | undefined>;
  private readonly isWell: (name: string) => boolean;

  private constructor(
    readonly facts: RecipientFacts,
    { tables, recipients }: ShareStatus,
    readonly scope: StatusScope,
    readonly now: number,
  ) {
    const { table, destination } = scope;
    const { names, share } = facts.draft.roster;
    this.tables = tables.filter(({ name }) => (table ?? name) === name);
    this.names = names.filter(
      (name) =>
        (destination ?? name) === name &&
        (table === undefined ||
          (this.tables.length > 0 && receives(share.destinations[name]!, table, share))),
    );
    this.failure = recipients?.failures.find((each) => each.table === undefined)?.failure;
    this.pausedByName = new Set(recipients?.pauses.map((pause) => pause.destination));
    this.isWell = facts.wellUnlessNoted();
  }

  /** `settings` and `status` are the workflow's own answers. */
  static async read(
    connections: Connections,
    settings: Share,
    status: ShareStatus,
    scope: StatusScope,
  ): Promise<Standings> {
    const [roster, progress] = await Promise.all([
      Roster.read(connections, settings),
      progressOf(connections, settings).then((document) => document.read()),
    ]);
    const facts = new RecipientFacts(new ProgressDraft(progress, roster), status.recipients?.pauses ?? []);
    return new Standings(facts, status, scope, Date.now());
  }

  /** Whether the progress is about the recipient's present settings. */
  isRegistered(name: string): boolean {
    const { rest, roster, recipients } = this.facts.draft;
    const stamp = recipients.get(name)?.stamp;
    return stamp !== undefined && (rest.roster === roster.stamp || stamp === roster.stampOf(name));
  }

  /** Recipients that stand alike get the same object, so that thousands cost little more than one. */
  of(name: string): Standing {
    const key = this.likeness(name);
    const known = this.alike.get(key);
    if (known) return known;
    const own = this.facts.draft.copiesOf(name);
    const isRegistered = this.isRegistered(name);
    const copies = this.tables.flatMap((table) => {
      const copy = own.get(table.name);
      return copy ? this.ofCopy(name, table, copy, isRegistered) : [];
    });
    const standing = { copies, health: combinedHealth(copies.map(({ status }) => status.health)) };
    this.alike.set(key, standing);
    return standing;
  }

  /** All that a standing depends on. */
  private likeness(name: string): string {
    const { recipients, roster } = this.facts.draft;
    const { tenant, paused, tables } = roster.share.destinations[name]!;
    const { copies, checkedAt, registered } = recipients.get(name) ?? {};
    const isRegistered = this.isRegistered(name);
    return JSON.stringify([
      tenant === undefined,
      tables && Object.entries(tables).map(([table, settings]) => [table, settings.paused]),
      (this.pausedByName.has(name) || roster.refusalOf(name)) && name,
      isRegistered && this.isWell(name)
        ? 'well'
        : [isRegistered, paused, copies, checkedAt === undefined, registered],
    ]);
  }

  private ofCopy(name: string, table: TableStatus, copy: Copy, isRegistered: boolean): CopyStanding {
    const { facts } = this;
    const own = facts.of(name, table.name, copy);
    const weighed = facts.weighedEntry(table.name, facts.draft.followsSplit(name, table.name));
    const isUnweighed = !sameEntry(table, weighed);
    const { health: source = table.health, unweighedSince = table.deliveredAt } = table.folder ?? {};
    const behindSince = earliest([own.behindSince, isUnweighed ? timeOf(unweighedSince) : undefined]);
    const behind = own.behind === true || isUnweighed || !isRegistered;
    const all = {
      ...own,
      failed: own.failed === true || this.failure !== undefined,
      behind,
      behindSince,
      lastCorrectAt: earliest([timeOf(table.checkedAt ?? source.since), behindSince]),
      freshness: facts.draft.roster.share.tables[table.name]?.freshness,
      source,
    };
    const failure = facts.failureOf(name, table.name, copy);
    const status = {
      name: table.name,
      health: healthOf(all, this.now),
      state: stateOf(copy, own.paused, failure),
      failure,
      retrying: isRetrying(copy) ? copy.failure : undefined,
      warnings: [...(copy.warnings ?? []), ...heldBackWarnings(copy), ...verdictWarnings(copy)],
      behindSince: isoTime(behindSince),
      recoveries: copy.recoveries ?? [],
      heldBack: copy.heldBack,
    };
    return { copy, status, isBehind: behind || own.diverted === true };
  }
}

function stateOf({ running, due }: Copy, isPaused?: boolean, failure?: Failure): LaneState {
  if (running) return 'running';
  if (isPaused) return 'paused';
  if (failure) return 'failed';
  return due ? 'queued' : 'idle';
}

function verdictWarnings({ verdict }: Copy): string[] {
  return verdict && isFault(verdict) ? [`${warningOpenings.verification}: ${describeVerdict(verdict)}`] : [];
}

function timeOf(time?: string): number | undefined {
  return time === undefined ? undefined : Date.parse(time);
}
