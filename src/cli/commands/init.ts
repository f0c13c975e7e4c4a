import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { Document } from 'yaml';
import { configJsonSchema } from '../../config/config-schema.ts';
import { loadConfig } from '../../config/load-config.ts';
import { addStarterShare, isShared, starterWarnings } from '../../config/starter-share.ts';
import { YamlFile } from '../../config/yaml-file.ts';
import { Connections, type ConnectionSettings } from '../../connectors/connections.ts';
import { connectors } from '../../connectors/registry.ts';
import { LugeError } from '../../core/errors.ts';
import { formatCount } from '../../core/quantities.ts';
import { checkAllTables } from '../../discovery/check-starter-tables.ts';
import { requireSettings } from '../../settings/parse.ts';
import type { CommonOptions } from '../options.ts';
import { print, warningLine } from '../output.ts';

interface StarterSource {
  readonly document: Document;
  readonly connections: Readonly<Record<string, ConnectionSettings>>;
  readonly source: string;
}

interface InitOptions extends CommonOptions {
  readonly update?: boolean;
  readonly lake?: boolean;
  readonly tenantColumn?: string;
}

const defaultStore = { type: 'local', path: './out' };
const schemaPath = '.luge/luge.schema.json';

export async function init(
  source: string | undefined,
  { config: path, update, lake, tenantColumn }: InitOptions,
): Promise<void> {
  if (update && (lake ?? tenantColumn) !== undefined)
    throw new LugeError(
      'usage',
      '--lake and --tenant-column are for a new share.',
      'Leave them out, as --update goes by the file.',
    );
  if (update) return (await import('./init-update.ts')).updateFile(path, source);

  const directory = dirname(resolve(path));
  const start = existsSync(path) ? await fromFile(path, source) : fromAddress(directory, source);
  const connections = new Connections(start.connections, directory);
  const { document } = start;
  const names = Object.keys(start.connections);
  const store =
    names.find((name) => connections.canBe('store', name)) ?? (names.includes('out') ? 'files' : 'out');
  if (!names.includes(store))
    document.setIn(['connections', store], document.createNode(defaultStore, { flow: true }));

  const tables = await checkAllTables(
    new Connections({ [store]: defaultStore, ...start.connections }, directory),
    { name: start.source, source: start.source, store, tenantColumn },
  );
  print(...starterWarnings(tables).map((warning) => warningLine(warning)));
  const count = tables.filter(isShared).length;
  if (count === 0) {
    throw new LugeError(
      'table-not-found',
      `Connection "${start.source}" has no table or view that Luge can read.`,
      "Check the database's name, and what its user has been granted.",
    );
  }
  addStarterShare(document, { source: start.source, store, lake, tenantColumn }, tables);

  await mkdir(dirname(join(directory, schemaPath)), { recursive: true });
  await writeFile(join(directory, schemaPath), JSON.stringify(configJsonSchema()));
  await writeFile(path, document.toString({ lineWidth: 0 }));
  print(
    `Wrote ${path}, with a share of ${formatCount(count, 'table')}. Take out those that you do not want to share.`,
  );
  if (isUrl(source)) print('The URL is not in the file, as it may hold a password. Set SOURCE_URL to it.');
  if (tenantColumn !== undefined)
    print('Give each customer a destination with "tenant", as its example shows.');
  print('Then run "luge check", and "luge sync" or "luge up".');
}

function isUrl(source = ''): boolean {
  return /^postgres(ql)?:\/\//i.test(source);
}

function fromAddress(directory: string, address?: string): StarterSource {
  if (address === undefined || !(isUrl(address) || existsSync(address))) {
    throw new LugeError(
      'usage',
      address === undefined
        ? 'There is no source to start from.'
        : 'The source is neither a Postgres URL nor a file.',
      'Run "luge init postgres://user:password@host/database" or "luge init shop.duckdb". For a warehouse, write its connection in the file, and give its name.',
    );
  }
  const real = isUrl(address)
    ? { type: 'postgres', url: address }
    : { type: 'duckdb', path: relative(directory, address) };
  const document = new Document({ connections: {} });
  document.commentBefore = ` yaml-language-server: $schema=${schemaPath}`;
  document.setIn(
    ['connections', 'source'],
    document.createNode(real.url ? { ...real, url: '${SOURCE_URL}' } : real, { flow: true }),
  );
  const schema = connectors[real.type]?.settings;
  return {
    document,
    source: 'source',
    connections: { source: (schema ? requireSettings(schema, real) : real) as ConnectionSettings },
  };
}

async function fromFile(path: string, name?: string): Promise<StarterSource> {
  const { connections, shares, directory } = await loadConfig(path);
  const known = new Connections(connections, directory);
  const unshared = Object.keys(connections).filter(
    (each) =>
      known.canBe('source', each) &&
      !shares.some((share) => share.name === each || (name === undefined && share.source === each)),
  );
  const source = unshared.find((each) => (name ?? each) === each);
  if (source) return { document: (await YamlFile.read(path)).document, connections, source };
  const hint =
    unshared.length > 0
      ? `To add a share, name one of its connections: ${unshared.join(', ')}.`
      : 'Add the source under "connections" and give its name, or write another file with --config.';
  if (name === undefined) throw new LugeError('usage', `${path} has a share of every source already.`, hint);
  if (shares.some((share) => share.name === name)) {
    const message = `${path} has a share named "${name}" already.`;
    throw new LugeError(
      'usage',
      message,
      'Add its new tables with --update, or rename it and run this again.',
    );
  }
  // The name may be a URL, which holds a password.
  const fault = known.has(name)
    ? `its connection "${name}" is no database to read`
    : 'has no such connection';
  throw new LugeError('usage', `${path} exists already, and ${fault}.`, hint);
}
