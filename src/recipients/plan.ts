import { randomUUID } from 'node:crypto';
import type { Connections } from '../connectors/connections.ts';
import { earliest } from '../scheduler/earliest.ts';
import type { PlanInput, RecipientPlan, RecipientTask } from '../scheduler/recipient-work.ts';
import { isRetrying } from './backoff.ts';
import { claimCounts, claimWork, releaseClaims } from './claims.ts';
import { RecipientFacts } from './copy-facts.ts';
import { ProgressDraft } from './progress-draft.ts';
import { progressOf } from './progress.ts';
import { registerEntries, registerRoster } from './register.ts';
import { advance, takeUp } from './requests.ts';
import type { Roster } from './roster.ts';
import { splitFailed, tablesToSplit } from './split-needs.ts';
import { summarize } from './summary.ts';

/** A recipient whose rows have not changed is looked at this often: for damage, and for lake versions that expire. */
const lookEvery = 24 * 3_600_000;

/** While a task has several recipients. One that a slow recipient holds up has finished with others, and has given some back. */
const replanEvery = 3000;

/** Works out what is due for a share's recipients, and claims it for the tasks that the workflow is to start. */
export async function planRecipients(
  connections: Connections,
  roster: Roster,
  input: PlanInput,
): Promise<RecipientPlan> {
  let plan: RecipientPlan | undefined;
  await (
    await progressOf(connections, input.share)
  ).update(async (progress) => {
    const [draft, now] = [new ProgressDraft(progress, roster), Date.now()];
    releaseClaims(draft, input.running, input.failed, now);
    releaseSplit(draft, input, now);
    const outdated = registerRoster(draft, now);
    await registerEntries(draft, connections, input, now);
    plan = decide(new RecipientFacts(draft, input.pauses), input, outdated, now);
    return draft.finish();
  });
  return plan!;
}

function decide(
  facts: RecipientFacts,
  input: PlanInput,
  outdated: readonly string[],
  now: number,
): RecipientPlan {
  const { draft } = facts;
  const taken = input.requests.map((request) =>
    request.takenAt === undefined ? takeUp(draft, request, now) : request,
  );
  queueLooks(draft, now);
  const start: RecipientTask[] = [
    ...claimSplit(facts, input, now),
    ...claimWork(facts, input.running, now).map((id) => ({ id, kind: 'serve' as const })),
  ];
  const waits = [
    ...draft.tables.values(),
    ...[...draft.recipients.values()].flatMap(({ copies }) => copies),
  ].filter(({ retryAt = 0 }) => retryAt > now);
  const isServing = [...claimCounts(draft).values()].some((recipients) => recipients > 1);
  const { destinations } = draft.roster.share;
  return {
    start,
    stop: [...new Set([...outdated, ...pausedTasks(facts)])],
    requests: taken.map((request) => advance(facts, request)),
    unknown: [...input.requests, ...input.pauses].flatMap(({ destination }) =>
      destination === undefined || Object.hasOwn(destinations, destination) ? [] : destination,
    ),
    summary: summarize(facts, now),
    nextAt: earliest([
      isServing ? now + replanEvery : undefined,
      ...waits.filter(isRetrying).map(({ retryAt }) => retryAt),
    ]),
    retryAt: earliest(waits.map(({ retryAt }) => retryAt)),
  };
}

function releaseSplit(draft: ProgressDraft, { running, failed }: PlanInput, now: number): void {
  const { splitting } = draft.rest;
  if (!splitting || running.includes(splitting.id)) return;
  draft.rest = { ...draft.rest, splitting: undefined };
  const failure = failed.find(({ id }) => id === splitting.id)?.failure;
  for (const [table, entry] of failure ? splitting.tables : []) {
    const own = draft.tables.get(table) ?? {};
    if ((own.checkedThrough ?? 0) < splitting.clock)
      draft.setTable(table, splitFailed(own, failure!, entry, now));
  }
}

function claimSplit(facts: RecipientFacts, input: PlanInput, now: number): RecipientTask[] {
  const { draft } = facts;
  const tables = draft.rest.splitting || facts.isPaused({}) ? [] : tablesToSplit(draft, input.tables, now);
  if (tables.length === 0) return [];
  const splitting = { id: `split-${randomUUID()}`, clock: draft.tick(), tables };
  draft.rest = { ...draft.rest, splitting };
  return [{ id: splitting.id, kind: 'split' }];
}

function queueLooks(draft: ProgressDraft, now: number): void {
  for (const [name, { lookedAt }] of draft.recipients) {
    if (now - lookedAt < lookEvery) continue;
    draft.queue(name, () => true, { clock: draft.rest.clock });
    draft.setRecipient(name, { lookedAt: now });
  }
}

function pausedTasks(facts: RecipientFacts): string[] {
  const { draft } = facts;
  const serving = [...draft.recipients]
    .filter(([, { copies }]) => copies.some(({ running }) => running))
    .flatMap(([name]) =>
      [...draft.copiesOf(name)].flatMap(([table, { running }]) =>
        running && facts.isPaused({ table, destination: name }) ? running.task : [],
      ),
    );
  const { splitting } = draft.rest;
  return splitting && facts.isPaused({}) ? [...serving, splitting.id] : serving;
}
