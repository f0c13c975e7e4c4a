import type { Connections } from '../connectors/connections.ts';
import type { ReadPlan, Source } from '../connectors/source.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { toFailure } from '../core/errors.ts';
import type { Check, Finding } from '../core/finding.ts';
import type { Job } from '../core/job.ts';
import { formatCount } from '../core/quantities.ts';
import { checkRegistry } from '../destinations/database/iglu/check-registry.ts';
import { driverFor } from '../destinations/drivers.ts';
import { checkDestinationFilters } from '../destinations/filter/check-destination-filters.ts';
import { checkNewTables } from '../discovery/check-new-tables.ts';
import type { Shape } from '../log/manifest.ts';
import { foreignVersion, requireOwner } from '../log/ownership.ts';
import { readHead } from '../log/read-log.ts';
import { lastComplete } from '../log/read/last-complete.ts';
import { openTableFolder } from '../log/table-folder.ts';
import { Roster } from '../recipients/roster.ts';
import { receives } from '../settings/destination.ts';
import { flagClash } from '../settings/needed-settings.ts';
import type { Share } from '../settings/share.ts';
import { destinationOf, rootOf, sharedTables, type SharedTable } from '../settings/shared-table.ts';
import { ancestorsOf, splitTables } from '../settings/tenancy.ts';
import { refuseRenamedIn } from '../sync/left-out-columns.ts';
import { planner, shapeOf } from '../sync/plan-read.ts';
import { tenancyPlan } from '../tenants/tenancy-plan.ts';
import { requireOwnPlaces } from './added-under-edit.ts';

/** A part of a running share, whose included tables are among its own. */
export interface CheckScope {
  readonly tables: ReadonlySet<string>;
  /** Those of them whose reading need not be tried. The destinations are still checked against these plans. */
  readonly readAsBefore: ReadonlyMap<string, ReadPlan>;
  /** Those whose filters are tried, and those of them that are also connected to. */
  readonly destinations: ReadonlySet<string>;
  readonly connected: ReadonlySet<string>;
  /** Told of each destination whose filters do not fit. */
  readonly onUnfit: (destination: string) => void;
  /** Told of each as it is made, for a caller who may not wait for the last. */
  readonly onCheck: (check: Check) => void;
}

