// A table's index says whose each row was at its last split. With it, a delete or a move finds the tenant who had the
// row, and a child finds its parent's, without the table being read again.
import type { Field } from '../core/column.ts';
import { methods } from '../core/method.ts';
import type { Engine } from '../engine/engine.ts';
import { digestOf, rowHash, withExactNumerics } from '../engine/row-hash.ts';
import { castList, nameList, readParquet } from '../engine/sql.ts';
import { writeParquet } from '../engine/write-parquet.ts';
import type { Shape } from '../log/manifest.ts';
import type { StorePath } from '../log/store-path.ts';
import type { TableFolder } from '../log/table-folder.ts';
import { fetchWorkingFile, workingName } from '../log/working-files.ts';
import { tenantField } from './owned-rows.ts';
import type { TenancyPlan } from './tenancy-plan.ts';

/** A table of the method `full` has no increments, so only a digest of their rows tells whose have changed. */
const digestField = { name: '_luge_digest', type: { kind: 'text' } } as const;

export class TenantIndex {
  /** Those of the plan, and for `full` a digest. The tenant comes after them. */
  readonly facts: readonly Field[];
  private readonly place: StorePath;

  constructor(
    private readonly engine: Engine,
    whole: TableFolder,
    private readonly shape: Shape,
    private readonly plan: TenancyPlan,
  ) {
    this.facts = [...plan.indexed, ...(this.hasDigests ? [digestField] : [])];
    this.place = indexPlace(whole);
  }

  get hasDigests(): boolean {
    return methods[this.shape.method].increments === 'none';
  }

  get names(): string {
    return nameList([...this.facts, tenantField]);
  }

  /** A query for the `facts` of rows that have the table's columns. */
  factsOf(rows: string): string {
    const names = nameList(this.plan.indexed);
    if (!this.hasDigests)
      return `SELECT ${methods[this.shape.method].keyed ? '' : 'DISTINCT'} ${names} FROM (${rows})`;
    return `SELECT ${names}, ${digestOf('_luge_hash')} AS _luge_digest
      FROM (SELECT ${names}, ${rowHash(withExactNumerics(this.shape.columns))} AS _luge_hash FROM (${rows})) GROUP BY ${names}`;
  }

  /** A query for a stored index. Throws `delivery-damaged` if it is not as it was written. */
  async read(name: string): Promise<string> {
    return this.rowsIn(await fetchWorkingFile(this.place.at(name), this.engine.job));
  }

  /** Stores the index of a split, and gives its name and a query for it. */
  async save(rows: string, split: number): Promise<{ name: string; rows: string }> {
    const [written] = await writeParquet(this.engine, `SELECT ${this.names} FROM (${rows})`);
    const { file } = written!;
    const name = await workingName(String(split), file);
    await this.place.store.upload(this.place.at(name).path, file, { signal: this.engine.job.signal });
    return { name, rows: this.rowsIn(file) };
  }

  /** Keeps `name`, and whatever a split after `split` may be about to commit. */
  async deleteAllBut(name: string, split: number): Promise<void> {
    const paths = (await this.place.list()).map(({ path }) => path);
    await this.place.delete(paths.filter((path) => path !== name && parseInt(path) <= split));
  }

  private rowsIn(file: string): string {
    return `SELECT ${castList([...this.facts, tenantField])} FROM ${readParquet([file])}`;
  }
}

export function indexPlace({ log }: TableFolder): StorePath {
  return log.at('tenant-index');
}
