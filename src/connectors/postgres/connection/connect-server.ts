import { lookup } from 'node:dns/promises';
import { existsSync } from 'node:fs';
import pg from 'pg';
import { isLugeError, messageOf } from '../../../core/errors.ts';
import { Login } from './login.ts';
import type { ResolvedUrl, Server } from './resolve.ts';
import { tlsOptions } from './tls.ts';

export interface Connected {
  readonly client: pg.Client;
  readonly server: Server;
  /** What the server said of itself, such as `server_version` and `server_encoding`. */
  readonly facts: Readonly<Partial<Record<string, string>>>;
}

export interface Refused {
  readonly error: unknown;
  /** How far it got. Only an unreachable server is passed over for the next. */
  readonly stage: 'unreachable' | 'logging in' | 'logged in';
}

/** Whether each try is with TLS. All other modes try once, with it. */
const tries: Partial<Record<string, boolean[]>> = {
  disable: [false],
  allow: [false, true],
  prefer: [true, false],
};

/** Where builds of libpq look for this machine's socket. */
const socketFolders = ['/var/run/postgresql', '/tmp'];
const sessionVariables = { PGTZ: 'timezone', PGDATESTYLE: 'datestyle', PGGEQO: 'geqo' };
const defaultSeconds = { connect: 15, keepalive: 30 };
const sqlStates = { notAdmitted: '28000', startingOrStopping: '57P03' };

/** Connects to one server, with or without TLS as `sslmode` says. */
export async function connectServer(url: ResolvedUrl, server: Server): Promise<Connected | Refused> {
  const address = await addressOf(url, server);
  const refusals: Refused[] = [];
  for (const encrypt of address.startsWith('/') ? [false] : (tries[url.sslmode] ?? [true])) {
    const result = await tryOnce(url, server, address, encrypt);
    if ('client' in result || result.stage !== 'logging in' || isLugeError(result.error)) return result;
    refusals.push(result);
  }
  // That the server does not take one kind of connection says less than why it refused the other.
  const lacksTls = ({ error }: Refused): boolean => messageOf(error).includes('does not support SSL');
  const isNotAdmitted = ({ error }: Refused): boolean => codeOf(error) === sqlStates.notAdmitted;
  const rank = (refusal: Refused): number => (lacksTls(refusal) ? 2 : Number(isNotAdmitted(refusal)));
  return refusals.sort((a, b) => rank(a) - rank(b))[0]!;
}

async function addressOf(
  { settings, guard }: ResolvedUrl,
  { host, hostaddr, port }: Server,
): Promise<string> {
  // The driver is given the address that was checked, so that it looks up no other.
  if (guard) return (await guard.addressesOf(hostaddr ?? host))[0]!.address;
  if (hostaddr) return hostaddr;
  if (!host) return socketFolders.find((folder) => existsSync(`${folder}/.s.PGSQL.${port}`)) ?? 'localhost';
  // The driver sends any name that it is given in the handshake.
  if (settings.sslsni !== '0' || host.startsWith('/')) return host;
  return (await lookup(host).catch(() => ({ address: host }))).address;
}

async function tryOnce(
  url: ResolvedUrl,
  server: Server,
  address: string,
  encrypt: boolean,
): Promise<Connected | Refused> {
  const login = new Login(url, server, encrypt);
  const client = new pg.Client({
    ...clientConfig(url, encrypt),
    host: address,
    port: server.port,
    password: login.password,
    ssl: encrypt && tlsOptions(url, server),
  });
  // A lost connection also fails the statement that is running, or the next one.
  client.on('error', () => {});
  const facts: Record<string, string> = {};
  let isReached = false;
  client.connection
    .once('connect', () => (isReached = true))
    .on('parameterStatus', ({ parameterName, parameterValue }: Record<string, string>) => {
      facts[parameterName!] = parameterValue!;
    });
  login.watch(client.connection);
  try {
    await client.connect();
    login.finish();
    return { client, server, facts };
  } catch (error) {
    client.connection.stream.destroy();
    const isAway =
      !isReached || messageOf(error) === 'timeout expired' || codeOf(error) === sqlStates.startingOrStopping;
    return { error, stage: isAway ? 'unreachable' : login.accepted ? 'logged in' : 'logging in' };
  }
}

function clientConfig({ user, database, settings, env }: ResolvedUrl, encrypt: boolean): pg.ClientConfig {
  const fromVariables = Object.entries(sessionVariables).flatMap(([variable, name]) =>
    /^(default)?$/i.test(env[variable] ?? '')
      ? []
      : `-c ${name}=${env[variable]!.replace(/[\\\s]/g, '\\$&')}`,
  );
  return {
    user,
    database,
    // The driver would fill an empty one from PGOPTIONS.
    options: [settings.options, ...fromVariables].join(' ').trim() || (process.env.PGOPTIONS && ' '),
    application_name: settings.application_name || settings.fallback_application_name || 'luge',
    sslnegotiation: encrypt && settings.sslnegotiation === 'direct' ? 'direct' : 'postgres',
    enableChannelBinding: encrypt && settings.channel_binding !== 'disable',
    connectionTimeoutMillis: Number(settings.connect_timeout ?? defaultSeconds.connect) * 1000,
    keepAlive: settings.keepalives !== '0',
    keepAliveInitialDelayMillis:
      Math.max(Number(settings.keepalives_idle ?? defaultSeconds.keepalive), 0) * 1000,
  };
}

function codeOf(error: unknown): string | undefined {
  return (error as { code?: string }).code;
}
