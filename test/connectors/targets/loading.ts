import { dropPast } from '../../../src/destinations/database/drop-past.ts';
import { purgeTables } from '../../../src/destinations/database/purge-tables.ts';
import { loadTable } from '../../../src/destinations/database/load-table.ts';
import { foldRecoveries } from '../../../src/destinations/database/recovery/fold.ts';
import { tablesBehind } from '../../../src/destinations/database/tables-behind.ts';
import { withJob } from '../../../src/engine/scratch.ts';
import { destinationOf as settingsOf } from '../../../src/settings/shared-table.ts';
import { duckdbFile } from '../../support/duckdb.ts';
import { sorted, testShare } from '../../support/test-share.ts';

/** An empty schema in a target. One of the connections is called "target". */
export interface TargetPlace {
  connections: Record<string, object>;
  schema?: string;
}

export type NewTarget = () => Promise<TargetPlace>;

/** A table "t" of a DuckDB source, shared and loaded into a target without Temporal. */
export async function loading(newTarget: NewTarget, columns, table = {}, share = {}) {
  const source = duckdbFile();
  await source.query(`CREATE TABLE t (${columns})`);
  const place = await newTarget();
  const acme = testShare(
    { source: source.connection, ...place.connections },
    {
      tables: { t: table },
      destinations: { mart: { connection: 'target', schema: place.schema } },
      ...share,
    },
  );
  const mart = destinationOf(acme);
  return {
    ...mart,
    acme,
    source,
    place,
    /** Changes the source and syncs it, but loads nothing. */
    async deliver(sql) {
      await source.query(sql);
      return acme.sync();
    },
    /** Changes the source, and takes the change through to the target. */
    async change(sql) {
      await source.query(sql);
      await acme.sync();
      return mart.load();
    },
    set: (changes) => acme.configure({ tables: { t: { ...acme.share.tables.t, ...changes } } }),
  };
}

/** The destination "mart" of a test share. */
export function destinationOf(acme) {
  const request = (name = 't') => ({
    connections: acme.connections,
    table: acme.table(name),
    destination: settingsOf(acme.share, 'mart'),
  });
  async function inTarget(work) {
    const target = await acme.connections.open('target', 'target');
    return withJob({}, (job) => target.session({ schema: request().destination.schema }, job, work));
  }

  const self = {
    request,
    inTarget,
    attempt: (options = {}, name = 't', job = {}): Promise<any> =>
      withJob(job, (job) => loadTable({ ...request(name), options }, job)),

    /** What the workflow does: loads, and agrees to any diversion. */
    async load(options: any = {}, name = 't') {
      const outcome = await self.attempt(options, name);
      if (outcome.kind !== 'needs-recovery') return outcome;
      return self.load({ ...options, divertTo: [...(options.divertTo ?? []), outcome.table] }, name);
    },

    fold: (remedies = {}, name = 't') =>
      withJob({}, (job) => foldRecoveries({ ...request(name), ...remedies }, job)),

    dropPast: (name = 't') => withJob({}, (job) => dropPast(request(name), job)),
    purge: (spared = []) => withJob({}, (job) => purgeTables({ ...request(), job }, acme.share, spared)),

    async standing(name = 't') {
      const { table, ...rest } = request(name);
      return (await withJob({}, (job) => tablesBehind({ ...rest, tables: [table] }, job)))[0];
    },

    /** Runs SQL in the target, where {name} stands for a table and [name] for a column. */
    run: (sql) => inTarget((session) => session.run([expand(session, sql)])),
    query: (sql) => inTarget(async (session) => sorted(await session.query(expand(session, sql)))),

    /** Text and integer columns of a table, as sorted text. */
    rows: (columns, table = 't') =>
      self.query(`SELECT ${columns.replace(/\w+/g, 'r.[$&]')} FROM {${table}} AS r`),

    /** The same of the table of history, each row followed by "current" or "closed". */
    history: (columns, table = 't') =>
      self.query(
        `SELECT ${columns.replace(/\w+/g, 'r.[$&]')}, CASE WHEN [_is_current] THEN 'current' ELSE 'closed' END
         FROM {${table}_history} AS r`,
      ),

    /** A table's column names in lower case, or undefined if there is no such table. */
    columns: (table) =>
      inTarget(async (session) =>
        (await session.describe([table])).get(table)?.columns.map(({ name }) => name.toLowerCase()),
      ),
  };
  return self;
}

function expand(session, sql) {
  return sql
    .replace(/\[(\w+)]/g, (_, name) => session.dialect.quote(name))
    .replace(/\{(\w+)}/g, (_, name) => session.table(name));
}

/** Rows from a short notation: `table('1 a', '2 -')` is [['1', 'a'], ['2', null]]. */
export function table(...rows: string[]) {
  return sorted(rows.map((row) => row.split(' ').map((value) => (value === '-' ? null : value))));
}
