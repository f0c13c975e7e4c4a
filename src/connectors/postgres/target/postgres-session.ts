import { createHash } from 'node:crypto';
import type { Finding } from '../../../core/finding.ts';
import type { Job } from '../../../core/job.ts';
import type { TableDefinition } from '../../target-table.ts';
import {
  loadsTableName,
  type Filling,
  type HeldRows,
  type LiveTable,
  type Rows,
  type Staged,
} from '../../target.ts';
import { wholeTable } from '../../whole-table.ts';
import { copyIn } from './copy-in.ts';
import { copyOut } from './copy-out.ts';
import { dialectWithoutMoney, postgresDialect, setReplicaIdentity } from './dialect.ts';
import { formerIndexName, indexedBy, indexesOn, indexName, renameIndex } from './indexes.ts';
import { loadRefusal } from './refusals.ts';
import { ServerSession } from './server-session.ts';
import { readDefaults, setUp } from './session-settings.ts';
import { fillsQuery, markAsFilling } from './stalled-fills.ts';
import { rightsFindings, rightsQuery } from './table-rights.ts';

const sqlStates = { tooLong: '54000', noReplicaIdentity: '55000', lockTimeout: '55P03' };

export class PostgresSession extends ServerSession {
  dialect = postgresDialect;
  readonly canFill = true;
  protected readonly setUp = setUp;

  /** The SQLSTATE of the last statement that the server refused, unless `loadRefusal` explains it. */
  private refusedWith?: string;
  /** What the next `run` does first, to move indexes out of the way of tables. */
  private readonly renamings = new Set<string>();

  /** IF NOT EXISTS does not see another session's uncommitted work, so equal statements take turns. */
  async run(statements: readonly string[]): Promise<void> {
    const lock = createHash('sha256').update(statements.join()).digest().readInt32BE();
    const turn = `SELECT pg_advisory_xact_lock(hashtext('luge'), ${lock})`;
    const attempt = (): Promise<boolean> => this.transaction([turn, ...this.renamings], statements);
    await attempt().catch(async (error: unknown) => {
      const isLocked = this.refusedWith === sqlStates.lockTimeout;
      if (!isLocked || !(await this.endFillsInTheWay(statements).catch(() => false))) throw error;
      await attempt();
    });
    this.renamings.clear();
  }

  /** An older table gets its replica identity only once a publication asks for it, as that locks readers out. */
  override async commit(guard: string, statements: readonly string[], filling?: Filling): Promise<boolean> {
    const attempt = (): Promise<boolean> =>
      filling ? this.fill(filling, guard, statements) : super.commit(guard, statements);
    this.refusedWith = undefined;
    try {
      return await attempt();
    } catch (error) {
      if (this.refusedWith !== sqlStates.noReplicaIdentity) throw error;
      for (const table of await this.lackingIdentity([guard, ...statements]))
        await this.run([setReplicaIdentity(table)]);
      return attempt();
    }
  }

  /** Luge's own index under its former name does not count as a table. */
  override async describe(names: readonly string[]): Promise<Map<string, LiveTable>> {
    const found = await super.describe(names);
    for (const name of [...found.keys()].filter((name) => name.includes('_by_'))) {
      const [[json] = []] = await this.query(indexedBy(this.table(name)));
      const indexed = json ? (JSON.parse(json) as TableDefinition) : undefined;
      if (!indexed || formerIndexName(indexed) !== name) continue;
      found.delete(name);
      this.renamings.add(renameIndex(this.table(name), this.dialect.quote(indexName(indexed))));
    }
    return found;
  }

  async stage(rows: Rows): Promise<Staged> {
    const table = await this.temporaryTable(rows.columns);
    const staged = await rows.engine.repeatably(() => copyIn(this.connection, { ...rows, table }));
    await this.analyzed(table);
    return staged;
  }

  fetch(rows: HeldRows, job: Job): Promise<string | undefined> {
    return copyOut(this.connection, job, rows, (name) => this.dialect.storedName(name));
  }

  override async derive(query: string): Promise<string> {
    return this.analyzed(await super.derive(query));
  }

