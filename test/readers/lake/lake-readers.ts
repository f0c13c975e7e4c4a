import { usePython } from '../python-process.ts';

export const readerNames = ['deltalake', 'deltalake_sql', 'pyiceberg'];

/** Starts deltalake and pyiceberg for the test file. A table is its `location`, and in a bucket the `s3` settings. */
export function useLakeReaders() {
  const start = (library, script) =>
    usePython([library, 'pyarrow'], new URL(script, import.meta.url), () => ({
      AWS_EC2_METADATA_DISABLED: 'true',
      AWS_REGION: 'us-east-1',
    }));
  const processes = [start('deltalake=1.5', 'read-delta.py'), start('pyiceberg=0.11', 'read-iceberg.py')];
  const ask = (...request) => Promise.all(processes.map((each) => each(...request)));

  return {
    /** The versions that Delta's history has, and those that Iceberg's has. */
    versions: (table) => ask('versions', table),
    /** By reader, the latest rows as the manual's text for each value. */
    read: async (table, types) => Object.assign({}, ...(await ask('read', table, types))),
    /**
     * Reads a version whole, and through so many `filters` or else all, on any `columns` given. Gives each way in which that differs from a
     * Parquet file of the source's rows, and by reader the columns by which it skipped a file.
     */
    async compare(table, sourceFile, { version = null, seed = 0, filters = null, columns = null } = {}) {
      const results = await ask('compare', table, version, sourceFile, seed, filters, columns);
      return {
        faults: results.flatMap(({ faults }) => faults),
        skipping: Object.assign({}, ...results.map(({ skipping }) => skipping)),
      };
    },
  };
}
