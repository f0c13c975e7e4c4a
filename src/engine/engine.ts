import type { DuckDBConnection, DuckDBInstance, DuckDBType } from '@duckdb/node-api';
import { textDecoder } from '@duckdb/node-api/lib/vectors/dataAccessors.js';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { Job } from '../core/job.ts';
import { parseSize } from '../core/quantities.ts';
import { borrowInTurn, duckdbSettings, type DatabaseInTurn } from './databases.ts';
import { engineError, outOfMemory } from './engine-error.ts';
import { makeRoom } from './more-memory.ts';

// Needed for right results: the driver's own decoder drops a U+FEFF at the start of a value, which would change a
// text cursor or key. It has no option for that, so package.json pins the version that this is known to suit.
const exactDecoder = new TextDecoder('utf-8', { ignoreBOM: true });
Object.assign(textDecoder as object, { decode: exactDecoder.decode.bind(exactDecoder) });

const sparingBytes = 128e6;

/** One job's session with DuckDB. Aborting the job interrupts its query. */
export class Engine {
  private isRepeatable = false;
  private ranOutOfMemory = false;
  private connecting?: Promise<DuckDBConnection>;
  private isClosed = false;

  private constructor(
    private readonly database: () => Promise<DuckDBInstance>,
    readonly job: Job,
  ) {}

  /**
   * Runs `work` on an empty database in memory, which no other job uses meanwhile. It is taken at the first statement,
   * so none is held while files are fetched.
   */
  static async use<T>(job: Job, work: (engine: Engine) => Promise<T>): Promise<T> {
    let borrowed: DatabaseInTurn | undefined;
    const engine = new Engine(async () => (borrowed = await borrowInTurn(job.signal)).instance, job);
    const result = await engine.closingAfter(work).catch((error: unknown) => {
      borrowed?.discard();
      throw error;
    });
    await borrowed?.giveBack();
    return result;
  }

  /** Runs `work` in a new session of an open database. */
  static on<T>(instance: DuckDBInstance, job: Job, work: (engine: Engine) => Promise<T>): Promise<T> {
    return new Engine(() => Promise.resolve(instance), job).closingAfter(work);
  }

  async run(sql: string): Promise<void> {
    await this.interruptibly((connection) => connection.run(sql));
  }

  /** For small results only. 64-bit integers, decimals and times come as text. */
  async all<Row>(sql: string): Promise<Row[]> {
    const reader = await this.interruptibly((connection) => connection.runAndReadAll(sql));
    return reader.getRowObjectsJson() as Row[];
  }

  /** The first column of the first row, as DuckDB's own text; undefined for NULL or no row. */
  async text(query: string): Promise<string | undefined> {
    const [row] = await this.all<{ value: string | null }>(`SELECT #1::VARCHAR AS value FROM (${query})`);
    return row?.value ?? undefined;
  }

  async count(query: string): Promise<number> {
    return Number(await this.text(`SELECT count(*) FROM (${query})`));
  }

  /** A query's columns, without running it. */
  async describe(query: string): Promise<{ name: string; type: DuckDBType }[]> {
    const reader = await this.interruptibly((connection) =>
      connection.runAndReadAll(`SELECT * FROM (${query}) LIMIT 0`),
    );
    return reader.columnNames().map((name, index) => ({ name, type: reader.columnType(index) }));
  }

  /** A path in the job's scratch folder that nothing has used. */
  scratchPath(label: string): string {
    return join(this.job.scratch, `${label}-${randomUUID()}`);
  }

  /** Runs `work` in one transaction, which is begun again if it runs out of memory. */
  transaction<T>(work: () => Promise<T>): Promise<T> {
    return this.repeatably(async () => {
      await this.run('BEGIN');
      try {
        const result = await work();
        await this.run('COMMIT');
        return result;
      } catch (error) {
        await this.run('ROLLBACK').catch(() => {});
        throw error;
      }
    });
  }

  /**
   * Repeats `work` with more room for as long as it runs out of memory. A statement does that by itself, so this is for
   * one that cannot be repeated alone, as when its file is read as it is written.
   */
  async repeatably<T>(work: () => Promise<T>): Promise<T> {
    if (this.isRepeatable) return work();
    this.isRepeatable = true;
    try {
      for (;;) {
        this.ranOutOfMemory = false;
        try {
          return await work();
        } catch (error) {
          if (
            !this.ranOutOfMemory ||
            !(await this.connection()
              .then(makeRoom)
              .catch(() => false))
          )
            throw error;
        }
      }
    } finally {
      this.isRepeatable = false;
    }
  }

  /** For work on narrow rows, which spills as readily as it holds them, and so need not take what the engine may. */
  async sparingly<T>(work: () => Promise<T>): Promise<T> {
    const limit = await this.text(`SELECT current_setting('memory_limit')`);
    await this.run(`SET memory_limit = '${Math.min(sparingBytes, parseSize(limit!))}B'`).catch(() => {});
    try {
      return await work();
    } finally {
      await this.run(`SET memory_limit = '${duckdbSettings.memory_limit}'`);
    }
  }

  private async closingAfter<T>(work: (engine: Engine) => Promise<T>): Promise<T> {
    try {
      return await work(this);
    } finally {
      this.isClosed = true;
      (await this.connecting?.catch(() => undefined))?.closeSync();
    }
  }

  private async connection(): Promise<DuckDBConnection> {
    if (this.isClosed) throw new Error('The engine is closed.');
    return (this.connecting ??= this.database().then(connect));
  }

  private interruptibly<T>(statement: (connection: DuckDBConnection) => Promise<T>): Promise<T> {
    return this.repeatably(() => this.once(statement));
  }

  private async once<T>(statement: (connection: DuckDBConnection) => Promise<T>): Promise<T> {
    const { signal } = this.job;
    signal.throwIfAborted();
    const connection = await this.connection();
    // An interrupt that comes before the query has started is lost, so it is repeated.
    const watch = setInterval(() => signal.aborted && connection.interrupt(), 100);
    try {
      return await statement(connection);
    } catch (error) {
      signal.throwIfAborted();
      const failure = engineError(error);
      this.ranOutOfMemory ||= outOfMemory.test(failure.message);
      throw failure;
    } finally {
      clearInterval(watch);
    }
  }
}

async function connect(instance: DuckDBInstance): Promise<DuckDBConnection> {
  const connection = await instance.connect();
  await connection.run(`SET TimeZone = 'UTC'; SET Calendar = 'gregorian'`);
  return connection;
}
