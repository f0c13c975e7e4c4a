import { loadConfig } from '../../config/load-config.ts';
import { Connections } from '../../connectors/connections.ts';
import { mapConcurrently } from '../../core/concurrency.ts';
import { LugeError } from '../../core/errors.ts';
import type { Job } from '../../core/job.ts';
import { matchName } from '../../core/names.ts';
import { formatCount } from '../../core/quantities.ts';
import { withLoadedTables, type TablesInTarget } from '../../destinations/database/loaded-table.ts';
import { foldDetails, foldSummary } from '../../destinations/database/recovery/describe-fold.ts';
import { foldRecoveries } from '../../destinations/database/recovery/fold.ts';
import { recoveriesOf } from '../../destinations/database/recovery/recovery-table.ts';
import { tableDestinations } from '../../destinations/database/table-destinations.ts';
import { withJob } from '../../engine/scratch.ts';
import { Roster } from '../../recipients/roster.ts';
import { describeScope } from '../../scheduler/scope.ts';
import { inEachDatabase, type DatabaseFailure } from '../each-database.ts';
import { interruption } from '../interruption.ts';
import type { TargetOptions } from '../options.ts';
import { paint, print, printJson, visible } from '../output.ts';
import { parseTarget, shareNamed } from '../target.ts';

interface FoldOptions extends TargetOptions {
  readonly cast?: readonly string[];
  readonly retype?: readonly string[];
  readonly dryRun?: boolean;
}

interface TableAddress {
  readonly share: string;
  readonly table: string;
  readonly destination: string;
}

export async function list(target: string | undefined, options: TargetOptions): Promise<void> {
  const { found: recoveries, failures } = await inEachDestination(target, options, (request, job) =>
    withLoadedTables(request, 'read', job, (tables) =>
      tables.flatMap((loaded) =>
        recoveriesOf(loaded).map(({ table: recoveryTable, ...recovery }) => ({
          share: loaded.settings.share,
          table: loaded.settings.name,
          destination: request.destination.name,
          recoveryTable,
          ...recovery,
        })),
      ),
    ),
  );
  if (options.json) return printJson({ recoveries, failures });
  if (recoveries.length === 0 && !failures) return print('There are no recovery tables.');
  for (const { recoveryTable, rows, reasons, mainIsBehind, ...subject } of recoveries) {
    print(
      `${label(subject)}: ${formatCount(rows, 'row')} in ${visible(recoveryTable)}${mainIsBehind ? '; the main table is behind' : ''}`,
      ...reasons.map((reason) => `  ${visible(reason)}`),
    );
  }
}

export async function fold(target: string, options: FoldOptions): Promise<void> {
  if (!parseTarget(target).scope.table) {
    throw new LugeError(
      'usage',
      'A fold works on one table.',
      `Name it as ${target}/TABLE. "luge recovery list" shows which have recovery tables.`,
    );
  }
  const { retype, dryRun = false } = options;
  const casts = options.cast?.map((cast) => {
    const [column = '', ...sql] = cast.split('=');
    return { column: column.trim(), sql: sql.join('=').trim() || undefined };
  });
  const { found: folds, failures } = await inEachDestination(
    target,
    options,
    async ({ tables: [table], ...request }, job) => {
      if (!table) return [];
      const subject = { share: table.share, table: table.name, destination: request.destination.name };
      const folded = await foldRecoveries({ ...request, table, casts, retype, dryRun }, job);
      if (!options.json)
        print(
          `${label(subject)}: ${visible(foldSummary(folded, dryRun))}`,
          ...foldDetails(folded).map((line) => `  ${visible(line)}`),
        );
      return [{ ...subject, ...folded }];
    },
  );
  if (options.json) printJson({ dryRun, folds, failures });
}

function label({ share, ...scope }: TableAddress): string {
  return paint('bold', visible(describeScope(share, scope)));
}

/** Goes by the config file and the targets themselves, so it needs no Temporal. */
async function inEachDestination<T>(
  target: string | undefined,
  options: TargetOptions,
  work: (request: TablesInTarget, job: Job) => Promise<T[]>,
): Promise<{ found: T[]; failures?: DatabaseFailure[] }> {
  const config = await loadConfig(options.config);
  const { share: name, scope } = parseTarget(target ?? '', options.destination);
  const shares = target === undefined ? config.shares : [shareNamed(name, config.shares)];
  const connections = new Connections(config.connections, config.directory);
  try {
    const rosters = await mapConcurrently(shares, 8, (share) => Roster.read(connections, share));
    const all = rosters.flatMap((roster) =>
      tableDestinations(roster.open(), roster.share).map((request) => ({ ...request, roster })),
    );
    const destination = known(
      scope.destination,
      'database among its destinations called',
      all.map((each) => each.destination.name),
    );
    const table = known(
      scope.table,
      'loaded table',
      all.flatMap((each) => each.tables.map((shared) => shared.name)),
    );
    const chosen = all.filter((each) => (destination ?? each.destination.name) === each.destination.name);
    const subjectOf = (each: (typeof chosen)[number]): string =>
      describeScope(each.roster.share.name, { destination: each.destination.name });
    const { results, failures } = await inEachDatabase(chosen, subjectOf, ({ roster, ...request }) => {
      const tables = request.tables.filter((shared) => (table ?? shared.name) === shared.name);
      return roster.use((own) =>
        withJob({ signal: interruption }, (job) => work({ ...request, connections: own, tables }, job)),
      );
    });
    return { found: results.flat(), failures };
  } finally {
    await connections.close();
  }
}

function known(name: string | undefined, what: string, names: readonly string[]): string | undefined {
  const lookup = {
    among: [...new Set(names)],
    spellings: (each: string) => [each],
    missing: `The share has no ${what}`,
  };
  return (
    name &&
    matchName(name, {
      ...lookup,
      code: 'usage',
      hint: 'Run "luge status" to list its tables and destinations.',
    })
  );
}
