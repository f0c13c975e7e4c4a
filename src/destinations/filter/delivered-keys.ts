import { deleteMark, type Field } from '../../core/column.ts';
import { mapConcurrently } from '../../core/concurrency.ts';
import { methods } from '../../core/method.ts';
import type { Engine } from '../../engine/engine.ts';
import { withExactNumerics, rowHash } from '../../engine/row-hash.ts';
import { castList, identifier, nameList, readParquet } from '../../engine/sql.ts';
import { writeParquet } from '../../engine/write-parquet.ts';
import { unlessDamaged } from '../../log/damage.ts';
import type { LogRange } from '../../log/log-range.ts';
import type { Manifest } from '../../log/manifest.ts';
import { stateAt } from '../../log/read/delivered-rows.ts';
import type { StorePath } from '../../log/store-path.ts';
import { fetchWorkingFile, workingName } from '../../log/working-files.ts';
import { includesName } from '../../settings/filter.ts';
import type { StoredObject } from '../../stores/store.ts';
import { matching } from '../../sync/difference.ts';
import type { DestinationFilter } from './destination-filter.ts';
import { filesOfList, keysName, keysPlace, patchName } from './key-lists.ts';

export const hashColumn: Field = { name: '_luge_hash', type: { kind: 'uuid' } };
const noHash = 'NULL::UUID';

/** A smaller list is as quick to rewrite as to patch. A larger patch is folded into its list. */
const patching = { leastListBytes: 2 ** 17, largestShare: 1 / 8 };
/** A shorter list is left for the first increment to make, so that a small table's snapshot costs no more. */
const leastSnapshotRows = 10_000;

/** A file of a list, fetched or just written. `path` is its name in the store, if it is there. */
interface KeyFile {
  readonly file: string;
  readonly bytes: number;
  readonly path?: string;
}

/** The keys at the start of a range. */
export interface KeyList {
  readonly rows: string;
  readonly from: Manifest;
  readonly whole: KeyFile;
  /** The last change to each key since `whole` was written, with a delete mark. */
  readonly patch?: KeyFile;
  /** All that the store had of this destination's lists. */
  readonly stored: readonly StoredObject[];
}

/**
 * The key and cursor of each row that a destination holds, unmasked. They are cached in the share's store, so that an
 * increment need not fetch the whole table. A list is named after the delivery and settings that it reflects.
 * A long one is not rewritten for each increment, but gets a patch beside it.
 */
export class DeliveredKeys {
  /**
   * SQL for `_luge_hash`, the hash of the columns that are sent. NULL where all are sent, as every change then shows.
   */
  readonly hash: string;
  readonly columns: readonly Field[];
  private readonly place: StorePath;

  constructor(
    private readonly engine: Engine,
    private readonly filter: DestinationFilter,
    /** The entry of the share's log that the destination is being brought up to. */
    private readonly to: Manifest,
  ) {
    const { shape } = to;
    const sent = filter.sentColumns(shape);
    this.hash = sent.length < shape.columns.length ? `(${rowHash(withExactNumerics(sent))})::UUID` : noHash;
    this.columns = [
      ...sent.filter(({ name }) => shape.key.includes(name) || shape.cursor.includes(name)),
      hashColumn,
    ];
    this.place = keysPlace(filter);
  }

  async before(range: LogRange, passesWhere: string): Promise<KeyList> {
    const stored = await this.place.list();
    const fetched = await mapConcurrently(
      filesOfList(stored, keysName(this.filter, range.from)),
      2,
      async (object) => ({
        ...object,
        file: await fetchWorkingFile(this.place.at(object.path), this.engine.job),
      }),
    ).catch(unlessDamaged);
    const [whole = await this.fromTable(range, passesWhere), patch] = fetched ?? [];
    const rows = this.read(whole);
    return {
      rows: patch ? this.applied(rows, this.read(patch, deleteMark)) : rows,
      from: range.from,
      whole,
      patch,
      stored,
    };
  }

  /** Caches the keys at the end of the range, in place of any others. The arguments are queries with `columns`. */
  async save(list: KeyList, written: string, deleted: string): Promise<void> {
    const names = nameList(this.columns);
    const changes = `SELECT ${names}, false AS ${identifier(deleteMark.name)} FROM (${written})
      UNION ALL SELECT ${names}, true FROM (${deleted})`;
    const name = keysName(this.filter, this.to);
    const kept = this.isWorthPatching(list)
      ? await this.savePatch(name, list, changes)
      : [await this.upload(name, await this.write(this.applied(list.rows, changes)))];
    await this.place.delete(list.stored.map(({ path }) => path).filter((path) => !kept.includes(path)));
  }

  /**
   * Caches the keys of a snapshot as it is sent, which spares the first increment a read of the share's whole table.
   * Does nothing where no list is needed, or the rows that are sent do not hold what it needs.
   */
  async saveSnapshot(sent: string, rows: number): Promise<void> {
    const { filter, to } = this;
    const isNeeded = filter.hasWhere && methods[to.shape.method].keyed && rows >= leastSnapshotRows;
    const isMasked = this.columns.some(({ name }) => includesName(filter.settings.mask, name));
    if (!isNeeded || isMasked || this.hash !== noHash) return;
    await this.upload(keysName(filter, to), await this.write(this.keysOf(sent)));
  }

  /** A whole list still has the keys that were deleted since, so it must not outlast the version that has them too. */
  private isWorthPatching({ from, whole, patch }: KeyList): boolean {
    return (
      from.version?.number === this.to.version?.number &&
      whole.bytes >= patching.leastListBytes &&
      (patch?.bytes ?? 0) <= whole.bytes * patching.largestShare
    );
  }

  /** Gives the paths of the list's files. */
  private async savePatch(name: string, { from, whole, patch }: KeyList, changes: string): Promise<string[]> {
    const earlier = patch && matching(this.read(patch, deleteMark), 'ANTI', changes, this.to.shape.key);
    const next = await this.write(earlier ? `${earlier} UNION ALL ${changes}` : changes);
    const path = whole.path ?? (await this.upload(keysName(this.filter, from), whole));
    return [path, await this.upload(patchName(name, path), next)];
  }

  private async fromTable({ folder, from, to }: LogRange, passesWhere: string): Promise<KeyFile> {
    const rows = await stateAt(this.engine, folder, { ...from, shape: to.shape });
    return this.write(this.keysOf(`SELECT * FROM (${rows}) WHERE ${passesWhere}`));
  }

  private keysOf(rows: string): string {
    return `SELECT ${nameList(this.columns)} FROM (SELECT *, ${this.hash} AS _luge_hash FROM (${rows}))`;
  }

  private applied(rows: string, changes: string): string {
    return `${matching(rows, 'ANTI', changes, this.to.shape.key)}
      UNION ALL SELECT ${nameList(this.columns)} FROM (${changes}) WHERE NOT ${identifier(deleteMark.name)}`;
  }

  private read({ file }: KeyFile, ...extra: Field[]): string {
    return `SELECT ${castList([...this.columns, ...extra])} FROM ${readParquet([file])}`;
  }

  private async write(rows: string): Promise<KeyFile> {
    return (await writeParquet(this.engine, rows))[0]!;
  }

  private async upload(stem: string, { file }: KeyFile): Promise<string> {
    const name = await workingName(stem, file);
    const { store, path } = this.place.at(name);
    await store.upload(path, file, { signal: this.engine.job.signal });
    return name;
  }
}
