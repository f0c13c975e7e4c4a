import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { driverFor } from '../../src/destinations/drivers.ts';
import { openRecipientFolder } from '../../src/destinations/folder/recipient.ts';
import { Engine } from '../../src/engine/engine.ts';
import { withJob } from '../../src/engine/scratch.ts';
import { readHead } from '../../src/log/read-log.ts';
import { readTable } from '../../src/log/read/read-table.ts';
import { StorePath } from '../../src/log/store-path.ts';
import { destinationOf } from '../../src/settings/shared-table.ts';
import { duckdbFile } from '../support/duckdb.ts';
import { filesUnder, testShare, textRows } from '../support/test-share.ts';

export const keyed = { method: 'update-append', key: 'id', cursor: 'seen' };

export const orders = `CREATE TABLE t (id INT, seen INT, tenant TEXT, email TEXT, cost INT);
  INSERT INTO t VALUES (1, 1, 'globex', 'a@globex', 10), (2, 2, 'initech', 'b@initech', 20), (3, 3, 'globex', NULL, 30)`;

/** A table "t" of a DuckDB source, shared without Temporal. Destinations default to a folder of their name in "inbox". */
export async function sharing(sql, table, destinations, { connections = {}, ...settings }: any = {}) {
  const source = duckdbFile();
  await source.query(sql);
  const withDefaults = (all) =>
    Object.fromEntries(
      Object.entries(all).map(([name, own]: any) => [name, { connection: 'inbox', prefix: name, ...own }]),
    );
  const acme = testShare(
    { source: source.connection, inbox: { type: 'local', path: 'inbox' }, ...connections },
    { tables: { t: table }, destinations: withDefaults(destinations), ...settings },
  );
  await acme.sync();

  const self = {
    acme,
    source,
    to: (name) => destinationIn(acme, name),
    set: (changed) =>
      acme.configure({ destinations: { ...acme.share.destinations, ...withDefaults(changed) } }),
    /** Changes the source and syncs it, but brings no destination up to date. */
    async deliver(change) {
      await source.query(change);
      return acme.sync();
    },
    /** Changes the source, and takes the change through to every destination. */
    async change(change?) {
      if (change) await self.deliver(change);
      for (const name of Object.keys(acme.share.destinations)) await self.to(name).follow();
    },
  };
  return self;
}

export function destinationIn(acme, name) {
  const { connections } = acme;
  const destination = () => destinationOf(acme.share, name);
  const root = join(acme.directory, 'inbox', name);
  const byDriver = (work, options = {}): Promise<any> =>
    withJob(options, (job) => {
      const task = { connections, destination: destination(), job };
      return work(driverFor(task), task);
    });

  return {
    root,
    follow: (options = {}, job = {}) => byDriver((it, task) => it.follow(task, acme.table(), options), job),
    check: () => byDriver((it, task) => it.check(task, [acme.table()])),
    verify: () => byDriver((it, task) => it.verify(task, acme.table())),
    compact: () => byDriver((it, task) => it.compact(task, acme.table())),
    dropPast: () => byDriver((it, task) => it.dropPast(task, acme.table())),
    purge: () => byDriver((it, task) => it.purge(task, acme.share, [])),
    probe: async () => (await byDriver((it, task) => it.probe(task, [acme.table()])))[0],
    isBehind: async () => (await byDriver((it, task) => it.probe(task, [acme.table()])))[0].changed,
    last: async () =>
      (await readHead(await openRecipientFolder(connections, acme.table(), destination()))).last,

    /** What `luge read` gives, as `textRows`. */
    async read(table = 't') {
      const place = new StorePath(
        await connections.open('store', destination().connection),
        destination().prefix,
      );
      return withJob({}, (job) =>
        Engine.use(job, async (engine) => textRows(engine, await readTable(engine, place, table))),
      );
    },

    /** Changes with any write in the folder. */
    footprint: () =>
      filesUnder(root).map((path) => [
        path,
        statSync(join(root, path)).mtimeMs,
        readFileSync(join(root, path), 'hex'),
      ]),
  };
}
