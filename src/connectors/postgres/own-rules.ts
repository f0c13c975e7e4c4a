import { canonicalHost } from '../../system/public-address.ts';
import type { OwnRules } from '../connector.ts';
import { parseUrl } from './connection/url.ts';
import type { ServerSettings } from './settings.ts';

/** None of these names a file, or another way to the server. */
const parameters = [
  'host',
  'port',
  'dbname',
  'user',
  'password',
  'options',
  'application_name',
  'client_encoding',
  'target_session_attrs',
  'load_balance_hosts',
  'channel_binding',
  'require_auth',
  'sslmode',
  'sslnegotiation',
  'sslrootcert',
  'ssl_min_protocol_version',
  'ssl_max_protocol_version',
];

type Settings = Pick<ServerSettings, 'url'>;

/** For any server that speaks Postgres's protocol. */
export const serverRules: Pick<OwnRules<Settings>, 'problems' | 'hosts'> = {
  problems(settings) {
    const message = urlProblem(settings);
    return message ? [{ path: ['url'], message }] : [];
  },
  hosts: (settings) => hostsOf(settings).map((name) => ({ name })),
};

function urlProblem({ url }: Settings): string | undefined {
  const given = parseUrl(url) ?? {};
  const closed = Object.keys(given).find((name) => !parameters.includes(name));
  if (closed) return `sets "${closed}", which is not for a recipient's own connection`;
  if ((given.sslrootcert ?? 'system') !== 'system')
    return 'names a file in "sslrootcert"; only "system" is allowed';
  const missing = ['host', 'user', 'password', 'dbname'].find((name) => !given[name]);
  if (missing) return `has no ${missing}; write it as postgres://user:password@host:5432/database`;
  return hostsOf({ url }).every(canonicalHost)
    ? undefined
    : 'must name each host by a name or an address, and no socket';
}

function hostsOf({ url }: Settings): string[] {
  return (parseUrl(url)?.host ?? '').split(',');
}
