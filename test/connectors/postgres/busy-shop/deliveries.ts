// Reads a table's deliveries without Luge, and finds for each the state of the source that it shows.
import { DuckDBInstance } from '@duckdb/node-api';
import { expect } from '@jest/globals';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { filesUnder } from '../../../support/test-share.ts';

const readers = {
  parquet: (files) => `read_parquet(${files}, hive_partitioning = false)`,
  csv: (files) =>
    `read_csv(${files}, header = true, all_varchar = true, delim = ',', quote = '"', escape = '"', allow_quoted_nulls = false, hive_partitioning = false)`,
  json: (files) =>
    `read_json(${files}, format = 'newline_delimited', columns = {id: 'INT', tag: 'TEXT', v: 'TEXT', _META_IS_DELETED: 'BOOLEAN'}, hive_partitioning = false)`,
};

async function entriesOf(root, table) {
  const duckdb = await DuckDBInstance.create(':memory:', { threads: '1' });
  const session = await duckdb.connect();
  const log = join(root, '_luge', table, 'log');
  const entries = filesUnder(log).map((name) => JSON.parse(readFileSync(join(log, name), 'utf8')));
  for (const entry of entries.filter(({ delivery }) => delivery)) {
    const files = entry.delivery.files.map(
      ({ name }) => `'${join(root, table, entry.delivery.folder, name)}'`,
    );
    const query = `SELECT COLUMNS(*)::VARCHAR FROM ${readers[entry.shape.format.type](`[${files}]`)}`;
    entry.rows = (await session.runAndReadAll(query)).getRowObjectsJson();
  }
  duckdb.closeSync();
  return entries;
}

const spelled = ({ id, tag, v }) => JSON.stringify([id, tag, v]);
const contentOf = (rows) => [...rows].map(spelled).sort();

/**
 * `states` are the table's, in order. `syncs` has, for each sync that ended, the entry that it left the log at and
 * the table's state when it began. Gives the number of increments.
 */
export async function expectTrueDeliveries(root, table, { method, key, states, syncs }) {
  const keyOf = (row) => JSON.stringify(key.map((name) => row[name]));
  const contents = states.map((state) => contentOf(state).join());
  const writerOf = (state, row) => states[state].find((each) => keyOf(each) === keyOf(row))?.xmin;
  const copy = new Map();
  let [shown, increments] = [0, 0];

  for (const { entry, delivery, rows = [] } of await entriesOf(root, table)) {
    const where = `entry ${entry} of ${table}`;
    if (delivery?.kind === 'snapshot') copy.clear();
    if (delivery?.kind === 'increment') increments++;
    const deletes = rows.filter((row) => row._META_IS_DELETED === 'true');
    const written = rows.filter((row) => !deletes.includes(row));
    const unchanged = written.filter(
      (row) => copy.has(keyOf(row)) && spelled(copy.get(keyOf(row))) === spelled(row),
    );
    expect({
      where,
      repeatedKeys: rows.length - new Set(rows.map(keyOf)).size,
      needlessDeletes: deletes.filter((row) => !copy.has(keyOf(row))),
      needlessRows: method === 'diff' ? unchanged : [],
    }).toEqual({ where, repeatedKeys: 0, needlessDeletes: [], needlessRows: [] });
    for (const row of deletes) copy.delete(keyOf(row));
    for (const row of written) copy.set(keyOf(row), row);

    const content = contentOf(copy.values());
    const earliest = Math.max(
      shown,
      ...syncs.filter((sync) => sync.entry === entry).map(({ state }) => state),
    );
    const matches = [...contents.keys()].filter((state) => contents[state] === content.join());
    // A row that comes again must have been written again.
    const state = matches.find(
      (each) => each >= earliest && unchanged.every((row) => writerOf(each, row) !== writerOf(shown, row)),
    );
    if (state === undefined) {
      const fault =
        matches.length === 0
          ? 'shows a state that the table was never in'
          : matches.at(-1) < earliest
            ? `shows state ${matches.at(-1)}, when ${earliest} was delivered or committed before`
            : `delivers again ${unchanged.map(spelled)}`;
      throw new Error(`After ${where}, the folder ${fault}:\n${content.join('\n')}`);
    }
    shown = state;
  }
  expect(contentOf(copy.values())).toEqual(contentOf(states.at(-1)));
  return increments;
}
