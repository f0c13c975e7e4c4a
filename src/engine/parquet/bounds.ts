import { viewOf } from './byte-strings.ts';
import type { Leaf } from './schema.ts';

/** The lowest and the highest value, in plain encoding. */
export type Bounds = readonly [min: Uint8Array, max: Uint8Array];

/** For numbers and times. Readers skip the row groups whose bounds rule out a match. */
export function boundsOf({ physical, type }: Leaf, values: Uint8Array): Bounds | undefined {
  if (values.length === 0) return undefined;
  const view = viewOf(values);
  if (physical === 'int32') return int32Bounds(view);
  if (physical === 'float' || physical === 'double') return floatBounds(view, physical === 'float' ? 4 : 8);
  if (physical === 'int64') return int64Bounds(view);
  if (type.kind === 'decimal') return int128Bounds(view);
  return undefined;
}

function int32Bounds(view: DataView): Bounds {
  let min = view.getInt32(0, true);
  let max = min;
  for (let at = 4, end = view.byteLength; at < end; at += 4) {
    const value = view.getInt32(at, true);
    if (value < min) min = value;
    if (value > max) max = value;
  }
  return split(Int32Array.of(min, max));
}

/** Readers disagree on where NaN sorts, so a NaN leaves no bounds. A bound of zero covers both zeros. */
function floatBounds(view: DataView, width: 4 | 8): Bounds | undefined {
  let min = Infinity;
  let max = -Infinity;
  for (let at = 0, end = view.byteLength; at < end; at += width) {
    const value = width === 4 ? view.getFloat32(at, true) : view.getFloat64(at, true);
    if (Number.isNaN(value)) return undefined;
    if (value < min) min = value;
    if (value > max) max = value;
  }
  return split((width === 4 ? Float32Array : Float64Array).of(min || -0, max || 0));
}

/** Compares by halves, as a bigint would be allocated. */
function int64Bounds(view: DataView): Bounds {
  let minHigh = view.getInt32(4, true);
  let minLow = view.getUint32(0, true);
  let maxHigh = minHigh;
  let maxLow = minLow;
  for (let at = 8, end = view.byteLength; at < end; at += 8) {
    const high = view.getInt32(at + 4, true);
    const low = view.getUint32(at, true);
    if (high > maxHigh || (high === maxHigh && low > maxLow)) {
      maxHigh = high;
      maxLow = low;
    } else if (high < minHigh || (high === minHigh && low < minLow)) {
      minHigh = high;
      minLow = low;
    }
  }
  return split(Int32Array.of(minLow, minHigh, maxLow, maxHigh));
}

function int128Bounds(view: DataView): Bounds {
  const compare = (a: number, b: number): number =>
    view.getInt32(a) - view.getInt32(b) ||
    view.getUint32(a + 4) - view.getUint32(b + 4) ||
    view.getUint32(a + 8) - view.getUint32(b + 8) ||
    view.getUint32(a + 12) - view.getUint32(b + 12);
  let min = 0;
  let max = 0;
  for (let at = 16, end = view.byteLength; at < end; at += 16) {
    if (compare(at, max) > 0) max = at;
    else if (compare(at, min) < 0) min = at;
  }
  const copyOf = (at: number): Uint8Array => new Uint8Array(view.buffer, view.byteOffset + at, 16).slice();
  return [copyOf(min), copyOf(max)];
}

function split({ buffer }: Int32Array | Float32Array | Float64Array): Bounds {
  const bytes = new Uint8Array(buffer);
  return [bytes.slice(0, bytes.length / 2), bytes.slice(bytes.length / 2)];
}
