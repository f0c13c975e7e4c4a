import { existsSync } from 'node:fs';
import { access, constants } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import type { Finding } from '../../core/finding.ts';
import type { Engine } from '../../engine/engine.ts';
import { materializeInFile, materializeInTable } from '../../engine/materialize.ts';
import { castList, identifier, literal, nameList, noRows } from '../../engine/sql.ts';
import { liveTables, type CatalogRow } from '../live-tables.ts';
import type { Filling, HeldRows, LiveTable, Rows, Staged, TargetSession } from '../target.ts';
import { wholeTable } from '../whole-table.ts';
import { duckdbDialect } from './dialect.ts';
import { storageFindings } from './storage-format.ts';

interface Location {
  readonly path: string;
  readonly database: string;
  readonly schema: string;
}

/** More than this are staged in a file, so as not to push the table's own pages out of memory. */
const mostRowsHeld = 500_000;

export class DuckDbSession implements TargetSession {
  readonly dialect = duckdbDialect;
  readonly canFill = true;
  readonly schema: string;
  private temporaries = 0;

  constructor(
    private readonly engine: Engine,
    private readonly location: Location,
    private readonly inTurn: <T>(work: () => Promise<T>) => Promise<T>,
  ) {
    this.schema = `schema "${location.schema}" of ${basename(location.path)}`;
  }

  /** Names the database too, as a file called `sales.duckdb` makes `sales.orders` ambiguous. */
  table(name: string): string {
    return `${this.schemaSql}.${identifier(name)}`;
  }

  async describe(names: readonly string[]): Promise<Map<string, LiveTable>> {
    const here = this.inSchema;
    const rows = await this.engine.all<CatalogRow>(
      `SELECT name AS "table", kind, comment, column_name AS "column", data_type AS type, NOT is_nullable AS required
       FROM (
         SELECT table_oid, table_name AS name, 'table' AS kind, comment FROM duckdb_tables() WHERE ${here}
         UNION ALL SELECT NULL, view_name, 'view', comment FROM duckdb_views() WHERE ${here}
       ) LEFT JOIN (
         SELECT table_oid, column_index, column_name, data_type, is_nullable FROM duckdb_columns() WHERE ${here}
       ) USING (table_oid)
       WHERE list_contains([${names.map((name) => `lower(${literal(name)})`).join(', ')}]::VARCHAR[], lower(name))
       ORDER BY column_index`,
    );
    const respelled = rows.map((row) => ({ ...row, type: row.type && asTypeName(row.type) }));
    return liveTables(names, (name) => name.toLowerCase(), respelled);
  }

  async query(sql: string): Promise<(string | null)[][]> {
    const columns = await this.engine.describe(sql);
    const cells = columns.map((_, index) => `#${index + 1}::VARCHAR`);
    const rows = await this.engine.all<{ cells: (string | null)[] }>(
      `SELECT [${cells.join(', ')}] AS cells FROM (${sql})`,
    );
    return rows.map((row) => row.cells);
  }

  async schemaExists(): Promise<boolean> {
    return (await this.engine.count(`FROM duckdb_schemas() WHERE ${this.inSchema}`)) > 0;
  }

  createSchema(): Promise<void> {
    return this.run([`CREATE SCHEMA IF NOT EXISTS ${this.schemaSql}`]);
  }

  dropSchema(): Promise<void> {
    return this.run([`DROP SCHEMA ${this.schemaSql}`]);
  }

  async run(statements: readonly string[]): Promise<void> {
    await this.inTurn(() => this.transaction(statements));
  }

  async stage({ engine, query, columns, mostRows = Infinity }: Rows): Promise<Staged> {
    const typed = (rows: string): string => `SELECT ${castList(columns)} FROM ${rows}`;
    const canRunHere = mostRows <= mostRowsHeld && (await readsOnlyFiles(engine));
    const held = canRunHere ? await materializeInTable(this.engine, typed(`(${query})`), columns) : undefined;
    const { sql, rows } = held ?? (await materializeInFile(engine, query));
    const arrived = await this.engine.count(`FROM ${sql}`);
    return { table: held ? sql : `(${typed(sql)})`, sent: rows, arrived };
  }

  async fetch({ table, columns, condition }: HeldRows): Promise<string | undefined> {
    const { engine } = this;
    const typesOf = async (query: string): Promise<Map<string, string>> =>
      new Map((await engine.describe(query)).map(({ name, type }) => [name.toLowerCase(), type.toString()]));
    const [held, wanted] = [await typesOf(`FROM ${table}`), await typesOf(noRows(columns))];
    if ([...wanted].some(([name, type]) => held.get(name) !== type)) return undefined;
    const { sql } = await materializeInFile(
      engine,
      `SELECT ${castList(columns)} FROM ${table} WHERE ${condition}`,
    );
    return `SELECT ${castList(columns)} FROM ${sql}`;
  }

  async derive(query: string): Promise<string> {
    const table = `temp.main.luge_${++this.temporaries}`;
    await this.engine.run(`CREATE TEMP TABLE ${table} AS ${query}`);
    return table;
  }

  async commit(guard: string, statements: readonly string[], filling?: Filling): Promise<boolean> {
    return this.transaction(filling ? [await this.insertion(filling), ...statements] : statements, guard);
  }

  async check(): Promise<Finding[]> {
    const { path } = this.location;
    const needed = existsSync(path) ? path : dirname(path);
    return access(needed, constants.W_OK).then(
      async (): Promise<Finding[]> => [
        { level: 'ok', message: `${path} can be written.` },
        ...(await storageFindings(this.engine, path)),
      ],
      (): Finding[] => [
        {
          level: 'error',
          message: `${needed} is missing or cannot be written.`,
          hint: 'Correct the connection\'s "path", or the permissions.',
        },
      ],
    );
  }

  private async insertion(filling: Filling): Promise<string> {
    const { table, engine, query, columns } = filling;
    const rows = (await readsOnlyFiles(engine)) ? `(${query})` : wholeTable(await this.stage(filling));
    return `INSERT INTO ${table} (${nameList(columns)}) SELECT ${castList(columns)} FROM ${rows}`;
  }

  private get schemaSql(): string {
    return `${identifier(this.location.database)}.${identifier(this.location.schema)}`;
  }

  /** A condition on the rows of the catalog. */
  private get inSchema(): string {
    const { database, schema } = this.location;
    return `database_name = ${literal(database)} AND lower(schema_name) = lower(${literal(schema)})`;
  }

  private transaction(statements: readonly string[], guard?: string): Promise<boolean> {
    const { engine } = this;
    return engine.transaction(async () => {
      const passed = !guard || Number((await engine.all<{ Count: string }>(guard))[0]?.Count) > 0;
      for (const statement of passed ? statements : []) await engine.run(statement);
      return passed;
    });
  }
}

/** Whether the engine's queries can as well run in another database. */
async function readsOnlyFiles(engine: Engine): Promise<boolean> {
  return (await engine.count('FROM duckdb_tables()')) === 0;
}

/** The catalog spells TIMESTAMPTZ out, and quotes a struct's field only where it must. */
function asTypeName(type: string): string {
  return type.replace(
    /"(?:[^"]|"")*"|(TIMESTAMP WITH TIME ZONE)|(?<=STRUCT\(|, )(\w+)(?= )/g,
    (quoted, timestamp?: string, field?: string) =>
      timestamp ? 'TIMESTAMPTZ' : field ? identifier(field) : quoted,
  );
}
