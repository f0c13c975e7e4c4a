import { open, rm, type FileHandle } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { setTimeout } from 'node:timers/promises';
import { from as copyFrom } from 'pg-copy-streams';
import { isNested, type ColumnType } from '../../../core/column.ts';
import { literal, mapColumns } from '../../../engine/sql.ts';
import { toCsvValue } from '../../../engine/text-values.ts';
import type { Filling, Staged } from '../../target.ts';
import type { Session } from '../session.ts';
import { postgresDialect } from './dialect.ts';
import { loadRefusal } from './refusals.ts';
import { isArray } from './types.ts';

const chunkBytes = 2 ** 20;

/** Fills a table by COPY. DuckDB writes the CSV while the server reads it, and its bytes pass through untouched. */
export async function copyIn(session: Session, { table, engine, query, columns }: Filling): Promise<Staged> {
  const file = engine.scratchPath('copy');
  const handle = await open(file, 'w+');
  const writing = engine.all<{ Count: string }>(
    `COPY (SELECT ${mapColumns(columns, asInput)} FROM (${query})) TO ${literal(file)} (FORMAT csv, HEADER false, USE_TMP_FILE false)`,
  );
  const names = columns.map(({ name }) => postgresDialect.quote(name));
  const copy = copyFrom(`COPY ${table} (${names.join(', ')}) FROM STDIN (FORMAT csv)`);
  const sending = session.run(() =>
    pipeline(asItGrows(handle, writing), session.client.query(copy)).catch((error: unknown) => {
      throw loadRefusal(error);
    }),
  );
  await Promise.allSettled([writing, sending]);
  await handle.close();
  await rm(file, { force: true });
  const [[written]] = await Promise.all([writing, sending]);
  return { table, sent: Number(written?.Count), arrived: copy.rowCount };
}

/**
 * The bytes of a file, up to where it ends once `writing` has. Fails if that does.
 * Kept for speed: a first load takes about 14% less time than if it waited for the whole file.
 */
export async function* asItGrows(file: FileHandle, writing: Promise<unknown>): AsyncGenerator<Buffer> {
  for (let position = 0, isWhole = false; ;) {
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(chunkBytes), { position });
    // DuckDB writes ranges out of order, and one that is yet to come reads as zeros.
    const hole: number = isWhole ? -1 : buffer.subarray(0, bytesRead).indexOf(0);
    const ready = hole < 0 ? bytesRead : hole;
    position += ready;
    if (ready > 0) yield buffer.subarray(0, ready);
    else if (isWhole) return;
    else isWhole = await Promise.race([writing.then(() => true), setTimeout(5, false)]);
  }
}

/** A value whose text Postgres reads back exactly. For most types, DuckDB's own is. */
function asInput(value: string, type: ColumnType): string {
  if (type.kind === 'binary') return String.raw`'\x' || hex(${value})`;
  if (!isArray(type)) return isNested(type) || type.kind === 'timestamptz' ? toCsvValue(value, type) : value;
  const escaped = String.raw`replace(replace((${asInput('item', type.element)})::VARCHAR, '\', '\\'), '"', '\"')`;
  return `'{' || array_to_string(list_transform(${value}, lambda item: coalesce('"' || ${escaped} || '"', 'NULL')), ',') || '}'`;
}
