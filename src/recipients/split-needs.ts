// Which tables must be split among tenants again, and whose tenant folders may be followed.
import type { Failure } from '../core/errors.ts';
import { sameEntry, type LogEntry } from '../scheduler/log-entry.ts';
import type { TableEntries } from '../scheduler/recipient-work.ts';
import type { Share } from '../settings/share.ts';
import {
  ancestorsOf,
  parentLinks,
  referencedColumns,
  splitTables,
  tenantColumnOf,
} from '../settings/tenancy.ts';
import { digest } from '../system/digest.ts';
import { afterLastTry } from './backoff.ts';
import type { ProgressDraft } from './progress-draft.ts';
import type { Splitting, TableProgress } from './progress.ts';

/** What a table's split depends on, besides rows. */
export interface SplitRule {
  readonly ancestors: readonly string[];
  /** A digest of its own settings about tenants, and its ancestors'. */
  readonly rule: string;
}

const known = new WeakMap<Share, ReadonlyMap<string, SplitRule>>();

/** Of the tables that are split, parents first. */
export function splitRules(share: Share): ReadonlyMap<string, SplitRule> {
  const rules = known.get(share) ?? new Map(splitTables(share).map((table) => [table, ruleOf(share, table)]));
  known.set(share, rules);
  return rules;
}

function ruleOf(share: Share, table: string): SplitRule {
  const ancestors = ancestorsOf(share, table);
  const settings = [table, ...ancestors].map((name) => [
    tenantColumnOf(share, name),
    parentLinks(share, name),
  ]);
  return { ancestors, rule: digest([settings, referencedColumns(share, table)]) };
}

/** Changes whenever one of a table's ancestors is split anew. */
export function ancestorsDigest(draft: ProgressDraft, { ancestors }: SplitRule): string {
  return digest(ancestors.map((name) => draft.tables.get(name)?.split?.index));
}

/** Whether a table's ancestors have been split since it was. */
export function lagsAncestors(draft: ProgressDraft, table: string): boolean {
  return (
    draft.tables.get(table)?.ancestors !== ancestorsDigest(draft, splitRules(draft.roster.share).get(table)!)
  );
}

/** The tables to split now. A child goes with its parent, as its rows may have to follow. */
export function tablesToSplit(
  draft: ProgressDraft,
  entries: Readonly<Record<string, TableEntries>>,
  now: number,
): Splitting['tables'] {
  const { destinations } = draft.roster.share;
  let newest = 0;
  for (const [name, { registered }] of draft.recipients)
    if (registered > newest && destinations[name]?.tenant !== undefined) newest = registered;
  const chosen = new Map<string, LogEntry>();
  for (const [table, rule] of newest > 0 ? splitRules(draft.roster.share) : []) {
    const entry = Object.hasOwn(entries, table) ? entries[table]?.settled : undefined;
    const own = draft.tables.get(table) ?? {};
    const followsParent = rule.ancestors.some((name) => chosen.has(name));
    const isStale =
      !sameEntry(own.splitEntry, entry) ||
      own.failure !== undefined ||
      own.split?.pending !== undefined ||
      lagsAncestors(draft, table) ||
      !isKeptUp(draft, table, newest);
    const mayTry = (own.retryAt ?? 0) <= now || !sameEntry(own.failedEntry, entry);
    if (entry !== undefined && (followsParent || (isStale && mayTry))) chosen.set(table, entry);
  }
  return [...chosen];
}

/** Its activity has had Temporal's retries already, so no request waits for another. */
export function splitFailed(
  table: TableProgress,
  failure: Failure,
  entry: LogEntry,
  now: number,
): TableProgress {
  return { ...afterLastTry(table, failure, now), failedEntry: entry };
}

/** Whether a table's folders are made by the present settings, for all who were registered by that clock. */
export function isKeptUp(draft: ProgressDraft, table: string, registered: number): boolean {
  const { rule, checkedThrough = 0, recheck = 0 } = draft.tables.get(table) ?? {};
  return (
    rule === splitRules(draft.roster.share).get(table)?.rule &&
    checkedThrough >= Math.max(registered, recheck)
  );
}
