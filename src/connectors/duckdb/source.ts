import { realpathSync } from 'node:fs';
import { Readable } from 'node:stream';
import { deleteMark } from '../../core/column.ts';
import { mapConcurrently } from '../../core/concurrency.ts';
import type { Finding } from '../../core/finding.ts';
import type { Job } from '../../core/job.ts';
import { mayBeHighest, highestFirst, inWindow } from '../../engine/cursor-sql.ts';
import type { Engine } from '../../engine/engine.ts';
import { exactRows } from '../../engine/exact-columns.ts';
import { contentDigest } from '../../engine/content-digest.ts';
import { withJob } from '../../engine/scratch.ts';
import { castList, identifier, nameList } from '../../engine/sql.ts';
import { portableColumns } from '../../engine/stored-types.ts';
import { writeParquet } from '../../engine/write-parquet.ts';
import type { ForeignKey } from '../foreign-key.ts';
import type {
  ChangeProbe,
  Extraction,
  ExtractRequest,
  HighMark,
  HighMarkRequest,
  LocalPart,
  Source,
  SourceTable,
  TableName,
  Window,
} from '../source.ts';
import { fullName, readCatalog, readTableNames } from './catalog.ts';
import { withDatabaseFile } from './database-file.ts';
import { stampOf, type FileStamp } from './file-stamp.ts';
import { readForeignKeys } from './foreign-keys.ts';

/** The coarsest step in which file systems keep modification times. */
const clockStep = 2000;

export class DuckDbSource implements Source {
  readonly methods = ['full', 'diff', 'append', 'update-append'] as const;

  constructor(private readonly path: string) {}

  tableNames(caller?: Job): Promise<TableName[]> {
    return withJob({ ...caller }, (job) => this.read(job, readTableNames));
  }

  catalog(names?: readonly string[], caller?: Job): Promise<SourceTable[]> {
    return withJob({ ...caller }, (job) =>
      this.read(job, async (engine, { inode = '' }) => {
        const identity = { table: inode };
        return (await readCatalog(engine, names)).map((table) => ({ ...table, identity }));
      }),
    );
  }

  foreignKeys(): Promise<ForeignKey[]> {
    return withJob({}, (job) => this.read(job, readForeignKeys));
  }

  changeTokens(probes: readonly ChangeProbe[], job: Job): Promise<(string | undefined)[]> {
    return this.read(job, (engine, opened) =>
      mapConcurrently(probes, 1, ({ plan, window }) => this.token(engine, opened, plan.table, window)),
    );
  }

  highMark({ plan, window }: HighMarkRequest, job: Job): Promise<HighMark> {
    const { column } = window;
    return this.read(job, async (engine) => ({
      value: await engine.text(
        `SELECT ${identifier(column.name)} FROM (${await rowsOf(engine, plan.table, window)})
         WHERE ${mayBeHighest(column)} ORDER BY ${highestFirst([column])} LIMIT 1`,
      ),
      // No other program can have a transaction open on a file that this one has open.
      open: [],
      stillOpen: [],
    }));
  }

  extract(request: ExtractRequest, job: Job): Promise<Extraction> {
    const { plan, rows, markDeletes, portable, nextWindow, partBytes } = request;
    const { table, key } = plan;
    const extract = async (engine: Engine, opened: FileStamp): Promise<Extraction> => {
      // A view over outside files is not held still by the transaction.
      const token = table.kind === 'table' ? await this.token(engine, opened, table, nextWindow) : undefined;
      const selected = await rowsOf(engine, table, rows.kind === 'window' ? rows.window : undefined);
      const mark = markDeletes ? `, false AS ${identifier(deleteMark.name)}` : '';
      const values = portable ? castList(portableColumns(table.columns)) : '*';
      const files = await writeParquet(engine, `SELECT ${values}${mark} FROM (${selected})`, partBytes);
      const parts = files
        .filter((file) => file.rows > 0)
        .map((file): LocalPart => ({ kind: 'local', ...file }));
      return {
        parts: Readable.from(parts),
        keyIsUnique:
          table.primaryKey.length > 0 &&
          table.primaryKey.every((name) => key.some((column) => column.name === name)),
        resumed: false,
        summary: () => Promise.resolve({ token }),
        close: () => Promise.resolve(),
      };
    };
    return this.read(job, (engine, opened) => engine.transaction(() => extract(engine, opened)));
  }

  check(): Promise<Finding[]> {
    return Promise.resolve([]);
  }

  close(): Promise<void> {
    return Promise.resolve();
  }

  private read<T>(job: Job, work: (engine: Engine, opened: FileStamp) => Promise<T>): Promise<T> {
    return withDatabaseFile(this.path, 'read', job, work);
  }

  /** A window is small enough to digest. A whole table is unchanged if the file that was opened is. */
  private async token(
    engine: Engine,
    opened: FileStamp,
    table: SourceTable,
    window?: Window,
  ): Promise<string | undefined> {
    if (table.kind === 'view') return undefined;
    if (window) return engine.text(contentDigest(await rowsOf(engine, table, window), table.columns));
    const { text, changedAt } = stampOf(realpathSync(this.path));
    return text === opened.text && Date.now() - changedAt >= clockStep ? text : undefined;
  }
}

async function rowsOf(engine: Engine, table: SourceTable, window?: Window): Promise<string> {
  const stored = `SELECT ${nameList(table.columns)} FROM ${await fullName(engine, table)}`;
  const rows = exactRows(stored, table.columns);
  return window ? `SELECT * FROM (${rows}) WHERE ${inWindow(window)}` : rows;
}
