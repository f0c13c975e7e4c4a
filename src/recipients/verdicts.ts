// Recipients' verdicts, which their progress holds, as part of each table's verification.
import { isFault, withVerdicts, type CopyVerdict, type Verdict } from '../core/verification.ts';
import { combinedHealth, healthOf } from '../scheduler/health.ts';
import type { ShareStatus, TableReport, TableStatus } from '../scheduler/status.ts';
import { ancestorsOf } from '../settings/tenancy.ts';
import type { CopyStanding, Standings } from './standings.ts';

/** For the report of a verification that has just ended. `status` is of all tables. */
export function verifiedTables(
  tables: readonly TableReport[],
  standings: Standings,
  status: ShareStatus,
): TableReport[] {
  const { facts, scope, now } = standings;
  const stopped = new Set(
    status.tables.flatMap(({ name, failure, state }) => (failure || state === 'paused' ? name : [])),
  );
  const orphaned = new Set(
    status.recipients?.awaitingParents.filter((table) =>
      ancestorsOf(facts.draft.roster.share, table).some((parent) => stopped.has(parent)),
    ),
  );
  const verdicts = byTable(standings, (name, { copy, status: { name: table, failure, health } }) => {
    if (health.reasons.includes('paused')) return uncompared('it is paused');
    if (failure)
      return copy.verdict?.kind === 'failed' ? copy.verdict : uncompared('it has failed to catch up');
    if (orphaned.has(table) && facts.draft.followsSplit(name, table))
      return uncompared('its latest rows wait for their parents to sync');
    const isUnserved = standings.failure ?? copy.due?.verify ?? copy.running?.verify;
    if (isUnserved || !standings.isRegistered(name)) return uncompared('it has yet to be served');
    return copy.verdict ?? { kind: 'same' };
  });
  return tables.map((table) => {
    const own = verdicts.get(table.name);
    // A table that was not verified itself stays so, unless only a recipient was asked about.
    if (!own || (!table.verification && scope.destination === undefined)) return table;
    return { ...withHealthOf(table, own, now), verification: withVerdicts(table.verification, own, now) };
  });
}

/** For a status: the faults that recipients' last verifications found. */
export function withStandingFaults(tables: readonly TableStatus[], standings: Standings): TableStatus[] {
  const { facts, names, now } = standings;
  const judged = names.filter((name) =>
    facts.draft.recipients.get(name)?.copies.some((each) => each.verdict),
  );
  const faults = byTable(
    standings,
    (_, { copy: { verdict } }) => (verdict && isFault(verdict) ? verdict : undefined),
    judged,
  );
  return tables.map((table) => {
    const own = faults.get(table.name);
    if (!own) return table;
    const verification = table.verification && withVerdicts(table.verification, own, now);
    return { ...withHealthOf(table, own, now), verification };
  });
}

function byTable(
  standings: Standings,
  judge: (name: string, copy: CopyStanding) => Verdict | undefined,
  names = standings.names,
): Map<string, CopyVerdict[]> {
  const verdicts = new Map<string, CopyVerdict[]>();
  for (const destination of names) {
    for (const copy of standings.of(destination).copies) {
      const verdict = judge(destination, copy);
      if (!verdict) continue;
      const [table, found] = [copy.status.name, { ...verdict, destination }];
      if (!verdicts.get(table)?.push(found)) verdicts.set(table, [found]);
    }
  }
  return verdicts;
}

/** A table is failing verification if any of its copies is. */
function withHealthOf<T extends TableReport | TableStatus>(
  table: T,
  verdicts: CopyVerdict[],
  now: number,
): T {
  const hasFailed = verdicts.some((verdict) => isFault(verdict) && verdict.kind !== 'uncompared');
  const health = combinedHealth([table.health, healthOf({ 'verification-failed': hasFailed }, now)]);
  return { ...table, health };
}

function uncompared(reason: string): Verdict {
  return { kind: 'uncompared', reason };
}
