import { mapConcurrently } from '../../core/concurrency.ts';
import { errorFinding, type Finding } from '../../core/finding.ts';
import type { Job } from '../../core/job.ts';
import type { Shape } from '../../log/manifest.ts';
import { lastComplete } from '../../log/read/last-complete.ts';
import type { Destination } from '../../settings/shared-table.ts';
import { followedFolder } from '../followed-folder.ts';
import { openBatchReader } from './batch-reader.ts';
import { checkRows } from './check-rows.ts';
import type { LoadState } from './load-state.ts';
import { withLoadedTables, type LoadedTable, type TablesInTarget } from './loaded-table.ts';
import { requireSameOrigin } from './origin.ts';
import { neededNames, requireOurs } from './ownership.ts';
import { fitTable } from './schema/fit.ts';
import { shapeReader } from './schema/preview.ts';

/** What `luge check` says about a destination that is a database. It changes nothing there. */
export async function checkTarget(request: TablesInTarget, job: Job): Promise<Finding[]> {
  try {
    const { tables, access } = await withLoadedTables(request, 'read', job, async (tables, session) => ({
      tables,
      access: await session.check(tables.flatMap(({ position }) => createdNames(position.state))),
    }));
    // A table that cannot be read is reported by the source's check, so its error is dropped here.
    const presentShape = await shapeReader(request, request.tables, job).catch(() => undefined);
    const ofTables = await mapConcurrently(tables, 4, async (loaded) =>
      tableFindings(request, loaded, await presentShape?.(loaded.settings).catch(() => undefined), job),
    );
    return [...access, ...unusedSettings(request.destination), ...ofTables.flat(), ...nameClashes(tables)];
  } catch (error) {
    return [errorFinding(error)];
  }
}

function createdNames({ created, recoveries, shredded = [] }: LoadState): string[] {
  const own = shredded.filter(({ kind }) => kind !== 'borrowed');
  return [...created, ...[...recoveries, ...own].map(({ name }) => name)];
}

function unusedSettings(destination: Destination): Finding[] {
  return (['prefix', 'format', 'writeOnly', 'keepVersions', 'compactAfter'] as const)
    .filter((setting) => destination[setting] !== undefined)
    .map((setting) => ({
      level: 'warning',
      message: `"${setting}" means nothing to a database.`,
      hint: 'Remove it.',
    }));
}

async function tableFindings(
  { connections }: TablesInTarget,
  loaded: LoadedTable,
  shape: Shape | undefined,
  job: Job,
): Promise<Finding[]> {
  const { session, settings: table, destination, name, position } = loaded;
  const behind: Finding = {
    level: 'warning',
    message: `"${name}" is behind: its deliveries go to a recovery table.`,
    hint: 'Run "luge recovery list".',
  };
  try {
    const reader = await openBatchReader(connections, table, destination, position);
    requireOurs(loaded);
    if (position.state.source !== undefined) {
      const folder = await followedFolder(connections, table, destination);
      await requireSameOrigin(connections, loaded, folder, await lastComplete(folder));
    }
    const columns = shape && reader.shape(shape, session.dialect).columns;
    const fits = columns && fitTable(loaded, columns).fits;
    return [
      ...(position.state.diverted ? [behind] : []),
      ...(fits ? await checkRows({ connections, table, destination }, loaded, columns, job) : []),
    ];
  } catch (error) {
    return [errorFinding(error)];
  }
}

/** Such as `orders`, whose history is in `orders_history` already, and a new table of that name. */
function nameClashes(tables: readonly LoadedTable[]): Finding[] {
  const owners = new Map<string, string>();
  return tables.flatMap((loaded) =>
    neededNames(loaded).flatMap((name): Finding[] => {
      const stored = loaded.session.dialect.storedName(name).toLowerCase();
      const rival = owners.get(stored);
      owners.set(stored, loaded.settings.name);
      if (rival === undefined) return [];
      const message = `The tables "${rival}" and "${loaded.settings.name}" both need the name "${name}".`;
      return [
        { level: 'error', message, hint: 'Give one of them another name in this destination with "as".' },
      ];
    }),
  );
}
