import { afterAll, beforeAll } from '@jest/globals';
import { join } from 'node:path';
import { duckdbFile } from './duckdb.ts';
import { cleanUp, project } from './project.ts';

/**
 * Runs `luge up` for all the tests of a `describe`. It has the connections shop and mart (DuckDB files) and
 * out and inbox (folders). `sql` fills the shop. Shares read the shop, and sync only when asked.
 */
export function servedProject(sql: string, shares: object, connections = {}, { env = {}, flags = [] } = {}) {
  const cleanups = [];
  const files = project(undefined, env, cleanups);
  const [shop, mart] = ['shop', 'mart'].map((name) => duckdbFile(join(files.directory, `${name}.duckdb`)));
  const served = { ...files, shop, mart, url: '', running: undefined, up: undefined };
  const usual = { source: 'shop', store: 'out', schedule: 'manual' };

  beforeAll(async () => {
    await shop.query(sql);
    files.write({
      connections: {
        shop: shop.connection,
        mart: mart.connection,
        out: { type: 'local', path: 'out' },
        inbox: { type: 'local', path: 'inbox' },
        ...connections,
      },
      shares: Object.fromEntries(
        Object.entries(shares).map(([name, share]) => [name, { ...usual, ...share }]),
      ),
    });
    served.up = files.start('up', '--port', '0', ...flags);
    [, served.url] = await served.up.printed(/Console +(\S+)[^]*Luge is running/);
    served.running = await files.client();
  });
  afterAll(() => cleanUp(cleanups));
  return served;
}
