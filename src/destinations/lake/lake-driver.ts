import { mapConcurrently } from '../../core/concurrency.ts';
import { isLugeError } from '../../core/errors.ts';
import { errorFinding, type Finding } from '../../core/finding.ts';
import type { Job } from '../../core/job.ts';
import { Engine } from '../../engine/engine.ts';
import { tooManyConflicts } from '../../log/ownership.ts';
import { lastComplete } from '../../log/read/last-complete.ts';
import { destinationRoot } from '../../settings/shared-table.ts';
import { findDelivery } from '../delivery-digest.ts';
import { behindUnlessPassing, type DestinationDriver } from '../destination-driver.ts';
import { deleteOutdatedKeys } from '../filter/key-lists.ts';
import { commitVersion } from './commit.ts';
import { faultsIn, isCheckDue, latestVersion } from './damage.ts';
import { isExpiryDue } from './expiry.ts';
import { followLake, openLake } from './follow-lake.ts';
import { requireNoOtherWriter } from './iceberg/metadata.ts';
import { readLakeHead } from './lake-head.ts';
import { LakeTable } from './lake-table.ts';
import { contentOf } from './lake-version.ts';
import { arrivals } from './arrivals.ts';
import { isCurrent } from './next-change.ts';
import { expirePast, purgeLake } from './purge-lake.ts';
import { verifyLake } from './verify-lake.ts';
import { restate } from './write-version.ts';

/** A store in which each table is a Delta table and an Iceberg table at once, made from the share's files. */
export const lakeDriver: DestinationDriver = {
  probe: ({ connections, destination, job }, tables) =>
    mapConcurrently(tables, 32, async (table) => {
      try {
        const lake = await LakeTable.open(connections, table, destination);
        await lake.filter.saveKnownColumns();
        return { changed: await hasWork(lake, tables.length, job), ...lake.filter.heldBackReport };
      } catch (error) {
        return behindUnlessPassing(error);
      }
    }),

  async follow({ connections, destination, job }, table, { backfill }) {
    const lake = await LakeTable.open(connections, table, destination);
    const { filter, source } = lake;
    await filter.saveKnownColumns();
    const followed = await followLake(lake, job, backfill);
    await deleteOutdatedKeys(filter, source);
    return { ...followed, ...filter.heldBackReport };
  },

  async verify({ connections, destination, job }, table) {
    return verifyLake(await LakeTable.open(connections, table, destination), job);
  },

  async lowestNeeded({ connections, destination }, table, head) {
    const lake = await LakeTable.open(connections, table, destination);
    const { last } = await readLakeHead(lake.root);
    const reached =
      last && (await findDelivery(lake.source, head, (await lake.readBookmark(last.position)).followed));
    return reached ? (reached.version?.number ?? 0) : Infinity;
  },

  // Its latest version is always whole, and following it joins small files.
  compact: () => Promise.resolve(false),

  async dropPast({ connections, destination, job }, table) {
    return expirePast(await LakeTable.open(connections, table, destination), job);
  },

  purge: purgeLake,

  arrivals,

  async acceptSource({ connections, destination, job }, tables, dryRun) {
    const accepted = await mapConcurrently(tables, 8, async (table) =>
      (await acceptOrigin(await LakeTable.open(connections, table, destination), job, dryRun))
        ? table.name
        : [],
    );
    return accepted.flat();
  },

  async check({ connections, destination }, tables) {
    const store = await connections.open('store', destination.connection);
    const access = await store.check(destinationRoot(destination, tables[0]?.share ?? ''), 'full');
    if (access.some(({ level }) => level === 'error')) return access;
    const findings = await mapConcurrently(tables, 8, (table) =>
      LakeTable.open(connections, table, destination).then(checkTable).catch(errorFinding),
    );
    return [...access, ...findings.flat()];
  },
};

async function hasWork(lake: LakeTable, among: number, job: Job): Promise<boolean> {
  const { root } = lake;
  const found = await readLakeHead(root);
  const position = found.last?.position;
  const bookmark = position && (await lake.readBookmark(position));
  const head = await lastComplete(lake.source);
  if (!position || !bookmark || !head) return head !== undefined;
  lake.requireOurs(position);
  if (!found.isPublished || found.fault !== undefined || bookmark.isSuspect) return true;
  if (!isCurrent(lake, position, bookmark.followed, head) || isExpiryDue(position, lake.keepMs, Date.now()))
    return true;
  await requireNoOtherWriter(root, found.next);
  if (!isCheckDue(root, found.last, among)) return false;

  const { version } = await latestVersion(root, found, job);
  const faults =
    version &&
    (await faultsIn(root, version).catch((error: unknown) => {
      if (!isLugeError(error, 'not-ours')) throw error;
      return [error.message];
    }));
  if (faults?.length === 0) return false;
  await lake.saveBookmark({ ...bookmark, isSuspect: true });
  return true;
}

async function checkTable(lake: LakeTable): Promise<Finding[]> {
  const { last, next } = await readLakeHead(lake.root);
  const head = await lastComplete(lake.source);
  if (!last) return [];
  lake.requireOurs(last.position);
  await requireNoOtherWriter(lake.root, next);
  await lake.requireSameOrigin(last.position, head);
  return [];
}

/** Lets this share deliver to a table that was filled from another source. False where there was nothing to accept. */
async function acceptOrigin(lake: LakeTable, job: Job, dryRun: boolean): Promise<boolean> {
  const { last } = await readLakeHead(lake.root);
  const head = await lastComplete(lake.source);
  if (!last || !(await lake.isFromElsewhere(last.position, head))) return false;
  lake.requireOurs(last.position);
  const { after } = dryRun ? {} : await openLake(lake, job, false);
  if (!after) return dryRun;
  const content = { ...contentOf(after.position), accepted: lake.origin(head) };
  const draft = await Engine.use(job, (engine) => restate(engine, lake, after, content));
  if (await commitVersion(lake, draft, job)) return true;
  throw tooManyConflicts({ files: lake.root });
}