/** Tries a share's connections and settings. It delivers nothing, and needs no Temporal. */
export async function checkShare(
  connections: Connections,
  written: Share,
  job: Job,
  scope?: CheckScope,
): Promise<Check[]> {
  const checks: Check[] = [];
  /** Records what `test` finds or throws, and says whether all was well. */
  async function attempt(
    subject: string,
    test: () => Promise<Finding[]>,
    secrets = connections,
  ): Promise<boolean> {
    const findings = await Promise.resolve()
      .then(test)
      .catch((error: unknown): Finding[] => [{ ...toFailure(error), level: 'error' }]);
    for (const { level, message, hint } of findings) {
      const check = { subject, level, message: secrets.redact(message), hint: hint && secrets.redact(hint) };
      checks.push(check);
      scope?.onCheck(check);
    }
    return findings.every(({ level }) => level !== 'error');
  }

  let share = written;
  const storeName = share.store ?? share.source;
  const hasStore = await attempt(`store ${storeName}`, async () =>
    (await connections.open('store', storeName)).check(
      rootOf(share),
      share.store === undefined ? 'read' : 'full',
    ),
  );

  let news: Finding[] = [];
  if (hasStore && share.store !== undefined && !scope) {
    ({ share, findings: news } = await checkNewTables(connections, written, job).catch((error: unknown) => ({
      share,
      findings: [{ ...toFailure(error), level: written.include ? 'error' : 'warning' } as const],
    })));
  }
  const tables = sharedTables(share, scope && [...scope.tables]);

  const shapes = new Map<string, Shape>();
  let checkTable =
    hasStore && share.store === undefined
      ? (table: SharedTable) => checkReceived(connections, table, shapes)
      : undefined;
  if (share.store !== undefined) {
    await attempt(`source ${share.source}`, async () => {
      const source = await connections.open('source', share.source);
      const unplanned = tables.filter(({ name }) => !scope?.readAsBefore.has(name));
      const planRead = await planner(source, unplanned, job);
      checkTable = async (table) => {
        const known = scope?.readAsBefore.get(table.name);
        const plan = known ?? planRead(table);
        shapes.set(table.name, shapeOf(plan));
        return known ? [] : checkRead(connections, source, plan, hasStore);
      };
      return [{ level: 'ok', message: 'Connected.' }];
    });
  }
  // Where the source cannot be reached, that has been said.
  if (checkTable) await attempt('new tables', () => Promise.resolve(news));
  await mapConcurrently(
    tables,
    4,
    async (table) => checkTable && attempt(`table ${table.name}`, checkTable.bind(undefined, table)),
  );

  for (const { name, shred } of tables) {
    if (shred) await attempt(`table ${name}`, () => checkRegistry(connections, shred, job.signal));
  }

  for (const name of splitTables(share)) {
    if (![name, ...ancestorsOf(share, name)].every((table) => shapes.has(table))) continue;
    await attempt(`table ${name}`, () => {
      tenancyPlan(share, name, (table) => shapes.get(table)!);
      return Promise.resolve([]);
    });
  }

  async function checkDestinations(own: Connections, all: Share): Promise<Finding[]> {
    await mapConcurrently(
      Object.keys(all.destinations).filter((name) => scope?.destinations.has(name) ?? true),
      all.tenantColumn === undefined ? 1 : 8,
      async (name) => {
        job.signal.throwIfAborted();
        const task = { connections: own, destination: destinationOf(all, name), job };
        const theirs = tables.filter((table) => receives(task.destination, table.name, share));
        if (!(await attempt(`destination ${name}`, () => checkDestinationFilters(task, theirs, shapes), own)))
          scope?.onUnfit(name);
        else if (scope?.connected.has(name) ?? true)
          await attempt(`destination ${name}`, async () => driverFor(task).check(task, theirs), own);
      },
    );
    return [];
  }
  await attempt('destinations', () => requireOwnPlaces(connections, share, hasStore).then(() => []));
  await attempt('destinations', async () => {
    if (!hasStore) return checkDestinations(connections, share);
    const roster = await Roster.read(connections, share);
    return roster.use((own) => checkDestinations(own, roster.share));
  });
  return checks;
}

async function checkRead(
  connections: Connections,
  source: Source,
  plan: ReadPlan,
  hasStore: boolean,
): Promise<Finding[]> {
  const { settings, table } = plan;
  const folder = await openTableFolder(connections, settings);
  if (hasStore) {
    const { last } = await readHead(folder);
    requireOwner(folder, last, settings.share);
    refuseRenamedIn(plan, last);
    if (!last?.version) await foreignVersion(folder, settings.adopt);
  }
  const findings = await source.check(plan, folder.files.store);
  const message = `${table.path.join('.')}: a ${table.kind} of ${formatCount(table.columns.length, 'column')}, method ${settings.method}.`;
  const clash = flagClash(settings);
  if (clash) findings.push({ level: 'warning', message: clash, hint: 'Choose another "deleteFlag".' });
  return findings.some(({ level }) => level === 'error') ? findings : [{ level: 'ok', message }, ...findings];
}

async function checkReceived(
  connections: Connections,
  table: SharedTable,
  shapes: Map<string, Shape>,
): Promise<Finding[]> {
  const folder = await openTableFolder(connections, table);
  const last = await lastComplete(folder);
  if (last) shapes.set(table.name, last.shape);
  if (last?.version)
    return [{ level: 'ok', message: `Version ${last.version.number}, method ${last.shape.method}.` }];
  return [
    {
      level: 'warning',
      message: `${folder.files.url} has no logged delivery yet.`,
      hint: 'Check "prefix" and "from".',
    },
  ];
}
