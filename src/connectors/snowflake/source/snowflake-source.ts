import type { Finding } from '../../../core/finding.ts';
import type { Job } from '../../../core/job.ts';
import { isTracked, methodNames } from '../../../core/method.ts';
import { withJob } from '../../../engine/scratch.ts';
import type { Store } from '../../../stores/store.ts';
import type { OpenContext } from '../../connector.ts';
import type { ForeignKey } from '../../foreign-key.ts';
import type { ChangeProbe, Extraction, ExtractRequest, HighMark, HighMarkRequest } from '../../source.ts';
import type { ReadPlan, Source, SourceTable, TableName } from '../../source.ts';
import { Session } from '../session.ts';
import type { SnowflakeSettings } from '../settings.ts';
import type { Account } from '../sign-in.ts';
import { applyCasts } from './casts.ts';
import { readCatalog, readTableNames } from './catalog.ts';
import { check } from './check.ts';
import { extract } from './extract.ts';
import { readForeignKeys } from './foreign-keys.ts';
import { highMarkQuery } from './queries.ts';
import { hashingFor } from './row-hashes.ts';
import { sessionFor } from './session-for.ts';
import { readStates } from './table-state.ts';
import { trackedToken } from './tracking.ts';

export class SnowflakeSource implements Source {
  readonly methods = methodNames;
  readonly adapt = applyCasts;
  readonly hashing = hashingFor;
  readonly grantsToSee = 'USAGE on its schema, and SELECT on the table or view';
  private readonly account: Account;

  constructor(settings: SnowflakeSettings, { directory }: OpenContext) {
    this.account = { settings, directory };
  }

  tableNames(job?: Job): Promise<TableName[]> {
    return Session.use(this.account, { signal: job?.signal }, readTableNames);
  }

  catalog(names?: readonly string[], job?: Job): Promise<SourceTable[]> {
    return Session.use(this.account, { signal: job?.signal }, (session) => readCatalog(session, names));
  }

  foreignKeys(tables: readonly SourceTable[]): Promise<ForeignKey[]> {
    return Session.use(this.account, {}, (session) => readForeignKeys(session, tables));
  }

  async changeTokens(probes: readonly ChangeProbe[], { signal }: Job): Promise<(string | undefined)[]> {
    const tag = { share: probes[0]?.plan.settings.share };
    const tables = probes.map(({ plan }) => plan.table);
    const states = await Session.use(this.account, { tag, signal }, (session) => readStates(session, tables));
    return probes.map(({ plan, previous }, index) => {
      const state = states[index];
      if (state && isTracked(plan.settings)) return trackedToken(previous, state);
      // What a row access policy lets through can change with no commit to the table.
      return plan.settings.rowSecurity ? undefined : state?.revision;
    });
  }

  /** Other users' transactions cannot be seen, so `lookback` and the audit cover those that commit late. */
  highMark({ plan, window }: HighMarkRequest, job: Job): Promise<HighMark> {
    return Session.use(this.account, sessionFor(plan, job), async (session) => {
      const [row] = await session.rows(highMarkQuery(plan, window, await session.now()));
      return { value: row?.mark, open: [], stillOpen: [] };
    });
  }

  extract(request: ExtractRequest, job: Job): Promise<Extraction> {
    return extract(this.account, request, job);
  }

  check(plan: ReadPlan, store: Store): Promise<Finding[]> {
    return withJob({}, (job) =>
      Session.use(this.account, sessionFor(plan), (session) => check({ session, plan, store, job })),
    );
  }

  /** Each piece of work closes its own session. */
  async close(): Promise<void> {}
}
