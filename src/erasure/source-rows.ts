// The source is read by whole columns, so that no key reaches it or its query log.
import type { Connections } from '../connectors/connections.ts';
import type { ReadPlan, Source } from '../connectors/source.ts';
import type { Column } from '../core/column.ts';
import { LugeError } from '../core/errors.ts';
import { formatCount } from '../core/quantities.ts';
import type { Engine } from '../engine/engine.ts';
import { lastComplete } from '../log/read/last-complete.ts';
import { openTableFolder } from '../log/table-folder.ts';
import { neededColumns } from '../settings/column-selection.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import { asLastRead } from '../sync/fallbacks.ts';
import { partRows } from '../sync/part-stager.ts';
import { planner } from '../sync/plan-read.ts';
import { readParts } from '../sync/read-parts.ts';
import { workingPartBytes } from '../sync/read-source.ts';
import { countIn, type FileRows } from './search-files.ts';
import type { ValueSet } from './value-set.ts';

/** A source's table as it is shared. */
export class SourceRows {
  readonly plan: ReadPlan;

  private constructor(
    private readonly source: Source,
    private readonly engine: Engine,
    private readonly table: SharedTable,
    private readonly planOf: (table: SharedTable) => ReadPlan,
  ) {
    this.plan = planOf(table);
  }

  static async open(connections: Connections, table: SharedTable, engine: Engine): Promise<SourceRows> {
    const source = await connections.open('source', table.source);
    const planOf = await planner(source, [table], engine.job);
    const last = await lastComplete(await openTableFolder(connections, table));
    return new SourceRows(source, engine, table, (settings) => asLastRead(planOf(settings), last?.shape));
  }

  /** At least these columns of every row, also of those with a delete flag, whose values a sync would deliver. */
  async read(wanted: readonly Column[]): Promise<FileRows> {
    const { source, engine, table } = this;
    const { job } = engine;
    const names = [...wanted, ...neededColumns(table)].map(({ name }) => name);
    const plan = this.planOf({ ...table, method: 'full', columns: names, exclude: undefined });
    const request = { plan, rows: { kind: 'all' }, markDeletes: false, partBytes: workingPartBytes } as const;
    const { parts } = await readParts(await source.extract(request, job), job);
    const { columns } = plan.table;
    return { engine, rows: partRows(parts, columns), columns };
  }
}

/** Throws `not-deleted` while the source has any of the rows. */
export async function requireGone(
  { from }: SharedTable,
  source: FileRows,
  sets: readonly ValueSet[],
): Promise<void> {
  const rows = await countIn(source, sets);
  if (rows === 0) return;
  throw new LugeError(
    'not-deleted',
    rows === undefined
      ? `"${from}" no longer has the columns that tell the rows to erase.`
      : `The source still has ${formatCount(rows, 'such row')} in "${from}", which the next sync could deliver again.`,
    'Delete the rows there, also those that only have a delete flag, and run "luge erase" again.',
  );
}
