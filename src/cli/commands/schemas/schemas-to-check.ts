import { resolve } from 'node:path';
import { loadConfig, type Config } from '../../../config/load-config.ts';
import { Connections, type ConnectionSettings } from '../../../connectors/connections.ts';
import { mapConcurrently } from '../../../core/concurrency.ts';
import { LugeError } from '../../../core/errors.ts';
import { mayBeTarget } from '../../../destinations/database/table-destinations.ts';
import { Roster } from '../../../recipients/roster.ts';
import { receives } from '../../../settings/destination.ts';
import { sharedTable } from '../../../settings/shared-table.ts';
import type { TargetOptions } from '../../options.ts';
import { parseTarget, shareNamed } from '../../target.ts';
import { hostConnection, hostOf, hostSettings, type HostOptions } from './host-flags.ts';
import { resolverServers } from './resolver-file.ts';

export interface TableCheckFlags extends TargetOptions, HostOptions {
  readonly server?: string;
  readonly apikey?: string;
  readonly resolver?: string;
  readonly registry?: string;
  readonly connection?: string;
  readonly dbschema?: string;
}

/** A schema in a database, and the registries to compare it with. */
export interface SchemaToCheck {
  readonly connection: string;
  readonly schema?: string;
  readonly registries: readonly string[];
  /** That of its share, which knows the connection if it is a recipient's own. */
  readonly roster?: Roster;
}

/** What to check: what the flags name, and for the rest, what the config file shreds. */
export async function schemasToCheck(
  target: string | undefined,
  options: TableCheckFlags,
  vendor?: string,
): Promise<{ connections: Connections; schemas: SchemaToCheck[] }> {
  const { registry, dbschema } = options;
  const host = hostOf(options);
  const servers = (await serversFromFlags(options, vendor)).map(
    (server, index) => [`--server ${index + 1}`, server] as const,
  );
  const config = host && (servers.length > 0 || registry) ? undefined : await loadConfig(options.config);
  const settings = { ...config?.connections, ...Object.fromEntries(servers) };
  if (host) settings[hostConnection] = hostSettings(options);
  const connections = new Connections(settings, config?.directory ?? process.cwd());

  const named = servers.length > 0 ? servers.map(([name]) => name) : registryFromFlag(registry, connections);
  const connection = host ? hostConnection : options.connection;
  const configured = config ? await configuredSchemas(config, connections, target, options.destination) : [];
  const registries = named ?? [...new Set(configured.flatMap((toCheck) => toCheck.registries))];
  const schemas = connection
    ? [{ connection, registries, schema: dbschema ?? (host && 'atomic') }]
    : configured.map((toCheck) => ({
        ...toCheck,
        schema: dbschema ?? toCheck.schema,
        ...(named && { registries }),
      }));

  const usable = schemas.filter((toCheck) => toCheck.registries.length > 0);
  if (usable.length > 0) return { connections, schemas: usable };
  throw new LugeError(
    'usage',
    'There is nothing to check: no table with "shred" goes to a database.',
    'Name a database with --connection, and the schemas with --registry, --server or --resolver.',
  );
}

async function serversFromFlags(
  { server, apikey, resolver }: TableCheckFlags,
  vendor?: string,
): Promise<ConnectionSettings[]> {
  if (resolver) return resolverServers(resolver, vendor);
  return server ? [{ type: 'iglu', url: server, apiKey: apikey ?? process.env.IGLU_API_KEY }] : [];
}

/** A folder on the command line starts at the working directory, and not at the config file. */
function registryFromFlag(registry: string | undefined, connections: Connections): string[] | undefined {
  if (registry === undefined) return undefined;
  return [connections.has(registry) || /^https?:\/\//i.test(registry) ? registry : resolve(registry)];
}

async function configuredSchemas(
  { shares }: Config,
  connections: Connections,
  target?: string,
  only?: string,
): Promise<SchemaToCheck[]> {
  const chosen = target === undefined ? undefined : parseTarget(target);
  const named = chosen ? [shareNamed(chosen.share, shares)] : shares;
  const rosters = await mapConcurrently(named, 8, (share) => Roster.read(connections, share));
  return rosters.flatMap((roster) => {
    const [{ share }, all] = [roster, roster.open()];
    const names = chosen?.scope.table ? [chosen.scope.table] : Object.keys(share.tables);
    return Object.entries(share.destinations)
      .filter(([name, { connection }]) => name === (only ?? name) && mayBeTarget(all, connection))
      .map(([, destination]) => ({
        roster,
        connection: destination.connection,
        schema: destination.schema,
        registries: [
          ...new Set(
            names
              .filter((name) => receives(destination, name, share))
              .flatMap((name) => sharedTable(share, name).shred?.registry ?? []),
          ),
        ],
      }));
  });
}
