import { duckdbFile } from '../support/duckdb.ts';
import { testShare } from '../support/test-share.ts';

/** A DuckDB table t, made by `create`, and a share of it. */
export async function sharedTable(create, table = {}, share = {}) {
  const database = duckdbFile();
  await database.query(create);
  return Object.assign(testShare({ source: database.connection }, { tables: { t: table }, ...share }), {
    query: database.query,
  });
}

/** Rows 1 to 3 of an append table, each in a file of its own. */
export function threeEvents(share = {}) {
  const create = 'CREATE TABLE t AS SELECT range::INT AS id FROM range(1, 4)';
  return sharedTable(create, { method: 'append', cursor: 'id' }, { format: { targetFileSize: 1 }, ...share });
}

export const ids = (rows) => rows.map(([id]) => Number(id));

/** Lets `intercept` stand in for every write to a store, the share's by default. It gets the method, its arguments and the real call. */
export async function interceptWrites(share, intercept, connection = 'out') {
  const store = await share.connections.open('store', connection);
  const methods = ['put', 'putIfAbsent', 'upload', 'copy', 'delete'];
  for (const method of methods) {
    const real = store[method].bind(store);
    store[method] = (...args) => intercept(method, args, () => real(...args));
  }
  return () => methods.forEach((method) => delete store[method]);
}
