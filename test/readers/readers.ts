import { join } from 'node:path';
import { sorted } from '../support/test-share.ts';
import { usePython } from './python-process.ts';

/** DuckDB must stay below Luge's own, and Spark runs only on some versions of Java. */
const packages = ['pyarrow', 'pandas', 'polars', 'python-duckdb=1', 'pyspark=4.1', 'openjdk=21'];

export const readerNames = ['pyarrow', 'pandas', 'polars', 'DuckDB', 'Spark'];

/** Starts readers.py for the test file. */
export function useReaders() {
  const ask = usePython(packages, new URL('readers.py', import.meta.url), (bin) => ({
    JAVA_HOME: join(bin, '../lib/jvm'),
    SPARK_LOCAL_IP: '127.0.0.1',
    SPARK_LOCAL_HOSTNAME: 'localhost',
  }));

  return {
    /** What a reader finds in the newest version of the table "t", or in other files with its columns. */
    read: async (reader, root, paths?) => sorted(await ask('read', reader, root, 't', paths)),
    /** Gives the rows of the table that the code leaves in a variable. */
    python: (code, variable) => ask('python', code, variable),
    /** In DuckDB 1.x. Gives the rows of the last statement. */
    sql: (statements, ...database) => ask('sql', statements, ...database),
  };
}
