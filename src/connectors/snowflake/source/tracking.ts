import { z } from 'zod';
import { LugeError } from '../../../core/errors.ts';
import { formatDuration } from '../../../core/quantities.ts';
import type { ExtractionSummary, ReadPlan } from '../../source.ts';
import { qualified } from '../sql.ts';
import { dayMs, type TableState } from './table-state.ts';
import { typesOf } from './unload-mappings.ts';

const offsetSchema = z.object({
  /** Changes up to and including this instant are delivered. */
  at: z.iso.datetime().transform(Date.parse),
  createdOn: z.string(),
  revision: z.string().optional(),
  /** Set until the first changes after a backfill have been read. */
  backfillMs: z.number().optional(),
});

/** Where change tracking stands: the content of `changesSince`. */
export type Offset = z.output<typeof offsetSchema>;

export function offsetText(offset: Offset): string {
  return JSON.stringify({ ...offset, at: new Date(offset.at).toISOString() });
}

export function offsetSummary(offset: Offset, retention: number): ExtractionSummary {
  return {
    token: offset.revision && `${offset.revision}@${offset.at}`,
    changesSince: offsetText(offset),
    retainedUntil: new Date(offset.at + retention).toISOString(),
  };
}

/** An unchanged table's offset must still move on before its history passes. */
export function trackedToken(previous: string | undefined, state: TableState): string | undefined {
  const [revision, at] = previous?.split('@') ?? [];
  return revision === state.revision && state.now - Number(at) < state.retention / 2 ? previous : undefined;
}

/** The offset to go on from, if it belongs to the table as it is now. */
export function readOffset(since: string, plan: ReadPlan, state: TableState): Offset {
  const offset = offsetSchema.safeParse(since.startsWith('{') && JSON.parse(since)).data;
  if (offset?.createdOn === state.createdOn) return offset;
  throw historyLost(`${nameOf(plan)} was recreated, which discards its history of changes.`);
}

/** What keeps Snowflake from giving the table's changes at all, as far as its settings show. */
export function trackingProblem(plan: ReadPlan, state: TableState): LugeError | undefined {
  const shape = plan.table.columns.find((column) => typesOf(column).stored.startsWith('GEO'));
  if (shape) {
    const message = `Snowflake cannot give the changes of ${nameOf(plan)}, as "${shape.name}" is geospatial.`;
    return new LugeError('unsupported', message, 'Use another method, or a view that leaves the column out.');
  }
  if (plan.settings.rowSecurity && !plan.settings.autoRepair) {
    return new LugeError(
      'config-invalid',
      `The changes of ${nameOf(plan)} do not show the rows that a changed policy hides or reveals.`,
      'With "rowSecurity", also set "verifyEvery" and "autoRepair: true", or use another method.',
    );
  }
  if (!state.tracked) {
    return new LugeError(
      'config-invalid',
      `Change tracking is off for ${nameOf(plan)}.`,
      `Run: ${enableTracking(plan)}`,
    );
  }
  if (state.retention > 0) return undefined;
  return new LugeError(
    'config-invalid',
    `${nameOf(plan)} keeps no history of changes.`,
    raiseRetention(plan, 7),
  );
}

/** Snowflake refused to give even the latest changes, so a backfill would not help. */
export function untrackable(plan: ReadPlan, refusal: LugeError): LugeError {
  return new LugeError(
    'config-invalid',
    `The changes of ${nameOf(plan)} cannot be followed. ${refusal.message}`,
    `Run: ${enableTracking(plan)} Each table beneath a view needs the same, and a retention of a day or more. A view may only select, filter, inner join and UNION ALL. A database imported from a share has no time travel, and needs another method.`,
  );
}

/** Why Snowflake refused the changes after `offset`. All but a backfill that was too slow lead to another. */
export function lossOfHistory(plan: ReadPlan, state: TableState, offset: Offset): LugeError {
  const age = state.now - offset.at;
  if (age < state.retention) {
    return historyLost(
      `The history of ${nameOf(plan)} has a gap: change tracking was off for a while, or what it covers was replaced.`,
    );
  }
  const retention =
    plan.table.kind === 'view'
      ? 'what its tables keep'
      : `its retention of ${formatDuration(state.retention)}`;
  return (
    outlasted(plan, state, offset.backfillMs ?? 0) ??
    historyLost(`${nameOf(plan)} was last read ${formatDuration(age)} ago, which is past ${retention}.`)
  );
}

/** A backfill must leave as much time again for publishing it and reading what changed meanwhile. */
export function outlasted(plan: ReadPlan, state: TableState, backfillMs: number): LugeError | undefined {
  if (backfillMs <= state.retention / 2) return undefined;
  return new LugeError(
    'limit-exceeded',
    `Backfilling ${nameOf(plan)} took ${formatDuration(backfillMs)}, and the changes made meanwhile have passed its retention. Another backfill would end the same way.`,
    `${raiseRetention(plan, Math.ceil((3 * backfillMs) / dayMs))} Or give the table a larger "warehouse", or the store a "stage". Then run "luge backfill ${plan.settings.share}/${plan.settings.name}".`,
  );
}

export function raiseRetention(plan: ReadPlan, days: number): string {
  const table = plan.table.kind === 'view' ? '<each table of the view>' : qualified(plan.table.path);
  return `Run: ALTER TABLE ${table} SET DATA_RETENTION_TIME_IN_DAYS = ${Math.min(days, 90)};`;
}

function enableTracking({ table }: ReadPlan): string {
  return `ALTER ${table.kind.toUpperCase()} ${qualified(table.path)} SET CHANGE_TRACKING = TRUE;`;
}

function historyLost(reason: string): LugeError {
  return new LugeError('history-lost', reason, 'Luge backfills the table into a new version.');
}

export function nameOf(plan: ReadPlan): string {
  return plan.table.path.join('.');
}
