import { LugeError } from '../core/errors.ts';
import { ownerOf, withLoadedTables, type LoadedTable } from '../destinations/database/loaded-table.ts';
import { requireOurs } from '../destinations/database/ownership.ts';
import { Engine } from '../engine/engine.ts';
import { receives } from '../settings/destination.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import { beyondReach, catchUp, requireUnpaused, setsFor, type ClearTask } from './destination-task.ts';
import { eraseLoaded, tablesToErase } from './erase-loaded.ts';
import type { TableToErase } from './target-match.ts';

/** `tables` has parents first. The rows are deleted even if it cannot catch up, as nothing that is left to load has them. */
export async function clearDatabase(task: ClearTask, tables: readonly SharedTable[]): Promise<void> {
  const { connections, destination, job } = task;
  for (const table of tables) requireUnpaused(task, table);
  const isSent = ({ name }: SharedTable): boolean => receives(destination, name, task.roster.share);
  for (const table of tables.filter(isSent)) await catchUp(task, table).catch(() => {});
  const isOfShare = ({ position, settings }: LoadedTable): boolean =>
    position.state.owner.startsWith(`${settings.share}/`);
  const isOurs = (loaded: LoadedTable): boolean =>
    loaded.position.state.owner === ownerOf(loaded.settings, destination) ||
    (Boolean(destination.adopt) && (isSent(loaded.settings) || isOfShare(loaded)));
  const unsearched = await withLoadedTables(
    { connections, destination, tables },
    'write',
    job,
    async (all) => {
      const names = await Engine.use(job, (engine) => eraseAll(engine, task, all.filter(isOurs)));
      // Such a table has the share's rows, from when the destination had another name.
      for (const loaded of all)
        if (!isOurs(loaded) && isOfShare(loaded) && isSent(loaded.settings)) requireOurs(loaded);
      return names;
    },
  );
  if (unsearched.length > 0)
    throw beyondReach(
      `The columns that tell the rows are not in ${unsearched.join(', ')} as they were delivered, or not in every state there.`,
    );
}

/** Gives the tables that could not be searched. */
async function eraseAll(engine: Engine, task: ClearTask, all: readonly LoadedTable[]): Promise<string[]> {
  const { erasure, destination, mask } = task;
  const found = new Map<string, TableToErase[]>();
  for (const loaded of all) {
    const { maskedWith } = loaded.position.state;
    if (maskedWith && maskedWith !== mask?.fingerprint) throw otherSecret();
    const sets = setsFor(task, loaded.settings);
    found.set(loaded.settings.name, await tablesToErase(engine, { loaded, sets, parents: found }));
  }
  // Children go first, so that a second try can still find them from their parents.
  for (const loaded of all.toReversed()) {
    const table = loaded.settings.name;
    await eraseLoaded(loaded, found.get(table)!, (place, rows) =>
      erasure.noteFound({ table, destination: destination.name, place, rows }),
    );
  }
  return [...found.values()].flat().flatMap(({ name, isSearchable }) => (isSearchable ? [] : name));
}

function otherSecret(): LugeError {
  return new LugeError(
    'config-invalid',
    "Its values are masked with another secret than this worker's, so its rows cannot be told.",
    'Give every worker the same LUGE_MASK_SECRET, or the same .luge/mask-secret.',
  );
}
