import { deleteMark, hashColumn, typeName, type Column } from '../../../../core/column.ts';
import { LugeError } from '../../../../core/errors.ts';
import { viewOf } from '../../../../engine/parquet/byte-strings.ts';
import { encodeRowGroup, type LeafData, type RowGroup } from '../../../../engine/parquet/row-group.ts';
import { parquetSchema, type Schema } from '../../../../engine/parquet/schema.ts';
import { Arena } from './arena.ts';
import { ColumnReader } from './column-reader.ts';
import type { Batch } from './copy-buffer.ts';
import { Misfit } from './misfit.ts';
import { hashRows } from './row-hashes.ts';

export interface Layout {
  /** The fields of each row. */
  readonly columns: readonly Column[];
  readonly markDeletes: boolean;
  readonly portable?: boolean;
  /** Where hashes are wanted: the columns that go beside them. */
  readonly key?: readonly Column[];
}

export interface EncodeTask {
  readonly layout: Layout;
  readonly batch: Batch;
}

export interface Encoded {
  readonly group: RowGroup;
  readonly hashes?: RowGroup;
  /** Spent, and returned for its memory. */
  readonly batch: Batch;
}

/** About what a processor's own cache holds. */
const blockBytes = 128 * 2 ** 10;
const minBlockRows = 128;

const arena = new Arena();

export function rowsSchema({ columns, markDeletes, portable }: Layout): Schema {
  return parquetSchema(markDeletes ? [...columns, deleteMark] : columns, portable);
}

export function hashesSchema(key: readonly Column[]): Schema {
  return parquetSchema([...key, { name: hashColumn, type: { kind: 'integer', bits: 64 } }]);
}

/** Goes through each block of rows a column at a time, so that each loop does one thing to one type. */
export function encodeBatch({ layout, batch }: EncodeTask): Encoded {
  const { columns, key } = layout;
  const { bytes, rowStarts } = batch;
  const rows = rowStarts.length;
  const blockRows = Math.min(rows, Math.max(minBlockRows, Math.ceil((rows * blockBytes) / bytes.length)));
  const schema = rowsSchema(layout);
  const view = viewOf(bytes);
  arena.reset();
  const readers = columns.map(
    (_, index) => new ColumnReader(schema.leaves[index]!, view, { rows, blockRows }, arena),
  );

  const hashed = arena.bytes(key ? rows * 8 : 0);

  let current = 0;
  try {
    for (let first = 0; first < rows; first += blockRows) {
      const positions = rowStarts.subarray(first, first + blockRows);
      const starts = key && positions.slice();
      for (current = 0; current < readers.length; current++) readers[current]!.readBlock(positions);
      if (starts) hashRows(view, starts, positions, viewOf(hashed.subarray(first * 8)));
    }
    const group = encodeRowGroup(
      schema,
      rows,
      (_, index) => readers[(current = index)]?.finish() ?? neverNull(arena.bytes(rows).fill(0), rows),
    );
    const keyReaders =
      key?.map(({ name }) => readers[columns.findIndex((column) => column.name === name)]) ?? [];
    const hashes =
      key &&
      encodeRowGroup(
        hashesSchema(key),
        rows,
        (_, index) => keyReaders[index]?.finish() ?? neverNull(hashed, rows),
      );
    return { group, hashes, batch };
  } catch (error) {
    throw error instanceof Misfit ? misfitError(columns[current]!, error) : error;
  }
}

function neverNull(values: Uint8Array, rows: number): LeafData {
  return { values, definitions: arena.bytes(rows).fill(1) };
}

function misfitError({ name, type }: Column, { message }: Misfit): LugeError {
  const cast = `cast: { ${JSON.stringify(name)}: ${type.kind === 'decimal' ? 'numeric' : 'text'} }`;
  return new LugeError(
    'unsupported',
    `The column "${name}" holds ${message}, which ${typeName(type)} cannot hold.`,
    `To deliver it as exact text, add to the table's settings: ${cast}`,
  );
}
