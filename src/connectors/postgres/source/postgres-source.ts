import { isLugeError } from '../../../core/errors.ts';
import type { Finding } from '../../../core/finding.ts';
import type { Job } from '../../../core/job.ts';
import { methodNames } from '../../../core/method.ts';
import { usefulThreads } from '../../../system/thread-pool.ts';
import type { ForeignKey } from '../../foreign-key.ts';
import type {
  ChangeProbe,
  Extraction,
  ExtractRequest,
  HighMark,
  HighMarkRequest,
  LateWritesRequest,
  OpenSnapshot,
  ReadPlan,
  Source,
  SourceTable,
  TableName,
} from '../../source.ts';
import { Database } from '../database.ts';
import type { PostgresSettings } from '../settings.ts';
import { withCasts } from './casts.ts';
import { readCatalog, readTableNames } from './catalog.ts';
import { changeTokens } from './change-tokens.ts';
import { checkTable } from './check.ts';
import { extract } from './extraction.ts';
import { readForeignKeys } from './foreign-keys.ts';
import { highMark } from './high-mark.ts';
import { wasWrittenBelow } from './late-writes.ts';
import { waitForLocks } from './locks.ts';
import { withMisfits } from './misfits.ts';
import { holdSnapshot, openSnapshot } from './open-snapshot.ts';
import type { LentPages } from './other-workers.ts';
import type { HeldSnapshot } from './read-snapshot.ts';
import { relationOf, requireReadable } from './relation.ts';
import { serverId } from './server-id.ts';
import { PostgresChangeLog } from './tracking/postgres-change-log.ts';

export class PostgresSource implements Source {
  readonly methods = methodNames;
  readonly adapt = withCasts;
  private readonly database: Database;
  private readonly readers: number;
  private readonly logs = new Map<string, PostgresChangeLog>();

  constructor(
    private readonly settings: PostgresSettings,
    name: string,
  ) {
    this.database = new Database(settings, name);
    this.readers = settings.readers ?? usefulThreads;
  }

  tableNames(job?: Job): Promise<TableName[]> {
    return this.database.use(job?.signal, readTableNames);
  }

  catalog(names?: readonly string[], job?: Job): Promise<SourceTable[]> {
    return this.database.use(job?.signal, async (session) => {
      const tables = await readCatalog(session, names);
      const server = await serverId(session, this.settings);
      return tables.map((table) => ({ ...table, server }));
    });
  }

  foreignKeys(): Promise<ForeignKey[]> {
    return this.database.use(undefined, readForeignKeys);
  }

  changeTokens(probes: readonly ChangeProbe[], job: Job): Promise<(string | undefined)[]> {
    return changeTokens(this.database, probes, job.signal);
  }

  highMark(request: HighMarkRequest, job: Job): Promise<HighMark> {
    return this.onTable(request.plan, job, () =>
      this.database.use(job.signal, (session) => highMark(session, request, job.signal)),
    ).catch(async (error: unknown) => {
      throw await withMisfits(this.database, request.plan, job, error);
    });
  }

  wasWrittenBelow(request: LateWritesRequest, job: Job): Promise<boolean | undefined> {
    return this.onTable(request.plan, job, () =>
      this.database.use(job.signal, (session) => wasWrittenBelow(session, request)),
    );
  }

  async extract(request: ExtractRequest, job: Job): Promise<Extraction> {
    const { plan, rows } = request;
    const lent = rows.kind === 'range' ? (rows.range as LentPages) : undefined;
    return extract(await this.hold(plan, job, lent), request, job, { isLast: true });
  }

  async openSnapshot(plan: ReadPlan, job: Job): Promise<OpenSnapshot> {
    return openSnapshot(await this.hold(plan, job), plan);
  }

  changeLog(share: string): PostgresChangeLog {
    const log = this.logs.get(share) ?? new PostgresChangeLog(this.database, this.settings, share);
    this.logs.set(share, log);
    return log;
  }

  check(plan: ReadPlan): Promise<Finding[]> {
    return this.onTable(plan, {}, () =>
      this.database.use(undefined, (session) => checkTable(session, plan)),
    ).catch((error: unknown) => {
      if (!isLugeError(error)) throw error;
      return [{ level: 'error', message: error.message, hint: error.hint }];
    });
  }

  async close(): Promise<void> {
    await Promise.all([this.database, ...this.logs.values()].map((open) => open.close()));
  }

  private hold(plan: ReadPlan, job: Job, lent?: LentPages): Promise<HeldSnapshot> {
    return this.onTable(plan, job, () => holdSnapshot(this.database, this.readers, plan, job, lent));
  }

  /** For all work that reads a table's rows. */
  private async onTable<T>(plan: ReadPlan, job: Partial<Job>, work: () => Promise<T>): Promise<T> {
    const relation = relationOf(plan);
    requireReadable(relation);
    return waitForLocks(this.database, relation, job, work);
  }
}
