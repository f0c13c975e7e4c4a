import pg from 'pg';
import type { Column } from '../../../core/column.ts';
import { identifier } from '../../../engine/sql.ts';
import type { ExtractRequest, SnapshotSelection } from '../../source.ts';
import type { Session } from '../session.ts';
import type { LentPages } from './other-workers.ts';
import { inPages, pageRanges, type PageRange } from './page-ranges.ts';
import { rowsIn, sentValue, type Relation } from './relation.ts';
import { ask } from './transaction.ts';
import { markIn } from './write-mark.ts';
import { isWrittenBy } from './writers.ts';

export type SnapshotRequest = ExtractRequest<SnapshotSelection>;

/** Gives the statement for some of the rows, if there are any. Any of the snapshot's sessions can run it. */
type Copy = (session: Session) => Promise<string | undefined> | string;

/** Together they give each row once. */
export interface Copies {
  /** Infinite where that is not known yet. */
  readonly count: number;
  readonly statements: Iterator<Copy> | AsyncIterator<Copy>;
  /** Where the rows are split by page: the ranges that `statements` has yet to give. Others may take from it, and add. */
  readonly unread?: PageRange[];
  /** For the rows that were written: how many were looked at, once all statements have been made. */
  readonly tableRows?: () => number;
}

/** With more written rows than this, a range is scanned again in place of fetching them one by one. */
const mostAddresses = 10_000;

export function columnsRead({ plan, rows }: SnapshotRequest): readonly Column[] {
  return rows.kind === 'keys' ? plan.key : plan.table.columns;
}

export async function copyStatements(
  session: Session,
  relation: Relation,
  request: SnapshotRequest,
  readers: number,
): Promise<Copies> {
  const { rows, plan } = request;
  const window = rows.kind === 'window' ? rows.window : undefined;
  const { setting, condition } = rowsIn(relation, window);
  const values = columnsRead(request).map((column) => sentValue(relation, column));
  const copy = (from: string, ...settings: string[]): string =>
    [setting, ...settings, `COPY (SELECT ${values.join(', ')} FROM ${from}) TO STDOUT (FORMAT binary)`].join(
      '; ',
    );

  if ('keys' in rows && rows.keys) {
    const statement = (keys: string): string =>
      rows.kind === 'keys'
        ? copy(keyValues(relation, plan.key, keys))
        : copy(`${withKeys(relation, plan.key, keys)} AND ${condition}`, 'SET LOCAL enable_seqscan TO off');
    return { count: Infinity, statements: mapped(rows.keys, (keys) => () => statement(keys)) };
  }
  const canSplit = (readers > 1 || rows.kind === 'written') && relation.stored && window?.low === undefined;
  const lent = rows.kind === 'range' ? [...(rows.range as LentPages).pages] : undefined;
  const unread = lent ?? (canSplit ? await pageRanges(session, relation, readers) : undefined);
  const where = (test: string): string => `${relation.sql} WHERE ${condition} AND ${test}`;
  if (rows.kind !== 'written') {
    const copyOf =
      (range?: PageRange): Copy =>
      () =>
        copy(where(inPages(range)));
    if (!unread) return { count: 1, statements: [copyOf()].values() };
    const next = (): IteratorResult<Copy> =>
      unread.length > 0 ? { value: copyOf(unread.shift()) } : { done: true, value: undefined };
    return { count: unread.length, statements: { next }, unread };
  }

  // One scan both counts a range's rows and finds those that were written.
  const isWritten = isWrittenBy(markIn(relation, rows.since)!.writers);
  const ranges = unread?.map(inPages) ?? [inPages()];
  let tableRows = 0;
  const statements = ranges.map((range): Copy => async (reader) => {
    const [found] = await ask<{ rows: string; written: number | null; addresses: string }>(
      reader,
      setting,
      `SELECT rows, cardinality(addresses) AS written, addresses[:${mostAddresses}]::text FROM (
         SELECT count(*) AS rows, array_agg(ctid) FILTER (WHERE ${isWritten}) AS addresses FROM ${where(range)}) scan`,
    );
    const { written, addresses } = found!;
    tableRows += Number(found!.rows);
    if (written === null) return undefined;
    return copy(
      where(
        `${written > mostAddresses ? range : `ctid = ANY (${pg.escapeLiteral(addresses)})`} AND ${isWritten}`,
      ),
    );
  });
  return { count: ranges.length, statements: statements.values(), tableRows: () => tableRows };
}

/** The table, joined to keys. Its type may hold two spellings equal, so the text must be the same too. */
function withKeys(relation: Relation, key: readonly Column[], keys: string): string {
  const tests = key.map(({ name }, index) => {
    const isEqual = `${identifier(name)} = ${keyValue(relation, name, index)}`;
    return `${isEqual} AND concat(${identifier(name)}) = _luge_${index} COLLATE "C"`;
  });
  return `${relation.sql}, ${keyTexts(key, keys)} WHERE ${tests.join(' AND ')}`;
}

/** Keys as rows, under the names and types of their columns. */
function keyValues(relation: Relation, key: readonly Column[], keys: string): string {
  const values = key.map(({ name }, index) => `${keyValue(relation, name, index)} AS ${identifier(name)}`);
  return `(SELECT ${values.join(', ')} FROM ${keyTexts(key, keys)}) _luge_values`;
}

function keyValue({ attributes }: Relation, name: string, index: number): string {
  return `_luge_${index}::${attributes.get(name)!.valueType}`;
}

/** A key from the log is an array of its values' texts, so several make an array of two dimensions. */
function keyTexts(key: readonly Column[], keys: string): string {
  const texts = key.map((_, index) => `unnest(keys[:][${index + 1}:${index + 1}]) AS _luge_${index}`);
  return `(SELECT ${texts.join(', ')} FROM (SELECT ${pg.escapeLiteral(`{${keys}}`)}::text[] AS keys) given) _luge_keys`;
}

async function* mapped<T>(items: AsyncIterable<string>, map: (item: string) => T): AsyncGenerator<T> {
  for await (const item of items) yield map(item);
}
