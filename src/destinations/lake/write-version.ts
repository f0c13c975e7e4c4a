// The ways to add one version to a lake table.
import { deleteMark, sameType } from '../../core/column.ts';
import { isLugeError } from '../../core/errors.ts';
import { misfitsOf } from '../../core/fallback.ts';
import type { Engine } from '../../engine/engine.ts';
import { materialize } from '../../engine/materialize.ts';
import { castList } from '../../engine/sql.ts';
import type { Manifest } from '../../log/manifest.ts';
import { totals } from '../../log/next-manifest.ts';
import { readEntry } from '../../log/read-log.ts';
import type { VersionDraft } from './commit.ts';
import { fetchFiles, NewFiles, rowsInFiles } from './data-files.ts';
import type { LakeTable } from './lake-table.ts';
import {
  dataFolder,
  versionThatAdded,
  type LakeContent,
  type LakeFile,
  type LakePosition,
  type LakeVersion,
  type RemovedFile,
} from './lake-version.ts';
import { wholeTable, type LakeChange } from './next-change.ts';
import { lakeSchema } from './schema.ts';
import { addRows, mergeRows } from './write-change.ts';

/** What a new version goes on from. */
export interface LakeStart extends Pick<VersionDraft, 'after' | 'before'> {
  readonly next: number;
}

export interface WrittenChange extends VersionDraft {
  /** How many rows were delivered. */
  readonly rows: number;
  readonly warnings: readonly string[];
}

/** Files below this share of `targetFileSize` are joined once there are this many. */
const small = { share: 0.25, count: 16 };

/** Writes the whole table instead where a column must go as text, or a file that it needs is damaged. */
export async function writeChange(
  engine: Engine,
  lake: LakeTable,
  start: LakeStart,
  change: LakeChange & { readonly head: Manifest; readonly backfill?: string },
  asText = stillAsText(lake, start.before, change),
): Promise<WrittenChange> {
  const { after, before, next } = start;
  const { to, head, operation, rows, backfill = before?.backfill } = change;
  const schema = lakeSchema(lake.filter.shape(to.shape).columns, asText, before?.schema);
  const content = lake.content(to, head, schema, backfill);
  const into = new NewFiles(lake.root, next);
  const write = {
    engine,
    root: lake.root,
    into,
    key: content.key,
    schema,
    fileBytes: lake.fileBytes,
    rowBytes: await rowBytesOf(lake, to),
  };
  const draft = { operation, content, into, after, before, warnings: [] };
  try {
    if (operation === 'merge') {
      const changes = await materialize(
        engine,
        `SELECT ${castList([...schema.fields, deleteMark])} FROM (${rows})`,
      );
      const removed = await mergeRows(write, after!.files, changes);
      // An upload that fails must do so here, where its files are taken back.
      await into.uploaded();
      return { ...draft, removed, rows: await engine.count(changes) };
    }
    await addRows(write, rows);
    const removed = operation === 'append' ? [] : (after?.files ?? (await allFiles(lake, next)));
    return { ...draft, removed, rows: totals(await into.uploaded()).rows };
  } catch (error) {
    await into.abandon().catch(() => {});
    const misfits = misfitsOf(error) ?? [];
    if (misfits.length === 0 && !(operation === 'merge' && isLugeError(error, 'delivery-damaged')))
      throw error;
    const whole = { ...change, ...(await wholeTable(engine, lake, to)) };
    const written = await writeChange(engine, lake, start, whole, [
      ...asText,
      ...misfits.map(({ name }) => name),
    ]);
    const { message } = error as Error;
    const warning =
      misfits.length > 0 ? `${message} In the lake it goes as exact text from now on.` : mended(message);
    return { ...written, warnings: [warning, ...written.warnings] };
  }
}

export function mended(fault: string): string {
  return `The table was written anew, as it was damaged: ${fault}`;
}

/** None until there are enough to be worth a version. */
export function filesToJoin({ fileBytes }: LakeTable, { files }: LakeVersion): LakeFile[] {
  const found = files.filter(({ bytes }) => bytes < fileBytes * small.share);
  return found.length >= small.count ? found : [];
}

/** A version with the rows of `after`, in which `removed` are joined. With none it only records `content`. */
export async function restate(
  engine: Engine,
  lake: LakeTable,
  after: LakeVersion,
  content: LakeContent,
  removed: readonly LakeFile[] = [],
): Promise<VersionDraft> {
  const { root, fileBytes } = lake;
  const { key, schema } = content;
  const into = new NewFiles(root, after.version + 1);
  const draft = { content, into, removed, after, before: after.position };
  if (removed.length === 0) return { ...draft, operation: 'note' };
  const { bytes, rows } = totals(removed);
  const joined = rowsInFiles(await fetchFiles(root, removed, engine.job), schema);
  await addRows({ engine, root, into, key, schema, fileBytes, rowBytes: bytes / rows }, joined);
  return { ...draft, operation: 'join' };
}

/** A column goes as text for as long as it keeps its type, or until a backfill. */
function stillAsText(
  { filter }: LakeTable,
  before: LakePosition | undefined,
  { to, backfill }: { to: Manifest; backfill?: string },
): readonly string[] {
  if (!before || backfill !== undefined) return [];
  const now = filter.shape(to.shape).columns;
  return before.columns
    .filter(
      ({ name, type }) =>
        before.schema.asText.includes(name) &&
        now.some((column) => column.name === name && sameType(column.type, type)),
    )
    .map(({ name }) => name);
}

/** As in the share's snapshot. It decides only whether rows need sorting. */
async function rowBytesOf({ source }: LakeTable, to: Manifest): Promise<number> {
  const { delivery } = to.delivery || !to.version ? to : await readEntry(source, to.version.firstEntry);
  return delivery?.rows ? delivery.bytes / delivery.rows : 1;
}

/** Where the log cannot say which files the table has, a reader might still find any that is there. */
async function allFiles({ root }: LakeTable, before: number): Promise<RemovedFile[]> {
  const files = (await root.at(dataFolder).list()).map(({ path, bytes }) => ({
    path: `${dataFolder}/${path}`,
    bytes,
    rows: 0,
  }));
  return files.filter(({ path }) => versionThatAdded(path) < before);
}
