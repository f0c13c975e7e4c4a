import { listShares } from '../../client/list-shares.ts';
import { isWhole, listing, matchesSearch, type Listing } from '../../client/listing.ts';
import { Session } from '../../client/session.ts';
import { loadConfig } from '../../config/load-config.ts';
import { LugeError } from '../../core/errors.ts';
import type { Scope } from '../../scheduler/scope.ts';
import type { ShareStatus } from '../../scheduler/status.ts';
import { requireSettings } from '../../settings/parse.ts';
import { lookForNewTables, newTableLines } from '../new-table-news.ts';
import type { TargetOptions } from '../options.ts';
import { print, printJson, visible } from '../output.ts';
import { statusLines } from '../status-lines.ts';
import { parseTarget, runningShares } from '../target.ts';

/** The page is of a named share's destinations, and otherwise of shares. The filter is of both. */
export async function status(target: string | undefined, options: TargetOptions & Listing): Promise<void> {
  const { limit, cursor, search, only } = options;
  const page = requireSettings(listing, { limit, cursor, search, only });
  const config = await loadConfig(options.config);
  const { share: wanted, scope } = parseTarget(target ?? '', options.destination);
  await Session.use(config, {}, async (session) => {
    const [names, hasWorker] = await Promise.all([
      runningShares(session, wanted || undefined),
      session.temporal.hasWorker(),
    ]);
    if (names.length > 0 && !hasWorker) await session.needWorker('answers');
    const [ofShares, ofDestinations] = wanted ? [{}, page] : [page, { only }];
    const { shares, next } = await listShares(
      names,
      ofShares,
      async (name) => {
        const share = session.client.share(name);
        const narrowed = await share.status(scope, ofDestinations);
        return { ...narrowed, progress: await share.progress(scope, narrowed) };
      },
      ({ health }) => health,
    );
    if (isWhole(page)) requireFound(shares, scope, wanted);
    else if (wanted && (scope.table ?? scope.destination) !== undefined)
      requireFound([await session.client.share(wanted).status(scope)], scope, wanted);
    const notApplied = (wanted || cursor ? [] : config.shares.map(({ name }) => name)).filter(
      (name) => !names.includes(name) && matchesSearch(name, page),
    );
    const isWholeShare = (scope.table ?? scope.destination) === undefined;
    const news = await lookForNewTables(session, isWholeShare ? shares.map(({ name }) => name) : []);
    const told = shares.map((share, index) => ({ ...share, newTables: news[index] }));
    if (options.json) return printJson({ hasWorker, shares: told, notApplied, next });
    print(
      ...told.flatMap((share) => [
        ...statusLines(share, share.progress, Date.now()),
        ...newTableLines(share.newTables),
      ]),
    );
    print(...notApplied.map((name) => `${visible(name)}  not running; "luge apply" starts it`));
    if (next) print(visible(`For more shares, add --cursor ${next}`));
    if (shares.length === 0 && names.length > 0) print('No share matches.');
    if (!hasWorker) print('No worker is running, so no schedule is being kept. "luge up" starts one.');
  });
}

/** A mistyped name would otherwise show nothing, which looks like nothing wrong. */
function requireFound(narrowed: readonly ShareStatus[], scope: Scope, share: string): void {
  for (const kind of ['table', 'destination'] as const) {
    const isUnknown = kind === 'destination' && narrowed.some(({ recipients }) => recipients?.unlisted);
    if (scope[kind] === undefined || isUnknown || narrowed.some((status) => status[`${kind}s`].length > 0))
      continue;
    throw new LugeError(
      'usage',
      `${share ? `Share "${share}" has no` : 'No running share has a'} ${kind} "${scope[kind]}".`,
      'Run "luge status" to list the tables and destinations.',
    );
  }
}
