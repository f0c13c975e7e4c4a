import { messageOf, toFailure } from '../../core/errors.ts';
import type { Finding } from '../../core/finding.ts';
import type { Job } from '../../core/job.ts';
import { methods } from '../../core/method.ts';
import { formatSize } from '../../core/quantities.ts';
import { safePath } from '../../stores/safe-path.ts';
import type { Store } from '../../stores/store.ts';
import { isStored } from './catalog.ts';
import { costlyBytes, requireWithinLimit, scannedBytes } from './cost.ts';
import { failedFor } from './errors.ts';
import { tryExport } from './export-data.ts';
import { cursorField, fieldOf, pruningColumns, selectAll } from './queries.ts';
import { mayQueryInstead, tryQueryRoute } from './query-result.ts';
import { openSession } from './read-session.ts';
import { reasonNotToExport, reasonToQuery } from './route.ts';
import { refuseRowPolicies } from './row-policies.ts';
import { sliceCount, sliceField } from './slices.ts';
import type { TableAccess } from './table-access.ts';

/** Uses each permission that a sync needs, and scans nothing. */
export async function checkTable(access: TableAccess, store: Store, job: Job): Promise<Finding[]> {
  try {
    await tryQueries(access);
    return [...(await routeFindings(access, store, job)), ...changeFindings(access), ...costFindings(access)];
  } catch (error) {
    const { message, hint } = toFailure(error);
    // The limit may be meant for increments, which scan less.
    return [{ level: failedFor(error, 'bytesBilledLimitExceeded') ? 'warning' : 'error', message, hint }];
  }
}

async function tryQueries(access: TableAccess): Promise<void> {
  const { table, plan, jobs, api } = access;
  const { lastModifiedAt } = plan.settings;
  const [column] = plan.cursor;
  if (column) cursorField(table, { column });
  if (lastModifiedAt) fieldOf(table, lastModifiedAt);
  await refuseRowPolicies(access);
  await jobs.dryRun(selectAll(table));
  await tryQueryRoute(access, AbortSignal.timeout(120_000));
  requireWithinLimit(table, scannedBytes(table), api.settings);
}

async function routeFindings(access: TableAccess, store: Store, job: Job): Promise<Finding[]> {
  const cause = reasonToQuery(access);
  const refusal = cause ? undefined : await trySession(access, job);
  const origin = cause ? `a query's result (${cause})` : refusal ? "a query's result" : 'the table';
  const route = await exportFinding(access, store, `The worker reads Arrow streams of ${origin}.`, job);
  if (!refusal) return [route];
  const message = `The Read API does not give this table, so a query reads it, at a query's price. ${refusal}`;
  const hint = 'For a result over 10 GB, set the connection\'s "workDataset".';
  return [route, { level: 'warning', message, hint, isDetour: true }];
}

/** Gives the Read API's refusal of the table, if any. */
async function trySession(access: TableAccess, { signal }: Job): Promise<string | undefined> {
  const { readApi, table, plan } = access;
  try {
    await openSession(readApi, { table }, { columns: plan.table.columns, markDeletes: false }, signal);
    return undefined;
  } catch (error) {
    if (await mayQueryInstead(access, error, signal)) return messageOf(error);
    throw error;
  }
}

async function exportFinding(
  access: TableAccess,
  store: Store,
  otherwise: string,
  job: Job,
): Promise<Finding> {
  const { method, root } = access.plan.settings;
  const obstacle = reasonNotToExport(access, store);
  if (obstacle) return { level: 'ok', message: `${otherwise} There is no direct export, as ${obstacle}.` };
  const failure = await tryExport(access, { store, folder: safePath(root, '_luge/.check') }, job);
  if (failure) {
    const hint = 'Let the account write to a bucket in the dataset\'s location, or set "exportData: false".';
    return {
      level: 'warning',
      message: `${otherwise} A trial of the direct export failed. ${failure}`,
      hint,
      isDetour: true,
    };
  }
  const what = method === 'full' ? 'the files' : "a snapshot's rows below its window";
  return { level: 'ok', message: `BigQuery writes ${what} to the store itself.` };
}

function changeFindings({ table, plan, api }: TableAccess): Finding[] {
  const { method, lastModifiedAt } = plan.settings;
  const follows = methods[method].increments !== 'window' && !isStored(table);
  if (lastModifiedAt && !follows) {
    return [
      {
        level: 'warning',
        message: '"lastModifiedAt" applies only to a view with method full or diff.',
        hint: 'Remove it.',
      },
    ];
  }
  if (lastModifiedAt || !follows) return [];
  const message = `It is queried whole when a table beneath it changes, and every ${api.settings.refreshEvery} for changes that BigQuery does not show.`;
  return [
    { level: 'warning', message, hint: 'Set "lastModifiedAt" to a column that rises with each change.' },
  ];
}

function costFindings({ table, plan, api }: TableAccess): Finding[] {
  const bytes = isStored(table) ? Number(table.numBytes ?? 0) : 0;
  const prunes = (name = ''): boolean => pruningColumns(table).includes(name);
  const [cursor] = plan.cursor;
  const slices = sliceCount(table, api.settings);
  const findings: Finding[] = [];
  if (cursor && bytes >= costlyBytes && !prunes(cursor.name)) {
    const message = `Each sync after a change scans all ${formatSize(bytes)}.`;
    findings.push({ level: 'warning', message, hint: `Partition or cluster the table by "${cursor.name}".` });
  }
  if (slices > 1 && !prunes(sliceField(table)?.name)) {
    const message = `A snapshot takes ${slices} read sessions, and each scans all ${formatSize(bytes)}.`;
    findings.push({
      level: 'warning',
      message,
      hint: 'Partition or cluster the table, or raise "sessionSize".',
    });
  }
  return findings;
}
