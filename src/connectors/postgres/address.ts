import { isIPv6 } from 'node:net';
import type { Address, Location } from '../connector.ts';
import { resolveUrl } from './connection/resolve.ts';
import type { ServerSettings } from './settings.ts';

/** The servers and the database that a URL leads to. What it leaves out comes from the PG… variables, as in psql. */
export function postgresAddress({ url }: Pick<ServerSettings, 'url'>, env = process.env): Address {
  const { servers, database, settings } = resolveUrl(url, env);
  const endpoints = servers.map(({ host, hostaddr, port }) => {
    const name = (hostaddr ?? host).toLowerCase() || 'localhost';
    return `${isIPv6(name) ? `[${name}]` : name}:${port}`;
  });
  // The search path decides which table a name without a schema means.
  return [endpoints.sort().join(), database, /search_path=(\S+)/.exec(settings.options ?? '')?.[1]];
}

export function postgresLocation(settings: Pick<ServerSettings, 'url'>): Location {
  const [servers, database, searchPath = 'public'] = postgresAddress(settings);
  return { container: [servers, database], inside: searchPath.split(',')[0] };
}
