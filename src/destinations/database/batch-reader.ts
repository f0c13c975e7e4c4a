import type { Connections } from '../../connectors/connections.ts';
import type { Dialect } from '../../connectors/dialect.ts';
import { carries } from '../../core/built-in-types.ts';
import { plainType, type Column, type ColumnType } from '../../core/column.ts';
import { LugeError } from '../../core/errors.ts';
import type { Job } from '../../core/job.ts';
import { matchColumn } from '../../core/names.ts';
import type { Engine } from '../../engine/engine.ts';
import { withJob } from '../../engine/scratch.ts';
import type { Manifest, Shape } from '../../log/manifest.ts';
import { readEntry } from '../../log/read-log.ts';
import type { TableFolder } from '../../log/table-folder.ts';
import { loadProblems } from '../../settings/load.ts';
import type { Destination, SharedTable } from '../../settings/shared-table.ts';
import { tenantsIn } from '../../settings/tenancy.ts';
import { digest } from '../../system/digest.ts';
import { changesOf } from '../filter/changes.ts';
import { DestinationFilter } from '../filter/destination-filter.ts';
import type { BatchShape, LoadState } from './load-state.ts';
import { withLoadedTable } from './loaded-table.ts';
import { receivedColumns } from './received-columns.ts';

/** Reads a table's deliveries as one destination may see them. Loads get columns and rows here and nowhere else. */
export interface BatchReader {
  readonly filter: DestinationFilter;
  /** When this changes, the latest state must be merged again in full. */
  readonly settingsDigest: string;
  /** A delivery's shape after the filter, with the types that the target gives its columns. */
  shape(shape: Shape, dialect: Dialect): BatchShape;
  /** A query with the columns of `shape`: the whole table at an entry, or its increment, with any delete mark. */
  rows(engine: Engine, folder: TableFolder, manifest: Manifest, whole: boolean): Promise<string>;
}

/** The filter may ask which columns the target has received. Without `state`, the target is queried as part of `job`. */
export async function openBatchReader(
  connections: Connections,
  table: SharedTable,
  destination: Destination,
  { state, job }: { readonly state?: LoadState; readonly job?: Job } = {},
): Promise<BatchReader> {
  const readState = (own: Job): Promise<LoadState> =>
    withLoadedTable({ connections, table, destination }, 'read', own, ({ position }) =>
      Promise.resolve(position.state),
    );
  const filter = await DestinationFilter.open(connections, table, destination, async (folder, head) =>
    receivedColumns(state ?? (await (job ? readState(job) : withJob({}, readState))), folder, head),
  );
  const { merge, history, received, key, cursor, shred } = table;
  return {
    filter,
    settingsDigest: digest({
      merge,
      history,
      ...(shred && { shred }),
      ...(received && { key, cursor }),
      ...(destination.tenant !== undefined && { tenant: tenantsIn(destination.tenant) }),
      ...filter.contentSettings,
    }),
    shape(shape, dialect) {
      const { columns, ...rest } = filter.shape({ ...shape, ...mergeColumns(table, shape) });
      const { method, key, cursor, createdAt, schemaNumber } = rest;
      return {
        method,
        key,
        cursor,
        createdAt,
        schemaNumber,
        columns: columns.map((column) => ({ name: column.name, type: loadedType(dialect, column) })),
      };
    },
    async rows(engine, folder, to, whole) {
      if (whole) return filter.state(engine, folder, to);
      const from = await readEntry(folder, to.entry - 1);
      // Under `auto`, a row that is sent again unchanged does no harm: the merge skips it.
      return changesOf(
        engine,
        filter,
        { folder, from, increments: [to], to },
        { mayRepeat: merge === 'auto' },
      );
    },
  };
}

/** The columns to merge by are the manifest's. The table's own settings count only where the manifest names none. */
function mergeColumns(table: SharedTable, shape: Shape): Pick<Shape, 'key' | 'cursor' | 'createdAt'> {
  const own = (names: readonly string[] = []): string[] =>
    names.map((name) => matchColumn(name, shape.columns, table.name).name);
  const { method } = shape;
  const key = shape.key.length > 0 ? [...shape.key] : own(table.key);
  const cursor = shape.cursor.length > 0 ? [...shape.cursor] : own(table.cursor);
  const [problem] = loadProblems({ ...table, method, key, cursor });
  if (problem) {
    const message = `"${table.name}" was delivered by the method ${method}, and "merge" does not suit it.`;
    throw new LugeError('config-invalid', message, `Change "merge": ${problem.message}.`);
  }
  const createdAt = shape.createdAt ?? (table.createdAt && own([table.createdAt])[0]);
  return { key, cursor, createdAt };
}

/**
 * A delivered column's type in a target, which may give back a built-in type of Postgres, such as `inet`.
 * Other sources spell their types in capitals, so theirs are never taken for one of those.
 */
function loadedType(dialect: Dialect, { type, sourceType, baseType }: Column): ColumnType {
  const builtIn = String(baseType ?? sourceType);
  return carries(type, builtIn) && dialect.keepsBuiltIn?.(builtIn, type)
    ? { ...type, builtIn }
    : plainType(type);
}
