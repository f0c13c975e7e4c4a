// Whether a version can still be read, judged by the names and sizes of a few of its deliveries.
import { randomInt } from 'node:crypto';
import { damage, damageFrom } from './damage.ts';
import { writeHeadHint } from './head-hint.ts';
import { successFile } from './layout.ts';
import type { Manifest } from './manifest.ts';
import { readEntry, requireLogEnd, type LogHead } from './read-log.ts';
import { requireSize } from './read/checked-file.ts';
import type { TableFolder } from './table-folder.ts';

/** How many random entries of a version one check looks at, besides its snapshot and its latest delivery. */
const sampledEntries = 4;
/** Idle tables of a share that one tick checks, on average. */
const checkedEachTick = 16;
/** A bucket charges for listings, so a worker checks an idle table there no more often than this. */
const bucketRestMs = 15 * 60_000;
const checkedAt = new Map<string, number>();

/** Throws `delivery-damaged` if the log ends early or the version lacks a file. `last` must be published. */
export async function spotCheck(folder: TableFolder, { last, suspect }: LogHead): Promise<void> {
  if (!last) return;
  const entries = [...new Set([suspect ?? [], sample(last)].flat())].filter(
    (entry) => entry >= (last.version?.firstEntry ?? Infinity) && entry <= last.entry,
  );
  const [cut, ...faults] = await Promise.all([
    damageFrom(requireLogEnd(folder, last)),
    ...entries.map((entry) => damageFrom(requireDelivery(folder, last, entry))),
  ]);
  // The damaged entry is noted, or the next check might pick others and report the table healthy.
  const found = cut ? last.entry : entries[faults.findIndex(Boolean)];
  if (found !== suspect) await writeHeadHint(folder, last, found);
  const fault = cut ?? faults.find(Boolean);
  if (fault) throw fault;
}

/** Whether a table with nothing new, one of `among` that are probed together, turns out to be damaged. */
export async function seemsDamaged(folder: TableFolder, head: LogHead, among: number): Promise<boolean> {
  if (head.suspect !== undefined) return true;
  return isSpotCheckDue(folder, among) && (await damageFrom(spotCheck(folder, head))) !== undefined;
}

/** Whether this tick is one that checks an idle table. A check that `isLong` rests as one in a bucket does. */
export function isSpotCheckDue(
  { files }: Pick<TableFolder, 'files'>,
  among: number,
  isLong = false,
): boolean {
  if (randomInt(among) >= checkedEachTick) return false;
  if (files.store.isLocal && !isLong) return true;
  if (Date.now() < (checkedAt.get(files.url) ?? 0) + bucketRestMs) return false;
  checkedAt.set(files.url, Date.now());
  return true;
}

/** Throws unless all of a published entry's files are there, each of its size. */
export async function requireFiles(folder: TableFolder, { delivery, shape }: Manifest): Promise<void> {
  if (!delivery || folder.writeOnly) return;
  const place = folder.files.at(delivery.folder);
  const sizes = new Map((await place.list()).map(({ path, bytes }) => [path, bytes]));
  const marks = shape.format.successFiles ? [{ name: successFile, checksum: '' }] : [];
  for (const file of [...delivery.files, ...marks]) {
    const size = sizes.get(file.name);
    if (size === undefined) throw damage(`${place.at(file.name).url} is in the log, but is missing.`);
    requireSize(place.at(file.name), file, size);
  }
}

/** An entry that delivers nothing stands for the delivery before it. */
async function requireDelivery(folder: TableFolder, last: Manifest, entry: number): Promise<void> {
  const manifest = entry === last.entry ? last : await readEntry(folder, entry);
  const { delivery, latest } = manifest;
  await requireFiles(folder, delivery || !latest ? manifest : await readEntry(folder, latest.entry));
}

/** The entries to check. The random ones are consecutive, so that a short version is checked whole. */
function sample({ version, latest }: Manifest): number[] {
  if (!version || !latest) return [];
  const between = Math.max(0, latest.entry - version.firstEntry - 1);
  const start = between && randomInt(between);
  const others = Array.from(
    { length: Math.min(sampledEntries, between) },
    (_, index) => version.firstEntry + 1 + ((start + index) % between),
  );
  return [version.firstEntry, ...others, latest.entry];
}
