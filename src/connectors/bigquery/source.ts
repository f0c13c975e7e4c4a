import { columnChanges } from '../../core/column-changes.ts';
import { mapConcurrently } from '../../core/concurrency.ts';
import { LugeError } from '../../core/errors.ts';
import type { Job } from '../../core/job.ts';
import { withJob } from '../../engine/scratch.ts';
import { unlessAborted } from '../../system/unless-aborted.ts';
import type { OpenContext } from '../connector.ts';
import type { ReadPlan, Source } from '../source.ts';
import { Api } from './api.ts';
import { callsAtOnce, isStored, readCatalog, readTableNames } from './catalog.ts';
import { changeToken } from './change-token.ts';
import { checkTable } from './check.ts';
import { extract } from './extraction.ts';
import { readForeignKeys } from './foreign-keys.ts';
import { highestCursor } from './high-mark.ts';
import { Jobs } from './jobs.ts';
import { ReadApi } from './read-api.ts';
import { withSelectedFields } from './selected-fields.ts';
import type { BigQuerySettings } from './settings.ts';
import { signIn } from './sign-in.ts';
import type { TableAccess } from './table-access.ts';
import { columnOf } from './types.ts';
import { withPresentColumns } from './view-columns.ts';

export async function openSource(settings: BigQuerySettings, context: OpenContext): Promise<Source> {
  const authClient = await signIn(settings, context);
  const api = new Api(settings, authClient);
  const readApi = new ReadApi(settings, authClient);

  async function look(plan: ReadPlan, job: Pick<Job, 'signal'>): Promise<TableAccess> {
    const stored = await api.table(plan.table.path, job.signal);
    const whole = isStored(stored) ? stored : await withPresentColumns(api, stored, job.signal);
    const table = withSelectedFields(whole, plan);
    const labels = { luge_share: plan.settings.share, luge_table: plan.settings.name };
    const jobs = new Jobs(api, { location: table.location, labels, isOfView: !isStored(table), job });
    return { plan, table, api, readApi, jobs };
  }

  return {
    methods: ['full', 'diff', 'append', 'update-append'],

    tableNames: (job) => unlessAborted(readTableNames(api), job?.signal),
    catalog: (names, job) => unlessAborted(readCatalog(api, names), job?.signal),

    foreignKeys: (tables) => readForeignKeys(api, tables),

    changeTokens: (probes, job) =>
      mapConcurrently(probes, callsAtOnce, async ({ plan, previous }) =>
        changeToken(await look(plan, job), previous),
      ),

    // BigQuery shows no open transactions, so the lookback and the audit cover late commits.
    async highMark({ plan, window }, job) {
      return { value: await highestCursor(await look(plan, job), window), open: [], stillOpen: [] };
    },

    async extract(request, job) {
      const { plan } = request;
      const access = await look(plan, job);
      if (columnChanges(plan.table.columns, access.table.fields.map(columnOf)).length > 0) {
        throw new LugeError(
          'unavailable',
          `The columns of "${plan.settings.from}" have just changed.`,
          'Luge tries again.',
        );
      }
      return extract(access, request, job);
    },

    check: (plan, store) => withJob({}, async (job) => checkTable(await look(plan, job), store, job)),

    close: () => readApi.close(),
  };
}