  /** A B-tree takes keys of up to about 2.7 kB. A hash index takes any, but of one column. */
  async tune(definition: TableDefinition, currentOnly?: string): Promise<void> {
    if (!definition.lookup?.length || (await this.indexOf(definition))) return;
    const table = this.table(definition.name);
    const columns = definition.lookup.map((column) => this.dialect.quote(column));
    const create = (how: string): Promise<void> =>
      this.run([
        `CREATE INDEX IF NOT EXISTS ${this.dialect.quote(indexName(definition))} ON ${table} ${how}${currentOnly ? ` WHERE ${currentOnly}` : ''}`,
      ]);
    await create(`(${columns.join(', ')})`).catch(async (error: unknown) => {
      if (this.refusedWith !== sqlStates.tooLong) throw error;
      this.refusedWith = undefined;
      await create(`USING hash (${await this.mostVaried(table, columns)})`);
    });
    await this.analyzed(table);
  }

  async untune(definition: TableDefinition): Promise<boolean> {
    const index = this.refusedWith === sqlStates.tooLong && (await this.indexOf(definition));
    if (index) await this.run([`DROP INDEX IF EXISTS ${this.table(index)}`]);
    return Boolean(index);
  }

  override async check(tables: readonly string[] = []): Promise<Finding[]> {
    const [[readOnly, encoding] = []] = await this.query(
      `SELECT current_setting('transaction_read_only'), current_setting('server_encoding')`,
    );
    if (readOnly === 'on')
      return [
        {
          level: 'error',
          message: 'The server, or the user, is read-only.',
          hint: 'Connect to the primary.',
        },
      ];
    const rights = await this.query(rightsQuery([loadsTableName, ...tables].map((name) => this.table(name))));
    const findings = [...(await super.check()), ...rights.flatMap(rightsFindings)];
    if (encoding === 'UTF8' || encoding === 'SQL_ASCII') return findings;
    const message = `The database's encoding is ${encoding}, so text with any other character fails its load.`;
    return [...findings, { level: 'warning', message, hint: 'Load into a UTF8 database.' }];
  }

  protected override async begin(): Promise<string | undefined> {
    const [[schema, moneyDigits] = []] = await this.query(readDefaults);
    if (moneyDigits !== '2') this.dialect = dialectWithoutMoney;
    return schema ?? undefined;
  }

  protected override ownError(error: unknown): unknown {
    const refusal = loadRefusal(error);
    this.refusedWith = refusal === error ? (error as { code?: string }).code : undefined;
    return refusal;
  }

  /** The rows go before the guard: no timeout ends a COPY whose worker has frozen, and its retry needs the guard's row. */
  private fill(filling: Filling, guard: string, statements: readonly string[]): Promise<boolean> {
    const copy = async (): Promise<string> => wholeTable(await copyIn(this.connection, filling));
    return filling.engine.repeatably(() => this.transaction([markAsFilling], statements, guard, copy));
  }

  /** A table is altered only once its position has moved, so a fill that is still there can never commit. */
  private async endFillsInTheWay(statements: readonly string[]): Promise<boolean> {
    const { dialect } = this;
    const inTheWay = (await this.query(fillsQuery)).filter(([, schema, table]) =>
      statements.some((sql) => sql.includes(`${dialect.quote(schema ?? '')}.${dialect.quote(table ?? '')}`)),
    );
    for (const [pid] of inTheWay) await this.execute(`SELECT pg_terminate_backend(${Number(pid)})`);
    return inTheWay.length > 0;
  }

  /** The tables that these statements change, which are all Luge's, and whose rows a subscriber could not find. */
  private async lackingIdentity(statements: readonly string[]): Promise<string[]> {
    const names = await this.query(
      `SELECT relname FROM pg_class WHERE relkind = 'r' AND relreplident <> 'f' AND pg_get_replica_identity_index(oid) IS NULL
       AND relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = ${this.dialect.literal(this.table(loadsTableName))}::regclass)`,
    );
    const changes = (sql: string, table: string): boolean =>
      ['UPDATE', 'DELETE FROM', 'MERGE INTO'].some((verb) => sql.startsWith(`${verb} ${table} `));
    return names
      .map(([name]) => this.table(name ?? ''))
      .filter((table) => statements.some((sql) => changes(sql, table)));
  }

  private async indexOf(definition: TableDefinition): Promise<string | undefined> {
    const names = [indexName, formerIndexName].map((name) => this.dialect.storedName(name(definition)));
    return (await this.query(indexesOn(this.table(definition.name), names)))[0]?.[0] ?? undefined;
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
