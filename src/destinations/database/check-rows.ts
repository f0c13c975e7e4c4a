// Whether a target can hold a table may depend on its values, so `luge check` tries some rows.
import { randomUUID } from 'node:crypto';
import { rename } from 'node:fs/promises';
import type { Dialect } from '../../connectors/dialect.ts';
import { rowHashColumn } from '../../connectors/target-table.ts';
import type { Field } from '../../core/column.ts';
import { misfitsOf } from '../../core/fallback.ts';
import { errorFinding, type Finding } from '../../core/finding.ts';
import type { Job } from '../../core/job.ts';
import { Engine } from '../../engine/engine.ts';
import { withJob } from '../../engine/scratch.ts';
import { castList, identifier, noRows, readParquet } from '../../engine/sql.ts';
import { lastComplete } from '../../log/read/last-complete.ts';
import { asLastRead } from '../../sync/fallbacks.ts';
import { refuseRenamedIn } from '../../sync/left-out-columns.ts';
import { planner, shapeOf } from '../../sync/plan-read.ts';
import { asLatest } from '../filter/known-columns.ts';
import { followedFolder, wholeFolder } from '../followed-folder.ts';
import { openBatchReader } from './batch-reader.ts';
import { withLoadedTable, type LoadedTable, type TableInTarget } from './loaded-table.ts';
import { historyPlans } from './merge/plans.ts';
import { addedColumns } from './schema/table-limits.ts';
import { requireFitValues, stageRows } from './stage.ts';

const sampleBytes = 64e6;
/** A larger table is not sampled, as some sources read all of it before they give its first part. */
const largestSampled = 1e9;

const wideRows: Finding = {
  level: 'warning',
  message: 'A row with most of its columns filled may be too wide for the target.',
  hint: 'Leave some columns out of this destination with "exclude", or share the table as two views.',
};

const untried: Finding = {
  level: 'warning',
  message:
    'Its rows were not tried, as the next sync will turn a column into text for the sake of its values.',
  hint: 'Check again after that sync.',
};

/** Tries a sample if a row may be too wide for the target, or if a value may not fit and reading costs nothing. */
export async function checkRows(
  request: TableInTarget,
  loaded: LoadedTable,
  columns: readonly Field[],
  job: Job,
): Promise<Finding[]> {
  const { dialect } = loaded.session;
  const mayBeWide = dialect.mayOverflowRow?.([...columns, ...addedColumns(loaded)]) === true;
  if (!mayBeWide && !(mayBeUnfit(dialect, columns) && isFreeToRead(request, loaded))) return [];
  const inTable = ({ message, ...rest }: Finding): Finding => ({
    ...rest,
    message: `"${loaded.name}": ${message}`,
  });
  try {
    await withJob({ ...job, parent: job.scratch }, (own) =>
      Engine.use(own, async (engine) => {
        const rows = { engine, columns, query: await sampleOf(engine, request) };
        if (!mayBeWide) return requireFitValues(dialect, rows);
        await withLoadedTable(request, 'write', own, async ({ session, settings }) => {
          const staged = await stageRows(session, rows);
          const history = historyPlans[settings.history];
          const hash = dialect.cast(
            { sql: dialect.literal(randomUUID()), type: { kind: 'text' } },
            rowHashColumn.type,
          );
          const added = [hash, ...history.valuesForNewRow(dialect, new Date().toISOString())];
          const named = addedColumns(loaded).map(
            ({ name }, index) => `${added[index]} AS ${dialect.quote(name)}`,
          );
          await session.derive(`SELECT s.*, ${named.join(', ')} FROM ${staged} AS s`);
        });
      }),
    );
  } catch (error) {
    return [inTable(misfitsOf(error) ? untried : errorFinding(error))];
  }
  return mayBeWide ? [inTable(wideRows)] : [];
}

function mayBeUnfit(dialect: Dialect, columns: readonly Field[]): boolean {
  return columns.some(({ name, type }) => dialect.unfitValues(identifier(name), type).length > 0);
}

/** Once a received table is being loaded, its loads say what does not fit. */
function isFreeToRead({ connections, table }: TableInTarget, { position }: LoadedTable): boolean {
  if (table.received) return position.state.reached === undefined;
  return connections.isFreeToRead(table.source);
}

/** A query for what the destination gets of a received table, or of the first part of a source's. */
async function sampleOf(engine: Engine, { connections, table, destination }: TableInTarget): Promise<string> {
  const reader = await openBatchReader(connections, table, destination);
  const folder = await followedFolder(connections, table, destination);
  const last = await lastComplete(folder);
  if (table.received) return reader.rows(engine, folder, last!, true);
  const source = await connections.open('source', table.source);
  const plan = asLastRead((await planner(source, [table], engine.job))(table), last?.shape);
  refuseRenamedIn(plan, await lastComplete(await wholeFolder(connections, table)));
  const { columns, bytes = 0 } = plan.table;
  if (bytes > largestSampled) return reader.filter.applyTo(engine, noRows(columns), shapeOf(plan));
  const request = { plan, rows: { kind: 'all' }, markDeletes: false, partBytes: sampleBytes } as const;
  const extraction = await source.extract(request, engine.job);
  try {
    let rows = noRows(columns);
    for await (const part of extraction.parts) {
      if (part.kind !== 'local') continue;
      const file = engine.scratchPath('sample');
      await rename(part.file, file);
      rows = `SELECT ${castList(columns)} FROM ${readParquet([file])}`;
      break;
    }
    return await reader.filter.applyTo(engine, rows, asLatest(shapeOf(plan)));
  } finally {
    await extraction.close();
  }
}
