// Names are resolved by a table here, and the only connections made are to servers on loopback.
import { afterEach, describe, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { isIP } from 'node:net';
import { OwnConnection, ownTypes } from '../../src/connectors/own-connection.ts';
import { connectors } from '../../src/connectors/registry.ts';
import { Secrets } from '../../src/connectors/secrets.ts';
import { AddressGuard } from '../../src/system/address-guard.ts';

const names = {
  'open.test': ['93.184.216.34', '2606:2800:220:1::1'],
  'inner.test': ['10.1.2.3'],
  'mixed.test': ['93.184.216.34', 'fd00::1'],
  localhost: ['127.0.0.1'],
  'acme.blob.core.windows.net': ['20.60.0.1'],
  'acme.snowflakecomputing.com': ['52.1.2.3'],
  'acme.privatelink.snowflakecomputing.com': ['10.0.0.9'],
};
const found = (addresses) => addresses.map((address) => ({ address, family: isIP(address) }));
const guard = (listed = '') => new AddressGuard(listed, async (name) => found(names[name]));

describe('the address guard', () => {
  test.each(
    `127.0.0.1 127.1 0x7f.1 2130706433 0177.0.0.1 127.0.0.1. 0 0.0.0.0 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1
    169.254.1.1 100.64.0.1 168.63.129.16 198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 [::1] 0:0:0:0:0:0:0:1 ::ffff:127.0.0.1
    ::ffff:a00:1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001::1 fe80::1 fc00::1 fec0::1 ff02::1 localhost LOCALHOST
    inner.test mixed.test`.split(/\s+/),
  )('refuses %s', (host) => expect(guard().addressesOf(host)).rejects.toThrow('not at a public address'));

  test.each(['', '/tmp', 'a@b', 'fe80::1%eth0', 'open.test:80', '１２７.0.0.1', '1.2.3.4.5'])(
    'takes "%s" for no host',
    (host) => expect(guard().addressesOf(host)).rejects.toThrow('neither a name nor an address'),
  );

  test('lets public addresses through, and those that the operator lists', async () => {
    for (const host of ['open.test', '172.32.0.1', '[2606:2800:220:1::1]']) await guard().addressesOf(host);
    for (const listed of ['inner.test', 'other.test, 10.1.0.0/16', '10.1.2.3'])
      expect(await guard(listed).addressesOf('inner.test')).toEqual(found(['10.1.2.3']));
    await expect(guard('10.2.0.0/16').addressesOf('inner.test')).rejects.toThrow('public');
    await expect(guard().addressesOf('unknown.test')).rejects.toThrow('was not found');
    for (const listed of ['db:5432', '10.0.0.0/99', '*']) expect(() => guard(listed)).toThrow('is no host');
  });
});

const key = { type: 'service_account', client_email: 'a@b.test', private_key: 'test-only-key' };
const s3 = { type: 's3', bucket: 'inbox', accessKeyId: 'id', secretAccessKey: 'test-only-secret' };
const role = {
  type: 's3',
  bucket: 'inbox',
  roleArn: 'arn:aws:iam::123456789012:role/inbox',
  externalId: 'x',
};
const gcs = { type: 'gcs', bucket: 'inbox', credentials: JSON.stringify(key) };
const azure = { type: 'azure', container: 'inbox', account: 'acme', sasToken: 'sig=x' };
const bigquery = { type: 'bigquery', project: 'p', credentials: JSON.stringify(key) };
const snowflake = { type: 'snowflake', account: 'acme', user: 'u', database: 'd', accessToken: 't' };
const postgres = (rest = '', host = 'open.test') => ({
  type: 'postgres',
  url: `postgres://u:p@${host}/db${rest}`,
});
const redshift = { ...postgres(), type: 'redshift', store: s3 };
const webhook = { type: 'webhook', url: 'https://open.test/in', secret: `whsec_${'a'.repeat(32)}` };
const check = async (settings, listed?) => new OwnConnection(settings).requireAllowedHosts(guard(listed));

describe("a recipient's own connection", () => {
  test('may be of each type that declares what it allows', async () => {
    const good = [
      s3,
      role,
      gcs,
      azure,
      bigquery,
      snowflake,
      postgres('?sslrootcert=system'),
      redshift,
      webhook,
    ];
    for (const settings of good) await check(settings);
    expect(new Set(good.map(({ type }) => type))).toEqual(new Set(ownTypes));
    for (const { open, location } of Object.values(connectors))
      expect(location !== undefined).toBe(Boolean(open.store ?? open.target));
  });

  test.each<[object, string]>([
    [{ type: 'local', path: 'out' }, 'type must be one of'],
    [{ type: 'duckdb', path: 'x.duckdb' }, 'type must be one of'],
    [{ type: 'constructor' }, 'type must be one of'],
    [{ ...s3, secretAccessKey: '${AWS_SECRET_ACCESS_KEY}' }, 'only the config file fills in'],
    [{ type: 's3', bucket: 'inbox' }, 'accessKeyId is needed'],
    [{ ...s3, stage: 'ours' }, 'stage is not for'],
    [{ ...s3, profile: 'ours' }, 'profile is not a setting'],
    [{ ...s3, endpoint: 'http://0x7f.1:9000' }, 'not at a public address'],
    [{ ...s3, endpoint: 'https://u:test-only@open.test' }, 'endpoint must hold no user name'],
    [{ ...azure, endpoint: 'https://open.test/?sig=x' }, 'endpoint must hold no user name'],
    [{ ...role, externalId: undefined }, 'externalId is needed'],
    [{ ...role, endpoint: 'https://open.test' }, 'roleArn needs "accessKeyId"'],
    [{ ...role, region: 's3' }, "must be one of Amazon's"],
    [{ type: 'gcs', bucket: 'inbox' }, "service account's key"],
    [{ ...gcs, keyFile: 'key.json' }, 'keyFile is not for'],
    [{ ...gcs, credentials: JSON.stringify({ ...key, type: 'external_account' }) }, "service account's key"],
    [
      { ...gcs, credentials: JSON.stringify({ ...key, credential_source: { file: 'x' } }) },
      "service account's key",
    ],
    [
      { ...gcs, credentials: JSON.stringify({ ...key, token_uri: 'https://open.test' }) },
      "service account's key",
    ],
    [{ ...gcs, endpoint: 'https://open.test' }, "not the service's own"],
    [{ ...azure, sasToken: undefined }, 'accountKey is needed'],
    [{ type: 'azure', container: 'inbox', connectionString: 'UseDevelopmentStorage=true' }, 'is not for'],
    [{ ...azure, endpoint: 'https://open.test' }, "not the service's own"],
    [{ type: 'bigquery', project: 'p' }, "service account's key"],
    [{ ...bigquery, keyFile: 'key.json' }, 'keyFile is not for'],
    [{ ...bigquery, readEndpoint: 'https://open.test' }, "not the service's own"],
    [{ ...snowflake, accessToken: undefined, privateKeyPath: 'key.pem' }, 'privateKeyPath is not for'],
    [{ ...snowflake, url: 'https://open.test' }, "not the service's own"],
    [{ ...snowflake, account: 'acme.privatelink' }, 'not at a public address'],
    ...['passfile', 'service', 'sslkey', 'sslcert', 'sslcrl', 'sslcrldir'].map((name): [object, string] => [
      postgres(`?${name}=x`),
      `sets "${name}"`,
    ]),
    [postgres('?hostaddr=10.0.0.1'), 'sets "hostaddr"'],
    [postgres('?sslrootcert=root.crt'), 'names a file'],
    [postgres('?host=/tmp'), 'no socket'],
    [postgres('', '%2Ftmp'), 'no socket'],
    [postgres('', 'open.test,'), 'no socket'],
    [postgres('', ''), 'has no host'],
    [postgres('?password='), 'has no password'],
    [postgres('?host=inner.test'), 'not at a public address'],
    [postgres('', 'open.test,inner.test'), 'not at a public address'],
    [{ ...redshift, store: 'out' }, 'and not a name'],
    [{ ...redshift, store: { type: 's3', bucket: 'inbox' } }, 'store.accessKeyId is needed'],
    [{ ...redshift, store: { ...s3, endpoint: 'http://inner.test' } }, 'not at a public address'],
    [{ ...webhook, url: 'http://[::ffff:7f00:1]/' }, 'not at a public address'],
  ])('refuses %j', (settings, words) => expect(check(settings)).rejects.toThrow(words));

  test('may name an endpoint that the operator lists', () =>
    check({ ...azure, endpoint: 'https://inner.test' }, 'inner.test'));
});

describe('a name that was public when it was checked, and then leads to loopback', () => {
  const servers = [];
  afterEach(() => servers.splice(0).forEach((server) => server.close().closeAllConnections()));

  async function listening(status = 200, headers = {}) {
    const server = createServer((_, reply) => reply.writeHead(status, headers).end()).listen(0, '127.0.0.1');
    await once(server, 'listening');
    servers.push(server);
    const seen = { connections: 0, port: (server.address() as any).port };
    server.on('connection', () => seen.connections++);
    return seen;
  }

  /** The first answer is only ever checked, and every socket gets the second. */
  function rebinding() {
    const answers = [names['open.test']];
    return new AddressGuard('', async () => found(answers.shift() ?? ['127.0.0.1']));
  }
  const signal = new AbortController().signal;

  test.each<[string, (port) => object, (opened) => Promise<unknown>]>([
    [
      'store',
      (port) => ({ ...s3, endpoint: `http://localhost:${port}` }),
      (store) => store.put('a', new Uint8Array(3e6)),
    ],
    [
      'target',
      (port) => postgres('', `localhost:${port}`),
      (target) => target.session({}, { signal, report() {} }, async () => {}),
    ],
    [
      'webhook',
      (port) => ({ ...webhook, url: `http://localhost:${port}` }),
      (endpoint) => endpoint.send('1', {}, signal),
    ],
  ])('is not connected to as a %s', async (role, settings, use) => {
    const server = await listening();
    const opened = await new OwnConnection(settings(server.port) as any).open(role as any, 'it', rebinding());
    await expect(use(opened)).rejects.toThrow('not at a public address');
    await opened.close();
    expect(server.connections).toBe(0);
  });

  test('is not reached by a redirect either', async () => {
    const inner = await listening();
    const outer = await listening(307, { location: `http://127.0.0.1:${inner.port}/` });
    const url = `http://localhost:${outer.port}`;
    const endpoint = await new OwnConnection({ ...webhook, url }).open('webhook', 'it', guard('localhost'));
    await expect(endpoint.send('1', {}, signal)).rejects.toThrow('answered 307');
    const store = await new OwnConnection({ ...s3, endpoint: url }).open('store', 'it', guard('localhost'));
    await expect(store.get('a')).rejects.toThrow('307');
    await store.close();
    expect(inner.connections).toBe(0);
  });
});

test('secrets are blanked among thousands, the longer first', () => {
  const secrets = new Secrets().add(Array.from({ length: 5000 }, (_, index) => `secret-${index}`));
  expect(secrets.redact('secret-4999secret-4, and no secret-')).toBe('******, and no secret-');
});
