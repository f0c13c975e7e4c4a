// The files of a list of keys. They have `loggedColumns`, with the backlog's `entry` in place of `logged`.
import { randomUUID } from 'node:crypto';
import { mapConcurrently } from '../../core/concurrency.ts';
import type { Job } from '../../core/job.ts';
import type { Engine } from '../../engine/engine.ts';
import { readParquet } from '../../engine/sql.ts';
import { writeParquet } from '../../engine/write-parquet.ts';
import { unlessDamaged } from '../../log/damage.ts';
import type { StorePath } from '../../log/store-path.ts';
import { fetchWorkingFile, workingName } from '../../log/working-files.ts';
import { layersToKeep } from '../layers.ts';
import { keysStem, type KeyFile } from './backlog.ts';

/** A table that is paused or failing gets this many files before they are merged. */
const mostFiles = 16;

export const damagedKeys = "A file of Luge's record of the table's changes is damaged or gone.";

/** A query for their keys. Undefined if one of them is damaged or gone. */
export async function fetchKeys(
  folder: StorePath,
  files: readonly KeyFile[],
  job: Job,
): Promise<string | undefined> {
  const local = await mapConcurrently(files, 4, ({ path }) => fetchWorkingFile(folder.at(path), job)).catch(
    unlessDamaged,
  );
  return local && `SELECT * FROM ${readParquet(local)}`;
}

/** A list's files, with the keys of one more entry. Undefined if one that had to be read is damaged or gone. */
export async function withKeys(
  engine: Engine,
  folder: StorePath,
  files: readonly KeyFile[],
  { entry, query }: { readonly entry: number; readonly query: string },
): Promise<KeyFile[] | undefined> {
  const { job } = engine;
  const sizes = files.map(({ bytes }) => bytes);
  const kept = files.length < mostFiles ? files.length : layersToKeep(sizes.slice(0, -1), sizes.at(-1)!);
  const earlier = kept < files.length ? await fetchKeys(folder, files.slice(kept), job) : '';
  if (earlier === undefined) return undefined;
  const added = `SELECT ${entry}::BIGINT AS entry, writer, net, key FROM (${query})`;
  const [written] = await writeParquet(engine, earlier ? `${earlier} UNION ALL ${added}` : added);
  const { file, bytes } = written!;
  const path = await workingName(keysStem(entry, randomUUID()), file);
  await folder.store.upload(folder.at(path).path, file, { signal: job.signal });
  return [...files.slice(0, kept), { path, entry, bytes }];
}
