import { mapConcurrently } from '../../core/concurrency.ts';
import { isLugeError } from '../../core/errors.ts';
import type { Job } from '../../core/job.ts';
import { lastComplete } from '../../log/read/last-complete.ts';
import { followedFolder } from '../followed-folder.ts';

import type { Recovery } from '../../core/outcomes.ts';
import { openBatchReader } from './batch-reader.ts';
import { ownerOf, withLoadedTables, type LoadedTable, type TablesInTarget } from './loaded-table.ts';
import { isUpToDate } from './next-batch.ts';
import { hasOrigin } from './origin.ts';
import { neededNames } from './ownership.ts';
import { holdsOtherColumnsBack } from './received-columns.ts';
import { recoveriesOf } from './recovery/recovery-table.ts';
import { lacksColumns } from './schema/empty-table.ts';

export interface LoadStatus {
  /** May wrongly be true, such as where `loadTable` would fail, but never wrongly false. */
  readonly behind: boolean;

  readonly recoveries: readonly Recovery[];
  readonly heldBack?: readonly string[];
}

/** Where each table stands in one destination, from three queries of the target and the heads of the logs. */
export async function tablesBehind(request: TablesInTarget, job: Job): Promise<LoadStatus[]> {
  const loaded = await withLoadedTables(request, 'read', job, (tables) => tables);
  const { connections } = request;
  return mapConcurrently(loaded, 32, async (table) => {
    const { settings, destination, position } = table;
    const { state } = position;
    const recoveries = recoveriesOf(table);
    try {
      const reader = await openBatchReader(connections, settings, destination, { state });
      await reader.filter.saveKnownColumns();
      const folder = await followedFolder(connections, settings, destination);
      const head = await lastComplete(folder);
      const caughtUp = isUpToDate(state, { head, settings: reader.settingsDigest });
      const isStale = head && (!isIntact(table) || (!head.latest && lacksColumns(table, reader, head)));
      const isOutdated =
        head &&
        (!hasOrigin(connections, table, head) ||
          (await holdsOtherColumnsBack(state, reader.filter, folder, head)));
      return {
        behind: !caughtUp || isStale === true || isOutdated === true,
        recoveries,
        ...reader.filter.heldBackReport,
      };
    } catch (error) {
      if (!isLugeError(error)) throw error;
      return { behind: true, recoveries };
    }
  });
}

function isIntact(loaded: LoadedTable): boolean {
  const { settings, destination, position, live } = loaded;
  const isOurs = position.state.owner === ownerOf(settings, destination) || destination.adopt === true;
  return isOurs && neededNames(loaded).every((name) => live.has(name));
}
