// Hashes rows as the server sent them, while they are in the cache. DuckDB's own hash is too weak for this, as it lets
// two changed bytes of a text cancel out, and SHA-256 would take longer than all the rest of a read.

/** Stored hashes compare only under one name, so any change here needs a new one. */
export const hashing = 'postgres rows 1';

const blockBytes = 16;
const lastBlock = new DataView(new ArrayBuffer(blockBytes));

/** Writes eight bytes for each row. The rounds are those of MurmurHash3 for 128 bits, with a padded last block. */
export function hashRows(from: DataView, starts: Int32Array, ends: Int32Array, to: DataView): void {
  for (let row = 0; row < starts.length; row++) {
    const end = ends[row]!;
    let a = end - starts[row]!;
    let b = a;
    let c = a;
    let d = a;
    for (let start = starts[row]!; start < end; start += blockBytes) {
      const isWhole = start + blockBytes <= end;
      const block = isWhole ? from : padded(from, start, end);
      const at = isWhole ? start : 0;
      a = round(a ^ scramble(block.getInt32(at, true), 0x239b961b, 15, 0xab0e9789), 19, b, 0x561ccd1b);
      b = round(b ^ scramble(block.getInt32(at + 4, true), 0xab0e9789, 16, 0x38b34ae5), 17, c, 0x0bcaa747);
      c = round(c ^ scramble(block.getInt32(at + 8, true), 0x38b34ae5, 17, 0xa1e38b93), 15, d, 0x96cd1c35);
      d = round(d ^ scramble(block.getInt32(at + 12, true), 0xa1e38b93, 18, 0x239b961b), 13, a, 0x32ac3b17);
    }
    const all = (a + b + c + d) | 0;
    const second = avalanche(b + all);
    const first = (avalanche(all) + second + avalanche(c + all) + avalanche(d + all)) | 0;
    to.setInt32(row * 8, first, true);
    to.setInt32(row * 8 + 4, (first + second) | 0, true);
  }
}

function padded(from: DataView, start: number, end: number): DataView {
  lastBlock.setFloat64(0, 0);
  lastBlock.setFloat64(8, 0);
  for (let at = start; at < end; at++) lastBlock.setUint8(at - start, from.getUint8(at));
  return lastBlock;
}

function rotate(value: number, bits: number): number {
  return (value << bits) | (value >>> (32 - bits));
}

function scramble(word: number, before: number, bits: number, after: number): number {
  return Math.imul(rotate(Math.imul(word, before), bits), after);
}

function round(lane: number, bits: number, next: number, constant: number): number {
  return (Math.imul(rotate(lane, bits) + next, 5) + constant) | 0;
}

function avalanche(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}
