import { withSelectedColumns } from '../connectors/selected-columns.ts';
import type { ReadPlan, Source, SourceTable } from '../connectors/source.ts';
import { nextSchemaNumber } from '../core/column-changes.ts';
import { canRise, deleteMark, isNumber, isTime, typeName, type Column } from '../core/column.ts';
import { LugeError } from '../core/errors.ts';
import type { Job } from '../core/job.ts';
import { limits } from '../core/limits.ts';
import { methods } from '../core/method.ts';
import { matchColumn, matchName } from '../core/names.ts';
import { withTypesOf } from '../log/formats/version-types.ts';
import type { Shape } from '../log/manifest.ts';
import { contentSettingsOf } from '../settings/content-settings.ts';
import { fileFormat } from '../settings/format.ts';
import type { SharedTable } from '../settings/shared-table.ts';
import { digest } from '../system/digest.ts';
import { flagCondition } from './delete-flag.ts';

/** Reads the catalog once, and gives a function that matches any of these tables' settings against it. */
export async function planner(
  source: Source,
  tables: readonly SharedTable[],
  job: Job,
): Promise<(table: SharedTable) => ReadPlan> {
  const found = await source.catalog(
    tables.map(({ from }) => from),
    job,
  );
  const known = new Set(found.flatMap(({ names }) => names.map((name) => name.toLowerCase())));
  // The whole catalog is needed only to suggest what a mistyped name meant.
  const isKnown = ({ from }: SharedTable): boolean => known.has(from.toLowerCase());
  const whole = tables.every(isKnown) ? [] : await source.catalog(undefined, job);
  return (table) => planRead(source, isKnown(table) ? found : whole, table);
}

export function planRead(source: Source, catalog: readonly SourceTable[], settings: SharedTable): ReadPlan {
  const { from, method } = settings;
  if (!source.methods.includes(method)) {
    const message = `Connection "${settings.source}" does not offer the method ${method}.`;
    throw new LugeError('config-invalid', message, `Use one of ${source.methods.join(', ')}.`);
  }
  const found = matchName(from, {
    among: catalog,
    spellings: ({ names }) => names,
    code: 'table-not-found',
    missing: `Connection "${settings.source}" has no table or view`,
    hint: `Write it as schema.table in "from", and check that the connection's user ${source.grantsToSee ? `has ${source.grantsToSee}` : 'may see it'}.`,
  });
  const selected = withSelectedColumns(found, settings);
  const table = source.adapt?.(selected, settings) ?? selected;
  requireDeliverable(table, settings);

  const column = (name: string): Column => matchColumn(name, table.columns, from);
  const plan = {
    settings,
    table,
    key: settings.key?.map(column) ?? [],
    cursor: settings.cursor?.map(column) ?? [],
    deleteFlag: settings.deleteFlag === undefined ? undefined : column(settings.deleteFlag),
  };
  if (settings.createdAt !== undefined) column(settings.createdAt);
  requireUsableCursor(plan);
  flagCondition(plan);
  return plan;
}

/** What the table's files would mean if they were written now. */
export function shapeOf({ settings, table, key, cursor }: ReadPlan, previous?: Shape): Shape {
  const { createdAt, from } = settings;
  return {
    method: settings.method,
    key: key.map(({ name }) => name),
    cursor: cursor.map(({ name }) => name),
    createdAt: createdAt && matchColumn(createdAt, table.columns, from).name,
    format: withTypesOf(previous, fileFormat(settings.format)),
    columns: table.columns,
    columnIds: table.columnIds,
    schemaNumber: nextSchemaNumber(previous, table),
    settings: digest(contentSettingsOf(settings)),
  };
}

function requireDeliverable({ columns, problem }: SourceTable, { from, method }: SharedTable): void {
  if (problem)
    throw new LugeError('query-failed', `"${from}" cannot be read: ${problem}`, 'Repair it in the source.');
  const hint = 'Leave columns out with "exclude" or "columns", or share a view of it that renames them.';
  if (columns.length === 0 || columns.length > limits.columnsPerTable) {
    const message = `"${from}" has ${columns.length} columns, and Luge delivers from 1 to ${limits.columnsPerTable}.`;
    throw new LugeError('limit-exceeded', message, hint);
  }
  const taken = new Map(methods[method].keyed ? [[deleteMark.name.toLowerCase(), deleteMark.name]] : []);
  for (const { name } of columns) {
    const rival = /^_luge_/i.test(name) ? '_luge_…' : taken.get(name.toLowerCase());
    if (rival) {
      throw new LugeError(
        'unsupported',
        `Readers could not tell the column "${name}" of "${from}" from "${rival}".`,
        hint,
      );
    }
    taken.set(name.toLowerCase(), name);
  }
}

function requireUsableCursor({ cursor: [first], settings }: ReadPlan): void {
  if (!first || methods[settings.method].increments !== 'window') return;
  const { name, type } = first;
  if (!canRise(type)) {
    const message = `The cursor "${name}" of "${settings.from}" is of type ${typeName(type)}, whose values do not rise.`;
    throw new LugeError('config-invalid', message, 'Choose a timestamp, date, number or text column.');
  }
  const expected = isTime(type) ? 'string' : isNumber(type) ? 'number' : 'undefined';
  if (settings.lookback !== undefined && typeof settings.lookback !== expected) {
    const message = `"lookback: ${settings.lookback}" does not suit the cursor "${name}", of type ${typeName(type)}.`;
    throw new LugeError(
      'config-invalid',
      message,
      'A time cursor takes a duration, a number cursor a number, and others none.',
    );
  }
}
