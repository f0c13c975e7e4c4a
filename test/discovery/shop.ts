import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { duckdbFile } from '../support/duckdb.ts';
import { project } from '../support/project.ts';

/** A project whose share `app` reads a DuckDB file. `edit` writes the file anew, with these settings on top. */
export async function shop(sql: string, share = {}, more = {}) {
  const database = duckdbFile();
  await database.query(sql);
  const connections = {
    shop: database.connection,
    out: { type: 'local', path: './out' },
    inbox: { type: 'local', path: './inbox' },
    ...more,
  };
  const luge = project();
  const edit = (settings = {}) =>
    luge.write({
      connections,
      shares: {
        app: { source: 'shop', store: 'out', schedule: 'manual', tables: {}, ...share, ...settings },
      },
    });
  edit();
  return {
    ...luge,
    edit,
    query: database.query,
    connection: database.connection,
    file: () => readFileSync(join(luge.directory, 'luge.yaml'), 'utf8'),
    shared: async () => (await luge.json('status')).shares[0].tables.map(({ name }) => name).sort(),
    /** The tables that a delivery folder holds. */
    tablesIn(root: string) {
      const folder = join(luge.directory, root);
      return existsSync(folder)
        ? readdirSync(folder)
            .filter((name) => name !== '_luge')
            .sort()
        : [];
    },
    /** Every path and every file's bytes under a folder, as one text. */
    textUnder: (root: string) =>
      readdirSync(join(luge.directory, root), { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map(({ parentPath, name }) => join(parentPath, name))
        .map((path) => `${path}\n${readFileSync(path, 'latin1')}`)
        .join('\n'),
  };
}
