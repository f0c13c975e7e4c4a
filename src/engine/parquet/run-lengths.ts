import type { ByteSink } from './byte-sink.ts';

type SmallIntegers = Uint8Array | Uint16Array;

/** A shorter run takes less room packed, and less time. */
const shortestRun = 64;

export function bitWidth(highest: number): number {
  return Math.max(1, 32 - Math.clz32(highest));
}

/** Parquet's mix of runs and bit-packing, for levels and dictionary indexes. */
export function writeRunLengths(sink: ByteSink, values: SmallIntegers, width: number): void {
  let unwritten = 0;
  const packUpTo = (end: number): void => {
    if (end === unwritten) return;
    sink.varint(Math.ceil((end - unwritten) / 8) * 2 + 1);
    packBits(sink, values.subarray(unwritten, end), width);
  };
  for (let start = 0; start < values.length;) {
    const value = values[start]!;
    let end = start + 1;
    while (end < values.length && values[end] === value) end++;
    if (end - start < shortestRun) {
      // Packed values come in eights, so a run can only begin after one. A long one loses little by a late start.
      start += shortestRun;
      continue;
    }
    packUpTo(start);
    writeRun(sink, value, end - start, width);
    start = unwritten = end;
  }
  packUpTo(values.length);
}

export function writeRun(sink: ByteSink, value: number, count: number, width: number): void {
  sink.varint(count * 2);
  for (let bit = 0; bit < width; bit += 8) sink.byte(value >>> bit);
}

/** Lowest bit first, padded to a multiple of eight values. */
export function packBits(sink: ByteSink, values: SmallIntegers, width: number): void {
  const size = Math.ceil(values.length / 8) * width;
  sink.reserve(size);
  const { view } = sink;
  let at = sink.length;
  let pending = 0;
  let bits = 0;
  for (let i = 0, end = values.length; i < end; i++) {
    const value = values[i]!;
    pending |= value << bits;
    bits += width;
    if (bits < 32) continue;
    view.setInt32(at, pending, true);
    at += 4;
    bits -= 32;
    pending = value >>> (width - bits);
  }
  sink.length += size;
  for (; at < sink.length; pending >>>= 8) view.setUint8(at++, pending);
}
