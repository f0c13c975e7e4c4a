import { earliest } from '../scheduler/earliest.ts';
import { combinedHealth, countReasons, healthOf, type Health } from '../scheduler/health.ts';
import type { RecipientSummary, TableSummary } from '../scheduler/recipient-work.ts';
import type { RecipientFacts } from './copy-facts.ts';
import { splitRules } from './split-needs.ts';

/** All the recipients in a few numbers, for the workflow to keep. */
export function summarize(facts: RecipientFacts, now: number): RecipientSummary {
  const { draft } = facts;
  const { share } = draft.roster;
  const unhealthy: Health[] = [];
  const behind = new Map<string, number | undefined>();
  const isWell = facts.wellUnlessNoted();
  for (const name of draft.recipients.keys()) {
    if (isWell(name)) continue;
    const copies = [...draft.copiesOf(name)].map(([table, copy]) => {
      const own = facts.of(name, table, copy);
      behind.set(table, earliest([behind.get(table), own.behindSince]));
      return healthOf(own, now);
    });
    unhealthy.push(combinedHealth(copies));
  }
  const hasTenants = draft.roster.names.some((name) => share.destinations[name]?.tenant !== undefined);
  const tables = [...draft.tables].map(([table, { failure }]): [string, TableSummary] => {
    const isSplit = hasTenants && splitRules(share).has(table);
    const weighed = facts.weighedEntry(table, isSplit);
    return [table, { weighed, behindSince: behind.get(table), failure: isSplit ? failure : undefined }];
  });
  return {
    count: draft.recipients.size,
    health: combinedHealth(unhealthy),
    reasons: countReasons(unhealthy),
    tables: Object.fromEntries(tables),
  };
}
