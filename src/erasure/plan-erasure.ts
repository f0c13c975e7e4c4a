// Works out which rows an erasure means, from what was asked, the source, and every version in the share's folder.
import type { Connections } from '../connectors/connections.ts';
import { isNested, type Column } from '../core/column.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { matchColumn } from '../core/names.ts';
import { columnsNamed } from '../destinations/database/schema/main-table.ts';
import type { Engine } from '../engine/engine.ts';
import { literal, readParquet } from '../engine/sql.ts';
import { unlessDamaged } from '../log/damage.ts';
import { lowestKept } from '../log/kept-versions.ts';
import type { Manifest } from '../log/manifest.ts';
import { stateAt } from '../log/read/delivered-rows.ts';
import { lastComplete } from '../log/read/last-complete.ts';
import { openTableFolder, type TableFolder } from '../log/table-folder.ts';
import type { Share } from '../settings/share.ts';
import { sharedTable } from '../settings/shared-table.ts';
import { parentLinks, tenantColumnOf, tenantsIn, uuidPattern } from '../settings/tenancy.ts';
import type { ErasurePlan } from './erasure.ts';
import { countIn, searchVersions, sumOf, type FileRows, type RowCount } from './search-files.ts';
import { givenValues, tablesOf, type Selection } from './selection.ts';
import { requireGone, SourceRows } from './source-rows.ts';
import { isAmong, valuesIn, type ValueSet } from './value-set.ts';

export interface PlanTask {
  readonly connections: Connections;
  readonly engine: Engine;
  readonly share: Share;
  readonly selection: Selection;
}

/** For some columns of a table: the values that only rows which are to go have had. */
type GoneValues = (columns: readonly string[]) => string;

/** Changes nothing, and throws `not-deleted` while the source has any of the rows. `found` is of the share's folder. */
export async function planErasure(
  task: PlanTask,
): Promise<{ plan: ErasurePlan; found: ReadonlyMap<string, RowCount> }> {
  const [plan, found] = [new Map<string, ValueSet[]>(), new Map<string, RowCount>()];
  const gone = new Map<string, GoneValues>();
  for (const table of tablesOf(task.share, task.selection)) {
    const planned = await planTable(task, table, gone);
    plan.set(table, planned.sets);
    found.set(table, planned.rows);
    gone.set(table, planned.gone);
  }
  return { plan, found };
}

