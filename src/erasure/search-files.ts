// Looks for an erasure's rows in all that a folder or a lake has kept.
import { rm } from 'node:fs/promises';
import type { Field } from '../core/column.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import type { Job } from '../core/job.ts';
import { columnsNamed } from '../destinations/database/schema/main-table.ts';
import { dataFolder } from '../destinations/lake/lake-version.ts';
import { Engine } from '../engine/engine.ts';
import { exactColumns } from '../engine/exact-columns.ts';
import { withJob } from '../engine/scratch.ts';
import { readParquet } from '../engine/sql.ts';
import { unlessDamaged } from '../log/damage.ts';
import { logStart } from '../log/entry-problem.ts';
import { versionFolder, versionOf } from '../log/layout.ts';
import type { Manifest } from '../log/manifest.ts';
import { findEntry } from '../log/read-log.ts';
import { deliveriesUpTo, rowsOf } from '../log/read/delivered-rows.ts';
import { firstFilled, type StorePath } from '../log/store-path.ts';
import type { TableFolder } from '../log/table-folder.ts';
import { isAmong, tellsAll, type ValueSet } from './value-set.ts';

/** Every row in some files, with the replaced ones and the marks of deletes. */
export interface FileRows {
  readonly engine: Engine;
  readonly rows: string;
  readonly columns: readonly Field[];
}

/** How many of the rows are there. Undefined where some files could not be searched, which may then have any. */
export type RowCount = number | undefined;

export async function countIn(
  { engine, rows, columns }: FileRows,
  sets: readonly ValueSet[],
): Promise<RowCount> {
  const condition = isAmong(sets, columns);
  if (condition === undefined || !tellsAll(sets, columns)) return undefined;
  return engine.count(`SELECT 1 FROM (${rows}) WHERE ${condition}`);
}

export function sumOf(counts: readonly RowCount[]): RowCount {
  return counts.reduce(
    (sum, count) => (sum === undefined || count === undefined ? undefined : sum + count),
    0,
  );
}

/** The versions that have files, whoever wrote them. */
export async function versionsIn({ files }: TableFolder): Promise<number[]> {
  const listed = (await files.store.folders(files.path)).flatMap((name) => versionOf(name) ?? []);
  const filled = await mapConcurrently(listed, 8, async (version) =>
    (await firstFilled([files.at(versionFolder(version))])) ? version : [],
  );
  return filled.flat().sort((a, b) => b - a);
}

/**
 * Gives `search` each version's files, the newest first, and its answers by version. Only one is in scratch at a time.
 * A version that is damaged, or that the log does not know, has the answer undefined.
 */
export async function searchVersions(
  folder: TableFolder,
  head: Manifest | undefined,
  job: Job,
  search: (files: FileRows) => Promise<RowCount>,
): Promise<Map<number, RowCount>> {
  const counts = new Map<number, RowCount>();
  let last = head;
  for (const version of await versionsIn(folder)) {
    job.report({ step: `searching version ${version}` });
    while (last?.version && last.version.number > version) last = await entryBefore(folder, last, head!);
    const known = last?.version?.number === version ? last : undefined;
    counts.set(version, known && (await searchVersion(folder, known, job, search).catch(unlessDamaged)));
  }
  return counts;
}

export async function countInFolder(
  folder: TableFolder,
  head: Manifest | undefined,
  sets: readonly ValueSet[],
  job: Job,
): Promise<RowCount> {
  return sumOf([...(await searchVersions(folder, head, job, (files) => countIn(files, sets))).values()]);
}

/** Searches every data file, also those that no version names. `shared` are the table's columns in the share's folder. */
export function countInLake(
  root: StorePath,
  shared: readonly Field[],
  sets: readonly ValueSet[],
  job: Job,
): Promise<RowCount> {
  const data = root.at(dataFolder);
  // A lake holds a number of any size as text, in which 1.50 is not 1.5.
  const asShared = (stored: Field): Field => {
    const [own] = columnsNamed(shared, [stored.name]);
    return stored.type.kind === 'text' && own?.type.kind === 'numeric' ? own : stored;
  };
  return Engine.use(job, async (engine) =>
    sumOf(
      await mapConcurrently(await data.list(), 1, async ({ path }) => {
        const file = await data.at(path).download(job);
        const rows = `SELECT * FROM ${readParquet([file])}`;
        const columns = (await exactColumns(engine, rows).catch(() => undefined))?.map(asShared);
        const count = columns && (await countIn({ engine, rows, columns }, sets));
        await rm(file);
        return count;
      }),
    ),
  );
}

/** The last entry of the version before that of `entry`. */
async function entryBefore(
  folder: TableFolder,
  entry: Manifest,
  head: Manifest,
): Promise<Manifest | undefined> {
  const number = entry.version!.firstEntry - 1;
  return number < logStart(head) ? undefined : findEntry(folder, number).catch(unlessDamaged);
}

function searchVersion(
  folder: TableFolder,
  last: Manifest,
  job: Job,
  search: (files: FileRows) => Promise<RowCount>,
): Promise<RowCount> {
  return withJob({ ...job, parent: job.scratch }, (own) =>
    Engine.use(own, async (engine) => {
      const deliveries = await deliveriesUpTo(folder, last);
      const shapes = new Map(deliveries.map(({ shape }) => [shape.schemaNumber, shape]));
      const counts = await mapConcurrently([...shapes.values()], 1, async ({ schemaNumber, columns }) => {
        const alike = deliveries.filter(({ shape }) => shape.schemaNumber === schemaNumber);
        return search({ engine, rows: await rowsOf(engine, folder, alike, columns), columns });
      });
      return sumOf(counts);
    }),
  );
}
