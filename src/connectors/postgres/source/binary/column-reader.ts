import { viewOf } from '../../../../engine/parquet/byte-strings.ts';
import { widthOf, type LeafData } from '../../../../engine/parquet/row-group.ts';
import type { Leaf } from '../../../../engine/parquet/schema.ts';
import type { Arena } from './arena.ts';
import { elementsOf } from './arrays.ts';
import { converterFor, type Convert } from './plain-values.ts';

/** Collects one column of a batch. A field is its length, or -1 for NULL, and then its bytes. */
export class ColumnReader {
  private readonly definitions: Uint8Array;
  private readonly starts: Int32Array;
  private readonly lengths: Int32Array;
  /** For a flat column of fixed width, whose values are converted while their rows are in the cache. */
  private readonly fixed?: { readonly convert: Convert; readonly width: number; readonly values: Uint8Array };
  private rows = 0;
  private count = 0;

  constructor(
    private readonly leaf: Leaf,
    private readonly view: DataView,
    { rows, blockRows }: { readonly rows: number; readonly blockRows: number },
    private readonly arena: Arena,
  ) {
    if (leaf.physical !== 'bytes' && leaf.maxRepetition === 0) {
      const width = widthOf(leaf.physical);
      this.fixed = { convert: converterFor(leaf), width, values: arena.bytes(rows * width) };
    }
    this.definitions = arena.bytes(rows).fill(0);
    this.starts = arena.integers(this.fixed ? blockRows : rows);
    this.lengths = arena.integers(this.fixed ? blockRows : rows);
  }

  /** Reads the field at each of `positions`, and moves them on to the next. */
  readBlock(positions: Int32Array): void {
    const { view, definitions, starts, lengths, fixed, rows } = this;
    let found = fixed ? 0 : this.count;
    for (let row = 0, end = positions.length; row < end; row++) {
      const position = positions[row]!;
      const length = view.getInt32(position);
      const start = (position + 4) | 0;
      if (length < 0) positions[row] = start;
      else {
        definitions[rows + row] = 1;
        positions[row] = start + length;
        starts[found] = start;
        lengths[found++] = length;
      }
    }
    fixed?.convert(view, starts.subarray(0, found), viewOf(fixed.values.subarray(this.count * fixed.width)));
    this.count = fixed ? this.count + found : found;
    this.rows += positions.length;
  }

  finish(): LeafData {
    const { leaf, view, definitions, fixed, count } = this;
    if (fixed) return { definitions, values: fixed.values.subarray(0, count * fixed.width) };
    const fields = {
      definitions,
      starts: this.starts.subarray(0, count),
      lengths: this.lengths.subarray(0, count),
    };
    const { starts, lengths, ...levels } =
      leaf.maxRepetition > 0 ? elementsOf(view, fields, this.arena) : fields;
    const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
    if (leaf.physical === 'bytes') return { ...levels, values: { bytes, starts, lengths } };
    const values = this.arena.bytes(starts.length * widthOf(leaf.physical));
    converterFor(leaf)(view, starts, viewOf(values));
    return { ...levels, values };
  }
}
