import { LugeError } from '../../core/errors.ts';
import { matchName } from '../../core/names.ts';
import type { Engine } from '../../engine/engine.ts';
import { damage } from '../damage.ts';
import { logStart } from '../entry-problem.ts';
import { lowestKept } from '../kept-versions.ts';
import { logFolder } from '../layout.ts';
import type { Manifest } from '../manifest.ts';
import { entryAt, readEntry, readHead, requireLogEnd, type LogHead } from '../read-log.ts';
import { requireFiles } from '../spot-check.ts';
import type { StorePath } from '../store-path.ts';
import { tableFolder, type TableFolder } from '../table-folder.ts';
import { stateAt } from './delivered-rows.ts';
import { completeAt } from './last-complete.ts';
import type { ReadOptions, TableRows } from './read-options.ts';
import { unloggedState } from './unlogged-state.ts';

/** Rebuilds a table from a delivery folder. */
export async function readTable(
  engine: Engine,
  root: StorePath,
  table: string,
  options: ReadOptions = {},
): Promise<TableRows> {
  return readFolder(engine, tableFolder(root, await matchTable(root, table)), options);
}

export async function readFolder(
  engine: Engine,
  folder: TableFolder,
  options: ReadOptions,
): Promise<TableRows> {
  const head = await readHead(folder);
  if (!head.last) return unloggedState(engine, folder.files, options);

  const manifest = await entryToRead(folder, { ...head, last: head.last }, options.at);
  if (!manifest) {
    const when = options.at === undefined ? 'yet' : `as of ${new Date(options.at).toISOString()}`;
    throw new LugeError(
      'not-found',
      `${folder.files.url} has no complete delivery ${when}.`,
      'Read it as of a later time.',
    );
  }
  return {
    query: await stateAt(engine, folder, manifest),
    columns: manifest.shape.columns,
    key: manifest.shape.key,
  };
}

/** The names of the tables in a delivery folder. */
export async function tablesIn(root: StorePath): Promise<string[]> {
  const folders = await Promise.all([root, root.at(logFolder)].map(({ store, path }) => store.folders(path)));
  return [...new Set(folders.flat())].filter((name) => name !== logFolder && !name.startsWith('.')).sort();
}

export async function matchTable(root: StorePath, table: string): Promise<string> {
  const tables = await tablesIn(root);
  const listed = tables.length > 0 ? `It has ${tables.slice(0, 20).join(', ')}. ` : '';
  return matchName(table, {
    among: tables,
    spellings: (name) => [name],
    code: 'table-not-found',
    missing: `${root.url} has no table`,
    hint: `${listed}ROOT is the folder that holds the tables' folders, such as out/acme.`,
  });
}

/** The entry that the table stood at, now or at a time. It is never an earlier one in place of one that is damaged. */
async function entryToRead(
  folder: TableFolder,
  head: LogHead & { readonly last: Manifest },
  at: number | undefined,
): Promise<Manifest | undefined> {
  const { last } = head;
  const wanted = at === undefined ? last : await entryAt(folder, last, at);
  if (!wanted && logStart(last) > 1)
    throw damage(
      `The log at ${folder.log.url} was damaged before entry ${logStart(last)}, so it does not go back to that time.`,
    );
  if (wanted?.entry !== last.entry) {
    if (
      !wanted?.version ||
      wanted.version.number >= Math.min(await lowestKept(folder), last.version?.number ?? 0)
    )
      return wanted;
    const message = `At that time ${folder.files.url} was at version ${wanted.version.number}, which the sender has removed.`;
    throw new LugeError('not-found', message, 'Read it as of a later time.');
  }

  await requireLogEnd(folder, last);
  const manifest = await completeAt(folder, head);
  if (manifest !== last && last.latest && !manifest?.latest) return undefined;
  if (manifest?.latest) await requireFiles(folder, await readEntry(folder, manifest.latest.entry));
  return manifest;
}
