// Which way a table's rows take.
import type { TableField } from '@google-cloud/bigquery';
import { isIndexed } from '../../core/method.ts';
import { parseSize } from '../../core/quantities.ts';
import type { Store } from '../../stores/store.ts';
import { isStored } from './catalog.ts';
import { fieldOf } from './queries.ts';
import type { TableAccess } from './table-access.ts';
import { baseType, columnOf, holdsType, repeats } from './types.ts';

/** The Read API documents no form for these, and Arrow's own cannot hold their range. A query gives their text. */
export const textTypes = ['INTERVAL'];

/**
 * What `EXPORT DATA` is documented to write as Luge would. It drops the zone of a TIMESTAMP, gives one to a
 * TIME, lists FLOAT64 as 32 bits, and writes BIGNUMERIC wider than readers go and GEOGRAPHY as bytes.
 * It exports a query's result, which has lost the parameters of a `NUMERIC(p, s)`.
 */
const exportedExactly = ['BOOL', 'INT64', 'NUMERIC', 'STRING', 'JSON', 'BYTES', 'DATE', 'DATETIME'];

/** BigQuery sizes exported files itself, at up to 1 GB before compression. */
const exportedFileBytes = 250e6;

function described(field: TableField): string {
  const { name, sourceType } = columnOf(field);
  return `column "${name}" is of type ${sourceType}`;
}

/** Why the rows must come from a query's result, and not from the table itself. Undefined if they need not. */
export function reasonToQuery({ table, plan }: TableAccess): string | undefined {
  if (!isStored(table)) return table.type === 'EXTERNAL' ? 'it is an external table' : 'it is a view';
  const asText = table.fields.find((field) => textTypes.some((type) => holdsType(field, type)));
  if (asText) return described(asText);
  const [cursor] = plan.cursor;
  return cursor && fieldOf(table, cursor.name).collation
    ? `cursor "${cursor.name}" has a collation`
    : undefined;
}

/** Why BigQuery cannot write the files to this store itself. Undefined if it can. */
export function reasonNotToExport({ table, plan, api }: TableAccess, store: Store): string | undefined {
  const { format, method, root, folder } = plan.settings;
  const inexact = table.fields.find(
    (field) => repeats(field) || field.precision || !exportedExactly.includes(baseType(field)),
  );
  const obstacles: readonly (readonly [applies: unknown, reason: string])[] = [
    [isIndexed(plan.settings), `method ${method} keeps a hash of each row`],
    [!store.tail || !store.url('').startsWith('gs://'), 'the store is not of type gcs'],
    [!api.settings.exportData, '"exportData" is off'],
    [store.url(`${root}/${folder}`).includes('*'), 'its folder has a "*" in its name'],
    [format.type !== 'parquet', `the format is ${format.type}`],
    [
      format.singleFile || parseSize(format.targetFileSize) < exportedFileBytes,
      'BigQuery cannot size its files',
    ],
    [plan.deleteFlag, 'it has a delete flag'],
    [method !== 'full' && !isStored(table), 'it cannot be read twice at one instant'],
    [inexact, inexact ? described(inexact) : ''],
  ];
  return obstacles.find(([applies]) => applies)?.[1];
}
