import { mapConcurrently } from '../../core/concurrency.ts';
import type { SourceTable, TableName } from '../source.ts';
import type { Api, Table, TablePath } from './api.ts';
import { BigQueryError, failedFor, unless } from './errors.ts';
import type { BigQuerySettings } from './settings.ts';
import { columnOf } from './types.ts';
import { withPresentColumns } from './view-columns.ts';

type FoundTable = Table & { readonly problem?: string };

/** Well under BigQuery's 100 requests a second for each user and method. */
export const callsAtOnce = 8;

/** Only these have storage that the Read API can open, and metadata that follows their rows. */
export function isStored(table: Table): boolean {
  return ['TABLE', 'SNAPSHOT'].includes(table.type ?? 'TABLE');
}

/** Reads metadata and asks for dry runs, which are free. Without names: the connection's dataset, or else its whole project. */
export async function readCatalog(api: Api, names?: readonly string[]): Promise<SourceTable[]> {
  const paths = names?.flatMap((name) => parseName(name, api.settings));
  const tables = paths ? await findTables(api, paths) : await describeAll(api, await listTables(api));
  const distinct = new Map(tables.map((table) => [JSON.stringify(table.path), table]));
  const present = await mapConcurrently([...distinct.values()], callsAtOnce, async (table) =>
    isStored(table)
      ? table
      : withPresentColumns(api, table).catch((error: unknown) => unreadable(table, error)),
  );
  return present.map((table) => sourceTable(table, api.settings));
}

export async function readTableNames(api: Api): Promise<TableName[]> {
  return (await listTables(api)).map((path) => tableName(path, api.settings));
}

/** A project's name may itself hold a dot, as in `example.com:shop`. */
function parseName(name: string, { project, dataset }: BigQuerySettings): TablePath[] {
  const parts = name.split('.');
  const table = parts.pop();
  const inDataset = parts.pop() ?? dataset;
  return table && inDataset ? [[parts.join('.') || project, inDataset, table]] : [];
}

/** One table that is refused, or one broken view, must not fail the others. */
function unreadable(table: Table, error: unknown): FoundTable {
  if (!(error instanceof BigQueryError) || ['unavailable', 'login-failed'].includes(error.code)) throw error;
  return { ...table, problem: error.message };
}

function describe(api: Api, path: TablePath): Promise<FoundTable | undefined> {
  return api
    .table(path)
    .catch((error: unknown) =>
      failedFor(error, 'notFound', 'invalid') ? undefined : unreadable({ path, fields: [] }, error),
    );
}

/** An exact name needs no right to list its dataset. */
async function findTables(api: Api, paths: readonly TablePath[]): Promise<FoundTable[]> {
  const exact = await mapConcurrently(paths, callsAtOnce, (path) => describe(api, path));
  // BigQuery refuses a name in a dataset that does not exist as it does one in a dataset that is closed.
  const missing = paths.filter((_, index) => !exact[index] || exact[index].problem);
  const alike = await describeAll(api, await inOtherCase(api, missing));
  const isMeant = ({ path, problem }: FoundTable): boolean =>
    !problem || !alike.some((table) => folded(table.path) === folded(path));
  return [...exact.filter((table) => table !== undefined).filter(isMeant), ...alike];
}

function folded(path: readonly string[]): string {
  return path.join('.').toLowerCase();
}

async function inOtherCase(api: Api, paths: readonly TablePath[]): Promise<TablePath[]> {
  const wanted = new Set(paths.flatMap((path) => [folded(path), folded(path.slice(0, 2))]));
  const unlisted = unless('notFound', 'invalid', 'accessDenied');
  const found: TablePath[] = [];
  for (const project of new Set(paths.map(([project]) => project.toLowerCase()))) {
    const datasets = (await api.datasets(project).catch(unlisted)) ?? [];
    for (const dataset of datasets.filter((name) => wanted.has(folded([project, name])))) {
      const tables = (await api.tables(project, dataset).catch(unlisted)) ?? [];
      found.push(...tables.filter((path) => wanted.has(folded(path))));
    }
  }
  return found;
}

async function listTables(api: Api): Promise<TablePath[]> {
  const { project, dataset } = api.settings;
  const listed = await mapConcurrently(
    dataset ? [dataset] : await api.datasets(project),
    callsAtOnce,
    (name) => api.tables(project, name).catch(unless('accessDenied')),
  );
  return listed.flatMap((paths) => paths ?? []);
}

async function describeAll(api: Api, paths: readonly TablePath[]): Promise<Table[]> {
  const tables = await mapConcurrently(paths, callsAtOnce, (path) =>
    api.table(path).catch(unless('notFound', 'accessDenied')),
  );
  return tables.filter((table) => table !== undefined);
}

function tableName(path: TablePath, settings: BigQuerySettings): TableName {
  const [project, dataset] = path;
  const implied = project !== settings.project ? 0 : dataset !== settings.dataset ? 1 : 2;
  return {
    path,
    names: [2, 1, 0].filter((skipped) => skipped <= implied).map((n) => path.slice(n).join('.')),
  };
}

function sourceTable(table: FoundTable, settings: BigQuerySettings): SourceTable {
  return {
    ...tableName(table.path, settings),
    kind: isStored(table) ? 'table' : 'view',
    columns: table.fields.map(columnOf),
    primaryKey: table.tableConstraints?.primaryKey?.columns ?? [],
    problem: table.problem,
    bytes: isStored(table) ? Number(table.numBytes ?? 0) : undefined,
    identity: { table: String(table.creationTime) },
    metered: {
      count: isStored(table)
        ? { rows: Number(table.numRows ?? 0), isWhole: !table.streamingBuffer }
        : undefined,
    },
    looseText: table.fields.flatMap(({ name, collation }) => (name && collation ? [name] : [])),
  };
}
