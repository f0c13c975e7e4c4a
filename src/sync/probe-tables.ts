import type { Connections } from '../connectors/connections.ts';
import type { ChangeProbe, ReadPlan } from '../connectors/source.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { errorCodes, toFailure, type Failure } from '../core/errors.ts';
import type { Job } from '../core/job.ts';
import type { TableProbe, TableState } from '../core/outcomes.ts';
import { readHold } from '../log/held-removal.ts';
import { tableState } from '../log/next-manifest.ts';
import { requireOwner } from '../log/ownership.ts';
import { readHead, requireLogEnd } from '../log/read-log.ts';
import { lastComplete } from '../log/read/last-complete.ts';
import { addressIn, requireSameSource } from '../log/source-address.ts';
import { isSpotCheckDue, seemsDamaged } from '../log/spot-check.ts';
import { openTableFolder } from '../log/table-folder.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import { probeAudit, type AuditProbe } from './audit/probe-audit.ts';
import { asLastRead } from './fallbacks.ts';
import { windowOf } from './marks.ts';
import { planner, shapeOf } from './plan-read.ts';
import { probeTracked, type TrackedProbe } from './tracking/probe-tracked.ts';

interface LogProbe extends Pick<AuditProbe, 'confirm'> {
  readonly state?: TableState;
  readonly failure?: Failure;
  /** Present where only the source can say whether there is anything to do. */
  readonly probes?: readonly ChangeProbe[];
  /** Asked only of a table with nothing new, as a sync looks for damage itself. */
  readonly isDamaged?: () => Promise<boolean>;
}

interface Tick extends Pick<TrackedProbe, 'hasNews'> {
  readonly planRead: (table: SharedTable) => ReadPlan;
  /** How many tables are probed. */
  readonly among: number;
}

/** Finds out cheaply which tables of one share need a sync. It may wrongly say changed, but never unchanged. */
export async function probeTables(
  connections: Connections,
  tables: readonly SharedTable[],
  job: Job,
): Promise<TableProbe[]> {
  const [first] = tables;
  if (!first) return [];
  if (first.received)
    return mapConcurrently(tables, 32, (table) => probeReceived(connections, table, tables.length));

  const source = await connections.open('source', first.source);
  const planRead = await planner(source, tables, job);
  const { hasNews, wal } = await probeTracked(connections, tables, job);
  const looks = await mapConcurrently(tables, 32, (table) =>
    lookAtLog(connections, table, { planRead, hasNews, among: tables.length }).catch<LogProbe>(ownFailure),
  );
  const probes = looks.flatMap((look) => look.probes ?? []);
  // If one table fails the batch, each one's own sync will say which.
  const tokens =
    probes.length === 0
      ? []
      : await source.changeTokens(probes, job).catch((error: unknown) => (ownFailure(error), []));
  const unchanged = new Set(probes.filter(({ previous }, index) => tokens[index] === previous));
  const answers = await mapConcurrently(looks, 32, async (look): Promise<TableProbe> => {
    const { state, failure, probes: own } = look;
    if (!own?.every((probe) => unchanged.has(probe))) return { state, failure, changed: !failure };
    return confirmUnchanged(look).catch((error: unknown) => ({ ...ownFailure(error), changed: false }));
  });
  return wal ? answers.with(0, { ...answers[0]!, wal }) : answers;
}

async function confirmUnchanged({ state, isDamaged, confirm }: LogProbe): Promise<TableProbe> {
  if (await isDamaged?.()) return { state, changed: true };
  const at = await confirm?.();
  return { state: at && state?.audit ? { ...state, audit: { ...state.audit, at } } : state, changed: false };
}

async function lookAtLog(
  connections: Connections,
  table: SharedTable,
  { planRead, hasNews, among }: Tick,
): Promise<LogProbe> {
  const planned = planRead(table);
  const folder = await openTableFolder(connections, table);
  const head = await readHead(folder);
  const { last, published } = head;
  requireOwner(folder, last, table.share);
  const address = addressIn(last, connections.address(table.source), planned.table);
  requireSameSource(folder, last, table, address);
  const state = tableState(last);
  const previous = last?.position.token;
  if (!last || !published || previous === undefined || last.position.source !== address) return { state };
  if (hasNews(table, last)) return { state };
  // Once its rows are back it may look unchanged, and only a sync ends a hold and its acceptance.
  if (table.maxRemoved !== undefined && (await readHold(folder))?.work === 'sync') return { state };
  const plan = asLastRead(planned, last.shape);
  if (JSON.stringify(shapeOf(plan, last.shape)) !== JSON.stringify(last.shape)) return { state };
  const audit = await probeAudit(folder, last, plan);
  if (!audit) return { state };
  const probe = { plan, window: windowOf(plan, last.position.window), previous };
  const probes = audit.probe ? [probe, audit.probe] : [probe];
  return { state, probes, isDamaged: () => seemsDamaged(folder, head, among), confirm: audit.confirm };
}

async function probeReceived(
  connections: Connections,
  table: SharedTable,
  among: number,
): Promise<TableProbe> {
  const folder = await openTableFolder(connections, table);
  const look = await lastComplete(folder)
    .then(async (last) => {
      if (last && isSpotCheckDue(folder, among)) await requireLogEnd(folder, last);
      return { state: tableState(last) };
    })
    .catch(ownFailure);
  return { ...look, changed: false };
}

/** A final error is one table's result. A passing one is thrown, for the whole probe to be tried again. */
function ownFailure(error: unknown): Pick<LogProbe, 'failure'> {
  const failure = toFailure(error);
  if (errorCodes[failure.code].passing) throw error;
  return { failure };
}
