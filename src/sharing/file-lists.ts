import { LRUCache } from 'lru-cache';
import { readVersion } from '../destinations/lake/delta/versions.ts';
import type { LakeCommit, LakeFile } from '../destinations/lake/lake-version.ts';
import { withJob } from '../engine/scratch.ts';
import type { StorePath } from '../log/store-path.ts';
import { byPath } from '../stores/safe-path.ts';
import { Semaphore } from '../system/semaphore.ts';

/** What a recipient may know of a file. */
export type ServedFile = Pick<LakeFile, 'path' | 'bytes' | 'rows' | 'stats'>;

const keptCharacters = 64_000_000;

/** The files of the versions that were last asked for. A version never changes, and to read one may start DuckDB. */
export class FileLists {
  private readonly readers = new Semaphore(4, {
    waiting: 'waiting to read the log',
    working: 'reading the log',
  });

  private readonly lists = new LRUCache<string, ServedFile[], { root: StorePath; commit: LakeCommit }>({
    max: 5000,
    maxSize: keptCharacters,
    sizeCalculation: (files) => files.reduce((sum, { path, stats }) => sum + path.length + stats.length, 1),
    ignoreFetchAbort: true,
    fetchMethod: async (_key, _old, { context: { root, commit } }) => {
      const { files } = await this.readers.use(undefined, () =>
        withJob({}, (job) => readVersion(root, commit, job)),
      );
      // Pages may come from different servers, so the order must not depend on how the log was read.
      return files.map(({ path, bytes, rows, stats }) => ({ path, bytes, rows, stats })).sort(byPath);
    },
  });

  of(root: StorePath, commit: LakeCommit): Promise<ServedFile[]> {
    return this.lists.forceFetch(`${commit.position.files} ${root.url}`, { context: { root, commit } });
  }
}
