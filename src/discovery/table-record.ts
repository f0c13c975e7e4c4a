// What a share remembers of its source's tables. Recipients can read it, so it names only tables that were included.
import { randomUUID } from 'node:crypto';
import type { Connections } from '../connectors/connections.ts';
import type { TableName } from '../connectors/source.ts';
import { isLugeError, LugeError } from '../core/errors.ts';
import { logFolder } from '../log/layout.ts';
import { RevisedDocument } from '../log/revised-document.ts';
import { StorePath } from '../log/store-path.ts';
import {
  includedIn,
  listedSources,
  listedTables,
  withIncluded,
  type IncludedTable,
  type IncludedTables,
} from '../settings/included-tables.ts';
import type { Share } from '../settings/share.ts';
import { rootOf } from '../settings/shared-table.ts';
import { digest } from '../system/digest.ts';

export interface RecordedTable extends IncludedTable {
  /** When it was found to be gone from the source. It keeps its name, should it come back. */
  readonly goneAt?: number;
}

/** The lists hold marks, which `markOf` makes from names. */
export interface TableRecord {
  readonly salt: string;
  /** The source's tables when the share began to read that connection. */
  readonly atStart?: { readonly source: string; readonly tables: readonly string[] };
  /** The `from` of every table that it has listed. */
  readonly listed: readonly string[];
  /** Of the tables that it listed while it had `include`: their `from`, and their delivered names. */
  readonly reserved: { readonly sources: readonly string[]; readonly names: readonly string[] };
  readonly included: Readonly<Record<string, RecordedTable>>;
}

const empty: TableRecord = { salt: '', listed: [], reserved: { sources: [], names: [] }, included: {} };

export function markOf({ salt }: TableRecord, name: string): string {
  return digest([salt, name.toLowerCase()]).slice(0, 16);
}

/** Gives a test of whether a table is among the marks, under any of its names. */
export function amongMarks(record: TableRecord, marks: readonly string[]): (table: TableName) => boolean {
  const known = new Set(marks);
  return ({ names }) => names.some((name) => known.has(markOf(record, name)));
}

export function readRecord(connections: Connections, share: Share): Promise<TableRecord> {
  return usingDocument(connections, share, (document) => document.read());
}

export function updateRecord(
  connections: Connections,
  share: Share,
  change: (record: TableRecord) => TableRecord | Promise<TableRecord>,
): Promise<TableRecord> {
  return usingDocument(connections, share, (document) =>
    document.update(async (record) => {
      const next = await change(record.salt ? record : { ...record, salt: randomUUID() });
      return JSON.stringify(next) === JSON.stringify(record) ? record : next;
    }),
  );
}

/** The record with what the share's settings say. Where it was lost, the included tables so keep their names. */
export function withSettings(record: TableRecord, share: Share): TableRecord {
  const adding = (marks: readonly string[], names: readonly string[]): string[] =>
    [...new Set([...marks, ...names.map((name) => markOf(record, name))])].sort();
  const [sources, names] = [listedSources(share), Object.keys(listedTables(share))];
  const { listed, reserved, included } = record;
  const unrecorded = Object.entries(includedIn(share)).filter(([name]) => !Object.hasOwn(included, name));
  return {
    ...record,
    listed: adding(listed, sources),
    reserved: share.include
      ? { sources: adding(reserved.sources, sources), names: adding(reserved.names, names) }
      : reserved,
    included: { ...included, ...Object.fromEntries(unrecorded) },
  };
}

/** The included tables that are still in the source, and that the share has never listed. */
export function presentTables(record: TableRecord): IncludedTables {
  const [sources, names] = [new Set(record.reserved.sources), new Set(record.reserved.names)];
  return Object.fromEntries(
    Object.entries(record.included).filter(
      ([name, { source, settings, goneAt }]) =>
        goneAt === undefined &&
        !names.has(markOf(record, name)) &&
        ![source, settings.from ?? name].some((from) => sources.has(markOf(record, from))),
    ),
  );
}

/** A share of the file with the tables that it has included. Settings from a workflow have them already. */
export async function withRecordedTables(connections: Connections, share: Share): Promise<Share> {
  if (!share.include || share.included) return share;
  return withIncluded(share, presentTables(await readRecord(connections, share)));
}

async function usingDocument<T>(
  connections: Connections,
  share: Share,
  work: (document: RevisedDocument<TableRecord>) => Promise<T>,
): Promise<T> {
  const store = await connections.open('store', share.store!);
  const folder = new StorePath(store, rootOf(share)).at(logFolder, '.tables', share.name);
  return work(new RevisedDocument(folder, empty)).catch((error: unknown) => {
    if (!isLugeError(error, 'delivery-damaged')) throw error;
    const hint = `Put it back from a copy. Or delete ${folder.url}, after giving "include" a "!" pattern for each table that was taken out of the share.`;
    throw new LugeError('delivery-damaged', error.message, hint);
  });
}
