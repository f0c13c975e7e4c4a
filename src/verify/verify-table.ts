import { randomUUID } from 'node:crypto';
import type { Connections } from '../connectors/connections.ts';
import { afterRepair } from '../core/audit.ts';
import { isLugeError } from '../core/errors.ts';
import type { Job } from '../core/job.ts';
import type { BackfillRequest, NeedsBackfill, Synced } from '../core/outcomes.ts';
import type { Verdict } from '../core/verification.ts';
import type { VersionReason } from '../core/version-reason.ts';
import { Engine } from '../engine/engine.ts';
import { noRows } from '../engine/sql.ts';
import { amend, type Amendment } from '../log/amend.ts';
import { damageTo } from '../log/check/check-folder.ts';
import type { Manifest } from '../log/manifest.ts';
import { findEntry } from '../log/read-log.ts';
import { stateAt } from '../log/read/delivered-rows.ts';
import { openTableFolder } from '../log/table-folder.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import { archiveWouldBeLost, damagedFiles, rowsGone } from '../sync/audit/archive-loss.ts';
import { findArchive } from '../sync/audit/archive.ts';
import { difference } from '../sync/difference.ts';
import { asLastRead } from '../sync/fallbacks.ts';
import { planner } from '../sync/plan-read.ts';
import { endHold } from '../sync/removal-limit.ts';
import { runSync, syncedBy } from '../sync/sync-table.ts';
import { compareRows } from './compare-rows.ts';
import type { Comparison, ComparedRows } from './differences.ts';
import { acceptedRepair, guardRepair } from './repair-guard.ts';
import { SnapshotReader } from './snapshot-reader.ts';

export interface VerifyOptions {
  readonly repair?: boolean;
  readonly backfill?: BackfillRequest;
}

/** Syncs a table, and compares its folder with the snapshot of the source that the sync saw. */
export async function verifyTable(
  connections: Connections,
  table: SharedTable,
  job: Job,
  { repair, backfill }: VerifyOptions = {},
): Promise<NeedsBackfill | (Synced & Comparison & { readonly rows: number })> {
  const source = await connections.open('source', table.source);
  const plan = (await planner(source, [table], job))(table);
  const folder = await openTableFolder(connections, table);
  const accepted = repair ? await acceptedRepair(folder, table) : undefined;
  return Engine.use(job, async (engine) => {
    const snapshot = new SnapshotReader(engine, source, plan);
    const task = {
      source: snapshot,
      address: connections.address(table.source),
      plan,
      folder,
      isVerifying: true,
    };
    const synced = await runSync({ ...task, backfill }, job).catch((error: unknown) => {
      // An audit that cannot wait needs the copy's files.
      if (!repair || !isLugeError(error, 'delivery-damaged')) throw error;
      return runSync({ ...task, backfill: { id: randomUUID(), reason: repairReason('damaged files') } }, job);
    });
    if (synced.kind === 'needs-backfill') return synced;

    const last = await findEntry(folder, synced.state.entry);
    const { columns, primaryKey } = asLastRead(plan, last?.shape).table;
    const damage = last && (await damageTo(folder, last, job));
    const held = await snapshot.rowsAt(last);
    const actual = last && !damage ? await stateAt(engine, folder, last) : noRows(columns);
    const shape = last?.shape.method === 'append' ? last.shape : undefined;
    const archive =
      shape &&
      (await findArchive(
        engine,
        { rows: actual, shape },
        { rows: held, shape },
        last?.position.audit?.prunedBelow,
      ));
    const sides = {
      expected: archive?.count ? `${held} UNION ALL ${archive.rows}` : held,
      actual,
      columns,
      key: plan.key.length > 0 ? plan.key.map(({ name }) => name) : primaryKey,
    };
    const rows = await engine.count(held);
    const { verdict, keys }: Comparison = damage ? { verdict: damage } : await compareRows(engine, sides);
    if (verdict.kind === 'same') await endHold(folder, table, 'repair', synced.state.version);
    if (!repair || !last || verdict.kind === 'same') return { ...synced, verdict, keys, rows };

    const atStake = shape && damage ? await rowsGone(folder, last, rows) : 0;
    if (atStake > 0) throw archiveWouldBeLost(table, atStake, damagedFiles);
    await guardRepair(engine, table, { folder, last, sides, isDamaged: damage !== undefined, accepted });
    const amendment = await repairOf(engine, last, sides, verdict);
    const repaired = await amend(
      engine,
      folder,
      entryAfterRepair(last, rows, archive?.count),
      table.format,
      amendment,
    );
    await endHold(folder, table, 'repair', repaired.version?.number);
    return {
      ...syncedBy(repaired),
      notices: synced.notices,
      verdict: { ...verdict, repaired: true },
      keys,
      rows,
    };
  });
}

/** An entry as it stands once a repair has left the copy with the source's rows and its archive, and no others. */
function entryAfterRepair(last: Manifest, rows: number, archived = 0): Manifest {
  const { audit: before } = last.position;
  const audit = before && afterRepair(before, rows, archived);
  // An index that let the copy go wrong may be wrong itself.
  return { ...last, position: { ...last.position, audit, index: undefined } };
}

function repairReason(finding: string): VersionReason {
  // Recipients may read the reason, so it holds no count.
  return { kind: 'repaired', message: `A verification found ${finding}.` };
}

/** The repair: an increment where one can express the difference, and otherwise a new version. */
async function repairOf(
  engine: Engine,
  { shape, version }: Manifest,
  sides: ComparedRows,
  verdict: Verdict,
): Promise<Amendment> {
  const isDamaged = verdict.kind === 'damaged';
  const increment = version && !isDamaged && (await difference(engine, sides.actual, sides.expected, shape));
  if (increment) return { increment };
  const reason = repairReason(isDamaged ? 'damaged files' : 'rows that differ from the source');
  return { snapshot: sides.expected, reason };
}
