// A table's past, from its log. However long that is, only a bounded part of it is read.
import { columnChanges } from '../core/column-changes.ts';
import { logStart } from '../log/entry-problem.ts';
import type { Manifest } from '../log/manifest.ts';
import { firstEntry, readEntries, readEntry } from '../log/read-log.ts';
import { lastComplete } from '../log/read/last-complete.ts';
import type { TableFolder } from '../log/table-folder.ts';
import type { History, HistoryList } from './schemas/history.ts';

const most = { versions: 12, schemaChanges: 8, deliveries: 60, pages: 8 };
const entriesAPage = 30;

/** `until` is the last entry to look at. */
export async function tableHistory(
  folder: TableFolder,
  until = Infinity,
  only?: HistoryList,
): Promise<History> {
  const head = await lastComplete(folder);
  const last = head && until < head.entry ? await readEntry(folder, Math.max(until, logStart(head))) : head;
  const lastFor = (list: HistoryList): Manifest | undefined => ((only ?? list) === list ? last : undefined);
  const [versions, schemaChanges, deliveries] = await Promise.all([
    versionsUpTo(folder, lastFor('versions')),
    schemaChangesUpTo(folder, lastFor('schemaChanges')),
    deliveriesUpTo(folder, lastFor('deliveries')),
  ]);
  return { folder: folder.files.url, ...versions, ...schemaChanges, ...deliveries };
}

async function versionsUpTo(
  folder: TableFolder,
  last?: Manifest,
): Promise<Pick<History, 'versions' | 'earlierVersions'>> {
  const versions = [];
  let later = last;
  while (later?.version && versions.length < most.versions) {
    const { version } = later;
    const [first, before] = await Promise.all([
      readEntry(folder, version.firstEntry),
      entryBefore(folder, version.firstEntry, last),
    ]);
    const { number, reason } = version;
    versions.push({ number, beganAt: first.committedAt, reason: reason.message, rows: first.delivery?.rows });
    later = before;
  }
  return { versions, earlierVersions: later?.version && later.entry };
}

async function schemaChangesUpTo(
  folder: TableFolder,
  last?: Manifest,
): Promise<Pick<History, 'schemaChanges' | 'earlierSchemaChanges'>> {
  const found = [];
  let later = last;
  while (later && later.shape.schemaNumber > 1 && found.length < most.schemaChanges) {
    const { schemaNumber } = later.shape;
    const first = await firstEntry(
      folder,
      logStart(later),
      later,
      ({ shape }) => shape.schemaNumber >= schemaNumber,
    );
    later = await entryBefore(folder, first.entry, last);
    if (!later) break;
    const changes = columnChanges(later.shape.columns, first.shape.columns).map(({ message }) => message);
    found.push({ schemaNumber, at: first.committedAt, changes });
  }
  return {
    schemaChanges: found,
    earlierSchemaChanges: later && later.shape.schemaNumber > 1 ? later.entry : undefined,
  };
}

/** Each page ends at a delivery, so a long run of entries that deliver nothing is stepped over. */
async function deliveriesUpTo(
  folder: TableFolder,
  last?: Manifest,
): Promise<Pick<History, 'deliveries' | 'earlier'>> {
  const deliveries = [];
  let earlier = last?.latest?.entry;
  for (let page = 0; earlier && page < most.pages && deliveries.length < most.deliveries; page++) {
    const first = Math.max(last ? logStart(last) : 1, earlier - entriesAPage + 1);
    const entries = await readEntries(folder, first, earlier);
    for (const { entry, version, committedAt, delivery } of entries.reverse()) {
      if (!delivery) continue;
      const { folder: _, files, ...totals } = delivery;
      deliveries.push({ entry, version: version?.number, committedAt, ...totals, files: files.length });
    }
    earlier = (await entryBefore(folder, first, last))?.latest?.entry;
  }
  return { deliveries, earlier };
}

async function entryBefore(
  folder: TableFolder,
  entry: number,
  last?: Manifest,
): Promise<Manifest | undefined> {
  return last && entry > logStart(last) ? readEntry(folder, entry - 1) : undefined;
}
