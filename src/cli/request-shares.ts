// What the commands that make shares work have in common.
import { Session } from '../client/session.ts';
import { filesOf, loadConfig } from '../config/load-config.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { isLugeError, toFailure, type Failure } from '../core/errors.ts';
import { Roster } from '../recipients/roster.ts';
import type { Scope } from '../scheduler/scope.ts';
import type { Report } from '../scheduler/status.ts';
import type { Share } from '../settings/share.ts';
import { trackedTables } from '../settings/shared-table.ts';
import type { Request } from '../workflows/messages.ts';
import { applyShares, type ApplyOptions } from './apply-shares.ts';
import { interruption } from './interruption.ts';
import type { TargetOptions } from './options.ts';
import { groupFailures, printFailure, warningLine } from './output.ts';
import { progressLines, withProgress } from './progress.ts';
import { exitCodeOf, failuresIn } from './report-lines.ts';
import { guardSlot, guardSlotsNotInFile } from './slots.ts';
import { parseTarget, shareNamed } from './target.ts';

export type RequestOptions = TargetOptions & ApplyOptions;

type ShareRequest = Omit<Request, 'scope' | 'wait'>;

export interface Result extends Report {
  readonly name: string;
  /** Why the share refused. */
  readonly failure?: Failure;
}

/** Where there are recipients, thousands of which may each fail in their own words. */
const mostFailures = 20;

const otherConnections =
  'The running worker has other connections than this command. It goes by its own file, and by the environment that it started with: make those the same, and restart it for a new variable.';
const oldVariables =
  'The running worker has the environment that it started with. Restart it if a variable has changed since; a ${file:PATH} needs no restart.';
const stillWanted =
  'Interrupted. The share still has the request, and goes on with it whenever a worker runs. "luge pause" holds it.\n';

/** Applies the file, sends the order to the target's shares, and shows progress until they have carried it out. */
export async function requestOfShares(
  order: ShareRequest,
  target: string | undefined,
  options: RequestOptions,
  show: (results: Result[], session: Session) => void | Promise<void>,
): Promise<void> {
  const config = await loadConfig(options.config);
  const { share: wanted, scope } = parseTarget(target ?? '', options.destination);
  await Session.use(config, {}, async (session) => {
    const { client } = session;
    const isElsewhere =
      wanted &&
      !config.shares.some(({ name }) => name === wanted) &&
      (await client.share(wanted).isRunning());
    const inFile = isElsewhere ? [] : wanted ? [shareNamed(wanted, config.shares)] : config.shares;
    const having = await sharesHaving(session, inFile, scope.destination);
    const shares = having.length > 0 ? having : inFile;
    const names = isElsewhere ? [wanted] : shares.map(({ name }) => name);

    await session.needWorker('work');
    if (await session.workersDiffer()) process.stderr.write(`${warningLine(otherConnections)}\n`);
    await applyShares(session, shares, options);
    const results = await withProgress(
      Promise.all(names.map((name) => request(session, order, name, scope))),
      async () => {
        const lines = names.map(async (name) =>
          progressLines(name, await client.share(name).progress(scope)),
        );
        return (await Promise.all(lines)).flat();
      },
    ).finally(() => interruption.aborted && process.stderr.write(stillWanted));
    await show(results, session);
    const wasRefused = failuresOf(results).some(({ failure }) => failure.code === 'login-failed');
    if (wasRefused && filesOf(config).usesVariables && !session.isStandingIn)
      process.stderr.write(`${warningLine(oldVariables)}\n`);
    for (const [index, share] of shares.entries())
      if (scope.destination !== undefined || !hasTrackedWork(share, results[index]!))
        await guardSlot(session, share);
    if (!wanted) await guardSlotsNotInFile(session);
  });
}

/** A store that cannot be read is passed over only if the file says which share is meant. */
async function sharesHaving(
  { connections }: Session,
  shares: readonly Share[],
  destination?: string,
): Promise<readonly Share[]> {
  if (destination === undefined || shares.length < 2) return shares;
  const has = ({ destinations }: Share): boolean => Object.hasOwn(destinations, destination);
  const isInFile = shares.some(has);
  const found = await mapConcurrently(shares, 8, async (share) => {
    if (has(share)) return [share];
    const roster = await Roster.read(connections, share).catch((error: unknown) => {
      if (!isInFile) throw error;
    });
    return roster && has(roster.share) ? [share] : [];
  });
  return found.flat();
}

function hasTrackedWork(share: Share, { tables }: Result): boolean {
  const tracked = new Set(trackedTables(share));
  return tables.some(({ name, paused }) => tracked.has(name) && !paused);
}

async function request(
  { client }: Session,
  { action, ...rest }: ShareRequest,
  name: string,
  scope: Scope,
): Promise<Result> {
  const nothing = { name, tables: [], destinations: [] };
  try {
    return {
      ...nothing,
      ...(await client.share(name).request(action, scope, { ...rest, signal: interruption })),
    };
  } catch (error) {
    if (!isLugeError(error, 'paused')) throw error;
    return { ...nothing, failure: toFailure(error) };
  }
}

function failuresOf(results: readonly Result[]): ReturnType<typeof failuresIn> {
  return results.flatMap(({ name, failure, ...report }) =>
    failure ? [{ subject: '', failure }] : failuresIn(name, report),
  );
}

/** Prints the failures, and gives the exit code for them. */
export function showFailures(results: readonly Result[]): number {
  const failures = failuresOf(results);
  const groups = groupFailures(failures);
  const shown = results.some(({ recipients }) => recipients) ? groups.slice(0, mostFailures) : groups;
  for (const { subject, failure } of shown) printFailure(failure, subject);
  if (shown.length < groups.length)
    process.stderr.write(
      `and ${groups.length - shown.length} more; "luge status SHARE --only failed" lists them\n`,
    );
  return exitCodeOf(failures);
}
