// What a sync, a backfill or a verification means for recipients, and when it is done.
import type { RecipientRequest } from '../scheduler/recipient-work.ts';
import { ancestorsOf } from '../settings/tenancy.ts';
import { hasFailed } from './backoff.ts';
import type { RecipientFacts } from './copy-facts.ts';
import { withWork, type ProgressDraft } from './progress-draft.ts';
import type { Copy } from './progress.ts';
import { splitRules } from './split-needs.ts';

/**
 * Whatever has failed is tried at once, and so is what has a recovery table, which may have been folded.
 * A plain sync asks nothing else of anyone, unless it names a recipient: that one is looked at even if it seems current.
 */
export function takeUp(draft: ProgressDraft, request: RecipientRequest, now: number): RecipientRequest {
  const { destination, backfill, verify } = request;
  const clock = draft.tick();
  const isAsked = tableTest(request);
  const { share } = draft.roster;
  const withAncestors = new Set(
    request.tables?.flatMap((table) => [table, ...ancestorsOf(share, table)]) ?? draft.tables.keys(),
  );
  for (const table of withAncestors) {
    if (draft.tables.get(table)?.failure) draft.setTable(table, { retryAt: undefined });
    // A verification must not take the tenants' folders on trust.
    if (verify && destination === undefined && draft.tables.get(table)?.split)
      draft.setTable(table, { recheck: clock });
  }
  const isForced = destination !== undefined || verify !== undefined;
  const work = { clock, since: backfill === undefined ? undefined : now, backfill, verify };
  const hasTrouble = ({ failure, recoveries }: Copy): boolean => (failure ?? recoveries) !== undefined;
  for (const name of recipientsIn(draft, request)) {
    if (!isForced && !draft.recipients.get(name)?.copies.some(hasTrouble)) continue;
    if (destination !== undefined && (backfill ?? verify)) draft.setRecipient(name, { registered: clock });
    draft.changeCopies(name, (copy, table) =>
      isAsked(table) && (isForced || hasTrouble(copy))
        ? withWork({ ...copy, retryAt: undefined }, work)
        : copy,
    );
  }
  return { ...request, takenAt: clock };
}

/** The request as it now stands, or null once it is done. */
export function advance(facts: RecipientFacts, request: RecipientRequest): RecipientRequest | null {
  const { draft } = facts;
  const { splitting, splitClock = 0, clock } = draft.rest;
  // Until the tables are split, it is not known whom it concerns.
  if (request.upTo === undefined && splitting && splitClock < request.takenAt!) return request;
  const { upTo = clock } = request;
  const isNamed = tableTest(request);
  const rules = splitRules(draft.roster.share);
  // A child's rows may have followed their parent.
  const isAsked = (table: string): boolean => [table, ...(rules.get(table)?.ancestors ?? [])].some(isNamed);
  const isAwaited = (name: string, table: string, copy: Copy): boolean => {
    const { due, running } = copy;
    // It has failed since the request had it tried again.
    if (hasFailed(copy) && copy.retryAt !== undefined) return false;
    if (running && running.clock <= upTo) return true;
    if (!due || due.clock > upTo || facts.isPaused({ table, destination: name })) return false;
    return facts.mayServe(name, table) || (splitting?.tables.some(([each]) => each === table) ?? false);
  };
  const isOpen = recipientsIn(draft, request).some(
    (name) =>
      draft.recipients.get(name)!.copies.length > 0 &&
      [...draft.copiesOf(name)].some(([table, copy]) => isAsked(table) && isAwaited(name, table, copy)),
  );
  return isOpen ? { ...request, upTo } : null;
}

function recipientsIn({ recipients }: ProgressDraft, { destination }: RecipientRequest): string[] {
  if (destination === undefined) return [...recipients.keys()];
  return recipients.has(destination) ? [destination] : [];
}

function tableTest({ tables }: RecipientRequest): (table: string) => boolean {
  const names = tables && new Set(tables);
  return (table) => names?.has(table) ?? true;
}
