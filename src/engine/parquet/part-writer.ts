import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import type { WrittenFile } from '../write-parquet.ts';
import type { RowGroup } from './row-group.ts';
import { writeFiles, type FileOptions } from './write-files.ts';

/** Takes row groups from any number of writers, no faster than its `files` are pulled. */
export class PartWriter {
  private readonly groups = new PassThrough({ objectMode: true, highWaterMark: 1 })
    .setMaxListeners(0)
    .on('error', () => {});
  readonly files: AsyncGenerator<WrittenFile>;

  constructor(
    options: FileOptions,
    private readonly signal: AbortSignal,
  ) {
    this.files = writeFiles(this.groups, options);
  }

  async write(group: RowGroup): Promise<void> {
    const { groups, signal } = this;
    if (!groups.write(group)) await once(groups, 'drain', { signal }).catch(() => signal.throwIfAborted());
  }

  /** With an error, `files` throws it. */
  end(error?: Error): void {
    if (error) this.groups.destroy(error);
    else this.groups.end();
  }

  /** Pulls every file, for a caller that has room for them all. */
  async allFiles(): Promise<WrittenFile[]> {
    const files = [];
    for await (const file of this.files) files.push(file);
    return files;
  }
}
