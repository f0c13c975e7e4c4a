// Takes the keys out of pgoutput's messages, in version 1 of its protocol.
import { ByteSink } from '../../../../engine/parquet/byte-sink.ts';
import { viewOf } from '../../../../engine/parquet/byte-strings.ts';
import { encodeRowGroup, type RowGroup } from '../../../../engine/parquet/row-group.ts';
import { parquetSchema } from '../../../../engine/parquet/schema.ts';
import { loggedColumns } from '../../../change-log.ts';
import type { Batch } from '../binary/copy-buffer.ts';

/** A table whose keys are wanted, with the oids that its writes are logged under. */
export interface WantedTable {
  readonly leaves: readonly number[];
  readonly key: readonly string[];
}

/** Where a wanted table's key lies among the values of one leaf. */
interface KeyPlaces {
  readonly table: number;
  readonly places: readonly number[];
}

const code = (character: string): number => character.charCodeAt(0);
const [begin, relation, insert, update, remove] = [...'BRIUD'].map(code);
const [newRow, text, unchanged] = [...'Ntu'].map(code);
const [quote, backslash, comma, open, close] = [...'"\\,{}'].map(code) as [
  number,
  number,
  number,
  number,
  number,
];

export const loggedSchema = parquetSchema(loggedColumns);

export class LogKeys {
  /** For each table. */
  readonly counts: number[];
  /** The tables that had a write whose key could not be told. */
  readonly keyless = new Set<number>();
  private readonly byLeaf = new Map<number, KeyPlaces[]>();
  private readonly columns = {
    table: new ByteSink(),
    writer: new ByteSink(),
    net: new ByteSink(),
    starts: new ByteSink(),
    lengths: new ByteSink(),
    keys: new ByteSink(),
  };
  private writer = { low: 0, high: 0 };
  private bytes: Uint8Array = new Uint8Array();
  private view = viewOf(this.bytes);
  /** Where the current message ends, and where each value of its old and its new row begins. */
  private end = 0;
  private readonly before: number[] = [];
  private readonly after: number[] = [];

  constructor(
    private readonly tables: readonly WantedTable[],
    /** Any transaction's whole number from about now. The log has only the lower 32 bits of each. */
    private readonly recentWriter: bigint,
  ) {
    this.counts = tables.map(() => 0);
  }

  /** Each row of the batch is one message. Undefined if they held no key. */
  read({ bytes, rowStarts }: Batch): RowGroup | undefined {
    [this.bytes, this.view] = [bytes, viewOf(bytes)];
    for (const start of rowStarts) {
      this.end = start + 4 + this.view.getInt32(start);
      const kind = bytes[start + 4];
      if (kind === insert || kind === update || kind === remove) this.readWrite(kind!, start + 5);
      else if (kind === begin) this.readWriter(start + 21);
      else if (kind === relation) this.readColumns(start + 5);
    }
    return this.takeGroup();
  }

  private readWriter(at: number): void {
    const whole = this.recentWriter + BigInt.asIntN(32, BigInt(this.view.getUint32(at)) - this.recentWriter);
    this.writer = { low: Number(BigInt.asIntN(32, whole)), high: Number(whole >> 32n) };
  }

  /** It comes before a leaf's first write, and again after its columns change. */
  private readColumns(start: number): void {
    const { bytes, view } = this;
    const oid = view.getUint32(start);
    const pastName = (at: number): number => bytes.indexOf(0, at) + 1;
    let at = pastName(pastName(start + 4)) + 3;
    const identity = Array.from({ length: view.getInt16(at - 2) }, () => {
      const name =
        bytes[at]! & 1
          ? new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes.subarray(at + 1, pastName(at + 1) - 1))
          : undefined;
      at = pastName(at + 1) + 8;
      return name;
    });
    const wanted = this.tables.flatMap(({ leaves, key }, table) =>
      leaves.includes(oid) ? { table, places: key.map((name) => identity.indexOf(name)) } : [],
    );
    this.byLeaf.set(oid, wanted);
  }

  /** An update has its old row only if the replica identity changed, is stored apart, or is the whole row. */
  private readWrite(kind: number, start: number): void {
    const wanted = this.byLeaf.get(this.view.getUint32(start))!;
    if (wanted.length === 0) return;
    const hasOld = this.bytes[start + 4] !== newRow;
    this.before.length = 0;
    const next = hasOld ? this.findValues(start + 5, this.before) : start + 4;
    if (kind !== remove) this.findValues(next + 1, this.after);
    for (const key of wanted) {
      if (hasOld) this.add(key, this.before, -1);
      if (kind !== remove) this.add(key, this.after, hasOld || kind === insert ? 1 : 0);
    }
  }

  /** Gives where the row ends. Of a message that was cut short, it finds the values that are whole. */
  private findValues(start: number, values: number[]): number {
    const { bytes, view, end } = this;
    let [at, found] = [start + 2, 0];
    for (const count = at <= end ? view.getInt16(start) : 0; found < count && at < end;) {
      const value = at;
      at += bytes[at] !== text ? 1 : at + 5 > end ? 5 : 5 + view.getInt32(at + 1);
      if (at <= end) values[found++] = value;
    }
    values.length = found;
    return at;
  }

  /** Writes a key as Postgres spells an array of its values' texts. */
  private add({ table, places }: KeyPlaces, values: readonly number[], net: number): void {
    const { bytes, view, columns } = this;
    const { keys } = columns;
    const start = keys.length;
    for (const place of places) {
      const value = bytes[values[place] ?? -1] === unchanged ? this.before[place] : values[place];
      if (value === undefined || bytes[value] !== text) return void this.keyless.add(table);
      keys.byte(keys.length === start ? open : comma);
      keys.byte(quote);
      for (let at = value + 5, end = at + view.getInt32(value + 1); at < end; at++) {
        if (bytes[at] === quote || bytes[at] === backslash) keys.byte(backslash);
        keys.byte(bytes[at]!);
      }
      keys.byte(quote);
    }
    keys.byte(close);
    columns.table.int32(table);
    columns.writer.int32(this.writer.low);
    columns.writer.int32(this.writer.high);
    columns.net.int32(net);
    columns.starts.int32(start);
    columns.lengths.int32(keys.length - start);
    this.counts[table]!++;
  }

  private takeGroup(): RowGroup | undefined {
    const { table, writer, net, starts, lengths, keys } = this.columns;
    const rows = table.length / 4;
    const integers = (sink: ByteSink): Int32Array => new Int32Array(sink.bytes.buffer, 0, rows);
    const values = [
      table.written(),
      writer.written(),
      net.written(),
      { bytes: keys.written(), starts: integers(starts), lengths: integers(lengths) },
    ];
    const definitions = new Uint8Array(rows).fill(1);
    const group =
      rows > 0
        ? encodeRowGroup(loggedSchema, rows, (_, index) => ({ values: values[index]!, definitions }))
        : undefined;
    for (const sink of Object.values(this.columns)) sink.length = 0;
    return group;
  }
}
