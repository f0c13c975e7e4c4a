import { afterEach } from '@jest/globals';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { stringify } from 'yaml';
import { startSharing } from '../../src/server/sharing/server.ts';
import { Tokens } from '../../src/sharing/tokens.ts';
import { keyed, orders, sharing } from '../destinations/sharing.ts';
import { cleanUp } from '../support/project.ts';

const cleanups = [];
afterEach(() => cleanUp(cleanups));

export const lake = { format: { type: 'lake' } };

export const tenants = {
  globex: { ...lake, where: "tenant = 'globex'", tables: { t: { as: 'orders' } } },
  initech: { ...lake, where: "tenant = 'initech'", tables: { t: { as: 'invoices' } } },
};

export const tablePath = (table = 'orders', share = 'acme') =>
  `/shares/${share}/schemas/default/tables/${table}`;

/** The share "acme" with its destinations up to date, and a sharing server on its config file. */
export async function served({
  sql = orders,
  table = keyed,
  destinations = tenants,
  connections = {},
}: any = {}) {
  const shared = await sharing(sql, table, destinations, { connections });
  await shared.change();
  const { acme, source } = shared;
  const file = join(acme.directory, 'luge.yaml');
  const logged = [];

  /** Writes the share's settings to the file. */
  function save() {
    const { name, ...share } = acme.share;
    const local = { out: { type: 'local', path: 'out' }, inbox: { type: 'local', path: 'inbox' } };
    const all = { source: source.connection, ...local, ...connections };
    writeFileSync(file, stringify({ connections: all, shares: { [name]: share } }));
  }

  async function start(options = {}) {
    const logger = pino({}, { write: (line) => void logged.push(JSON.parse(line)) });
    const server = await startSharing(file, { port: 0, ...options }, logger);
    cleanups.push(() => server.close());
    return server.url;
  }

  save();
  const url = await start();
  const tokens = await Tokens.open(acme.connections, acme.share);

  async function recipient(destination = 'globex', lifetimeMs = 86_400_000) {
    const { token, record } = await tokens.create(destination, lifetimeMs);
    return { ...caller(url, token), record, revoke: () => tokens.revoke(({ id }) => id === record.id) };
  }

  return { ...shared, file, url, logged, save, start, recipient };
}

export function caller(endpoint, token) {
  /** A POST if it has a body. */
  async function call(path, body?, headers = {}) {
    const response = await fetch(endpoint + path, {
      method: body === undefined ? 'GET' : 'POST',
      headers: { authorization: `Bearer ${token}`, ...headers },
      body: typeof body === 'object' ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    const lines = text.split('\n').flatMap((line) => (line ? JSON.parse(line) : []));
    return {
      status: response.status,
      headers: Object.fromEntries(response.headers),
      version: response.headers.get('delta-table-version'),
      text,
      lines,
      body: lines[0],
      files: lines.flatMap(({ file }) => file ?? []),
    };
  }
  return {
    token,
    profile: { shareCredentialsVersion: 1, endpoint, bearerToken: token },
    call,
    query: (body = {}, table = 'orders', headers = {}) => call(`${tablePath(table)}/query`, body, headers),
    tables: async () => (await call('/shares/acme/all-tables')).body.items.map(({ name }) => name),
  };
}

export async function statusOf(url, options?) {
  const response = await fetch(url, options);
  await response.arrayBuffer();
  return response.status;
}
