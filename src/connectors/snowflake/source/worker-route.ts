import { rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Column } from '../../../core/column.ts';
import { mapConcurrently } from '../../../core/concurrency.ts';
import { LugeError } from '../../../core/errors.ts';
import type { Job } from '../../../core/job.ts';
import { Engine } from '../../../engine/engine.ts';
import { firstMistyped } from '../../../engine/first-mistyped.ts';
import { readParquet } from '../../../engine/sql.ts';
import type { WrittenFile } from '../../../engine/write-parquet.ts';
import { dealRanges, type RangeReader } from '../../ranges.ts';
import type { ExtractRequest } from '../../source.ts';
import type { Session } from '../session.ts';
import { TransitStage } from '../transit-stage.ts';
import { retype } from './retype.ts';
import { hashField, type Contents } from './row-hashes.ts';
import { mappingOf } from './unload-mappings.ts';
import { baseName, byName, homeOf, unloadStatement } from './unload.ts';
import type { PartGroup, Route, Unload, UnloadedFile } from './unload.ts';

/** The SDK holds each whole file in memory while it downloads it. */
const largestDownload = 64 * 2 ** 20;
const parallelDownloads = 2;

/** What another worker downloads. */
export type LentFiles = { readonly folder: string; readonly files: readonly UnloadedFile[] };

/** Unloads to an internal stage and downloads the files, one part's worth ahead of the reader. */
export class WorkerRoute implements Route {
  readonly stage: TransitStage;

  constructor(
    session: Session,
    private readonly request: Pick<ExtractRequest, 'plan' | 'partBytes' | 'portable'>,
    private readonly columns: readonly Column[],
    private readonly job: Job,
    private readonly contents: Contents = 'rows',
    private readonly readers: readonly RangeReader[] = [],
  ) {
    this.stage = new TransitStage(session, homeOf(request.plan));
  }

  statement(folder: string, query: string): string {
    return unloadStatement(
      this.stage.location(folder),
      query,
      Math.min(this.request.partBytes, largestDownload),
    );
  }

  async list(folder: string): Promise<UnloadedFile[]> {
    const listed = await this.stage.list(folder);
    return byName(listed.map(({ name = '', size }) => ({ name: baseName(name), bytes: Number(size) })));
  }

  /** By listing, as a query's result lasts only a day. The count shows that the list is the unload's own. */
  async recall({ folder, files }: Unload): Promise<UnloadedFile[] | undefined> {
    const listed = await this.list(folder);
    return listed.length === files ? listed : undefined;
  }

  async *deliver(folder: string, files: readonly UnloadedFile[]): AsyncIterable<PartGroup> {
    const groups = groupBySize(files, this.request.partBytes);
    const ended = new AbortController();
    const lent = groups.map((files): LentFiles => ({ folder, files }));
    const dealt = dealRanges(lent, this.readers, AbortSignal.any([this.job.signal, ended.signal]));
    const own = groups.filter((_, index) => !dealt[index]).values();
    const downloadNext = (): Promise<string[]> => {
      const downloading = this.download(folder, own.next().value ?? []);
      // Its failure is seen when its turn comes.
      downloading.catch(() => {});
      return downloading;
    };
    let next = downloadNext();
    try {
      for (const [index, group] of groups.entries()) {
        const part = await dealt[index];
        if (part) {
          yield { parts: [part], files: group.length };
          continue;
        }
        const local = await (dealt[index] ? this.download(folder, group) : next);
        if (!dealt[index]) next = downloadNext();
        const parts = await Engine.use(this.job, (engine) => this.finish(engine, group, local));
        yield { parts, files: group.length };
      }
    } finally {
      ended.abort();
      await Promise.allSettled([next]);
    }
  }

  release(folder: string): Promise<void> {
    return this.stage.remove(folder);
  }

  private download(folder: string, files: readonly UnloadedFile[]): Promise<string[]> {
    return mapConcurrently(files, parallelDownloads, async ({ name }) => {
      await this.stage.get(folder, name, this.job.scratch);
      return join(this.job.scratch, name);
    });
  }

  private async finish(
    engine: Engine,
    group: readonly UnloadedFile[],
    local: readonly string[],
  ): Promise<PartGroup['parts']> {
    const downloaded: WrittenFile[] = [];
    for (const [index, file] of local.entries()) {
      const rows = await engine.count(`FROM ${readParquet([file])}`);
      const { name, rows: reported = rows } = group[index]!;
      if (rows !== reported) {
        const message = `Snowflake reported ${reported} rows in ${name}, but it holds ${rows}.`;
        throw new LugeError(
          'unsupported',
          message,
          'Sync again. If it keeps happening, report it with this message.',
        );
      }
      downloaded.push({ file, rows, bytes: (await stat(file)).size });
    }
    const { contents, request } = this;
    if (contents === 'rows' && (await this.areParts(engine, downloaded))) return partsOf('local', downloaded);
    const rows = contents === 'hashes' ? [] : await retype(engine, local, this.columns, request);
    const hashes =
      contents === 'rows' ? [] : await retype(engine, local, [...request.plan.key, hashField], request);
    await Promise.all(local.map((file) => rm(file)));
    return [...partsOf('local', rows), ...partsOf('hashes', hashes)];
  }

  /** Each of a warehouse's threads writes its own files, so a small unload is many tiny ones. */
  private async areParts(engine: Engine, files: readonly WrittenFile[]): Promise<boolean> {
    if (files.length > 5 || this.columns.some((column) => mappingOf(column).restore)) return false;
    for (const { file } of files) if (await firstMistyped(engine, file, this.columns)) return false;
    return true;
  }
}

function partsOf(kind: 'local' | 'hashes', files: readonly WrittenFile[]): PartGroup['parts'] {
  return files.map((file) => ({ kind, ...file }));
}

function groupBySize(files: readonly UnloadedFile[], bytes: number): UnloadedFile[][] {
  const groups: UnloadedFile[][] = [];
  let room = -1;
  for (const file of files) {
    if (file.bytes > room) {
      groups.push([]);
      room = bytes;
    }
    groups.at(-1)?.push(file);
    room -= file.bytes;
  }
  return groups;
}
