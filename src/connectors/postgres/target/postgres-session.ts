import { createHash } from 'node:crypto';
import { isLugeError, LugeError } from '../../../model/errors.ts';
import type { Finding } from '../../../model/finding.ts';
import type { TableDefinition } from '../../../model/target-table.ts';
import type { Rows } from '../../target.ts';
import { copyIn } from './copy-in.ts';
import { postgresDialect } from './dialect.ts';
import { ServerSession } from './server-session.ts';

export class PostgresSession extends ServerSession {
  readonly dialect = postgresDialect;

  protected readonly setUp = [
    `SET timezone = 'UTC'`,
    `SET datestyle = 'ISO, YMD'`,
    'SET extra_float_digits = 3',
    'SET standard_conforming_strings = on',
    `SET default_transaction_isolation = 'read committed'`,
    // A worker that freezes or loses its network in a transaction would keep its retry waiting for the locks.
    `SET idle_in_transaction_session_timeout = '30s'`,
    // A merge is a few large joins that each run once, on tables that need only rough statistics.
    `SET work_mem = '64MB'`,
    'SET jit = off',
    'SET default_statistics_target = 10',
  ];

  /** IF NOT EXISTS does not see another session's uncommitted work, so equal statements take turns. */
  async run(statements: readonly string[]): Promise<void> {
    const lock = createHash('sha256').update(statements.join()).digest().readInt32BE();
    await this.transaction([`SELECT pg_advisory_xact_lock(hashtext('luge'), ${lock})`], statements);
  }

  async stage(rows: Rows): Promise<string> {
    const table = await this.temporaryTable(rows.columns);
    await copyIn(this.connection, table, rows);
    return this.analyzed(table);
  }

  override async derive(query: string): Promise<string> {
    return this.analyzed(await super.derive(query));
  }

  /** A B-tree takes keys of up to about 2.7 kB. A hash index takes any, but of one column. */
  async tune(definition: TableDefinition, currentOnly?: string): Promise<void> {
    if (!definition.lookup?.length || (await this.isIndexed(definition))) return;
    const table = this.table(definition.name);
    const columns = definition.lookup.map((column) => this.dialect.quote(column));
    const create = (how: string): Promise<void> =>
      this.run([
        `CREATE INDEX IF NOT EXISTS ${this.dialect.quote(indexName(definition))} ON ${table} ${how}${currentOnly ? ` WHERE ${currentOnly}` : ''}`,
      ]);
    await create(`(${columns.join(', ')})`).catch(async (error: unknown) => {
      if (!isTooLong(error)) throw error;
      await create(`USING hash (${await this.mostVaried(table, columns)})`);
    });
    await this.analyzed(table);
  }

  async untune(definition: TableDefinition, error: unknown): Promise<boolean> {
    if (!isTooLong(error) || !definition.lookup?.length || !(await this.isIndexed(definition))) return false;
    await this.run([`DROP INDEX IF EXISTS ${this.table(indexName(definition))}`]);
    return true;
  }

  override async check(): Promise<Finding[]> {
    const [[readOnly] = []] = await this.query('SHOW transaction_read_only');
    if (readOnly !== 'on') return super.check();
    return [
      { level: 'error', message: 'The server, or the user, is read-only.', hint: 'Connect to the primary.' },
    ];
  }

  protected override ownError(error: unknown): unknown {
    const { code, detail = '' } = error as { code?: string; detail?: string };
    if ((code !== '2BP01' && code !== '0A000') || !detail.includes(' depends on ')) return error;
    return new LugeError(
      'not-ours',
      `The table cannot be migrated while something that Luge did not create stands on it: ${detail.split('\n')[0]}.`,
      'Drop that, run "luge sync", and create it again. The deliveries wait meanwhile.',
    );
  }

  private async isIndexed(definition: TableDefinition): Promise<boolean> {
    return (await this.describe([indexName(definition)])).size > 0;
  }

  private async mostVaried(table: string, columns: readonly string[]): Promise<string | undefined> {
    const [row = []] = await this.query(
      `SELECT ${columns.map((column) => `COUNT(DISTINCT ${column})`).join(', ')} FROM ${table}`,
    );
    const counts = row.map(Number);
    return columns[counts.indexOf(Math.max(...counts))];
  }

  /** Autovacuum never looks at a temporary table, and comes too late for a new one. */
  private async analyzed(table: string): Promise<string> {
    await this.execute(`ANALYZE ${table}`);
    return table;
  }
}

function indexName({ name, lookup = [] }: TableDefinition): string {
  return `${name}_by_${lookup.join('_')}`;
}

function isTooLong(error: unknown): boolean {
  return isLugeError(error, 'limit-exceeded') && error.message.includes('SQLSTATE 54000');
}
