import { createReadStream, createWriteStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { LugeError, messageOf } from '../../core/errors.ts';
import { formatCount } from '../../core/quantities.ts';
import { readLake } from '../../destinations/lake/read-lake.ts';
import { Engine } from '../../engine/engine.ts';
import { withJob } from '../../engine/scratch.ts';
import { castList, identifier, mapColumns } from '../../engine/sql.ts';
import { portableColumns } from '../../engine/stored-types.ts';
import { toCsvValue } from '../../engine/text-values.ts';
import { writeParquet } from '../../engine/write-parquet.ts';
import { writeText } from '../../log/formats/encode.ts';
import { isLakeTable } from '../../log/ownership.ts';
import { checkingMeanwhile } from '../../log/read/checked-file.ts';
import type { ReadOptions, TableRows } from '../../log/read/read-options.ts';
import { matchTable, readFolder } from '../../log/read/read-table.ts';
import { StorePath } from '../../log/store-path.ts';
import { tableFolder } from '../../log/table-folder.ts';
import type { FileFormat } from '../../settings/format.ts';
import { openStoreAt } from '../../stores/open-store-at.ts';
import { interruption } from '../interruption.ts';
import { tabulate } from '../output.ts';
import { describeProgress, withProgress } from '../progress.ts';

type Format = 'table' | 'csv' | 'json' | 'parquet';

interface Options {
  readonly at?: string;
  readonly format?: Format;
  readonly json?: boolean;
  readonly output?: string;
  readonly types?: FileFormat['types'];
  readonly key?: string[];
  readonly cursor?: string[];
  readonly escape?: keyof typeof escapes;
}

const escapes = { quote: '"', backslash: '\\' } as const;

const formatsByExtension: Record<string, Format> = {
  '.csv': 'csv',
  '.json': 'json',
  '.jsonl': 'json',
  '.ndjson': 'json',
  '.parquet': 'parquet',
};

/** Each writes the rows to a scratch file, and gives its path. */
const writers: Record<Format, (engine: Engine, rows: TableRows, options: Options) => Promise<string>> = {
  csv: (engine, rows) =>
    writeText(engine, rows, { type: 'csv', delimiter: ',', escape: '"', successFiles: false }),
  json: (engine, rows) => writeText(engine, rows, { type: 'json', successFiles: false }),
  parquet: writeOneParquet,
  table: writePreview,
};

export async function read(root: string, table: string, options: Options): Promise<void> {
  const format = formatOf(options);
  const at = options.at === undefined ? undefined : parseTime(options.at);
  const escape = options.escape && escapes[options.escape];
  const store = await openStoreAt(root);
  let step = 'reading the log';
  await withJob(
    { signal: interruption, report: (progress) => (step = describeProgress(progress)) },
    async (job) => {
      const written = checkingMeanwhile(job, () =>
        Engine.use(job, async (engine) => {
          const rows = await rowsOf(engine, new StorePath(store, ''), table, { ...options, at, escape });
          step = 'rebuilding the table';
          return writers[format](engine, rows, options);
        }),
      );
      await deliver(
        await withProgress(written, () => Promise.resolve(process.stderr.isTTY ? [step] : [])),
        options.output,
      );
    },
  ).finally(() => store.close());
}

async function rowsOf(
  engine: Engine,
  root: StorePath,
  table: string,
  options: ReadOptions,
): Promise<TableRows> {
  const folder = tableFolder(root, await matchTable(root, table));
  return (await isLakeTable(folder.files))
    ? readLake(engine, folder.files, options.at)
    : readFolder(engine, folder, options);
}

function formatOf({ format, json, output, types }: Options): Format {
  const implied =
    output === undefined ? 'table' : formatsByExtension[extname(output.toLowerCase().replace(/\.gz$/, ''))];
  const chosen = format ?? (json ? 'json' : implied);
  if (!chosen)
    throw new LugeError('usage', `The name ${output} does not say which format to write.`, 'Add --format.');
  if (types && chosen !== 'parquet')
    throw new LugeError(
      'usage',
      '--types applies only to Parquet.',
      'Leave it out, or add --format parquet.',
    );
  if (chosen === 'parquet' && output === undefined && process.stdout.isTTY) {
    throw new LugeError(
      'usage',
      'Parquet cannot be shown on a terminal.',
      'Add --output with the name of a file.',
    );
  }
  return chosen;
}

/** A time in whole seconds takes in all of that second, so that a folder's own time finds that folder. */
function parseTime(text: string): number {
  const [, day, clock = '00:00', fraction, zone = 'Z'] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(\.\d+)? ?(Z|[+-]\d\d(?::?\d\d)?)?)?$/i.exec(
      text.trim(),
    ) ?? [];
  const time = Date.parse(`${day}T${clock}${fraction ?? ''}${zone.length === 3 ? `${zone}:00` : zone}`);
  // Date takes 30 February for a day in March.
  if (Number.isNaN(time) || !new Date(day ?? '').toISOString().startsWith(day ?? ''))
    throw new LugeError('usage', `"${text}" is not a time.`, 'Write it as 2027-01-31T14:05:09Z.');
  return fraction ? time : time + 999;
}

async function writeOneParquet(
  engine: Engine,
  { query, columns }: TableRows,
  { types }: Options,
): Promise<string> {
  const stored = types === 'native' ? columns : portableColumns(columns);
  const [written] = await writeParquet(engine, `SELECT ${castList(stored)} FROM (${query})`);
  return written?.file ?? '';
}

const previewRows = 100;

async function writePreview(engine: Engine, { query, columns, key }: TableRows): Promise<string> {
  const order = key.length > 0 ? key.map(identifier).join(', ') : 'ALL';
  const first = `SELECT * FROM (${query}) ORDER BY ${order} LIMIT ${previewRows}`;
  const rows = await engine.all<Record<string, string | null>>(
    `SELECT ${mapColumns(columns, toCsvValue)} FROM (${first})`,
  );
  const total = rows.length < previewRows ? rows.length : await engine.count(query);
  const names = columns.map(({ name }) => name);
  const lines = tabulate([names, ...rows.map((row) => names.map((name) => row[name] ?? 'NULL'))]);
  const more = total > rows.length ? `; the first ${rows.length} are shown, and --format csv gives all` : '';
  const file = engine.scratchPath('preview');
  await writeFile(file, [...lines, `(${formatCount(total, 'row')}${more})`, ''].join('\n'));
  return file;
}

async function deliver(file: string, output?: string): Promise<void> {
  const compress = output?.toLowerCase().endsWith('.gz') ? [createGzip()] : [];
  try {
    const source = createReadStream(file, { highWaterMark: 2 ** 20 });
    if (output === undefined) await pipeline(source, process.stdout, { end: false });
    else await pipeline([source, ...compress, createWriteStream(output)]);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EPIPE') return;
    throw new LugeError(
      'usage',
      `Could not write ${output ?? 'the output'}: ${messageOf(error)}.`,
      'Check its folder and the free space.',
    );
  }
}
