import { deleteMark, type Column } from '../../core/column.ts';
import { both, mapConcurrently } from '../../core/concurrency.ts';
import { methods, fileColumns } from '../../core/method.ts';
import type { Engine } from '../../engine/engine.ts';
import { identifier, nameList, noRows, sameValues, sqlType } from '../../engine/sql.ts';
import { decode, filePathColumn, type LocalFile } from '../formats/decode.ts';
import { entryName } from '../layout.ts';
import type { Manifest, Shape } from '../manifest.ts';
import { readEntries } from '../read-log.ts';
import type { TableFolder } from '../table-folder.ts';
import { fetchChecked } from './checked-file.ts';

/** A query for the table as it stood at an entry, with the columns of that entry's shape. */
export async function stateAt(engine: Engine, folder: TableFolder, manifest: Manifest): Promise<string> {
  return latestState(engine, folder, await deliveriesUpTo(folder, manifest), manifest);
}

/** The entries with a delivery, from the snapshot of this entry's version up to this entry. */
export async function deliveriesUpTo(
  folder: TableFolder,
  { version, latest }: Manifest,
): Promise<Manifest[]> {
  if (!version || !latest) return [];
  const entries = await readEntries(folder, version.firstEntry, latest.entry);
  return entries.filter((entry) => entry.delivery);
}

/**
 * A query for a snapshot with its increments applied. Where there is a key, its last row stands, unless it is a
 * delete.
 */
async function latestState(
  engine: Engine,
  folder: TableFolder,
  deliveries: readonly Manifest[],
  { shape }: Manifest,
): Promise<string> {
  const names = nameList(shape.columns);
  if (deliveries.length === 0) return noRows(shape.columns);
  if (!methods[shape.method].keyed || deliveries.length === 1) {
    return `SELECT ${names} FROM (${await rowsOf(engine, folder, deliveries, shape.columns)})`;
  }
  // The snapshot is fetched and checked while the increments are.
  const [snapshot, changes] = await both(
    rowsOf(engine, folder, deliveries.slice(0, 1), shape.columns),
    rowsOf(engine, folder, deliveries.slice(1), fileColumns(shape)),
  );
  // Only the increments' keys are held in memory, and all rows stream past them.
  return `
    SELECT ${names} FROM (${snapshot}) AS snapshot ANTI JOIN (${changes}) AS changed ON ${sameValues('snapshot', 'changed', shape.key)}
    UNION ALL
    SELECT ${names} FROM (${lastOfEachKey(changes, deliveries.length - 1, shape)}) WHERE NOT ${identifier(deleteMark.name)}`;
}

/** A query for what increments add up to, with the `fileColumns` of `shape`: where there is a key, its last row. */
export async function changedRows(
  engine: Engine,
  folder: TableFolder,
  increments: readonly Manifest[],
  shape: Shape,
): Promise<string> {
  const columns = fileColumns(shape);
  const rows = await rowsOf(engine, folder, increments, columns);
  return `SELECT ${nameList(columns)} FROM (${lastOfEachKey(rows, increments.length, shape)})`;
}

/** Keeps each key's row from its last file. Ranking whole rows would hold them all in memory, however large. */
function lastOfEachKey(rows: string, increments: number, { method, key }: Shape): string {
  if (!methods[method].keyed || increments === 1) return rows;
  const last = `SELECT ${key.map(identifier).join(', ')}, max(${filePathColumn}) AS ${filePathColumn} FROM (${rows}) GROUP BY ALL`;
  return `SELECT * FROM (${rows}) AS changed SEMI JOIN (${last}) AS last ON ${sameValues('changed', 'last', [...key, filePathColumn])}`;
}

/** The deliveries' rows under `columns`, matched by name. `filePathColumn` sorts in delivery order. */
export async function rowsOf(
  engine: Engine,
  folder: TableFolder,
  deliveries: readonly Manifest[],
  columns: readonly Column[],
): Promise<string> {
  const bySchema = new Map(deliveries.map(({ shape }) => [shape.schemaNumber, shape]));
  const queries = await mapConcurrently([...bySchema.values()], 1, async (shape) => {
    const alike = deliveries.filter((delivery) => delivery.shape.schemaNumber === shape.schemaNumber);
    const present = new Set(fileColumns(shape).map(({ name }) => name));
    const values = columns.map(
      ({ name, type }) =>
        `${present.has(name) ? identifier(name) : 'NULL'}::${sqlType(type)} AS ${identifier(name)}`,
    );
    const rows = decode(await fetchFiles(engine, folder, alike), fileColumns(shape), shape.format);
    return `SELECT ${values.join(', ')}, ${filePathColumn} FROM (${rows})`;
  });
  return queries.join(' UNION ALL ');
}

function fetchFiles(
  { job }: Engine,
  folder: TableFolder,
  deliveries: readonly Manifest[],
): Promise<LocalFile[]> {
  const files = deliveries.flatMap(
    ({ entry, delivery }) =>
      delivery?.files.map((file) => ({
        ...file,
        entry,
        place: folder.files.at(delivery.folder, file.name),
      })) ?? [],
  );
  return mapConcurrently(files, 8, async (stored) => ({
    file: await fetchChecked(stored.place, stored, job, entryName(stored.entry)),
    longestRow: stored.longestRow,
  }));
}
