import { afterEach } from '@jest/globals';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Connections } from '../../src/connectors/connections.ts';
import { connectors } from '../../src/connectors/registry.ts';
import { fromFailure } from '../../src/core/errors.ts';
import { Engine } from '../../src/engine/engine.ts';
import { withJob } from '../../src/engine/scratch.ts';
import { mapColumns } from '../../src/engine/sql.ts';
import { readHead } from '../../src/log/read-log.ts';
import { readTable } from '../../src/log/read/read-table.ts';
import { StorePath } from '../../src/log/store-path.ts';
import { openTableFolder } from '../../src/log/table-folder.ts';
import { namedShare } from '../../src/settings/share.ts';
import { sharedTable } from '../../src/settings/shared-table.ts';
import { probeTables } from '../../src/sync/probe-tables.ts';
import { syncTable } from '../../src/sync/sync-table.ts';
import { temporaryFolder } from './temporary-folder.ts';

const open: Connections[] = [];

afterEach(() => Promise.all(open.splice(0).map((connections) => connections.close())));

/** Rows as arrays of DuckDB's text for each value, sorted. */
export async function textRows(engine, { query, columns }) {
  const rows = await engine.all(
    `SELECT ${mapColumns(columns, (value) => `${value}::VARCHAR`)} FROM (${query})`,
  );
  return sorted(rows.map((row) => columns.map(({ name }) => row[name])));
}

export function sorted(rows) {
  const order = new Intl.Collator('en', { numeric: true });
  const keyed = rows.map((row) => [JSON.stringify(row), row]);
  return keyed.sort(([a], [b]) => order.compare(a, b) || (a < b ? -1 : 1)).map(([, row]) => row);
}

/**
 * The share "acme", run step by step without Temporal. It reads the connection "source" and delivers to "out",
 * a local folder unless given. Methods take a table's name, and default to "t".
 */
export function testShare(connectionSettings, settings) {
  const directory = temporaryFolder();
  const parsed = Object.entries({ out: { type: 'local', path: 'out' }, ...connectionSettings }).map(
    ([name, connection]: any) => [name, connectors[connection.type].settings.parse(connection)],
  );
  const connections = new Connections(Object.fromEntries(parsed), directory);
  open.push(connections);
  const parse = (share) => namedShare.parse({ name: 'acme', source: 'source', store: 'out', ...share });
  let requests = 0;

  const self = {
    connections,
    directory,
    /** ROOT, where the store is the default one. */
    root: join(directory, 'out', 'acme'),
    share: parse(settings),
    findWorkers: undefined,
    table: (name = 't') => sharedTable(self.share, name),
    folder: (name = 't') => openTableFolder(connections, self.table(name)),
    last: async (name = 't') => (await readHead(await self.folder(name))).last,

    configure(changes) {
      self.share = parse({ ...self.share, ...changes });
    },

    async probe(name = 't') {
      const [probe] = await withJob({}, (job) => probeTables(connections, [self.table(name)], job));
      if (probe.failure) throw fromFailure(probe.failure);
      return probe;
    },

    /** One call of the activity, with no probe before it. */
    attempt: (name = 't', backfill?, options = {}): Promise<any> =>
      withJob(options, (job) => syncTable(connections, self.table(name), job, backfill, self.findWorkers)),

    backfill: (name = 't', reason = { kind: 'requested', message: 'A test asked for it.' }) =>
      self.attempt(name, { id: `request-${++requests}`, reason }),

    /** What a tick does: probes, syncs if need be, and backfills if that is asked for. */
    async sync(name = 't') {
      const { changed, state } = await self.probe(name);
      if (!changed) return { kind: 'synced', state, notices: [] };
      const outcome = await self.attempt(name);
      return outcome.kind === 'needs-backfill' ? self.backfill(name, outcome.reason) : outcome;
    },

    /** What `luge read` gives, as `textRows`. */
    async read(name = 't', options = {}) {
      const table = self.table(name);
      const root = new StorePath(await connections.open('store', table.store), table.root);
      return withJob({}, (job) =>
        Engine.use(job, async (engine) =>
          textRows(engine, await readTable(engine, root, table.folder, options)),
        ),
      );
    },

    /** The files under a folder of the default store's ROOT. */
    files: (folder = '') => filesUnder(join(self.root, folder)),
  };
  return self;
}

export function filesUnder(folder) {
  if (!existsSync(folder)) return [];
  const paths = readdirSync(folder, { recursive: true }) as string[];
  return paths.filter((path) => statSync(join(folder, path), { throwIfNoEntry: false })?.isFile()).sort();
}
