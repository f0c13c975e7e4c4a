import { createHash } from 'node:crypto';
import { mapConcurrently } from '../../core/concurrency.ts';
import { methods } from '../../core/method.ts';
import { parseDuration } from '../../core/quantities.ts';
import { pathOf, type Table } from './api.ts';
import { isStored } from './catalog.ts';
import { unless } from './errors.ts';
import { asText, compared, fieldOf, select } from './queries.ts';
import type { TableAccess } from './table-access.ts';

/**
 * A digest of what shows a change, and the time at which it was taken. Metadata can miss a change (rows
 * streamed in, a view that reads the clock), so a token that rests on it lasts only for `refreshEvery`.
 */
export async function changeToken(access: TableAccess, previous?: string): Promise<string | undefined> {
  const { table, plan, jobs, api } = access;
  const { lastModifiedAt, method } = plan.settings;
  // What a row access policy lets through can change with no trace in the metadata.
  if (table.streamingBuffer || plan.settings.rowSecurity) return undefined;
  const facts = factsOf(table);

  if (!isStored(table) && methods[method].increments === 'window') return undefined;
  if (!isStored(table) && lastModifiedAt) {
    const field = fieldOf(table, lastModifiedAt);
    // The count shows deletes, and new rows that tie with the maximum.
    const list = `${asText(field, `MAX(${compared(field)})`)}, CAST(COUNT(*) AS STRING)`;
    return digest([facts, await jobs.rows(select(list, { table }))]);
  }

  if (!isStored(table)) {
    const beneath = await factsBeneath(access);
    if (!beneath) return undefined;
    facts.push(beneath);
  }

  const [state, takenAt] = previous?.split('@') ?? [];
  const isFresh = Date.now() - Number(takenAt) < parseDuration(api.settings.refreshEvery);
  return state === digest(facts) && isFresh ? previous : `${digest(facts)}@${Date.now()}`;
}

function factsOf(table: Table): unknown[] {
  return [table.creationTime, table.lastModifiedTime, table.numRows, table.fields];
}

/**
 * What a dry run, which is free, shows of the tables that a view reads. It may list only 50, and their metadata
 * may be closed to Luge, so its estimate of their bytes counts too. Undefined where only a read can tell.
 */
async function factsBeneath({ table, api }: TableAccess): Promise<unknown> {
  const closed = unless('notFound', 'accessDenied', 'invalid');
  const { query, rowLevelSecurityStatistics } = table.planned ?? {};
  const paths = (query?.referencedTables ?? []).map(pathOf).sort();
  // One at a time, as several views are looked at side by side.
  const tables = await mapConcurrently(paths, 1, (path) => api.table(path).catch(closed));
  if (tables.some((each) => each?.streamingBuffer)) return undefined;
  const metadata = tables.map((each) => each && factsOf(each));
  return [paths, metadata, query?.totalBytesProcessed, rowLevelSecurityStatistics];
}

function digest(facts: unknown): string {
  return createHash('sha256').update(JSON.stringify(facts)).digest('hex').slice(0, 32);
}
