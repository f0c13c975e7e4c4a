import type { Engine } from '../../engine/engine.ts';
import { LugeError } from '../../model/errors.ts';
import { logFolder } from '../../model/layout.ts';
import type { Manifest } from '../../model/manifest.ts';
import { matchName } from '../../model/names.ts';
import type { Rows } from '../files/encode.ts';
import { lowestKept } from '../log/kept-versions.ts';
import { entryAt, readEntry, readHead } from '../log/read-log.ts';
import { tableFolder, type Place, type TableFolder } from '../place.ts';
import { stateAt } from './delivered-rows.ts';
import { isComplete } from './last-complete.ts';
import { unloggedState } from './unlogged-state.ts';

export interface ReadOptions {
  /** The state as of this time, in epoch milliseconds. */
  readonly at?: number;
  /** For a folder with no log. */
  readonly key?: readonly string[];
  readonly cursor?: readonly string[];
  readonly escape?: '"' | '\\';
}

export interface TableRows extends Rows {
  readonly key: readonly string[];
}

/** Rebuilds a table from a delivery folder. */
export async function readTable(
  engine: Engine,
  root: Place,
  table: string,
  options: ReadOptions = {},
): Promise<TableRows> {
  const folder = tableFolder(root, await matchTable(root, table));
  const { last } = await readHead(folder);
  if (!last) return unloggedState(engine, folder.files, options);

  const wanted = options.at === undefined ? last : await entryAt(folder, last, options.at);
  if (wanted !== last && wanted?.version && wanted.version.number < (await lowestKept(folder))) {
    const message = `At that time ${folder.files.url} was at version ${wanted.version.number}, which the sender has removed.`;
    throw new LugeError('not-found', message, 'Read it as of a later time.');
  }
  const manifest = await completeEntry(folder, wanted);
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
export async function tablesIn(root: Place): Promise<string[]> {
  const folders = await Promise.all([root, root.at(logFolder)].map(({ store, path }) => store.folders(path)));
  return [...new Set(folders.flat())].filter((name) => name !== logFolder && !name.startsWith('.')).sort();
}

export async function matchTable(root: Place, table: string): Promise<string> {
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

/** Steps back over deliveries at the end that are still being published, or copied here. */
async function completeEntry(
  folder: TableFolder,
  manifest: Manifest | undefined,
): Promise<Manifest | undefined> {
  if (!manifest?.latest) return manifest;
  const latest = manifest.delivery ? manifest : await readEntry(folder, manifest.latest.entry);
  if (await isComplete(folder, latest)) return manifest;
  const before = latest.entry > 1 ? await readEntry(folder, latest.entry - 1) : undefined;
  return before?.latest && completeEntry(folder, before);
}
