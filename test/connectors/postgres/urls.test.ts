import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Database } from '../../../src/connectors/postgres/database.ts';
import { postgresSettings } from '../../../src/connectors/postgres/settings.ts';
import { requireSettings } from '../../../src/settings/parse.ts';
import { installFromConda } from '../../../src/system/find-program.ts';
import { sparePort } from '../../support/spare-port.ts';
import { startTlsServers } from './tls-servers.ts';

let servers, psql, names;
const silent = createServer((socket) => socket.on('error', () => {}).resume());
const outside = process.env;

beforeAll(async () => {
  // The one on PATH may be too old for some of the parameters.
  const [started, bin] = await Promise.all([startTlsServers(), installFromConda('postgresql>=17')]);
  servers = started;
  psql = bin ? join(bin, 'psql') : 'psql';
  await once(silent.listen(0, '127.0.0.1'), 'listening');
  const { folder, ports } = servers;
  const all = { ...ports, down: await sparePort(), silent: (silent.address() as AddressInfo).port };
  names = { files: folder };
  for (const [name, port] of Object.entries(all))
    Object.assign(names, { [name]: `127.0.0.1:${port}`, [`${name}Port`]: port });

  mkdirSync(join(folder, 'home/.postgresql'), { recursive: true });
  for (const [from, to] of [
    ['ca.crt', 'root.crt'],
    ['client.crt', 'postgresql.crt'],
    ['client.key', 'postgresql.key'],
  ])
    copyFileSync(join(folder, from), join(folder, 'home/.postgresql', to));
  const passwords = `# a comment\n127.0.0.1:1:*:app:wrong\n*:${ports.tls}:app:app:pw\n*:*:*:odd:a+b#c?d\\:e/f@g%\n`;
  writeFileSync(join(folder, 'home/.pgpass'), passwords, { mode: 0o600 });
  writeFileSync(join(folder, 'open.pgpass'), passwords, { mode: 0o644 });
  writeFileSync(
    join(folder, 'home/.pg_service.conf'),
    `[other]\nport=1\n\n[shop]\n# a comment\nhost=127.0.0.1\nport=${ports.tls}\nuser=app\nsslmode=disable\n`,
  );
}, 600_000);
afterEach(() => void (process.env = outside));
afterAll(() => (silent.close(), servers.stop()));

const fill = (text) => text.replace(/<(\w+)>/g, (_, name) => names[name]);
const environment = (variables) => ({
  HOME: join(servers.folder, 'nowhere'),
  ...Object.fromEntries(
    variables
      .split(' ')
      .filter(Boolean)
      .map((pair) => fill(pair).split(/=(.*)/, 2)),
  ),
});

const whereAmI = `SELECT concat_ws(' ', user, current_database(), current_setting('port'), version, client_dn,
    CASE WHEN inet_server_addr() IS NULL THEN 'socket' WHEN ssl THEN 'tls' ELSE 'clear' END,
    current_setting('search_path'), current_setting('timezone'),
    nullif(nullif(current_setting('application_name'), 'psql'), 'luge')) AS place
  FROM pg_stat_ssl WHERE pid = pg_backend_pid()`;

async function byLuge(url, variables = '') {
  process.env = environment(variables);
  const settings = requireSettings(postgresSettings, { type: 'postgres', url: fill(url) });
  const database = new Database(settings, 'shop');
  try {
    return (await database.use(undefined, (session) => session.query<any>(whereAmI)))[0].place;
  } finally {
    await database.close();
  }
}

const byPsql = (url, variables = '') =>
  promisify(execFile)(psql, ['-XwAtc', whereAmI, fill(url)], {
    env: { PATH: outside.PATH, ...environment(variables) },
  }).then(
    ({ stdout }) => stdout.trim(),
    () => 'refused',
  );

const app = 'postgres://app:pw@';
const named = `${app}localhost:<tlsPort>/app`;
const ca = 'sslrootcert=<files>/ca.crt';
const stranger = 'sslrootcert=<files>/stranger.crt';
const certified = 'postgres://certified@<tls>/app?sslcert=<files>/client.crt';

