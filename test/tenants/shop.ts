import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { duckdbFile } from '../support/duckdb.ts';
import { project } from '../support/project.ts';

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
