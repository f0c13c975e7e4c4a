// A lake table's Parquet files. Until a commit names them, no reader of either format looks at them.
import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { both, mapConcurrently } from '../../core/concurrency.ts';
import { MisfitError } from '../../core/fallback.ts';
import type { Job } from '../../core/job.ts';
import type { Engine } from '../../engine/engine.ts';
import { castList, nameList, noRows, readParquet } from '../../engine/sql.ts';
import { writeParquetWith } from '../../engine/write-parquet.ts';
import { filePathColumn } from '../../log/formats/decode.ts';
import { fetchChecked } from '../../log/read/checked-file.ts';
import type { StorePath } from '../../log/store-path.ts';
import { sha256 } from '../../stores/hash-file.ts';
import { boundsOf, withOddTimes } from './bounds.ts';
import { deltaStats } from './delta/stats.ts';
import { addedFolder, type LakeFile } from './lake-version.ts';
import { withAllBounds } from './missing-statistics.ts';
import { fieldIds, type LakeSchema } from './schema.ts';

/** Gives their local paths. Throws `delivery-damaged` for one that is not as it was written. */
export function fetchFiles(root: StorePath, files: readonly LakeFile[], job: Job): Promise<string[]> {
  return mapConcurrently(files, 8, (file) => fetchChecked(root.at(file.path), file, job));
}

/** A query for the rows of fetched files. A column that was added after one was written is NULL there. */
export function rowsInFiles(files: readonly string[], { fields }: LakeSchema): string {
  if (files.length === 0) return noRows(fields);
  return `SELECT ${nameList(fields)} FROM (FROM ${readParquet(files, 'union_by_name = true')} UNION ALL BY NAME ${noRows(fields)})`;
}

/** A query for some columns that all of the files have, with the `filePathColumn` of each row. */
export function columnsInFiles(files: readonly string[], columns: readonly { name: string }[]): string {
  return `SELECT ${nameList(columns)}, ${filePathColumn} FROM ${readParquet(files, 'union_by_name = true', `filename = '${filePathColumn}'`)}`;
}

/** The new files of one try at one version. They are uploaded while the next are written. */
export class NewFiles {
  readonly attempt = randomUUID();
  private readonly paths: string[] = [];
  private readonly uploads: Promise<LakeFile[]>[] = [];

  constructor(
    private readonly root: StorePath,
    readonly version: number,
  ) {}

  /** Throws a `MisfitError` that names the columns which must go as text. */
  async write(engine: Engine, rows: string, { fields }: LakeSchema, fileBytes: number): Promise<void> {
    const query = `SELECT ${castList(fields)} FROM (${rows})`;
    const parts = await writeParquetWith(engine, query, fileBytes, [`FIELD_IDS ${fieldIds(fields)}`]);
    const filled = parts.filter((file) => file.rows > 0);
    const written = await mapConcurrently(filled, 1, (file) => withAllBounds(engine, file, fields));
    const odd = new Set(written.flatMap(({ statistics }) => withOddTimes(fields, statistics)));
    if (odd.size > 0) {
      const holds = 'a date or time that is infinite, or outside the years 1 to 9999';
      throw new MisfitError(
        [...odd].map((name) => ({ name, holds, fallback: 'text' })),
        'Try again.',
      );
    }
    await this.uploads.at(-1);
    const upload = mapConcurrently(written, 4, async ({ file, rows: count, bytes, statistics }) => {
      const path = this.nextPath();
      const { store, path: target } = this.root.at(path);
      const [checksum] = await both(sha256(file), store.upload(target, file, { signal: engine.job.signal }));
      await rm(file);
      const bounds = boundsOf(fields, statistics);
      return { path, bytes, rows: count, checksum, bounds, stats: deltaStats(fields, count, bounds) };
    });
    upload.catch(() => {});
    this.uploads.push(upload);
  }

  async uploaded(): Promise<LakeFile[]> {
    return (await Promise.all(this.uploads)).flat();
  }

  /** Only for files that no commit can name. */
  async abandon(): Promise<void> {
    await Promise.allSettled(this.uploads.splice(0));
    await this.root.store.delete(this.paths.splice(0).map((path) => this.root.at(path).path));
  }

  /** A path of this attempt's own. */
  nextPath(): string {
    const path = `${addedFolder(this.version)}/${this.attempt}-${this.paths.length}.parquet`;
    this.paths.push(path);
    return path;
  }
}