// What both must do: a word of `whereAmI`, or after "!" of Luge's error. Then the URL, and the variables.
test.each(
  [
    ['tls', `${app}<tls>/app`],
    ['clear', `${app}<plain>/app`],
    ['tls', 'postgres://tls_only:pw@<tls>/app'],
    ['clear', 'postgres://plain_only:pw@<tls>/app'],
    ['clear', `${app}<tls>/app?sslmode=disable`],
    ['!pg_hba.conf', 'postgres://tls_only:pw@<tls>/app?sslmode=disable'],
    ['clear', `${app}<tls>/app?sslmode=allow`],
    ['tls', 'postgres://tls_only:pw@<tls>/app?sslmode=allow'],
    ['!password', 'postgres://tls_only:wrong@<tls>/app?sslmode=allow'],
    ['!password', 'postgres://tls_only:wrong@<tls>/app'],
    ['clear', `${app}<tls>/app?sslmode=prefer&${stranger}`],
    ['tls', `${app}<tls>/app?sslmode=require`],
    ['tls', `${app}<tls>/app?ssl=true`],
    ['tls', `${app}<tls>/app`, 'PGSSLMODE=require'],
    ['clear', `${app}<tls>/app?sslmode=disable`, 'PGSSLMODE=require'],
    ['!SSL', `${app}<plain>/app`, 'PGSSLMODE=require'],
    ['!SSL', `${app}<plain>/app`, 'PGREQUIRESSL=1'],
    ['!SSL', `${app}<plain>/app?sslmode=disable&sslmode=require`],
    ['!sslrootcert', `${app}<tls>/app?sslmode=require&${stranger}`],
    ['tls', `${app}<tls>/app?sslmode=verify-ca&${ca}`],
    ['!sslrootcert', `${app}<tls>/app?sslmode=verify-ca`],
    ['tls', `${named}?sslmode=verify-full&${ca}`],
    ['tls', `${named}?sslmode=verify-full&${ca}&sslsni=0`],
    ['tls', named, 'PGSSLMODE=verify-full PGSSLROOTCERT=<files>/ca.crt'],
    ['tls', `${named}?sslmode=verify-full`, 'HOME=<files>/home'],
    ['!sslrootcert', `${named}?sslmode=verify-full`],
    ['!cannot be read', named, 'PGSSLMODE=verify-full PGSSLROOTCERT=<files>/absent.crt'],
    ['!not for the host', `${app}<tls>/app?sslmode=verify-full&${ca}`],
    ['tls', `${app}<replica>/app?sslmode=verify-full&${ca}`],
    ['tls', `${app}one.db.test:<tlsPort>/app?hostaddr=127.0.0.1&sslmode=verify-full&${ca}`],
    ['!not for the host', `${app}a.b.db.test:<tlsPort>/app?hostaddr=127.0.0.1&sslmode=verify-full&${ca}`],
    ['!not for the host', `${app}unused.test:<tlsPort>/app?hostaddr=127.0.0.1&sslmode=verify-full&${ca}`],
    ['tls', `${named}?sslmode=verify-full&sslrootcert=system`, 'SSL_CERT_FILE=<files>/ca.crt'],
    ['!not for the host', `${app}<tls>/app?sslrootcert=system`, 'SSL_CERT_FILE=<files>/ca.crt'],
    ['!certificate', `${named}?sslrootcert=system`],
    ['!verify-full', `${named}?sslmode=require&sslrootcert=system`],
    ['tls', `${named}?sslmode=verify-ca&${ca}&sslcrl=<files>/empty.crl`],
    ['!revoked', `${named}?sslmode=verify-ca&${ca}&sslcrl=<files>/revoked.crl`],
    ['TLSv1.2', `${named}?ssl_max_protocol_version=TLSv1.2`],
    ['!sslnegotiation', `${named}?sslnegotiation=direct`],
    ['CN=certified', `${certified}&sslkey=<files>/client.key`],
    ['CN=certified', `${certified}&sslkey=<files>/locked.key&sslpassword=open-sesame`],
    ['!sslpassword', `${certified}&sslkey=<files>/locked.key&sslpassword=wrong&sslmode=require`],
    ['CN=certified', 'postgres://certified@<tls>/app', 'HOME=<files>/home'],
    ['!certificate', 'postgres://certified@<tls>/app?sslcertmode=disable', 'HOME=<files>/home'],

    ['tls', `${app}<tls>/app?channel_binding=require`],
    ['tls', `${app}<tls>/app?channel_binding=disable`],
    ['!channel_binding', `${app}<plain>/app?channel_binding=require`],
    ['!channel_binding', `${app}<tls>/app?sslmode=disable`, 'PGCHANNELBINDING=require'],
    ['!channel_binding', 'postgres://trusted@<tls>/app?channel_binding=require'],
    ['!channel_binding', 'postgres://cleartext:pw@<tls>/app?channel_binding=require'],
    ['tls', `${app}<tls>/app?require_auth=md5,scram-sha-256`],
    ['tls', 'postgres://trusted@<tls>/app?require_auth=!password'],
    ['!require_auth', 'postgres://trusted@<tls>/app?require_auth=scram-sha-256'],
    ['!require_auth', 'postgres://trusted@<tls>/app?require_auth=!none'],
    ['!require_auth', 'postgres://cleartext:pw@<tls>/app?require_auth=!password'],

    ['<tlsPort>', `${app}<down>,<tls>,<plain>/app`],
    ['<plainPort>', `${app}<silent>,<plain>/app?connect_timeout=1`],
    ['<plainPort>', `${app}/app?host=127.0.0.1,127.0.0.1&port=<downPort>,<plainPort>`],
    ['!ECONNREFUSED', `${app}<down>,<down>/app`],
    ['!SSL', `${app}<plain>,<tls>/app?sslmode=require`],
    ['!ports', `${app}/app?host=127.0.0.1&port=<tlsPort>,<plainPort>`],
    ['<tlsPort>', `${app}<replica>,<tls>/app?target_session_attrs=read-write`],
    ['<tlsPort>', `${app}<replica>,<tls>/app`, 'PGTARGETSESSIONATTRS=primary'],
    ['<replicaPort>', `${app}<tls>,<replica>/app?target_session_attrs=read-only`],
    ['<replicaPort>', `${app}<tls>,<replica>/app?target_session_attrs=prefer-standby`],
    ['<tlsPort>', `${app}<down>,<tls>/app?target_session_attrs=prefer-standby`],
    ['!target_session_attrs', `${app}<tls>,<plain>/app?target_session_attrs=standby`],
    ['<tlsPort>', `${app}<down>,<tls>/app?load_balance_hosts=random`],

    ['app postgres', `${app}<tls>/app?dbname=postgres`],
    ['app app', `${app}<tls>`],
    ['app postgres', `${app}<tls>/`, 'PGDATABASE=postgres'],
    ['app app', 'postgresql://', 'PGHOST=127.0.0.1 PGPORT=<tlsPort> PGUSER=app PGPASSWORD=pw'],
    ['app app', 'postgres://nobody:wrong@<tls>?user=app&password=pw'],
    ['odd', 'postgres://odd:a+b#c?d:e%2Ff%40g%25@<tls>/app'],
    ['odd', 'postgres://<tls>/app?user=odd&password=a+b#c?d:e/f@g%25'],
    ['app app', 'postgres://app@<tls>', 'HOME=<files>/home'],
    ['odd', 'postgres://odd@<plain>/app?passfile=<files>/home/.pgpass'],
    ['!only its owner', 'postgres://app@<tls>', 'PGPASSFILE=<files>/open.pgpass'],
    ['clear', 'postgres://?service=shop', 'HOME=<files>/home PGSSLMODE=require'],
    ['tls', 'postgres://?sslmode=require', 'HOME=<files>/home PGSERVICE=shop'],
    ['!service', `${app}<tls>?service=absent`, 'HOME=<files>/home'],
    ['socket', `${app}%2Ftmp:<plainPort>/app?sslmode=require`],
    ['socket', `${app}/app?port=<plainPort>`],
    ['sales', `${app}<tls>?options=-c%20search_path%3Dsales`],
    ['sales', `${app}<tls>`, 'PGOPTIONS=--search_path=sales'],
    ['$user', `${app}<tls>?options=`, 'PGOPTIONS=--search_path=sales'],
    ['Asia/Tokyo', `${app}<tls>`, 'PGTZ=Asia/Tokyo'],
    ['a+b', `${app}<tls>?application_name=a+b&keepalives_idle=5&gssencmode=disable&client_encoding=utf8&`],
    ['!did you mean "sslmode"', `${app}<tls>?ssl_mode=require`],
    ['!"sslmode"', `${app}<tls>?sslmode=no-verify`],
    ['!PGSSLMODE', `${app}<tls>`, 'PGSSLMODE=on'],
    ['!"schema"', `${app}<tls>?schema=public`],
    ['!"gssencmode"', `${app}<tls>?gssencmode=require`],
    ['!must be like', `${app}<tls>?sslmode`],
  ].map(([outcome, url, variables = '']) => [outcome, url, variables]),
)('%s: %s %s', async (outcome, url, variables) => {
  const theirs = await byPsql(url, variables);
  const ours = await byLuge(url, variables).catch((error) => error);
  if (outcome.startsWith('!')) {
    expect([theirs, `${ours.message} ${ours.hint}`]).toEqual([
      'refused',
      expect.stringContaining(outcome.slice(1)),
    ]);
  } else {
    expect(ours).toBe(theirs);
    expect(ours).toContain(fill(outcome));
  }
});

