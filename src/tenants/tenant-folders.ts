import type { Engine } from '../engine/engine.ts';
import { castList, literal, noRows, readParquet } from '../engine/sql.ts';
import type { Field } from '../core/column.ts';
import { writeParquetWith } from '../engine/write-parquet.ts';

/** The tenants of each tenant folder, by its id. */
export type TenantsByFolder = ReadonlyMap<string, readonly string[]>;

/** Rows that have been sorted into folders. The queries read files, so any engine can run them. */
export interface SortedRows {
  /** The folders that have any. */
  readonly ids: readonly string[];
  rowsOf(id: string): string;
}

/** Small, as each folder's rows are read from the one or two files that hold them. */
const sortedFileBytes = 2 ** 20;

/** Some of a share's tenant folders. In SQL each is a number, `_luge_folder`. */
export class TenantFolders {
  readonly ids: readonly string[];
  private readonly numbers: string;

  constructor(
    private readonly engine: Engine,
    folders: TenantsByFolder,
  ) {
    this.ids = [...folders.keys()];
    const pairs = [...folders.values()].flatMap((tenants, number) =>
      tenants.map((tenant) => [tenant, number]),
    );
    this.numbers = `SELECT pair[1] AS _luge_tenant, pair[2]::INT AS _luge_folder
      FROM unnest(from_json(${literal(JSON.stringify(pairs))}, '[["VARCHAR"]]')) AS pairs(pair)`;
  }

  /** A query for rows that end in `tenantField`, once for each folder that takes them, with its number in that place. */
  assign(owned: string): string {
    return `SELECT * EXCLUDE (_luge_tenant) FROM (${owned}) JOIN (${this.numbers}) USING (_luge_tenant)`;
  }

  /** The folders that take any of the rows, which have `tenantField`. */
  taking(owned: string): Promise<string[]> {
    return this.idsIn(this.assign(owned));
  }

  /** Reads rows that have these columns and `_luge_folder` once, however many folders there are. */
  async sort(assigned: string, columns: readonly Field[]): Promise<SortedRows> {
    const { engine } = this;
    const written = await engine.sparingly(() =>
      writeParquetWith(engine, `FROM (${assigned}) ORDER BY _luge_folder`, sortedFileBytes, []),
    );
    const files = written.map(({ file, statistics }) => {
      const { min = -Infinity, max = Infinity } = statistics.get('"_luge_folder"') ?? {};
      return { file, first: Number(min), last: Number(max) };
    });
    const numbers = new Map(this.ids.map((id, number) => [id, number]));
    return {
      ids: await this.idsIn(`FROM ${readParquet(files.map(({ file }) => file))}`),
      rowsOf(id) {
        const number = numbers.get(id)!;
        const own = files.flatMap(({ file, first, last }) => (first <= number && number <= last ? file : []));
        if (own.length === 0) return noRows(columns);
        return `SELECT ${castList(columns)} FROM ${readParquet(own)} WHERE _luge_folder = ${number}`;
      },
    };
  }

  private async idsIn(assigned: string): Promise<string[]> {
    const found = await this.engine.all<{ number: number }>(
      `SELECT DISTINCT _luge_folder AS number FROM (${assigned})`,
    );
    return found.map(({ number }) => this.ids[number]!);
  }
}
