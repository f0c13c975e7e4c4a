import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { duckdbFile } from '../support/duckdb.ts';
import { textsIn } from '../support/histories.ts';
import { project } from '../support/project.ts';
import { schema, tables } from '../tenants/shop.ts';

export const loopback = { LUGE_RECIPIENT_HOSTS: '127.0.0.1' };

/** The share "app" of tenants 17 and 18, under `luge up`. Commands take `env` as it is when they start. */
export async function runningApp(env: Record<string, string> = {}, settings = {}, connections = {}) {
  const source = duckdbFile();
  await source.query(schema);
  const local = (path) => ({ type: 'local', path });
  const luge = project(
    {
      connections: { shop: source.connection, out: local('out'), inbox: local('inbox'), ...connections },
      shares: {
        app: {
          source: 'shop',
          store: 'out',
          schedule: 'manual',
          tenantColumn: 'tenant_id',
          tables,
          ...settings,
        },
      },
    },
    env,
  );
  const app = {
    ...luge,
    source,
    up: undefined,
    url: '',
    sharingUrl: '',

    async restart() {
      await app.up?.stop();
      app.up = luge.start('up', '--port', '0', '--sharing-port', '0');
      [, app.url] = await app.up.printed(/Console +(\S+)[^]*Luge is running/);
      [, app.sharingUrl] = await app.up.printed(/Sharing +(http\S+)/);
    },

    /** Runs `luge destination …`, with these settings on standard input. */
    destination(words: string, input?: object) {
      const command = luge.start('destination', ...words.split(' '), ...(input ? ['--file', '-'] : []));
      command.child.stdin.end(input && stringify(input));
      return command.ended;
    },

    async api(method: string, path = '', body?: object) {
      const json = body && { headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
      const reply = await fetch(`${app.url}/api/shares/app/destinations${path}`, { method, ...json });
      return { status: reply.status, json: (await reply.json()) as any };
    },

    ids: async (root, table) => (await luge.read(root, table)).map(({ id }) => id).sort((a, b) => a - b),

    /** The files under a folder of the share's store, by path. */
    stored(folder = ''): Record<string, string> {
      const entries = readdirSync(join(luge.directory, 'out', folder), {
        recursive: true,
        withFileTypes: true,
      });
      const files = entries
        .filter((entry) => entry.isFile())
        .map((entry) => join(entry.parentPath, entry.name));
      return Object.fromEntries(files.map((file) => [file, readFileSync(file, 'latin1')]));
    },

    /** What the share has noted of its recipients, with their failures. */
    progress: () => Object.values(app.stored('app/_luge/.recipients/app/progress')).join(),

    sealed: () => app.stored('app/_luge/.recipients/app/credentials'),

    setKeys: (...keys: string[]) =>
      writeFileSync(join(luge.directory, '.luge', 'credentials-key'), keys.join('\n')),

    /** All text in the history of every workflow. */
    async histories() {
      const { workflow } = (await luge.client()).temporal.client;
      const texts = [];
      for await (const { workflowId, runId } of workflow.list())
        texts.push(...textsIn((await workflow.getHandle(workflowId, runId).fetchHistory()).events));
      return texts.join('\n');
    },
  };
  await app.restart();
  return app;
}