test.each(
  [
    ['keepalives_interval', '?keepalives_interval=5'],
    ['tcp_user_timeout', '?tcp_user_timeout=5000'],
    ['client_encoding', '?client_encoding=LATIN1'],
    ['sslrootcert', '?sslmode=require&sslrootcert=<files>/absent.crt'],
    ['PGKRBSRVNAME', '', 'PGKRBSRVNAME=other'],
  ].map(([name, query, variables = '']) => [name, query, variables]),
)('%s, which psql takes and Luge cannot honour, is refused by name', async (name, query, variables) => {
  expect(await byPsql(`${app}<tls>${query}`, variables)).toContain('tls');
  await expect(byLuge(`${app}<tls>${query}`, variables)).rejects.toMatchObject({
    code: 'config-invalid',
    message: expect.stringContaining(name),
  });
});

test('a server that asks for a password in a way that the URL forbids is not given it', async () => {
  const received = [];
  const askInTheClear = Buffer.from('520000000800000003', 'hex');
  const server = createServer((socket) =>
    socket.once('data', () => socket.on('data', (chunk) => received.push(String(chunk))).end(askInTheClear)),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `postgres://app:hunter2@127.0.0.1:${(server.address() as AddressInfo).port}?sslmode=disable`;

  await expect(byLuge(`${url}&channel_binding=require`)).rejects.toThrow('channel_binding');
  await expect(byLuge(`${url}&require_auth=scram-sha-256`)).rejects.toThrow('require_auth');
  await expect(byLuge(url)).rejects.toThrow();

  await new Promise((resolve) => server.close(resolve));
  expect(received).toEqual([expect.stringContaining('hunter2')]);
});

/** A server that answers a client's greeting with one request to log in, and each later message with the next. */
async function asking(...requests) {
  const received = [];
  const server = createServer((socket) => {
    const waiting = [...requests];
    socket.on('error', () => {});
    socket.on('data', (chunk) => {
      received.push(String(chunk));
      if (waiting.length > 0) socket.write(Buffer.from(waiting.shift(), 'hex'));
      else socket.end();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `postgres://app:hunter2@127.0.0.1:${(server.address() as AddressInfo).port}?sslmode=disable`,
    heard: () => new Promise((resolve) => server.close(() => resolve(received.join()))),
  };
}

test('a server that begins a login as the URL allows, and then asks for the password itself, is not given it', async () => {
  const askByScram = `52000000170000000a${Buffer.from('SCRAM-SHA-256\0\0').toString('hex')}`;
  const { url, heard } = await asking(askByScram, '520000000800000003');

  const error = await byLuge(`${url}&require_auth=scram-sha-256`).catch((error) => error);

  expect(await heard()).not.toContain('hunter2');
  expect(error.message).toContain('require_auth');
});

test.each([
  ['Kerberos', '520000000800000007'],
  ['SSPI', '520000000800000009'],
])('a server that demands %s fails the login, and says so', async (method, request) => {
  const { url, heard } = await asking(request);
  await expect(byLuge(url)).rejects.toMatchObject({
    code: 'login-failed',
    message: expect.stringContaining(method),
  });
  await heard();
});

test('the connections of one pool keep to one of several servers', async () => {
  const url = fill(`${app}<tls>,<plain>,<replica>/app?load_balance_hosts=random`);
  const database = new Database({ url, maxConnections: 8 }, 'shop');
  const sessions = await Promise.all(Array.from({ length: 8 }, () => database.connect()));
  expect(new Set(sessions.map(({ client }) => client.port)).size).toBe(1);
  await Promise.all([database.close(), ...sessions.map((session) => session.release())]);
});
