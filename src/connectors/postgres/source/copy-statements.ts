import pg from 'pg';
import type { Column } from '../../../core/column.ts';
import { identifier } from '../../../engine/sql.ts';
import type { ExtractRequest, SnapshotSelection } from '../../source.ts';
import type { Session } from '../session.ts';
import { rowsIn, sentValue, type Relation } from './relation.ts';
import { pageRanges } from './snapshot.ts';
import { markIn } from './write-mark.ts';
import { isWrittenBy } from './writers.ts';

export type SnapshotRequest = ExtractRequest<SnapshotSelection>;

/** Statements that any of the snapshot's sessions can run. Together they give each row once. */
export interface Copies {
  /** Infinite where that is not known yet. */
  readonly count: number;
  readonly statements: Iterator<string> | AsyncIterator<string>;
}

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
    return { count: Infinity, statements: mapped(rows.keys, statement) };
  }
  const written = rows.kind === 'written' ? isWrittenBy(markIn(relation, rows.since)!.writers) : 'true';
  const canSplit = readers > 1 && relation.stored && window?.low === undefined;
  const ranges = canSplit ? await pageRanges(session, relation, readers) : ['true'];
  const statements = ranges.map((range) =>
    copy(`${relation.sql} WHERE ${condition} AND ${range} AND ${written}`),
  );
  return { count: statements.length, statements: statements.values() };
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

async function* mapped(items: AsyncIterable<string>, map: (item: string) => string): AsyncGenerator<string> {
  for await (const item of items) yield map(item);
}
