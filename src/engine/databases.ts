import { DuckDBInstance } from '@duckdb/node-api';
import { availableParallelism } from 'node:os';
import { parseSize } from '../core/quantities.ts';
import { Semaphore } from '../system/semaphore.ts';
import { spillFolder } from './scratch.ts';

const memory = process.env.LUGE_ENGINE_MEMORY ?? '512MB';
/** DuckDB would start a thread for each core, but each needs over 100 MB that cannot spill, so memory sets the number. */
const threads = Math.min(availableParallelism(), Math.max(4, Math.floor(parseSize(memory) / 512e6) || 0));

/** Settings for every DuckDB that Luge opens: it never fetches an extension, and spills past its limit. */
export const duckdbSettings = {
  autoinstall_known_extensions: 'false',
  autoload_known_extensions: 'false',
  preserve_insertion_order: 'false',
  memory_limit: memory,
  threads: String(threads),
  // In DuckDB 2.0.0, a COPY that fails or is interrupted while one of these threads writes its file never returns.
  async_threads: '0',
};

/** Databases are reused, as opening one costs more than a small job. Not after a long job, which may leave memory held. */
const reuse = { most: Math.max(4, availableParallelism()), afterJobsOfMs: 1000, turnMs: 500 };
const spare: DuckDBInstance[] = [];
const turns = new Semaphore(reuse.most, { waiting: '', working: '' });

interface BorrowedDatabase {
  readonly instance: DuckDBInstance;
  /** Closes it, unless it is fit to be lent again. */
  readonly giveBack: () => Promise<void>;
}

export interface DatabaseInTurn extends BorrowedDatabase {
  /** In place of `giveBack`, where work in it has failed. */
  readonly discard: () => void;
}

/** A database in memory that holds nothing. */
export async function borrowEmptyDatabase(): Promise<BorrowedDatabase> {
  const instance = spare.pop() ?? (await openEmpty());
  const startedAt = Date.now();
  const giveBack = async (): Promise<void> => {
    const isReusable =
      Date.now() - startedAt < reuse.afterJobsOfMs && (await isUntouched(instance).catch(() => false));
    if (isReusable && spare.length < reuse.most) spare.push(instance);
    else instance.closeSync();
  };
  return { instance, giveBack };
}

/**
 * The same, but jobs that come in a burst take turns, and so share a few databases instead of opening one each.
 * A job that keeps its database for longer than `turnMs` no longer holds up the next.
 */
export async function borrowInTurn(signal: AbortSignal): Promise<DatabaseInTurn> {
  await turns.take({ signal, report: () => {} });
  let hasTurn = true;
  const endTurn = (): void => {
    clearTimeout(timer);
    if (hasTurn) turns.release();
    hasTurn = false;
  };
  const timer = setTimeout(endTurn, reuse.turnMs);
  const { instance, giveBack } = await borrowEmptyDatabase().catch((error: unknown) => {
    endTurn();
    throw error;
  });
  const discard = (): void => {
    endTurn();
    instance.closeSync();
  };
  return { instance, giveBack: () => giveBack().finally(endTurn), discard };
}

function openEmpty(): Promise<DuckDBInstance> {
  return DuckDBInstance.create(':memory:', {
    ...duckdbSettings,
    temp_directory: spillFolder(),
    enable_external_file_cache: 'false',
  });
}

/** Temporary tables have ended with their sessions by now. */
async function isUntouched(instance: DuckDBInstance): Promise<boolean> {
  const connection = await instance.connect();
  try {
    const left = await connection.run(
      `SELECT 1 FROM duckdb_tables() UNION ALL SELECT 1 FROM duckdb_databases() WHERE path IS NOT NULL
       UNION ALL SELECT 1 WHERE current_setting('threads') <> ${threads}`,
    );
    return left.rowCount === 0;
  } finally {
    connection.closeSync();
  }
}
