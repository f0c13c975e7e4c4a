import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { mapConcurrently } from '../../core/concurrency.ts';
import { LugeError } from '../../core/errors.ts';
import { errorFinding, type Finding } from '../../core/finding.ts';
import type { Job } from '../../core/job.ts';
import { Engine } from '../../engine/engine.ts';
import { mapColumns, sqlType } from '../../engine/sql.ts';
import { toCsvValue } from '../../engine/text-values.ts';
import { rowsIn, writeParquet, type WrittenFile } from '../../engine/write-parquet.ts';
import type { Store } from '../../stores/store.ts';
import type { Session } from '../postgres/session.ts';
import type { ServerSettings } from '../postgres/settings.ts';
import { ServerSession } from '../postgres/target/server-session.ts';
import { serverTarget } from '../postgres/target/server-target.ts';
import { loadsTableName, type Rows, type Staged, type Target } from '../target.ts';
import { wholeTable } from '../whole-table.ts';
import { redshiftDialect } from './dialect.ts';
import { verifyingCluster } from './endpoint.ts';
import { redshiftError } from './errors.ts';
import { transitFolder, type RedshiftSettings } from './settings.ts';
import { runsAlone } from './tables.ts';
import { shippedType } from './types.ts';

const fileBytes = 128 * 2 ** 20;
export function redshiftTarget(
  settings: RedshiftSettings & ServerSettings,
  name: string,
  store: Store,
): Target {
  if (!store.url('').startsWith('s3://')) {
    const message = `Connection "${name}" loads through "${settings.store}", which is not on S3.`;
    throw new LugeError('config-invalid', message, 'Name a connection of type s3 in "store".');
  }
  return serverTarget(
    verifyingCluster(settings),
    name,
    redshiftDialect,
    (connection, job) => new RedshiftSession(connection, job, store, settings.iamRole),
  );
}

class RedshiftSession extends ServerSession {
  readonly dialect = redshiftDialect;
  protected readonly setUp = [`SET timezone TO 'UTC'`, `SET datestyle TO 'ISO, YMD'`];
  protected override readonly columnStorage =
    'format_encoding(CAST(a.attencodingtype AS integer)), a.attisdistkey OR a.attsortkeyord <> 0';

  constructor(
    connection: Session,
    private readonly job: Job,
    private readonly store: Store,
    private readonly iamRole: string | undefined,
  ) {
    super(connection);
  }

  async run(statements: readonly string[]): Promise<void> {
    if (statements.length > 1 && !statements.some(runsAlone)) await this.transaction([], statements);
    else for (const statement of statements) await this.execute(statement);
  }

  /** Without the lock, loads of different tables would abort one another: Redshift's isolation goes by table. */
  override commit(guard: string, statements: readonly string[]): Promise<boolean> {
    return this.transaction([`LOCK ${this.table(loadsTableName)}`], statements, guard);
  }

  async stage({ engine, query, columns }: Rows): Promise<Staged> {
    const { dialect } = this;
    const shipped = columns.map(({ name, type }) => ({ name, type: shippedType(type) }));
    const values = mapColumns(columns, (value, type) =>
      shippedType(type).kind === 'text' ? toCsvValue(value, type) : `${value}::${sqlType(shippedType(type))}`,
    );
    const files = await writeParquet(engine, `SELECT ${values} FROM (${query})`, fileBytes);
    const table = await this.temporaryTable(shipped);
    const sent = rowsIn(files);
    const arrived = sent > 0 ? await this.copy(table, files, engine.job.signal) : 0;
    const typed = columns.map(
      ({ name, type }) =>
        `${dialect.cast({ sql: dialect.quote(name), type: shippedType(type) }, type)} AS ${dialect.quote(name)}`,
    );
    return { table: `(SELECT ${typed.join(', ')} FROM ${table})`, sent, arrived };
  }

  /** Only a COPY shows that the worker can write to the bucket and the cluster can read it. */
  override async check(): Promise<Finding[]> {
    const columns = [{ name: 'probe', type: { kind: 'boolean' } }] as const;
    const copied = await Engine.use(this.job, (engine) =>
      this.stage({ engine, query: 'SELECT true AS probe', columns }).then(wholeTable),
    ).then(
      (): Finding => ({ level: 'ok', message: `Rows can be loaded through ${this.store.url('')}.` }),
      errorFinding,
    );
    return [...(await super.check()), copied];
  }

  protected override ownError(error: unknown): unknown {
    return redshiftError(error);
  }

  /** Gives the number of rows that arrived, which the reply to COPY has only in the words of a notice. */
  private async copy(table: string, files: readonly WrittenFile[], signal: AbortSignal): Promise<number> {
    const { dialect, store } = this;
    const prefix = `${transitFolder}/${randomUUID()}/part_`;
    const paths = files.map((_, index) => `${prefix}${index}`);
    try {
      await mapConcurrently(files, 4, async ({ file }, index) => {
        await store.upload(paths[index]!, file, { signal });
        await rm(file);
      });
      const role = this.iamRole ? dialect.literal(this.iamRole) : 'default';
      await this.execute(
        `COPY ${table} FROM ${dialect.literal(store.url(prefix))} IAM_ROLE ${role} FORMAT AS PARQUET`,
      );
    } finally {
      await store.delete(paths);
    }
    return Number((await this.query(`SELECT COUNT(*) FROM ${table}`))[0]?.[0]);
  }
}
