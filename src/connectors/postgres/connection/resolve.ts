import { devNull, userInfo } from 'node:os';
import { LugeError } from '../../../core/errors.ts';
import type { AddressGuard } from '../../../system/address-guard.ts';
import { parameterProblem, parameters } from './parameters.ts';
import { parseUrl, type Parameters } from './url.ts';
import { readService } from './user-files.ts';

export interface Server {
  /** A name, an address, or the folder of a Unix socket. Empty for this machine's own socket. */
  readonly host: string;
  /** Where to connect in place of `host`, which then only names the certificate. */
  readonly hostaddr?: string;
  readonly port: number;
}

/** All that a URL means here and now. */
export interface ResolvedUrl {
  readonly servers: readonly Server[];
  readonly user: string;
  readonly database: string;
  readonly sslmode: string;
  readonly settings: Parameters;
  /** Those of the settings that the URL itself has. */
  readonly inUrl: Parameters;
  readonly env: NodeJS.ProcessEnv;
  readonly guard?: AddressGuard;
}

/** An environment with no PG… variables, and no home folder to find passwords or certificates in. */
export function withoutIdentity({ SSL_CERT_FILE, SSL_CERT_DIR }: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return { HOME: devNull, APPDATA: devNull, SSL_CERT_FILE, SSL_CERT_DIR };
}

/**
 * As in libpq, what the URL leaves out comes from its service, then from the PG… variables, then from defaults.
 * `tlsDefaults` count only where none of those names an `sslmode`.
 */
export function resolveUrl(url: string, env = process.env, tlsDefaults: Parameters = {}): ResolvedUrl {
  const inUrl = parseUrl(url) ?? refuse('The url is no Postgres URL');
  const inVariables: Parameters = {
    ...(env.PGREQUIRESSL?.startsWith('1') && { sslmode: 'require' }),
    ...Object.fromEntries(
      Object.entries(parameters).flatMap(([name, { variable = '' }]) =>
        env[variable] ? [[name, env[variable]]] : [],
      ),
    ),
  };
  const service = inUrl.service ?? inVariables.service;
  const inService = service
    ? (readService(service, env) ?? refuse(`No service file defines "${service}"`))
    : {};
  const given = { ...inVariables, ...inService, ...inUrl };
  const settings = given.sslmode ? given : { ...tlsDefaults, ...given };
  const problem = parameterProblem(settings, (name) =>
    name in inUrl
      ? `"${name}"`
      : name in inService
        ? `"${name}" in its service`
        : parameters[name]!.variable!,
  );
  if (problem) refuse(`The connection ${problem}`);

  const user = settings.user || userInfo().username;
  const database = settings.dbname || user;
  return { servers: serversOf(settings), user, database, sslmode: sslModeOf(settings), settings, inUrl, env };
}

function serversOf({ host, hostaddr, port }: Parameters): Server[] {
  const [hosts = [], addresses = [], ports = []] = [host, hostaddr, port].map((list) =>
    list ? list.split(',') : [],
  );
  const count = addresses.length || hosts.length || 1;
  if (hosts.length > 0 && hosts.length !== count)
    refuse('"host" and "hostaddr" are lists of different lengths');
  if (ports.length > 1 && ports.length !== count)
    refuse(`There are ${ports.length} ports for ${count} hosts`);
  return Array.from({ length: count }, (_, index) => {
    const number = Number((ports[index] ?? ports[0]) || 5432);
    if (!(number >= 1 && number <= 65535)) refuse('"port" must be from 1 to 65535');
    return { host: hosts[index] ?? '', hostaddr: addresses[index] || undefined, port: number };
  });
}

function sslModeOf({ sslmode: given, sslrootcert, sslnegotiation }: Parameters): string {
  const sslmode = given ?? (sslrootcert === 'system' ? 'verify-full' : 'prefer');
  if (sslrootcert === 'system' && sslmode !== 'verify-full')
    refuse('"sslrootcert=system" needs "sslmode=verify-full", as anyone can get a public certificate');
  if (sslnegotiation === 'direct' && !/^(require|verify)/.test(sslmode))
    refuse('"sslnegotiation=direct" needs "sslmode=require" or stricter');
  return sslmode;
}

export function refuse(message: string): never {
  throw new LugeError('config-invalid', `${message}.`, "Correct the connection's url, or the PG… variables.");
}
