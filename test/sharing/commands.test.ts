import { expect, test } from '@jest/globals';
import { keyed, orders } from '../destinations/sharing.ts';
import { duckdbFile } from '../support/duckdb.ts';
import { eventually } from '../support/eventually.ts';
import { project } from '../support/project.ts';
import { caller, served, tenants } from './served.ts';

test('profile, tokens and revoke work beside a running server, with no Temporal', async () => {
  const s = await served({ destinations: { ...tenants, files: {} } });
  const files = project(undefined, { TEMPORAL_ADDRESS: '127.0.0.1:1' });
  const sharing = (...args) => files.run('sharing', ...args, '--config', s.file);
  const server = files.start('sharing', 'serve', '--port', '0', '--config', s.file);
  const [, url] = await server.printed(/served at (http:\/\/127\.0\.0\.1:\d+)/);

  const made = await sharing('profile', 'acme', '-d', 'globex', '--public-url', url);
  const { endpoint, bearerToken, expirationTime } = JSON.parse(made.stdout);
  expect(Math.round((Date.parse(expirationTime) - Date.now()) / 86_400_000)).toBe(90);
  const callers = [caller(endpoint, bearerToken)];
  for (const name of ['globex', 'initech']) callers.push(caller(url, (await s.recipient(name)).token));
  const statuses = () => Promise.all(callers.map(async ({ call }) => (await call('/shares')).status));
  expect(await callers[0].tables()).toEqual(['orders']);

  const { tokens } = JSON.parse((await sharing('tokens', 'acme', '--json')).stdout);
  expect(tokens.map(({ destination }) => destination)).toEqual(['globex', 'globex', 'initech']);
  expect(made.stderr).toContain(tokens[0].id);
  expect((await sharing('revoke', 'acme', tokens[0].id)).stdout).toBe('Revoked 1 token.\n');
  expect(await statuses()).toEqual([401, 200, 200]);
  await sharing('revoke', 'acme', '-d', 'globex');
  expect(await statuses()).toEqual([401, 401, 200]);
  expect(await server.stop()).toBe(0);

  for (const [args, words] of [
    ['profile acme -d files', 'is not a lake'],
    ['profile acme -d globx', 'Did you mean "globex"'],
    ['profile acme -d globex --expires never', 'from 1s to 730d'],
    ['profile acme -d globex --public-url sharing.example.com', 'not an http or https URL'],
    ['revoke acme', "either a token's id"],
    ['revoke acme -d initec', 'no token with that destination'],
    ['serve --host 0.0.0.0', 'LUGE_SHARING_URL'],
  ])
    expect(await sharing(...args.split(' '))).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(words),
    });
});

test('up serves when asked, and removing the share ends its tokens', async () => {
  const shop = duckdbFile();
  await shop.query(orders);
  const destinations = { globex: { ...tenants.globex, connection: 'out', prefix: 'globex' } };
  const files = project({
    connections: { shop: shop.connection, out: { type: 'local', path: 'out' } },
    shares: { acme: { source: 'shop', store: 'out', tables: { t: keyed }, destinations } },
  });
  const [, url] = await files.start('up', '--port', '0', '--sharing-port', '0').printed(/Sharing +(http\S+)/);
  const { bearerToken } = JSON.parse(await files.luge('sharing', 'profile', 'acme', '-d', 'globex'));
  const { tables, call } = caller(url, bearerToken);
  await files.luge('sync');
  expect(await tables()).toEqual(['orders']);
  await files.luge('remove', 'acme');
  await eventually(async () => expect((await call('/shares')).status).toBe(401));
});
