// A share's backlog: the keys that have been taken from its source's log, in a list for each table. It is in the store,
// so the slot can move on however far behind a table is. Like a table's log, it is committed by put-if-absent, and its
// last entry has the whole state.
import type { LoggedTable, LogPosition } from '../../connectors/change-log.ts';
import { unlessDamaged } from '../../log/damage.ts';
import { entryName, logFolder } from '../../log/layout.ts';
import type { BacklogPosition } from '../../log/manifest.ts';
import type { StorePath } from '../../log/store-path.ts';

export interface Backlog {
  /** 0 before the first. */
  readonly entry: number;
  /** The connection whose log it follows. */
  readonly source?: string;
  /** Absent where there is no slot. */
  readonly position?: LogPosition;
  readonly lists: readonly KeyList[];
}

/** Every key that was written to one table since the list was begun, less those that the table has taken. */
export interface KeyList {
  readonly id: string;
  /** The table's name in the share. */
  readonly table: string;
  readonly logged: LoggedTable;
  /** The keys of entries up to this one are no longer kept. */
  readonly after: number;
  readonly files: readonly KeyFile[];
  /** Why it has a gap. No more keys are then added to it. */
  readonly lost?: string;
  /** Why the list before it had one. */
  readonly lostBefore?: string;
}

export interface KeyFile {
  /** From the backlog's folder. */
  readonly path: string;
  /** The last entry that it has keys of. */
  readonly entry: number;
  readonly bytes: number;
}

/** A listing can miss an entry that is committed while it runs, and must then find an earlier one. */
const keptEntries = 2;

/** No table's name starts with a dot. */
export function backlogFolder(root: StorePath, share: string): StorePath {
  return root.at(logFolder, '.backlog', share);
}

/** One that is damaged has no lists, and so each table compares itself with its copy. */
export async function readBacklog(folder: StorePath): Promise<Backlog> {
  for (;;) {
    const entry = lastEntry(await folder.at('log').list());
    if (entry === 0) return { entry, lists: [] };
    const backlog = await entryPlace(folder, entry)
      .readJson<Backlog | null>()
      .catch((error: unknown) => unlessDamaged(error) ?? null);
    if (backlog !== undefined)
      return backlog?.entry === entry && backlog.lists ? backlog : { entry, lists: [] };
  }
}

/** False if someone else has added to the backlog meanwhile. Otherwise it also deletes what is now out of date. */
export async function commitBacklog(folder: StorePath, backlog: Backlog): Promise<boolean> {
  if (!(await entryPlace(folder, backlog.entry).createJson(backlog))) return false;
  const objects = await folder.list();
  // A number is free again once its entry has been deleted.
  if (lastEntry(objects.filter(({ path }) => path.startsWith('log/'))) !== backlog.entry) return false;
  const kept = new Set(backlog.lists.flatMap(({ files }) => files.map(({ path }) => path)));
  const isSpent = (path: string): boolean =>
    path.startsWith('log/')
      ? entryOf(path) <= backlog.entry - keptEntries
      : entryOf(path) <= backlog.entry && !kept.has(path);
  await folder.delete(objects.map(({ path }) => path).filter(isSpent));
  return true;
}

export function listOf({ lists }: Backlog, table: string): KeyList | undefined {
  return lists.find((list) => list.table === table);
}

/** The files that a table has yet to take, or why the list does not have all that follows its position. */
export function pendingKeys(
  list: KeyList | undefined,
  position: BacklogPosition | undefined,
): readonly KeyFile[] | string {
  if (list?.lost !== undefined) return list.lost;
  if (!list || list.id !== position?.list || position.entry < list.after)
    return list?.lostBefore ?? "Luge's record of the table's changes has a gap.";
  return list.files.filter(({ entry }) => entry > position.entry);
}

export function lostList(list: KeyList, reason: string): KeyList {
  return { ...list, files: [], lost: list.lost ?? reason };
}

/** Where a new file of keys goes, less its checksum. */
export function keysStem(entry: number, id: string): string {
  return `keys/${entryName(entry)}-${id}`;
}

function entryPlace(folder: StorePath, entry: number): StorePath {
  return folder.at('log', `${entryName(entry)}.json`);
}

/** NaN for anything else that lies in the folder. */
function entryOf(path: string): number {
  return Number(/(?:^|\/)(\d{12})[.-]/.exec(path)?.[1]);
}

function lastEntry(objects: readonly { path: string }[]): number {
  return objects.reduce((last, { path }) => Math.max(last, entryOf(path) || 0), 0);
}
