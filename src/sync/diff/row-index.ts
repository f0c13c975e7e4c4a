// The state of a `diff` table. Hashes are DuckDB queries of the key's columns and `hashColumn`.
import type { HashesPart, ReadPlan } from '../../connectors/source.ts';
import { hashColumn } from '../../core/column.ts';
import { mapConcurrently } from '../../core/concurrency.ts';
import type { Engine } from '../../engine/engine.ts';
import { rowHash, withExactNumerics } from '../../engine/row-hash.ts';
import { castList, nameList, noRows, readParquet } from '../../engine/sql.ts';
import type { Attempt } from '../../log/attempt.ts';
import type { RowIndex } from '../../log/manifest.ts';
import { digest } from '../../system/digest.ts';
import { matching } from '../difference.ts';
import { fetchHashFiles, saveHashes } from '../hash-files.ts';
import { layersToKeep } from '../layers.ts';

export interface LoadedIndex extends RowIndex {
  /** The hashes of each layer. */
  readonly queries: readonly string[];
}

/** The hashes in these local files. */
export function hashesIn({ key }: ReadPlan, files: readonly string[]): string {
  if (files.length === 0) return `SELECT *, NULL AS ${hashColumn} FROM (${noRows(key)})`;
  return `SELECT ${castList(key)}, ${hashColumn} FROM ${readParquet(files)}`;
}

/** For a source that gives none. With 64 bits, one change in 10^19 goes unnoticed. */
export function hashRows({ key, table }: ReadPlan, rows: string): string {
  const hash = `('0x' || left(${rowHash(withExactNumerics(table.columns))}, 16))::UBIGINT`;
  return `SELECT ${nameList(key)}, ${hash} AS ${hashColumn} FROM (${rows})`;
}

/** `hashing` is the extraction's. */
export function hashingOf({ table }: ReadPlan, hashing: string | undefined): string {
  return digest([hashing, table.columns]);
}

export function newIndex(hashing: string, files: readonly string[], rows: number): RowIndex {
  return { hashing, rows, layers: rows > 0 ? [{ files, rows }] : [] };
}

/** Stages a source's own files of hashes as they are. */
export function stageHashes(attempt: Attempt, parts: readonly HashesPart[]): Promise<string[]> {
  return mapConcurrently(parts, 4, ({ file, checksum }) => attempt.stageWindow(file, checksum));
}

/** Undefined if one of its files is damaged or gone. */
export async function loadIndex(
  engine: Engine,
  attempt: Attempt,
  plan: ReadPlan,
  index: RowIndex,
): Promise<LoadedIndex | undefined> {
  const layers = await mapConcurrently(index.layers, 4, ({ files }) =>
    fetchHashFiles(engine, attempt, files),
  );
  if (layers.includes(undefined)) return undefined;
  return { ...index, queries: layers.map((files) => hashesIn(plan, files!)) };
}

/** The hash of each row that the source had. */
export function indexedHashes(plan: ReadPlan, { queries }: LoadedIndex): string {
  return `SELECT * FROM (${merged(plan, queries)}) WHERE ${hashColumn} IS NOT NULL`;
}

/** Stages `changes`, in which a NULL hash is a delete, as a new layer, or merged with the last few small ones. */
export async function withChanges(
  engine: Engine,
  attempt: Attempt,
  plan: ReadPlan,
  { queries, ...index }: LoadedIndex,
  changes: { readonly query: string; readonly count: number; readonly tableRows: number },
): Promise<RowIndex> {
  if (changes.count === 0) return index;
  const kept = layersToKeep(
    index.layers.map(({ rows }) => rows),
    changes.count,
  );
  const joined = merged(plan, [...queries.slice(kept), changes.query]);
  const files = await saveHashes(
    engine,
    attempt,
    kept > 0 ? joined : `SELECT * FROM (${joined}) WHERE ${hashColumn} IS NOT NULL`,
  );
  const most = index.layers.slice(kept).reduce((sum, { rows }) => sum + rows, changes.count);
  const layer = { files, rows: kept > 0 ? most : changes.tableRows };
  return {
    ...index,
    rows: changes.tableRows,
    layers: [...index.layers.slice(0, kept), ...(files.length > 0 ? [layer] : [])],
  };
}

/** Each key's hash from the last layer that has it. Only the later, small layers are held in memory. */
function merged(plan: ReadPlan, [first = hashesIn(plan, []), ...later]: readonly string[]): string {
  if (later.length === 0) return first;
  const all = later
    .map((layer, index) => `SELECT *, ${index} AS _luge_layer FROM (${layer})`)
    .join(' UNION ALL ');
  const latest = `SELECT ${nameList(plan.key)}, arg_max_null(${hashColumn}, _luge_layer) AS ${hashColumn} FROM (${all}) GROUP BY ALL`;
  return `${matching(
    first,
    'ANTI',
    all,
    plan.key.map(({ name }) => name),
  )} UNION ALL ${latest}`;
}
