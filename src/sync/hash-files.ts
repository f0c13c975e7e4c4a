// Working files of row hashes, which one sync leaves for the next.
import type { Field } from '../core/column.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { LugeError } from '../core/errors.ts';
import { haveSameRows } from '../engine/content-digest.ts';
import type { Engine } from '../engine/engine.ts';
import { readParquet } from '../engine/sql.ts';
import { writeParquet } from '../engine/write-parquet.ts';
import type { Attempt } from '../log/attempt.ts';
import { unlessDamaged } from '../log/damage.ts';
import { findEntry } from '../log/read-log.ts';
import { fetchWorkingFile } from '../log/working-files.ts';

export interface HashFiles {
  /** From the table's folder under `_luge/`. */
  readonly paths: readonly string[];
  /** Has `_luge_hash` and `_luge_count`, and in a window also `_luge_key`. A hash may have several rows. */
  readonly query: string;
}

const countedHashes: readonly Field[] = [
  { name: '_luge_hash', type: { kind: 'text' } },
  { name: '_luge_count', type: { kind: 'integer', bits: 64 } },
];

export const noHashes = `SELECT '' AS _luge_hash, '' AS _luge_key, 0 AS _luge_count WHERE false`;

/** Undefined if one of them is damaged or gone. */
export async function loadHashes(
  engine: Engine,
  attempt: Attempt,
  paths: readonly string[] = [],
): Promise<HashFiles | undefined> {
  if (paths.length === 0) return { paths, query: noHashes };
  const files = await fetchHashFiles(engine, attempt, paths);
  return files && { paths, query: `SELECT * FROM ${readParquet(files)}` };
}

/** Gives their local paths. Undefined if one of them is damaged or gone. */
export async function fetchHashFiles(
  { job }: Engine,
  { folder, entry }: Attempt,
  paths: readonly string[],
): Promise<string[] | undefined> {
  const files = await mapConcurrently(paths, 4, (path) => fetchWorkingFile(folder.log.at(path), job)).catch(
    unlessDamaged,
  );
  if (files) return files;
  if (!(await findEntry(folder, entry))) return undefined;
  throw new LugeError('unavailable', 'Another sync of the table got ahead of this one.', 'Try again.');
}

/** Stages a query's rows and gives their paths, or those of `before` if it holds the same. */
export async function saveHashes(
  engine: Engine,
  attempt: Attempt,
  query: string,
  before?: HashFiles,
): Promise<readonly string[]> {
  const files = (await writeParquet(engine, query)).filter(({ rows }) => rows > 0).map(({ file }) => file);
  if (files.length === 0) return [];
  const now = `SELECT * FROM ${readParquet(files)}`;
  if (before?.paths.length && (await sameCounts(engine, now, before.query))) return before.paths;
  return Promise.all(files.map((file) => attempt.stageWindow(file)));
}

/** Whether two queries have the same hashes and counts. It compares digests, as a join could run out of memory. */
export function sameCounts(engine: Engine, a: string, b: string): Promise<boolean> {
  return haveSameRows(engine, [a, b], countedHashes);
}
