import { mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { duckdbFile } from '../support/duckdb.ts';
import { project } from '../support/project.ts';
import { filesUnder } from '../support/test-share.ts';

export const schema = `
  CREATE TABLE orders (id INT, tenant_id INT, note TEXT);
  CREATE TABLE items (id INT, order_id INT, note TEXT);
  CREATE TABLE countries (code TEXT);
  INSERT INTO orders VALUES (1, 17, 'a'), (2, 18, 'b'), (3, NULL, 'c');
  INSERT INTO items VALUES (10, 1, 'a'), (20, 2, 'b'), (30, 3, 'c'), (40, 4, 'd');
  INSERT INTO countries VALUES ('NZ')`;

export const tables = {
  orders: { method: 'diff', key: 'id' },
  items: { method: 'diff', key: 'id', tenantVia: { order_id: 'orders.id' } },
  countries: { everyTenant: true },
};

export const folder = (name, settings) => ({ connection: 'inbox', prefix: name, ...settings });

/** The share "app" of a DuckDB source, run by the command line. Its folder destinations lie in "inbox". */
export async function shop(destinations, settings = {}, connections = {}) {
  const source = duckdbFile();
  await source.query(schema);
  const config = (destinations, changes = {}) => ({
    connections: {
      shop: source.connection,
      out: { type: 'local', path: 'out' },
      inbox: { type: 'local', path: 'inbox' },
      ...connections,
    },
    shares: {
      app: {
        source: 'shop',
        store: 'out',
        schedule: 'manual',
        tenantColumn: 'tenant_id',
        tables,
        destinations,
        ...settings,
        ...changes,
      },
    },
  });
  const luge = project(config(destinations));
  return {
    ...luge,
    source,
    set: (destinations, changes?) => luge.write(config(destinations, changes)),
    /** Puts someone else's files in a recipient's folder, so that it fails. Gives what takes them out. */
    block(name) {
      const root = join(luge.directory, 'inbox', name);
      for (const table of Object.keys(tables)) {
        mkdirSync(join(root, table, 'version=1'), { recursive: true });
        writeFileSync(join(root, table, 'version=1', 'theirs.csv'), 'id');
      }
      return () => rmSync(root, { recursive: true });
    },
    ids: async (name, table) =>
      (await luge.read(join('inbox', name), table)).map(({ id }) => id).sort((a, b) => a - b),
  };
}

export const two = { globex: folder('globex', { tenant: 17 }), initech: folder('initech', { tenant: 18 }) };

/** With a worker, after a first sync. */
export async function running(...settings: Parameters<typeof shop>) {
  const app = await shop(...settings);
  const worker = await app.worker();
  await app.luge('apply');
  const client = await app.client();
  const share = client.share('app');
  const path = (...parts) => join(app.directory, ...parts);
  const change = (sql) => app.source.query(sql).then(() => share.sync());
  const footprint = (root) =>
    filesUnder(path(root)).map((file) => [file, statSync(path(root, file)).mtimeMs]);
  await share.sync();
  return { ...app, worker, client, share, path, change, footprint };
}
