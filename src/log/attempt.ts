import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { mapConcurrently } from '../core/concurrency.ts';
import { LugeError, toFailure, type ErrorCode } from '../core/errors.ts';
import type { Job } from '../core/job.ts';
import type { WrittenFile } from '../engine/write-parquet.ts';
import { sha256 } from '../stores/hash-file.ts';
import { requirePutIfAbsent } from '../stores/require-put-if-absent.ts';
import { damageFrom, unlessDamaged } from './damage.ts';
import { entryName, joinPath } from './layout.ts';
import type { Manifest, StagedFile } from './manifest.ts';
import { nextManifest, type EntryDraft } from './next-manifest.ts';
import { finishPublishing, publish, deleteLeftovers } from './publish.ts';
import { entryPlace, findEntry, readEntry } from './read-log.ts';
import { checkStored, copyChecked } from './read/checked-file.ts';
import type { StorePath } from './store-path.ts';
import type { TableFolder } from './table-folder.ts';
import { workingName } from './working-files.ts';

/** A smaller file is fetched in about the time that asking the store for its checksum takes. */
const largeBytes = 2 ** 20;

/** How a file that goes while it is being read shows. */
const lostFileCodes: readonly ErrorCode[] = ['delivery-damaged', 'query-failed', 'unexpected'];

/** One try at adding the entry after `last`. Any number may run at once, and one at most commits. */
export class Attempt {
  readonly id: string;
  readonly entry: number;
  private files = 0;
  /** Whether anyone else may come to rely on this attempt's staging: through a checkpoint, or a commit. */
  private exposed = false;

  constructor(
    readonly folder: TableFolder,
    readonly last: Manifest | undefined,
    private readonly job: Job,
    /** On a worker that only stages a range: what `lend` gave. Its files then count as that attempt's own. */
    lentBy?: string,
  ) {
    this.id = joinPath(lentBy ?? '', randomUUID());
    this.entry = (last?.entry ?? 0) + 1;
  }

  get staging(): StorePath {
    return this.folder.log.at(this.own('staging'));
  }

  /** Moves a local file to staging. It gets no extension there, so that no reader's glob finds it. */
  async stage({ file, ...facts }: WrittenFile): Promise<StagedFile> {
    const staged = this.own('staging', String(this.files++));
    const [checksum] = await Promise.all([facts.checksum ?? sha256(file), this.upload(file, staged)]);
    await rm(file);
    const { rows, bytes, longestRow } = facts;
    const { store, path } = this.folder.log.at(staged);
    const storeChecksum = !store.isLocal && bytes >= largeBytes ? await store.checksum(path) : undefined;
    return { staged, rows, bytes, longestRow, checksum, storeChecksum };
  }

  /** Lets another worker stage files within this attempt. */
  lend(): string {
    this.files++;
    return this.id;
  }

  /** Whether files that another worker has staged are here. They are not if its connection leads to another store. */
  async holds(files: readonly StagedFile[]): Promise<boolean> {
    const sizes = new Map(
      (await this.staging.list()).map(({ path, bytes }) => [this.own('staging', path), bytes]),
    );
    return files.every(({ staged, bytes }) => sizes.get(staged) === bytes);
  }

  /** Stages a file of another delivery as it is, unless it is damaged. */
  async stageCopy(original: StorePath, file: StagedFile): Promise<StagedFile> {
    const { rows, bytes, longestRow, checksum } = file;
    const staged = this.own('staging', String(this.files++));
    const copy = this.folder.log.at(staged);
    await copyChecked(original, copy, file, this.job);
    // A store's own checksum means nothing to another store.
    const isPortable = checksum.startsWith('sha256:');
    return {
      staged,
      rows,
      bytes,
      longestRow,
      checksum: isPortable ? checksum : await copy.store.checksum(copy.path),
    };
  }

  /** Gives the path that `fetchWorkingFile` reads it back from. */
  async stageWindow(file: string, checksum?: string): Promise<string> {
    const path = this.own('windows', await workingName(String(this.files++), file, checksum));
    await this.upload(file, path);
    return path;
  }

  /** What an earlier attempt at this entry saved with `saveProgress`, unless that is damaged. */
  savedProgress<T>(): Promise<T | undefined> {
    return this.progressPlace.readJson<T>().catch(unlessDamaged);
  }

  saveProgress(progress: unknown): Promise<void> {
    this.exposed = true;
    return this.progressPlace.writeJson(progress);
  }

  /** The next attempt then reads the table anew. */
  async forgetProgress(): Promise<void> {
    await this.progressPlace.store.delete([this.progressPlace.path]);
  }

  /** Whether staging holds something that only an entry can make safe to delete. */
  async needsFence(): Promise<boolean> {
    return (await this.folder.log.at('staging').list()).length > 0;
  }

  /** Deletes this attempt's own files, unless another attempt or an entry may name them. */
  async abandon(): Promise<void> {
    if (this.exposed || this.files === 0) return;
    for (const area of ['staging', 'windows']) {
      const own = this.folder.log.at(this.own(area));
      await own.delete((await own.list()).map(({ path }) => path));
    }
  }

  /** Whether an error may only mean that another attempt has taken the entry, and cleared this one's staging. */
  async wasOvertaken(error: unknown): Promise<boolean> {
    if (!lostFileCodes.includes(toFailure(error).code) || this.job.signal.aborted) return false;
    const taken = await findEntry(this.folder, this.entry).catch(() => undefined);
    return taken !== undefined && taken.attempt !== this.id;
  }

  /** Commits and publishes. Undefined if another attempt took the entry first. */
  async commit(change: EntryDraft): Promise<Manifest | undefined> {
    this.job.signal.throwIfAborted();
    if (!this.last) await this.requireSafeStore();
    await this.requireInheritedFiles(change.files);
    const manifest = nextManifest(this.last, change, this.id, Date.now());
    this.exposed = true;
    const created = await entryPlace(this.folder, this.entry).createJson(manifest);
    if (created || (await readEntry(this.folder, this.entry)).attempt === this.id) {
      await publish(this.folder, manifest, this.job, true);
      return manifest;
    }
    const winner = await finishPublishing(this.folder, this.job);
    if (winner) await deleteLeftovers(this.folder, winner);
    return undefined;
  }

  /** Files that an earlier attempt staged have waited in the store. If one is damaged, the next attempt starts afresh. */
  private async requireInheritedFiles(files: readonly StagedFile[]): Promise<void> {
    const inherited = files.filter(({ staged }) => !staged.startsWith(this.own('staging')));
    const fault = await damageFrom(
      mapConcurrently(inherited, 4, (file) => checkStored(this.folder.log.at(file.staged), file, this.job)),
    );
    if (!fault) return;
    await this.forgetProgress();
    const message = `What an earlier attempt had staged cannot be used: ${fault.message}`;
    throw new LugeError('unavailable', message, 'Try again, which reads the table anew.');
  }

  private get progressPlace(): StorePath {
    return this.folder.log.at('staging', entryName(this.entry), 'progress');
  }

  private own(area: string, name = ''): string {
    return joinPath(area, entryName(this.entry), this.id, name);
  }

  private upload(file: string, path: string): Promise<void> {
    const { store, path: target } = this.folder.log.at(path);
    return store.upload(target, file, { signal: this.job.signal });
  }

  private async requireSafeStore(): Promise<void> {
    const probe = this.staging.at('probe');
    this.files++;
    await probe.writeJson({});
    await requirePutIfAbsent(probe.store, probe.path);
  }
}
