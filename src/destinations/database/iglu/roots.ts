import { deleteMark, isTime, type Field } from '../../../core/column.ts';
import { LugeError } from '../../../core/errors.ts';
import { highestFirst } from '../../../engine/cursor-sql.ts';
import { canonicalText } from '../../../engine/row-hash.ts';
import { identifier, literal } from '../../../engine/sql.ts';
import { strategyFor } from '../../../settings/merges.ts';
import { marksDeletes, type Batch } from '../batch.ts';
import type { LoadedTable } from '../loaded-table.ts';
import { columnsNamed } from '../schema/main-table.ts';

/** The rows of a batch that entities belong to. */
export interface Roots {
  /** Gives `root_id`, `root_tstamp`, `is_deleted`, and the key, the cursor and the shredded columns in the struct `root_row`. */
  readonly query: string;
  /** Whether `root_tstamp` comes from the row, and not from its delivery. */
  readonly isStamped: boolean;
}

export function rootsOf({ settings, name }: LoadedTable, batch: Batch, columns: readonly Field[]): Roots {
  const { shape } = batch;
  const [key, cursor] = [columnsNamed(shape.columns, shape.key), columnsNamed(shape.columns, shape.cursor)];
  if (key.length === 0) {
    throw new LugeError(
      'config-invalid',
      `"shred" needs a key, and "${name}" has none.`,
      'Add "key: <column>" to the table.',
    );
  }
  const stamp = cursor[0] && isTime(cursor[0].type) ? cursor[0] : undefined;
  const { removes } = strategyFor(settings.merge, shape.method);
  const fields = [...new Set([...columns, ...key, ...cursor])].map(
    (column) => `${literal(column.name)}: ${identifier(column.name)}`,
  );
  // As in the root table, only the newest of a key's rows counts.
  const newest =
    removes === 'replaced' && settings.merge !== 'auto' && cursor.length > 0
      ? `QUALIFY row_number() OVER (PARTITION BY ${rootId(key)} ORDER BY ${highestFirst(cursor)}) = 1`
      : '';
  const query = `SELECT ${rootId(key)} AS root_id,
      ${stamp ? rootTime(stamp) : `${literal(batch.progress.reached.time)}::TIMESTAMPTZ::TIMESTAMP`} AS root_tstamp,
      ${marksDeletes(batch) ? identifier(deleteMark.name) : 'false'} AS is_deleted,
      {${fields.join(', ')}} AS root_row
    FROM (${batch.query}) ${newest}`;
  return { query, isStamped: stamp !== undefined };
}

function rootId(key: readonly Field[]): string {
  return rootIdOf(key.map(({ name, type }) => canonicalText(identifier(name), type)));
}

/** A key as one text, given its columns' canonical texts. Several columns, or a NULL, make a JSON array. */
export function rootIdOf(texts: readonly string[]): string {
  const array = `to_json([${texts.join(', ')}])::VARCHAR`;
  return texts.length === 1 ? `coalesce(${texts[0]}, '[null]')` : array;
}

/** The column is NOT NULL, so a row without a usable time gets the start of 1970. */
function rootTime({ name }: Field): string {
  const time = `TRY_CAST(${identifier(name)} AS TIMESTAMP)`;
  return `CASE WHEN year(${time}) BETWEEN 1 AND 9999 THEN ${time} ELSE TIMESTAMP '1970-01-01' END`;
}
