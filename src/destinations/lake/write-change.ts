// Turns a change into files to add and files to remove.
import { deleteMark } from '../../core/column.ts';
import type { Engine } from '../../engine/engine.ts';
import { materialize } from '../../engine/materialize.ts';
import { castList, identifier, literal, nameList, sqlType } from '../../engine/sql.ts';
import { filePathColumn } from '../../log/formats/decode.ts';
import type { StorePath } from '../../log/store-path.ts';
import { matching } from '../../sync/difference.ts';
import { columnsInFiles, fetchFiles, rowsInFiles, type NewFiles } from './data-files.ts';
import { groupedByKey } from './group-by-key.ts';
import type { LakeContent, LakeFile } from './lake-version.ts';
import type { LakeField } from './schema.ts';

export interface LakeWrite extends Pick<LakeContent, 'key' | 'schema'> {
  readonly engine: Engine;
  readonly root: StorePath;
  readonly into: NewFiles;
  /** `targetFileSize`, and about how many bytes a row takes. */
  readonly fileBytes: number;
  readonly rowBytes: number;
}

/** Writes rows to new files, and rewrites none. */
export async function addRows(
  { engine, into, key, schema, fileBytes, rowBytes }: LakeWrite,
  rows: string,
): Promise<void> {
  const typed = `SELECT ${castList(schema.fields)} FROM (${rows})`;
  await into.write(engine, await groupedByKey(engine, typed, key, fileBytes / rowBytes), schema, fileBytes);
}

/**
 * Rewrites the files that hold one of the changed keys, and gives those. Rows with new keys get files of their own.
 * `changes` has the schema's types and the delete mark, and is read many times.
 */
export async function mergeRows(
  write: LakeWrite,
  files: readonly LakeFile[],
  changes: string,
): Promise<LakeFile[]> {
  const { engine, root, into, key, schema, fileBytes } = write;
  const written = `SELECT ${nameList(schema.fields)} FROM (${changes}) WHERE NOT ${identifier(deleteMark.name)}`;
  const keyFields = schema.fields.filter(({ name }) => key.includes(name));
  const candidates = await filesInRange(engine, files, keyFields, changes);
  if (candidates.length === 0) return addRows(write, written).then(() => []);

  const fetched = await fetchFiles(root, candidates, engine.job);
  const found = await materialize(engine, matching(columnsInFiles(fetched, keyFields), 'SEMI', changes, key));
  const holders = await engine.all<{ file: string }>(
    `SELECT DISTINCT ${filePathColumn} AS file FROM (${found})`,
  );
  for (const { file } of holders) {
    const own = `SELECT * FROM (${found}) WHERE ${filePathColumn} = ${literal(file)}`;
    const kept = matching(rowsInFiles([file], schema), 'ANTI', own, key);
    // It stays one file, unless its rows have grown much.
    await into.write(
      engine,
      `${kept} UNION ALL ${matching(written, 'SEMI', own, key)}`,
      schema,
      2 * fileBytes,
    );
  }
  const fresh = matching(written, 'ANTI', found, key);
  if ((await engine.count(fresh)) > 0) await addRows(write, fresh);
  const rewritten = new Set(holders.map(({ file }) => file));
  return candidates.filter((_, index) => rewritten.has(fetched[index]!));
}

/** The files whose bounds do not rule out all of these keys. */
async function filesInRange(
  engine: Engine,
  files: readonly LakeFile[],
  key: readonly LakeField[],
  keys: string,
): Promise<LakeFile[]> {
  const nulls = await engine.all<Record<string, boolean | null>>(
    `SELECT ${key.map(({ id, name }) => `bool_or(${identifier(name)} IS NULL) AS "${id}"`).join(', ')} FROM (${keys})`,
  );
  const [hasNull = {}] = nulls;
  if (Object.values(hasNull).includes(null)) return [];
  // A float that is NaN lies in no range, and a file with one has no bounds.
  const tested = key.filter(({ id, children }) => !children && !hasNull[id]);
  const bounded = files.filter(({ bounds }) => tested.every(({ id }) => bounds[id]?.min !== undefined));
  if (tested.length === 0 || bounded.length === 0) return [...files];
  const ranges = bounded.map(({ bounds }, index) => {
    const values = tested.flatMap(({ id, type }) =>
      [bounds[id]!.min!, bounds[id]!.max!].map((text) => `${textOf(text)}::${sqlType(type)}`),
    );
    return `(${[index, ...values].join(', ')})`;
  });
  const names = tested.flatMap(({ id }) => [`low_${id}`, `high_${id}`]);
  const within = tested.map(
    ({ id, name }) => `changed.${identifier(name)} BETWEEN ranges.low_${id} AND ranges.high_${id}`,
  );
  const hits = await engine.all<{ number: number }>(
    `SELECT DISTINCT ranges.number FROM (VALUES ${ranges.join(', ')}) AS ranges (number, ${names.join(', ')}) JOIN (${keys}) AS changed ON ${within.join(' AND ')}`,
  );
  const missed = new Set(bounded);
  for (const { number } of hits) missed.delete(bounded[number]!);
  return files.filter((file) => !missed.has(file));
}

/** Text may hold a NUL, which would end the statement. */
function textOf(text: string): string {
  return `(${text.split('\0').map(literal).join(' || chr(0) || ')})`;
}