async function planTable(
  task: PlanTask,
  name: string,
  parents: ReadonlyMap<string, GoneValues>,
): Promise<{ sets: ValueSet[]; rows: RowCount; gone: GoneValues }> {
  const { connections, engine, share, selection } = task;
  const table = sharedTable(share, name);
  const source = await SourceRows.open(connections, table, engine);
  const { columns, primaryKey } = source.plan.table;
  const match = (names: readonly string[]): Column[] => names.map((each) => matchColumn(each, columns, name));
  const asked = await askedOf(task, name, match, parents);

  // A mark of a delete, a shredded entity, or a copy without the columns that were asked about, has only the key.
  const key = source.plan.key.length > 0 ? source.plan.key.map((column) => column.name) : primaryKey;
  const hasKey = key.length > 0 && !match(key).some(({ type }) => isNested(type));
  const links =
    'tenant' in selection ? Object.keys(share.tables).flatMap((child) => parentLinks(share, child)) : [];
  const wanted = [
    ...(hasKey ? [key] : []),
    ...links.flatMap((link) => (link.parent === name ? [link.referenced] : [])),
  ];
  const now = await source.read(match([...asked.map((set) => set.columns), ...wanted].flat()));
  await requireGone(table, now, asked);

  const given = 'table' in selection ? asked : [];
  const seen = new Map(
    [...wanted, ...given.map((set) => set.columns)].map((names) => [names.join('\0'), [] as string[]]),
  );
  const folder = await openTableFolder(connections, table);
  const head = await lastComplete(folder);
  const counts = await searchVersions(folder, head, engine.job, async (files) => {
    const count = await countIn(files, asked);
    if (count)
      for (const [names, kept] of seen)
        kept.push(...(await keepValues(engine, files, asked, names.split('\0'))));
    return count;
  });
  const found = (names: readonly string[]): string => {
    const files = seen.get(names.join('\0'))!;
    return files.length > 0
      ? `SELECT * FROM ${readParquet(files)}`
      : `${valuesIn(now.rows, match(names))} AND false`;
  };
  // A value that the source has now belongs to a row that has become another's.
  const gone: GoneValues = (names) => `${found(names)} EXCEPT (${valuesIn(now.rows, match(names))})`;
  const rows = sumOf([...counts.values()]);
  if (!hasKey) return { sets: asked, rows, gone };

  const shared =
    rows === 0 ? undefined : await keysOfOthers(engine, folder, head, asked, key).catch(unlessDamaged);
  // The keys of rows that only removed versions had are not known.
  const unknown = (await lowestKept(folder)) > 0 ? given : [];
  const missing = [
    ...unknown.map((set) => `(${set.values}) EXCEPT (${found(set.columns)})`),
    ...(shared ? [`(${gone(key)}) INTERSECT (${shared})`] : []),
  ];
  const own: ValueSet = {
    columns: key,
    values: shared ? `(${gone(key)}) EXCEPT (${shared})` : gone(key),
    keys: sumOf(await mapConcurrently(missing, 1, (query) => engine.count(query))) ? 'some' : 'all',
  };
  return { sets: [...asked, own], rows, gone };
}

/** An `append` table keeps rows that the source has lost, and two of those can have one key. Gives the keys of those that stay. */
async function keysOfOthers(
  engine: Engine,
  folder: TableFolder,
  head: Manifest | undefined,
  asked: readonly ValueSet[],
  key: readonly string[],
): Promise<string | undefined> {
  if (head?.shape.method !== 'append') return undefined;
  const { columns } = head.shape;
  const [isAsked, fields] = [isAmong(asked, columns), columnsNamed(columns, key)];
  if (isAsked === undefined || fields.length < key.length) return undefined;
  return valuesIn(`SELECT * FROM (${await stateAt(engine, folder, head)}) WHERE NOT ${isAsked}`, fields);
}

async function askedOf(
  { engine, share, selection }: PlanTask,
  table: string,
  match: (names: readonly string[]) => Column[],
  parents: ReadonlyMap<string, GoneValues>,
): Promise<ValueSet[]> {
  if ('table' in selection) return [await givenValues(engine, match(selection.columns), selection.keys)];
  const column = tenantColumnOf(share, table);
  if (column === undefined)
    return parentLinks(share, table).map((link) => ({
      columns: link.columns,
      values: parents.get(link.parent)!(link.referenced),
      link,
    }));
  // A tenant is compared as text, whatever its column's type.
  const [tenant = ''] = tenantsIn(selection.tenant);
  const spellings = new RegExp(uuidPattern).test(tenant) ? [[tenant], [tenant.toUpperCase()]] : [[tenant]];
  const asText = match([column]).map((found): Column => ({ ...found, type: { kind: 'text' } }));
  return [await givenValues(engine, asText, spellings)];
}

/** Writes some columns of the rows that were asked for to a file of `keeper`'s, if these files have those columns. */
async function keepValues(
  keeper: Engine,
  { engine, rows, columns }: FileRows,
  asked: readonly ValueSet[],
  names: readonly string[],
): Promise<string[]> {
  const fields = columnsNamed(columns, names);
  if (fields.length < names.length) return [];
  const file = keeper.scratchPath('values');
  const theirs = `SELECT * FROM (${rows}) WHERE ${isAmong(asked, columns)}`;
  await engine.run(`COPY (${valuesIn(theirs, fields)}) TO ${literal(file)} (FORMAT parquet)`);
  return [file];
}
