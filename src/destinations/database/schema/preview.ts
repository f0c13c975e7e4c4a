import { mapConcurrently } from '../../../core/concurrency.ts';
import { isLugeError } from '../../../core/errors.ts';
import type { Job } from '../../../core/job.ts';
import type { Shape } from '../../../log/manifest.ts';
import { lastComplete } from '../../../log/read/last-complete.ts';
import type { SharedTable } from '../../../settings/shared-table.ts';
import { asLastRead } from '../../../sync/fallbacks.ts';
import { planner, shapeOf } from '../../../sync/plan-read.ts';
import { wholeFolder } from '../../followed-folder.ts';
import { openBatchReader } from '../batch-reader.ts';
import type { BatchShape } from '../load-state.ts';
import { withLoadedTables, type LoadedTable, type TablesInTarget } from '../loaded-table.ts';
import { requireOurs } from '../ownership.ts';
import { recoveryName } from '../recovery/recovery-table.ts';
import { describeFit, fitTable, liveRows } from './fit.ts';

/** What the next load would do to a table's columns. */
export interface Preview {
  readonly table: string;
  readonly destination: string;
  readonly outcome: 'migrated' | 'diverted' | 'refused';
  readonly recoveryTable?: string;
  readonly details: readonly string[];
}

/** The loaded tables that the source's present columns would migrate, divert or fail. Nothing is changed. */
export async function previewLoads(request: TablesInTarget, job: Job): Promise<Preview[]> {
  const loaded = await withLoadedTables(request, 'read', job, (tables) => tables.filter(liveRows));
  const presentShape = await shapeReader(
    request,
    loaded.map(({ settings }) => settings),
    job,
  );
  const previews = await mapConcurrently(loaded, 16, async (table) => {
    const subject = { table: table.settings.name, destination: table.destination.name };
    try {
      const shape = await presentShape(table.settings);
      const reader = await openBatchReader(
        request.connections,
        table.settings,
        table.destination,
        table.position,
      );
      const effect = shape && effectOf(table, reader.shape(shape, table.session.dialect));
      return effect ? [{ ...subject, ...effect }] : [];
    } catch (error) {
      if (!isLugeError(error)) throw error;
      return [{ ...subject, outcome: 'refused' as const, details: [error.message] }];
    }
  });
  return previews.flat();
}

export function describePreview({ table, destination, outcome, recoveryTable, details }: Preview): string {
  const verb = {
    migrated: 'be migrated',
    diverted: `be diverted to ${recoveryTable}`,
    refused: 'fail to load',
  }[outcome];
  return `${table} in ${destination} would ${verb}: ${details.join('; ')}`;
}

/** A received table's columns are those of its last delivery. */
export async function shapeReader(
  { connections }: TablesInTarget,
  tables: readonly SharedTable[],
  job: Job,
): Promise<(table: SharedTable) => Promise<Shape | undefined>> {
  const [first] = tables;
  const plan =
    first && !first.received && (await planner(await connections.open('source', first.source), tables, job));
  return async (table) => {
    const last = await lastComplete(await wholeFolder(connections, table));
    return plan ? shapeOf(asLastRead(plan(table), last?.shape), last?.shape) : last?.shape;
  };
}

function effectOf(
  loaded: LoadedTable,
  shape: BatchShape,
): Omit<Preview, 'table' | 'destination'> | undefined {
  requireOurs(loaded);
  const fit = fitTable(loaded, shape.columns);
  if (!fit.fits) {
    const recoveryTable = loaded.session.dialect.storedName(recoveryName(loaded.name, shape));
    return { outcome: 'diverted', recoveryTable, details: fit.reasons };
  }
  const details = describeFit(fit, loaded.position.state.delivered);
  return details.length > 0 ? { outcome: 'migrated', details } : undefined;
}
