import { open, rm } from 'node:fs/promises';
import type { Engine } from '../../engine/engine.ts';
import { literal, mapColumns, nameList } from '../../engine/sql.ts';
import { isFreeText, toCsvValue, toJsonLine } from '../../engine/text-values.ts';
import { writeParquet, type WrittenFile } from '../../engine/write-parquet.ts';
import type { Field } from '../../model/column.ts';
import { parseSize } from '../../model/quantities.ts';
import { fileFormat, type FileFormat, type FormatSettings } from '../../model/settings/format.ts';
import { gzipRows } from './gzip-rows.ts';

/** A DuckDB query, and the columns that it gives. */
export interface Rows {
  readonly query: string;
  readonly columns: readonly Field[];
}

const bareLines = ['FORMAT csv', 'HEADER false', `QUOTE ''`, `ESCAPE ''`];

/** Writes rows to scratch as the files of a delivery. There is always at least one file. */
export async function encode(engine: Engine, rows: Rows, settings: FormatSettings): Promise<WrittenFile[]> {
  const fileBytes = settings.singleFile ? undefined : parseSize(settings.targetFileSize);
  if (settings.type === 'parquet') {
    return writeParquet(engine, `SELECT ${nameList(rows.columns)} FROM (${rows.query})`, fileBytes);
  }
  const format = fileFormat(settings);
  const plain = await writeText(engine, rows, format);
  const files = await gzipRows(plain, format, fileBytes ?? Infinity, engine.job.signal);
  await rm(plain);
  return files;
}

/** Writes rows to one uncompressed CSV or JSON file in scratch, and gives its path. */
export async function writeText(
  engine: Engine,
  { query, columns }: Rows,
  format: FileFormat,
): Promise<string> {
  const file = engine.scratchPath('rows');
  const [values, options] =
    format.type === 'csv'
      ? [mapColumns(columns, toCsvValue), csvOptions(columns, format)]
      : [toJsonLine(columns), bareLines];
  // DuckDB truncates its new file, and ext4 then sends all that it holds to the disk when it is first closed.
  const closeEarly = setTimeout(
    () =>
      void open(file)
        .then((handle) => handle.close())
        .catch(() => {}),
    200,
  );
  await engine
    .run(`COPY (SELECT ${values} FROM (${query})) TO ${literal(file)} (${options.join(', ')})`)
    .finally(() => clearTimeout(closeEarly));
  return file;
}

function csvOptions(
  columns: readonly Field[],
  { delimiter, escape }: { delimiter: string; escape: string },
): string[] {
  // DuckDB escapes a backslash only inside quotes, while most readers take one for an escape anywhere.
  const free = columns.filter(({ type }) => isFreeText(type));
  const quoted = escape === '\\' && free.length > 0 ? [`FORCE_QUOTE (${nameList(free)})`] : [];
  return ['FORMAT csv', 'HEADER', `DELIMITER ${literal(delimiter)}`, `ESCAPE ${literal(escape)}`, ...quoted];
}
