import type { Connections } from '../../connectors/connections.ts';
import { mapConcurrently } from '../../core/concurrency.ts';
import { errorFinding, type Finding } from '../../core/finding.ts';
import type { TableProbe } from '../../core/outcomes.ts';
import { readEntry, readHead } from '../../log/read-log.ts';
import { lastComplete } from '../../log/read/last-complete.ts';
import { seemsDamaged } from '../../log/spot-check.ts';
import { destinationRoot, type Destination, type SharedTable } from '../../settings/shared-table.ts';
import { behindUnlessPassing, type DestinationDriver, type DestinationTask } from '../destination-driver.ts';
import { deleteOutdatedKeys } from '../filter/key-lists.ts';
import { followedFolder } from '../followed-folder.ts';
import { findDelivery } from '../delivery-digest.ts';
import { arrivals } from './arrivals.ts';
import { compactRecipient } from './compact-recipient.ts';
import { hasOutgrown, keepSmall, keepVersions } from './keep-small.ts';
import { dropOlderVersions, purgeFolders } from './purge-recipient.ts';
import { acceptOrigin, requireSameOrigin } from './recipient-origin.ts';
import { Recipient } from './recipient.ts';
import { readRelayPosition } from './relay-position.ts';
import { backlogAfter, relayTable } from './relay-table.ts';
import { verifyRecipient } from './verify-recipient.ts';

/** A destination that is a store: it gets a delivery folder and a log of its own, made from the share's files. */
export const folderDriver: DestinationDriver = {
  probe: (task, tables) => mapConcurrently(tables, 32, (table) => probeTable(task, table, tables.length)),

  async follow({ connections, destination, job }, table, { backfill }) {
    const recipient = await Recipient.open(connections, table, destination);
    const { filter, source } = recipient;
    await filter.saveKnownColumns();
    const followed = await relayTable(recipient, job, backfill);
    await deleteOutdatedKeys(filter, source);
    const warnings = [...followed.warnings, ...(await keepSmall(recipient, job))];
    return { ...followed, warnings, ...filter.heldBackReport };
  },

  async verify({ connections, destination, job }, table) {
    return verifyRecipient(await Recipient.open(connections, table, destination), job);
  },

  async lowestNeeded({ connections, destination }, table) {
    const entry = await entryFollowed(connections, table, destination);
    if (entry === undefined) return Infinity;
    return (
      (await readEntry(await followedFolder(connections, table, destination), entry)).version?.number ?? 0
    );
  },

  async compact({ connections, destination, job }, table) {
    const recipient = await Recipient.open(connections, table, destination);
    const isCompacted = await compactRecipient(recipient, job);
    await keepVersions(recipient, job);
    return isCompacted;
  },

  async dropPast({ connections, destination, job }, table) {
    return dropOlderVersions(await Recipient.open(connections, table, destination), job);
  },

  purge: purgeFolders,

  arrivals,

  async acceptSource({ connections, destination, job }, tables, dryRun) {
    const accepted = await mapConcurrently(tables, 8, async (table) =>
      (await acceptOrigin(await Recipient.open(connections, table, destination), job, dryRun))
        ? table.name
        : [],
    );
    return accepted.flat();
  },

  async check(task, tables) {
    const { connections, destination } = task;
    const store = await connections.open('store', destination.connection);
    const root = destinationRoot(destination, tables[0]?.share ?? '');
    const access = await store.check(root, destination.writeOnly ? 'write' : 'full');
    if (access.some(({ level }) => level === 'error')) return access;
    return [...access, ...(await mapConcurrently(tables, 8, (table) => checkTable(task, table))).flat()];
  },
};

/**
 * The entry of the share's log that a destination has reached: it needs the files of that entry's version and
 * of all later ones. Undefined where it would start from the latest state.
 */
export async function entryFollowed(
  connections: Connections,
  table: SharedTable,
  destination: Destination,
): Promise<number | undefined> {
  const recipient = await Recipient.open(connections, table, destination);
  const { followed } = await readRelayPosition(recipient, (await readHead(recipient.folder)).last);
  const head = await lastComplete(recipient.source);
  return head && followed ? (await findDelivery(recipient.source, head, followed))?.entry : undefined;
}

async function probeTable(
  { connections, destination }: DestinationTask,
  table: SharedTable,
  among: number,
): Promise<TableProbe> {
  try {
    const recipient = await Recipient.open(connections, table, destination);
    await recipient.filter.saveKnownColumns();
    const head = await readHead(recipient.folder);
    const isBehind = !head.published || (await backlogAfter(recipient, head.last)) !== undefined;
    const changed =
      isBehind ||
      (await hasOutgrown(recipient, head.last)) ||
      (await seemsDamaged(recipient.folder, head, among));
    return { changed, ...recipient.filter.heldBackReport };
  } catch (error) {
    return behindUnlessPassing(error);
  }
}

async function checkTable(
  { connections, destination }: DestinationTask,
  table: SharedTable,
): Promise<Finding[]> {
  try {
    const recipient = await Recipient.open(connections, table, destination);
    const { last } = await readHead(recipient.folder);
    const head = await lastComplete(recipient.source);
    recipient.requireOurs(last, head);
    await requireSameOrigin(recipient, last, head);
    recipient.filter.requireSameSecret(last?.version && last.position.maskedWith);
    await recipient.highestVersion(last, (await readRelayPosition(recipient, last)).version);
    return [];
  } catch (error) {
    return [errorFinding(error)];
  }
}
