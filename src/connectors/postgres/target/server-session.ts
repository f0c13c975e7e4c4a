import { randomUUID } from 'node:crypto';
import type { Finding } from '../../../core/finding.ts';
import type { Dialect } from '../../dialect.ts';
import { liveTables, type CatalogRow } from '../../live-tables.ts';
import { columnsSql } from '../../standard-dialect.ts';
import type { LiveTable, Rows, Staged, TargetSession } from '../../target.ts';
import type { Session } from '../session.ts';

interface Result {
  readonly rows: (string | null)[][];
  readonly rowCount: number | null;
}

const asText = { getTypeParser: () => (text: string) => text };

/** What loading has in common on every server that speaks Postgres's protocol and has its catalog. */
export abstract class ServerSession implements TargetSession {
  abstract readonly dialect: Dialect;
  /** The statements that put a connection in the state that the dialect counts on. */
  protected abstract readonly setUp: readonly string[];
  /** SQL for the two parts of `LiveColumn.storage`, of the attribute `a`. */
  protected readonly columnStorage: string = 'NULL, NULL';

  private schemaName = '';
  private readonly temporaries: string[] = [];

  constructor(protected readonly connection: Session) {}

  abstract run(statements: readonly string[]): Promise<void>;
  abstract stage(rows: Rows): Promise<Staged>;

  /** Runs `work` on a schema, and leaves the connection with no temporary table. */
  async use<T>(schema: string | undefined, work: (session: TargetSession) => Promise<T>): Promise<T> {
    await this.execute(this.setUp.join('; '));
    const current = await this.begin();
    this.schemaName = schema ?? current ?? 'public';
    try {
      return await work(this);
    } finally {
      if (this.temporaries.length > 0) {
        await this.execute(`DROP TABLE IF EXISTS ${this.temporaries.join(', ')}`).catch(
          this.connection.cancel,
        );
      }
    }
  }

  get schema(): string {
    return `schema "${this.schemaName}"`;
  }

  table(name: string): string {
    return `${this.dialect.quote(this.schemaName)}.${this.dialect.quote(name)}`;
  }

  async describe(names: readonly string[]): Promise<Map<string, LiveTable>> {
    const rows = await this.query(
      `SELECT c.relname, c.relkind, d.description, a.attname, format_type(a.atttypid, a.atttypmod), a.attnotnull, ${this.columnStorage}
       FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
       LEFT JOIN pg_description AS d ON d.objoid = c.oid AND d.classoid = 'pg_class'::regclass AND d.objsubid = 0
       LEFT JOIN pg_attribute AS a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
       WHERE n.nspname = ${this.nameLiteral(this.schemaName)} AND c.relname IN (${['', ...names].map((name) => this.nameLiteral(name)).join(', ')})
       ORDER BY a.attnum`,
    );
    const catalog = rows.map(
      ([table, kind, comment = null, column = null, type = null, required, encoding, isKey]): CatalogRow => ({
        table: table ?? '',
        kind: kind === 'v' ? 'view' : 'table',
        comment,
        column,
        type,
        required: required === 't',
        storage: encoding ? { encoding, isKey: isKey === 't' } : undefined,
      }),
    );
    return liveTables(names, (name) => this.dialect.storedName(name), catalog);
  }

  async query(sql: string): Promise<(string | null)[][]> {
    return (await this.execute(sql)).rows;
  }

  async schemaExists(): Promise<boolean> {
    return (
      (await this.query(`SELECT 1 FROM pg_namespace WHERE nspname = ${this.nameLiteral(this.schemaName)}`))
        .length > 0
    );
  }

  async createSchema(): Promise<void> {
    // Even with IF NOT EXISTS, the statement needs a privilege that a user of an existing schema may lack.
    if (!(await this.schemaExists()))
      await this.run([`CREATE SCHEMA IF NOT EXISTS ${this.dialect.quote(this.schemaName)}`]);
  }

  dropSchema(): Promise<void> {
    return this.run([`DROP SCHEMA ${this.dialect.quote(this.schemaName)}`]);
  }

  async derive(query: string): Promise<string> {
    const table = this.temporaryName();
    await this.execute(`CREATE TEMP TABLE ${table} AS ${query}`);
    return table;
  }

  commit(guard: string, statements: readonly string[]): Promise<boolean> {
    return this.transaction([], statements, guard);
  }

  async check(): Promise<Finding[]> {
    const onDatabase = (privilege: string): string =>
      `has_database_privilege(current_database(), '${privilege}')`;
    const onSchema = (privilege: string): string =>
      `has_schema_privilege(${this.nameLiteral(this.schemaName)}, '${privilege}')`;
    const needs = {
      'TEMP on the database': onDatabase('TEMP'),
      ...((await this.schemaExists())
        ? { [`USAGE on ${this.schema}`]: onSchema('USAGE'), [`CREATE on ${this.schema}`]: onSchema('CREATE') }
        : { [`CREATE on the database, to create ${this.schema}`]: onDatabase('CREATE') }),
    };
    const [granted = []] = await this.query(`SELECT ${Object.values(needs).join(', ')}`);
    const missing = Object.keys(needs).filter((_, index) => granted[index] !== 't');
    if (missing.length === 0) return [{ level: 'ok', message: `Tables can be created in ${this.schema}.` }];
    return missing.map((need) => ({
      level: 'error',
      message: `The user lacks ${need}.`,
      hint: "Grant it to the connection's user.",
    }));
  }

  /** Follows `setUp`, and gives the user's current schema. */
  protected async begin(): Promise<string | undefined> {
    return (await this.query('SELECT current_schema()'))[0]?.[0] ?? undefined;
  }

  protected execute(sql: string): Promise<Result> {
    return this.connection.run(() =>
      this.connection.client.query({ text: sql, rowMode: 'array', types: asText }).catch((error: unknown) => {
        throw this.ownError(error);
      }),
    );
  }

  /** For errors that only this kind of server raises. */
  protected ownError(error: unknown): unknown {
    return error;
  }

  protected async transaction(
    locks: readonly string[],
    statements: readonly string[],
    guard?: string,
    beforeGuard?: () => Promise<unknown>,
  ): Promise<boolean> {
    try {
      for (const statement of ['BEGIN', ...locks]) await this.execute(statement);
      await beforeGuard?.();
      const passed = !guard || Boolean((await this.execute(guard)).rowCount);
      for (const statement of passed ? statements : []) await this.execute(statement);
      await this.execute(passed ? 'COMMIT' : 'ROLLBACK');
      return passed;
    } catch (error) {
      await this.execute('ROLLBACK').catch(() => {});
      throw error;
    }
  }

  protected async temporaryTable(columns: Rows['columns']): Promise<string> {
    const table = this.temporaryName();
    await this.execute(`CREATE TEMP TABLE ${table} (${columnsSql(this.dialect, columns)})`);
    return table;
  }

  private temporaryName(): string {
    const name = `luge_${randomUUID().replaceAll('-', '')}`;
    this.temporaries.push(name);
    return name;
  }

  private nameLiteral(name: string): string {
    return this.dialect.literal(this.dialect.storedName(name));
  }
}
