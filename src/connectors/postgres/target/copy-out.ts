import { plainType, sameType } from '../../../core/column.ts';
import { isLugeError } from '../../../core/errors.ts';
import type { Job } from '../../../core/job.ts';
import { PartWriter } from '../../../engine/parquet/part-writer.ts';
import { castList, noRows, readParquet } from '../../../engine/sql.ts';
import type { HeldRows } from '../../target.ts';
import type { Session } from '../session.ts';
import { CopyReader } from '../source/binary/copy-reader.ts';
import { rowsSchema } from '../source/binary/encode-batch.ts';
import { encodeInThread } from '../source/binary/encode-in-thread.ts';
import { readTable } from '../source/catalog.ts';
import { sentValue } from '../source/relation.ts';

/** Reads a loaded table as a source's would be read. `storedName` gives a column's name in it. */
export async function copyOut(
  session: Session,
  job: Job,
  { table, columns: wanted, condition }: HeldRows,
  storedName: (name: string) => string,
): Promise<string | undefined> {
  const live = await readTable(session, table);
  const byName = new Map(live?.columns.map((column) => [column.name, column]));
  const columns = wanted.flatMap(({ name, type }) => {
    const column = byName.get(storedName(name));
    return column && sameType(column.type, plainType(type)) ? [{ ...column, name }] : [];
  });
  if (!live || columns.length < wanted.length) return undefined;

  const layout = { columns, markDeletes: false };
  const stop = new AbortController();
  const writer = new PartWriter(
    { schema: rowsSchema(layout), folder: job.scratch, fileBytes: Infinity },
    AbortSignal.any([job.signal, stop.signal]),
  );
  const written = writer.allFiles();
  written.catch((error: unknown) => stop.abort(error));
  let isExact = true;
  const reader = new CopyReader(async (batch) => {
    // To stop at a value that does not fit would cost the session its connection.
    const encoded = await encodeInThread({ layout, batch }).catch((error: unknown) => {
      if (!isLugeError(error, 'unsupported')) throw error;
    });
    if (encoded) await writer.write(encoded.group);
    else isExact = false;
    return encoded?.batch;
  });
  const values = columns.map((column) =>
    sentValue(live.relation, { ...column, name: storedName(column.name) }),
  );
  try {
    await reader.read(
      session,
      `COPY (SELECT ${values.join(', ')} FROM ${table} WHERE ${condition}) TO STDOUT (FORMAT binary)`,
    );
    await reader.finish();
  } finally {
    writer.end();
    await written.catch(() => {});
  }
  const files = (await written).map(({ file }) => file);
  if (!isExact) return undefined;
  return files.length > 0 ? `SELECT ${castList(columns)} FROM ${readParquet(files)}` : noRows(columns);
}
