// Recipients in the terms of a share's status.
import { combinedHealth, countReasons, healthOf } from '../scheduler/health.ts';
import { busiestState, isoTime } from '../scheduler/share-status.ts';
import type { DestinationStatus, RecipientsStatus } from '../scheduler/status.ts';
import { receives } from '../settings/destination.ts';
import type { CopyStanding, Standings } from './standings.ts';

/** With at most `mostTables` of its tables, the gravest first. */
export function recipientStatus(standings: Standings, name: string, mostTables: number): DestinationStatus {
  const { facts, failure, scope } = standings;
  const { health, copies } = standings.of(name);
  const isPaused = facts.isPaused({ destination: name });
  const isWorthListing = ({ status, isBehind }: CopyStanding): boolean =>
    scope.table !== undefined ||
    scope.everyTable === true ||
    isBehind ||
    status.warnings.length + status.recoveries.length > 0 ||
    (status.state === 'paused'
      ? !isPaused && !facts.isPaused({ table: status.name })
      : status.state !== 'idle');
  const urgency = (each: CopyStanding): number =>
    (each.status.failure ?? each.status.retrying) ? 2 : Number(isDiverted(each));
  const listed = copies.filter(isWorthListing).sort((a, b) => urgency(b) - urgency(a));
  return {
    name,
    health,
    state: busiestState(
      copies.map(({ status }) => status.state),
      failure,
      isPaused,
    ),
    failure,
    checkedAt: isoTime(facts.draft.recipients.get(name)?.checkedAt),
    tablesBehind: copies.filter(({ isBehind }) => isBehind).length,
    tablesDiverted: copies.filter(isDiverted).length,
    tables: listed.slice(0, mostTables).map(({ status }) => status),
  };
}

export function isDiverted({ status }: CopyStanding): boolean {
  return status.health.reasons.includes('diverted');
}

/** The workflow's summary is as old as its last plan, and of the whole share. This one is of the scope, and of now. */
export function summedUp(standings: Standings, known: RecipientsStatus): RecipientsStatus {
  const { names, facts, failure, now } = standings;
  const { rest, roster } = facts.draft;
  const all = names.map((name) => standings.of(name).health);
  const own = healthOf({ failed: failure !== undefined, behind: rest.roster !== roster.stamp }, now);
  const concerns = (table: string): boolean =>
    (standings.scope.table ?? table) === table &&
    names.some(
      (name) =>
        facts.draft.followsSplit(name, table) &&
        receives(roster.share.destinations[name]!, table, roster.share),
    );
  return {
    ...known,
    health: combinedHealth([own, ...new Set(all)]),
    count: names.length,
    reasons: countReasons(all),
    failures: known.failures.filter(({ table }) => table === undefined || concerns(table)),
    awaitingParents: known.awaitingParents.filter(concerns),
  };
}
